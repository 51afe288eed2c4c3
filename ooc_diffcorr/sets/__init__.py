"""The set test: all genes together, gene sets, and co-expression modules."""
