"""A kernel is the Fourier transform of a distribution of base phases (Bochner's theorem)."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special, stats

from streamhd.errors import InputError

Map = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Kernel:
    """At a length scale of 1. Each function takes (..., ndim)."""

    #: Turns uniform draws from the unit cube into base phases.
    phases: Map
    #: The exact kernel at an offset.
    formula: Map
    #: The phases' density, times `(2π)^ndim`. None if they have none.
    transform: Map | None
    #: The phases, if they were given one by one.
    listed: np.ndarray | None = None


def _separable(distribution: Any, formula: Map) -> Kernel:
    def transform(phases: np.ndarray) -> np.ndarray:
        return np.prod(2 * np.pi * distribution.pdf(phases), axis=-1)

    smooth = hasattr(distribution, "pdf")
    return Kernel(
        distribution.ppf, lambda r: formula(r).prod(axis=-1), transform if smooth else None
    )


def _periodic(period: float) -> Kernel:
    """The Dirichlet kernel: a sinc that repeats, from phases on a lattice."""
    count = max(1, round(period))

    def formula(r: np.ndarray) -> np.ndarray:
        angle = 2 * np.pi * r / period
        # With an even count the lattice has one more point on its negative side.
        return (special.diric(angle, count) * np.cos(angle / 2 * (1 - count % 2))).prod(axis=-1)

    return Kernel(
        lambda u: 2 * np.pi / period * (np.floor(u * count) - count // 2),
        formula,
        lambda phases: np.full(phases.shape[:-1], (period / count) ** phases.shape[-1]),
    )


def _disc(u: np.ndarray) -> np.ndarray:
    angle = 2 * np.pi * u[..., 1:]
    return np.pi * np.sqrt(u[..., :1]) * np.concatenate([np.cos(angle), np.sin(angle)], axis=-1)


def _jinc(r: np.ndarray) -> np.ndarray:
    x = np.maximum(np.pi * np.linalg.norm(r, axis=-1), 1e-12)
    return 2 * special.j1(x) / x


# A hexagon is three rhombi, each spanned by two of these corners.
_CORNERS = np.pi * np.array([[1, 0], [-0.5, np.sqrt(0.75)], [-0.5, -np.sqrt(0.75)]])


def _hexagon(u: np.ndarray) -> np.ndarray:
    share, rhombus = np.modf(3 * u[..., 0])
    first = rhombus.astype(int)
    return share[..., None] * _CORNERS[first] + u[..., 1:] * _CORNERS[first - 1]


def _hexagonal(r: np.ndarray) -> np.ndarray:
    a = r @ _CORNERS.T / 2
    b = np.roll(a, 1, axis=-1)
    return np.mean(np.cos(a + b) * np.sinc(a / np.pi) * np.sinc(b / np.pi), axis=-1)


NAMED = {
    "sinc": _separable(stats.uniform(-np.pi, 2 * np.pi), np.sinc),
    "gaussian": _separable(stats.norm(), lambda r: np.exp(-(r**2) / 2)),
    "laplacian": _separable(stats.cauchy(), lambda r: np.exp(-np.abs(r))),
    "sinc2": _separable(stats.triang(0.5, -2 * np.pi, 4 * np.pi), lambda r: np.sinc(r) ** 2),
}
PLANAR = {
    "jinc": Kernel(_disc, _jinc, lambda w: np.full(w.shape[:-1], 4 / np.pi)),
    "hexagonal": Kernel(_hexagon, _hexagonal, lambda w: np.full(w.shape[:-1], 8 / np.sqrt(27))),
}


def _mean_cosine(offsets: np.ndarray, phases: np.ndarray) -> np.ndarray:
    flat = offsets.reshape(-1, offsets.shape[-1])
    return np.array([np.cos(phases @ r).mean() for r in flat]).reshape(offsets.shape[:-1])


def _of_distribution(distribution: Any) -> Kernel:
    quantiles = distribution.ppf((np.arange(2**15) + 0.5) / 2**15)

    def formula(r: np.ndarray) -> np.ndarray:
        values, places = np.unique(r, return_inverse=True)
        waves = np.array([np.exp(1j * value * quantiles).mean() for value in values])
        return waves[places].reshape(r.shape)

    kernel = _separable(distribution, formula)
    return Kernel(kernel.phases, lambda r: kernel.formula(r).real, kernel.transform)


def _of_list(listed: np.ndarray, ndim: int) -> Kernel:
    phases = listed[:, None] if listed.ndim == 1 else listed
    if phases.shape[1:] != (ndim,) or not len(phases) or not np.isfinite(phases).all():
        raise InputError(f"phases must be finite, of shape (count, {ndim}), not {listed.shape}")
    return Kernel(
        lambda u: phases[(u[..., 0] * len(phases)).astype(int)],
        lambda r: _mean_cosine(r, phases),
        None,
        phases,
    )


def resolve(kernel: Any, ndim: int, period: float | None) -> Kernel:
    """A kernel from its name, a SciPy distribution of phases, or an array of phases."""
    name = kernel.lower().replace("²", "2") if isinstance(kernel, str) else None
    if (name == "periodic") != (period is not None):
        raise InputError('kernel="periodic" and a period go together; give both or neither')
    if period is not None:
        return _periodic(period)
    if isinstance(kernel, Kernel):
        return kernel
    if name is None:
        listed = not hasattr(kernel, "ppf")
        return _of_list(np.asarray(kernel, float), ndim) if listed else _of_distribution(kernel)
    if name in PLANAR and ndim != 2:
        raise InputError(f"the {name} kernel needs ndim=2, not {ndim}")
    if name not in NAMED | PLANAR:
        raise InputError(f"no kernel {kernel!r}; choose from {', '.join(NAMED | PLANAR)}, periodic")
    return (NAMED | PLANAR)[name]
