"""Vector symbolic algebras on plain NumPy arrays, and memories built from them."""

from streamhd.algebra.base import Algebra, unit
from streamhd.algebra.holographic import HRR, FourierHRR
from streamhd.algebra.prototypes import PrototypeMemory

__all__ = ["HRR", "Algebra", "FourierHRR", "PrototypeMemory", "unit"]
