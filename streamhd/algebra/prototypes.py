"""The prototype memory of Räsänen's paper."""

import numpy as np

from streamhd.algebra.base import Algebra
from streamhd.errors import InputError


class PrototypeMemory:
    """One row for each label: the bundle of its examples."""

    def __init__(self, algebra: Algebra) -> None:
        self.algebra = algebra
        self.prototypes: dict[str, np.ndarray] = {}
        self._rows: np.ndarray | None = None

    def add(self, label: str, vector: np.ndarray) -> None:
        """Equation 7: `m_w ← m_w + y_input`."""
        known = [self.prototypes[label]] if label in self.prototypes else []
        self.prototypes[label] = self.algebra.bundle([*known, vector])
        self._rows = None

    def activations(self, vectors: np.ndarray) -> np.ndarray:
        """Equation 8, `p = ⟨H⟩ y_input`, as cosines: (..., labels), in the order of adding."""
        if not self.prototypes:
            raise InputError("the memory is empty; add a vector first")
        if self._rows is None:
            self._rows = self.algebra.embed(np.stack(list(self.prototypes.values())))
        return self.algebra.embed(*self.algebra.checked(vectors)) @ self._rows.T

    def closest(self, vector: np.ndarray) -> tuple[str, float]:
        """The most active label, and its cosine."""
        activations = self.activations(vector)
        return list(self.prototypes)[activations.argmax()], float(activations.max())
