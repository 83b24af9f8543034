"""The live source."""

import sys
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack
from typing import NamedTuple

import numpy as np
import reactivex as rx
from reactivex import Observable, abc
from reactivex.disposable import Disposable

from streamhd.errors import DeviceError, InputError
from streamhd.recognition.events import Gap
from streamhd.sound import Resampler, to_mono
from streamhd.streams.devices import BLOCK_SECONDS, Device, recording

PATIENCE = 2.0  # seconds without a block until the device counts as gone


def microphone(
    device: int | str | None = None, *, buffer: float = 10.0
) -> Observable[np.ndarray | Gap]:
    """The sound of an input device: the default one, or one by its number or a part of its name.

    Subscribing opens the device and returns at once. The sound arrives on a thread of its own,
    which keeps the program running until the subscription is disposed. A subscriber that falls
    more than `buffer` seconds behind loses the oldest sound, and gets a `Gap` in its place.
    """
    if not BLOCK_SECONDS <= buffer < np.inf:
        raise InputError(f"the buffer must hold at least {BLOCK_SECONDS} s, not {buffer}")

    def subscribe(
        observer: abc.ObserverBase[np.ndarray | Gap], _: abc.SchedulerBase | None = None
    ) -> abc.DisposableBase:
        backlog, resources = Backlog(round(buffer / BLOCK_SECONDS)), ExitStack()
        opened = resources.enter_context(recording(device, backlog.put))
        resources.callback(backlog.close)
        subscription = Disposable(resources.close)

        def deliver() -> None:
            with subscription:
                try:
                    for item in _sound(backlog, opened):
                        observer.on_next(item)
                except Exception as error:
                    subscription.dispose()
                    observer.on_error(error)

        threading.Thread(target=deliver, name="streamhd microphone", daemon=False).start()
        return subscription

    return rx.create(subscribe)


class Block(NamedTuple):
    start: int  # the device's own count of samples
    samples: np.ndarray
    after_overflow: bool


class Backlog:
    """The bounded queue behind the device. When it is full, the oldest block gives way."""

    def __init__(self, capacity: int) -> None:
        self._blocks: deque[Block] = deque(maxlen=capacity)
        self._changed = threading.Condition()
        self._recorded, self._closed = 0, False

    def put(self, samples: np.ndarray, after_overflow: bool) -> None:
        with self._changed:
            self._blocks.append(Block(self._recorded, samples, after_overflow))
            self._recorded += len(samples)
            self._changed.notify()

    def get(self, timeout: float) -> Block | None:
        """The oldest block, or None once the queue is closed."""
        with self._changed:
            if not self._changed.wait_for(lambda: self._blocks or self._closed, timeout):
                raise TimeoutError
            return None if self._closed else self._blocks.popleft()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()


def _sound(backlog: Backlog, device: Device) -> Iterator[np.ndarray | Gap]:
    resample, expected = Resampler(device.rate), 0
    try:
        while (block := backlog.get(PATIENCE)) and not _program_crashed():
            if block.start > expected or block.after_overflow:
                yield resample.flush()
                yield Gap(expected / device.rate, block.start / device.rate)
                resample = Resampler(device.rate)
            yield resample(to_mono(block.samples))
            expected = block.start + len(block.samples)
    except TimeoutError:
        raise DeviceError(f"{device.name!r} has stopped sending sound; is it plugged in?") from None


def _program_crashed() -> bool:
    """Whether the main thread ended on an exception, Ctrl-C included. Then nobody is listening."""
    return not threading.main_thread().is_alive() and hasattr(sys, "last_value")
