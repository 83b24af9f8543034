"""Synthetic gestures and states, for the tests of sensors."""

import numpy as np

import streamhd

CHANNELS = ["ax", "ay", "az"]
SHAPES = {
    "circle": lambda u: [np.sin(2 * np.pi * u), 1 - np.cos(2 * np.pi * u), 0 * u],
    "shake": lambda u: [np.sin(6 * np.pi * u), 0 * u, 0.5 * np.sin(np.pi * u)],
    "lift": lambda u: [0 * u, -np.sin(np.pi * u), 2 * np.sin(np.pi * u) ** 2],
    "untaught": lambda u: [-2 * np.sin(np.pi * u), np.sin(4 * np.pi * u), -np.sin(np.pi * u)],
}
TAUGHT = ["circle", "shake", "lift"]
DONE = [("lift", 1.0), ("circle", 1.35), ("untaught", 1.0), ("shake", 0.75), ("circle", 1.0)]
FOUND = ["lift", "circle", "shake", "circle"]


def perform(plan, rate=50, seed=0, pause=1.5):
    """Times and values of (gesture, seconds) with pauses between, and each one's start and end."""
    ends = np.cumsum([pause + seconds for _, seconds in plan])
    times = np.arange(0, ends[-1] + pause, 1 / rate)
    values = np.random.default_rng(seed).normal([0, 0, 9.8], 0.03, (len(times), 3))
    for (name, seconds), end in zip(plan, ends, strict=True):
        values += np.transpose(SHAPES[name](((times - end) / seconds + 1).clip(0, 1)))
    return (
        times,
        values,
        [(end - seconds, end) for (_, seconds), end in zip(plan, ends, strict=True)],
    )


def take(name, number, rate=50):
    return perform([(name, 0.9 + 0.1 * number)], rate, number, pause=0.06)[:2]


def turning(values):
    """What a second sensor makes of the same movement."""
    return np.column_stack([values[:, 0] - values[:, 2], values[:, 1] * 3 + values[:, 0]])


def gestures():
    words = streamhd.Recognizer()
    for name in TAUGHT:
        for number in range(3):
            words.learn(name, streamhd.Series(take(name, number)[1], rate=50, channels=CHANNELS))
    return words


def fused():
    words = streamhd.Recognizer()
    for name in TAUGHT:
        for number in range(3):
            acc, gyro = take(name, number)[1], turning(take(name, number, 100)[1])
            words.learn(
                name,
                {"acc": streamhd.Series(acc, rate=50), "gyro": streamhd.Series(gyro, rate=100)},
            )
    return words


def state(name, seconds, seed=0):
    t = np.arange(round(seconds * 50)) / 50
    swing = {
        "still": [0 * t, 0 * t, 0 * t],
        "walk": [np.sin(11 * t), 0 * t, np.cos(11 * t)],
        "run": [2 * np.sin(19 * t), np.sin(19 * t), 3 * np.cos(19 * t)],
        "tumble": [20 * np.sin(3 * t), 30 + 0 * t, -20 + 0 * t],
    }
    return np.transpose(swing[name]) + np.random.default_rng(seed).normal(
        [0, 0, 9.8], 0.1, (len(t), 3)
    )


def csv_text(times, values, header="time,ax,ay,az"):
    return (
        "\n".join(
            [
                header,
                *(
                    ",".join(f"{v:.4f}" for v in (t, *row))
                    for t, row in zip(times, values, strict=True)
                ),
            ]
        )
        + "\n"
    )
