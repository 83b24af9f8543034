"""Sources that read files and pipes. Subscribing to one returns when its sound has ended."""

import io
import sys
import threading
from collections.abc import Iterable, Iterator
from queue import Queue
from typing import IO, Any

import numpy as np
import reactivex as rx
from reactivex import Observable

from streamhd.errors import InputError, require_count
from streamhd.files.audio import Pathish, audio_blocks, blaming, decode
from streamhd.sound import RATE

BLOCK = 4 * RATE  # long blocks make the matrix products efficient
READ_AHEAD = 64  # blocks
ENCODINGS = ("s16le", "s24le", "s32le", "f32le", "f64le", "s16be", "u8", "s8", "mulaw", "alaw")


def audio_file(path: Pathish) -> Observable[np.ndarray]:
    """The sound of a file in any common format, as fast as it is taken."""
    return rx.defer(lambda _: rx.from_iterable(_joined(audio_blocks(path))))


def audio_pipe(
    pipe: IO[bytes] | None = None,
    *,
    rate: int | None = None,
    channels: int = 1,
    encoding: str = "s16le",
) -> Observable[np.ndarray]:
    """The sound on a pipe, standard input by default, as it comes.

    It is read as WAV, unless a `rate` says that it is raw samples, with no header.
    """
    if encoding not in ENCODINGS:
        raise InputError(f"the encoding must be one of {', '.join(ENCODINGS)}, not {encoding!r}")
    # FFmpeg would otherwise wait for seconds of sound, to see whether they hide another codec.
    options = {"probesize": "32", "max_probe_packets": "1"}
    if rate is None:
        format, name = "wav", "the pipe (read as WAV; raw samples need their rate)"
        options["ignore_length"] = "1"  # a recorder cannot know it when it writes the header
    else:
        format, name = encoding, "the pipe"
        options["sample_rate"] = str(require_count("rate", rate))
        options["ch_layout"] = f"{require_count('channels', channels)}c"

    def blocks() -> Iterator[np.ndarray]:
        with blaming(name), Unbuffered(pipe) as source:
            yield from decode(source, format=format, options=options)

    return rx.defer(lambda _: rx.from_iterable(_read_ahead(blocks())))


class Unbuffered(io.RawIOBase):
    """Gives what has arrived, where a buffered file would wait for all that was asked."""

    def __init__(self, pipe: IO[bytes] | None) -> None:
        source = pipe or open(sys.stdin.fileno(), "rb", buffering=0, closefd=False)  # noqa: SIM115
        self._read = getattr(source, "read1", source.read)

    def read(self, size: int = -1) -> bytes:
        return self._read(size)

    def readinto(self, buffer: Any) -> int:
        data = self._read(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def readable(self) -> bool:
        return True


def _joined(blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    held, length = [], 0
    for block in blocks:
        held.append(block)
        length += len(block)
        if length >= BLOCK:
            yield np.concatenate(held)
            held, length = [], 0
    if length:
        yield np.concatenate(held)


def _read_ahead(blocks: Iterator[np.ndarray]) -> Iterator[np.ndarray]:
    """Decode on another thread, and yield at once all that has piled up.

    So a fast pipe is served in long blocks and a live one in short ones, and Ctrl-C never lands
    inside the decoder, which would swallow it.
    """
    queue: Queue[np.ndarray | Exception | None] = Queue(READ_AHEAD)
    unwanted = threading.Event()

    def read() -> None:
        try:
            for block in blocks:
                queue.put(block)
                if unwanted.is_set():
                    return
            queue.put(None)
        except Exception as error:
            queue.put(error)

    threading.Thread(target=read, name="streamhd pipe", daemon=True).start()
    try:
        while True:
            items = [queue.get(), *(queue.get() for _ in range(queue.qsize()))]
            yield from _joined(item for item in items if isinstance(item, np.ndarray))
            if isinstance(items[-1], Exception):
                raise items[-1]
            if items[-1] is None:
                return
    finally:
        unwanted.set()
        for _ in range(queue.qsize()):
            queue.get()
