"""Runs a stream for a command."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Future
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from reactivex import Observable

T = TypeVar("T")


def follow(stream: Observable[T], take: Callable[[T], None]) -> None:
    """Give each item to `take` until the stream ends. Its error is raised here, on this thread."""
    end: Future[None] = Future()
    with stream.subscribe(take, end.set_exception, lambda: end.set_result(None)):
        end.result()


def on_first(action: Callable[[], None]) -> Callable[[Observable[T]], Observable[T]]:
    """An operator that acts when the first item comes: only then is a microphone really open."""
    from reactivex import operators as ops

    def passing(item: T, index: int) -> T:
        if index == 0:
            action()
        return item

    return ops.map_indexed(passing)
