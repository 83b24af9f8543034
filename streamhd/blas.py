"""Matrix products of the few frames that a live stream brings at a time."""

import threading
from contextlib import ExitStack
from functools import cached_property

import numpy as np
from threadpoolctl import ThreadpoolController

FEW_ROWS = 32


def product(rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """`rows @ weights`. For a few rows, and weights in Fortran order, this way is twice as fast."""
    if rows.ndim != 2 or len(rows) > FEW_ROWS:
        return rows @ weights
    return np.ascontiguousarray((weights.T @ rows.T).T)


class _OneThread:
    """Keeps BLAS off its worker threads, which gain nothing here and then spin between blocks.

    The limit holds for the whole process, so the last user to leave restores the host's own.
    """

    def __init__(self) -> None:
        self._lock, self._users, self._limit = threading.Lock(), 0, ExitStack()

    @cached_property
    def _blas(self) -> ThreadpoolController:
        return ThreadpoolController().select(user_api="blas")

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._limit.enter_context(self._blas.limit(limits=1))
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._limit.close()


one_thread = _OneThread()
