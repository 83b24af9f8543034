"""Commands that make and change a model."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import streamhd
from streamhd.cli import options
from streamhd.cli.following import follow, on_first
from streamhd.cli.text import counted, json_result, note, result
from streamhd.errors import InputError


def teach(
    model: options.Model,
    label: options.Label,
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[FILE...]", help="Recorded takes, in place of the microphone."),
    ] = None,
    takes: Annotated[int, typer.Option(min=1, help="How many times you will say it.")] = 3,
    device: options.Device = None,
    rate: options.Rate = None,
) -> None:
    """Say a word three times to add it to a model."""
    from streamhd.recognition import examples, model_file
    from streamhd.sound import RATE

    label = examples.clean_label(label)
    with model_file.locked(model) as target:  # fail now, not after the user has spoken
        if target.exists() and streamhd.Recognizer.load(model).sensors and not files:
            raise InputError(f"{model}: is a model of sensors; name the files of the new takes")
    heard = files or _record(label, takes, device)
    with streamhd.Recognizer.edit(model) as recognizer:
        for take in heard:
            recognizer.learn(label, take, rate=rate if files else RATE)
    note(f"Saved {model}: “{label}” has {counted(recognizer.words[label], 'example')}.")


def _record(label: str, wanted: int, device: str | None) -> list[Any]:
    from reactivex import operators as ops

    from streamhd.recognition.examples import check_take

    takes: list[Any] = []

    def usable(take: Any) -> bool:
        if isinstance(take, streamhd.Gap):
            return False
        try:
            check_take(take)
        except InputError as error:
            note(f"  not taken: {error}")
            return False
        return True

    def keep(take: Any) -> None:
        takes.append(take)
        note(f"  take {len(takes)} of {wanted}")

    prompt = f"Say “{label}” {counted(wanted, 'time')}, with a pause after each."
    sound = streamhd.microphone(device).pipe(on_first(lambda: note(prompt)))
    follow(sound.pipe(streamhd.utterances(), ops.filter(usable), ops.take(wanted)), keep)
    return takes


def train(
    source: Annotated[
        Path,
        typer.Argument(
            metavar="DIR", help="Takes, as DIR/<label>/take.wav or .csv; or one CSV with labels."
        ),
    ],
    model: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="The new model.")],
    force: Annotated[bool, typer.Option("--force", help="Replace an existing model.")] = False,
    kind: Annotated[
        Literal["events", "states"],
        typer.Option(help="For sensors: what starts and ends, or what lasts."),
    ] = "events",
    rate: options.Rate = None,
    method: options.Method = None,
) -> None:
    """Make a model from a folder of takes for each word."""
    from streamhd.files import csv, folders
    from streamhd.files.audio import blaming
    from streamhd.recognition import model_file

    with model_file.locked(model) as target:
        if target.exists() and not force:
            raise InputError(
                f"{model}: exists, and may hold the only copy of its examples; "
                "choose another name, or replace it with --force"
            )
        recognizer = streamhd.Recognizer(method=method or "chains", kind=kind)
        long = source.is_file()
        takes = csv.labelled_takes(source, rate=rate) if long else folders.takes_in(source)
        with blaming(source) if long else nullcontext():
            for label, take in takes:
                recognizer.learn(label, take, rate=rate)
        note(
            f"Learning {counted(len(recognizer.words), 'label')} from "
            f"{counted(len(takes), 'take')}."
        )
        recognizer.save(model)
    note(f"Saved {model}.")


def words(model: options.Model, as_json: options.Json = False) -> None:
    """List a model's words, and how many examples each has."""
    recognizer = streamhd.Recognizer.load(model)
    if recognizer.ignored:
        note(f"It also ignores {counted(recognizer.ignored, 'sound')}.")
    for label, count in recognizer.words.items():
        if as_json:
            json_result({"label": label, "examples": count})
        else:
            result(label, counted(count, "example"))


def ignore(
    model: options.Model,
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="Such as saved false alarms.")
    ],
) -> None:
    """Teach sounds that must not trigger."""
    with streamhd.Recognizer.edit(model, create=False) as recognizer:
        for file in files:
            recognizer.ignore(file)
    note(f"Saved {model}: it ignores {counted(recognizer.ignored, 'sound')}.")


def forget(
    model: options.Model,
    label: Annotated[str | None, typer.Argument(metavar="[LABEL]", help="The word's name.")] = None,
    ignored: Annotated[bool, typer.Option("--ignored", help="Forget the ignored sounds.")] = False,
) -> None:
    """Remove a word, and its recorded sound, from a model."""
    if (label is None) != ignored:
        raise InputError("name a word to forget, or give --ignored")
    with streamhd.Recognizer.edit(model, create=False) as recognizer:
        if label is None:
            recognizer.forget_ignored()
        else:
            recognizer.forget(label)
    note(f"Saved {model}: it has {counted(len(recognizer.words), 'word')}.")
