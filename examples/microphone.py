"""Print each word that the microphone hears: python examples/microphone.py home.shd"""

import sys

from reactivex import operators as ops

import streamhd

words = streamhd.Recognizer.load(sys.argv[1])
detections = streamhd.microphone().pipe(
    streamhd.recognize(words),
    ops.filter(lambda event: isinstance(event, streamhd.Detection)),
)
with detections.subscribe(lambda word: print(f"{word.label} at {word.start:.1f} s")):
    print("Listening. Enter ends it.")
    sys.stdin.readline()
