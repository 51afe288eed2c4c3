"""The test on every gene pair: class-specific correlations."""
