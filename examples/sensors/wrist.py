"""A synthetic wrist sensor. Run it to get CSV lines, as from a serial port."""

import numpy as np

SHAPES = {
    "circle": lambda u: [np.sin(2 * np.pi * u), 1 - np.cos(2 * np.pi * u), 0 * u],
    "shake": lambda u: [np.sin(6 * np.pi * u), 0 * u, 0.5 * np.sin(np.pi * u)],
}
DAY = ["circle", "shake", "shake", "circle"]
rng = np.random.default_rng(0)


def acceleration(gestures: list[str], rate: int, pause: float = 1.5) -> np.ndarray:
    """One second for each gesture, with a pause before and after."""
    u = np.arange(-pause / 2, 1 + pause / 2, 1 / rate).clip(0, 1)
    moves = np.concatenate([np.transpose(SHAPES[name](u)) for name in gestures])
    return moves + rng.normal([0, 0, 9.8], 0.03, moves.shape)


def rotation(gestures: list[str], rate: int, pause: float = 1.5) -> np.ndarray:
    return np.roll(acceleration(gestures, rate, pause) - [0, 0, 9.8], 1, axis=1) * 40


if __name__ == "__main__":
    print("millis,ax,ay,az")
    for count, row in enumerate(acceleration(DAY, 50)):
        print(20 * count, *row.round(3), sep=",")
