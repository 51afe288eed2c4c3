"""The expression store, the sample design and transforms."""
