"""See, tune and teach Echo State Networks with K-Means input weights."""

import lazy_loader

# The names are in __init__.pyi. Each loads its module on first use, so that `kmesn --help` needs
# neither Numba nor Panel.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__version__ = "0.1.0"
