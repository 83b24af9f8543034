"""Teach a machine a word from one to three examples, and find it in a live stream."""

import lazy_loader

# The names are listed in __init__.pyi. Each is imported on first use, so commands start at once.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
