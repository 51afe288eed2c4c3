"""Every option, declared once. Only the standard library is imported, to keep `--help` fast."""
