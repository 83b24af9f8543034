"""Hypervector computations in spikes, on Brian2, up to a hippocampus whose place cells precess."""

import lazy_loader

# The names are listed in __init__.pyi. Brian2 is imported when the first of them needs it.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
