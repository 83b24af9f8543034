"""An accelerometer at 50 Hz and a gyroscope at 100 Hz, which is unplugged half-way."""

import wrist
from reactivex.subject import Subject

import streamhd

moves = streamhd.Recognizer()
for name in 3 * list(wrist.SHAPES):
    acc = streamhd.Series(wrist.acceleration([name], 50, pause=0.1), rate=50)
    gyro = streamhd.Series(wrist.rotation([name], 100, pause=0.1), rate=100)
    moves.learn(name, {"acc": acc, "gyro": gyro})


def show(event: object) -> None:
    if isinstance(event, streamhd.Detection):
        print(event.label, event.sensors)


sensors = {"acc": Subject(), "gyro": Subject()}
streamhd.fuse(moves, sensors).pipe(streamhd.recognize(moves)).subscribe(show)

accelerations, rotations = wrist.acceleration(wrist.DAY, 50), wrist.rotation(wrist.DAY, 100)
for tick, turn in enumerate(rotations):
    if tick % 2 == 0:
        sensors["acc"].on_next((tick / 100, accelerations[tick // 2]))
    if tick < len(rotations) / 2:
        sensors["gyro"].on_next((tick / 100, turn))
for sensor in sensors.values():
    sensor.on_completed()
