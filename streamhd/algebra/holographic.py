"""Plate's holographic reduced representations, as real vectors and as their spectra."""

import numpy as np

from streamhd.algebra.base import Algebra, unit


class HRR(Algebra):
    """Real vectors, bound by circular convolution.

    Random vectors are unitary (their spectrum has magnitude 1), so unbinding them is exact.
    """

    def random(self, *shape: int) -> np.ndarray:
        spectra = np.fft.rfft(self._rng.standard_normal((*shape, self.dim)))
        return np.fft.irfft(spectra / np.abs(spectra), self.dim).astype(np.float32)

    def _bind(self, key: np.ndarray, value: np.ndarray) -> np.ndarray:
        return np.fft.irfft(np.fft.rfft(key) * np.fft.rfft(value), self.dim)

    def _unbind(self, bound: np.ndarray, key: np.ndarray) -> np.ndarray:
        return np.fft.irfft(np.fft.rfft(bound) * np.fft.rfft(key).conj(), self.dim)


class FourierHRR(Algebra):
    """Phasors, bound by the element-wise (Hadamard) product."""

    kinds, elements = "c", "complex numbers"

    def random(self, *shape: int) -> np.ndarray:
        return np.exp(2j * np.pi * self._rng.random((*shape, self.dim))).astype(np.complex64)

    def embed(self, vectors: np.ndarray) -> np.ndarray:
        return unit(np.ascontiguousarray(vectors).view(vectors.real.dtype))

    def _bind(self, key: np.ndarray, value: np.ndarray) -> np.ndarray:
        return key * value

    def _unbind(self, bound: np.ndarray, key: np.ndarray) -> np.ndarray:
        return bound * key.conj()
