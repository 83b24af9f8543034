"""Rebuilds the parameters that ship in the package. Run `python -m fitting --help`."""
