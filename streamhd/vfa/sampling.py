"""Points in the unit cube, (dim, ndim), from which a kernel makes its base phases."""

import math

import numpy as np
from scipy.stats import qmc


def even(count: int, ndim: int, rng: np.random.Generator) -> np.ndarray:
    """One random point in each of `count` equal cells, in a random order."""
    if ndim == 1:
        return (rng.permutation(count) + rng.random(count))[:, None] / count
    points = qmc.Sobol(ndim, seed=rng).random_base2(math.ceil(math.log2(count)))
    return rng.permutation(points[:count]) + 2.0**-32  # 0 has no finite quantile


def around_the_middle(points: np.ndarray, share: float) -> np.ndarray:
    """Leave `share` free at the median, for the bins of a real vector whose phase must be 0."""
    return points * (1 - share) + share * (points > 0.5)


def block_lattices(offsets: np.ndarray, length: int, rng: np.random.Generator) -> np.ndarray:
    """The phases of one active element in each block, which are equal steps round the circle.

    Each block is turned by one of the `offsets`, or the kernel would repeat every `length`.
    """
    blocks, ndim = offsets.shape
    # Only a step that shares no factor with the length visits every phase.
    steps = rng.choice([k for k in range(1, length) if math.gcd(k, length) == 1], (blocks, 1, ndim))
    turns = rng.integers(length, size=(blocks, 1, ndim)) + offsets[:, None]
    return ((steps * np.arange(length)[:, None] + turns) / length % 1).reshape(-1, ndim)
