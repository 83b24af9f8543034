"""Vector function architectures: numbers, functions and images as hypervectors (Frady et al.)."""

from streamhd.vfa.density import BandLimitedDensity
from streamhd.vfa.encoder import FractionalPowerEncoder
from streamhd.vfa.functions import Function
from streamhd.vfa.images import ImageField, Placement
from streamhd.vfa.kernels import Kernel
from streamhd.vfa.regression import KernelRegression, SincRegression

__all__ = [
    "BandLimitedDensity",
    "FractionalPowerEncoder",
    "Function",
    "ImageField",
    "Kernel",
    "KernelRegression",
    "Placement",
    "SincRegression",
]
