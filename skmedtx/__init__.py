"""Pool clinical tables and notes into one table and a validated diagnosis model."""

import lazy_loader

# The public names are listed in __init__.pyi. Each loads on first use, so that importing the package
# costs nothing to a program that needs no spaCy, numba or matplotlib.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

__version__ = "0.2.0"
