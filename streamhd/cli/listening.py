"""Commands that use a model: classify, listen, and the list of devices."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import neuro
import streamhd
from streamhd.cli import options
from streamhd.cli.following import follow
from streamhd.cli.sources import open_source
from streamhd.cli.text import counted, json_result, note, result
from streamhd.errors import InputError


def classify(
    model: options.Model,
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="Clips of one word each.")],
    as_json: options.Json = False,
    rate: options.Rate = None,
    method: options.Method = None,
    backend: options.Backend = "numpy",
) -> None:
    """Name the word in each clip, or say that it is none of them."""
    words, readout, failed = _with_words(model, method), _readout(backend), False
    for file in files:
        try:
            answer = words.classify(file, rate=rate, readout=readout)
        except InputError as error:
            note(f"error: {error}")
            failed = True
            continue
        if as_json:
            json_result({"file": file, **asdict(answer)})
        else:
            result(file, answer.label or f"(none; closest: {answer.best})", f"{answer.score:.3f}")
    raise typer.Exit(int(failed))


def listen(
    model: options.Model,
    device: options.Device = None,
    source: Annotated[
        str | None,
        typer.Option(
            "--input", metavar="FILE", help="Audio, CSV, a folder of sensors, or - for a pipe."
        ),
    ] = None,
    rate: Annotated[
        float | None,
        typer.Option(metavar="HZ", help="Of raw sound on a pipe, or of CSV with no time."),
    ] = None,
    channels: Annotated[int, typer.Option(help="The channels of raw samples.")] = 1,
    encoding: Annotated[str, typer.Option(help="The encoding of raw samples.")] = "s16le",
    as_json: options.Json = False,
    partial: Annotated[bool, typer.Option("--partial", help="Print hypotheses too.")] = False,
    method: options.Method = None,
    backend: options.Backend = "numpy",
) -> None:
    """Find the words live, in a file, or on a pipe."""
    from streamhd.cli.views import view

    words = _with_words(model, method)
    sound = open_source(words, source, device, rate, channels, encoding)
    with view(as_json=as_json, partial=partial) as show:
        follow(sound.pipe(streamhd.recognize(words, readout=_readout(backend))), show)


def devices(as_json: options.Json = False) -> None:
    """List the microphones."""
    found = streamhd.devices()
    if not found:
        note("No microphone was found.")
    for device in found:
        if as_json:
            json_result(asdict(device))
        else:
            form = f"{device.rate} Hz, {counted(device.channels, 'channel')}"
            result(device.index, device.name, form + ", default" * device.default)


def _readout(backend: str) -> "neuro.SpikingReadout | None":
    return neuro.SpikingReadout() if backend == "spiking" else None


def _with_words(model: Path, method: str | None) -> "streamhd.Recognizer":
    words = streamhd.Recognizer.load(model, method=method)
    if not words.words:
        raise InputError(f"{model}: has no words; add one with `streamhd teach`")
    return words
