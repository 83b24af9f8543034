"""Gestures from lines on a pipe: python wrist.py | python from_a_pipe.py"""

import wrist

import streamhd

moves = streamhd.Recognizer()
for name in 3 * list(wrist.SHAPES):
    moves.learn(name, wrist.acceleration([name], 50, pause=0.1), rate=50)


def show(event: object) -> None:
    if isinstance(event, streamhd.Detection):
        print(f"{event.label} from {event.start:.1f} to {event.end:.1f} s")


streamhd.sensor_pipe(like=moves).pipe(streamhd.recognize(moves)).subscribe(show)
