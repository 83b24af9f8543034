"""One task feeds samples in, and another takes the events with `async for`."""

import asyncio

import wrist
from reactivex.subject import Subject

import streamhd

moves = streamhd.Recognizer()
for name in 3 * list(wrist.SHAPES):
    moves.learn(name, wrist.acceleration([name], 50, pause=0.1), rate=50)


async def read_the_sensor(samples: Subject) -> None:
    for count, row in enumerate(wrist.acceleration(wrist.DAY, 50)):
        samples.on_next((count / 50, row))
        await asyncio.sleep(0.001)  # twenty times faster than life
    samples.on_completed()


async def main() -> None:
    samples: Subject = Subject()
    async with streamhd.iterate(samples.pipe(streamhd.recognize(moves))) as events:
        reader = asyncio.create_task(read_the_sensor(samples))
        async for event in events:
            if isinstance(event, streamhd.Detection):
                print(event.label)
        await reader


asyncio.run(main())
