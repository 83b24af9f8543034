"""The directions in which speech varies most, against what should not matter."""

import numpy as np
import scipy.linalg


def discriminant(
    frames: np.ndarray, changes: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """The `count` greatest ratios of the variance of `frames` to `changes`, and their axes."""
    nuisance = (changes.T @ changes).astype(float) / len(changes)
    nuisance += 0.01 * np.diag(nuisance).mean() * np.eye(len(nuisance))
    ratios, axes = scipy.linalg.eigh(np.cov(frames.T), nuisance)
    return ratios[-count:], axes[:, -count:]
