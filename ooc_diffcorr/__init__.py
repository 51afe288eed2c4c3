"""Find the genes whose relationships change between conditions, at genome scale."""

import lazy_loader

# Each name in __init__.pyi is imported on first use, so that `--help` never waits for pandas.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
