"""How clustering changes when classes are pooled."""
