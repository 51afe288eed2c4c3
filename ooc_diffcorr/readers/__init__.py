"""Files and Python objects in, a store out."""
