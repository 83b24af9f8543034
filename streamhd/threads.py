"""Keeps small matrix products on the calling thread.

BLAS would hand them to worker threads, which gain nothing and then spin between blocks.
"""

import threading
from contextlib import ExitStack
from functools import cached_property

from threadpoolctl import ThreadpoolController


class _OneThread:
    """The limit holds for the whole process, so the last user to leave restores the host's own."""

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
