"""Over-representation of found genes in gene sets."""
