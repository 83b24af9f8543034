"""Vector symbolic algebras on plain NumPy arrays, and what is built from them."""

from streamhd.algebra.base import Algebra, unit
from streamhd.algebra.binary import MAP, BinarySpatter
from streamhd.algebra.holographic import HRR, FourierHRR
from streamhd.algebra.matrix import MBAT
from streamhd.algebra.memory import ItemMemory, PrototypeMemory
from streamhd.algebra.resonator import factorise
from streamhd.algebra.sparse import BinarySparse, BlockCode, PhasorBlockCode
from streamhd.algebra.structures import Graph, HashTable, Matrix, Sequence, Tree

__all__ = [
    "HRR",
    "MAP",
    "MBAT",
    "Algebra",
    "BinarySparse",
    "BinarySpatter",
    "BlockCode",
    "FourierHRR",
    "Graph",
    "HashTable",
    "ItemMemory",
    "Matrix",
    "PhasorBlockCode",
    "PrototypeMemory",
    "Sequence",
    "Tree",
    "factorise",
    "unit",
]
