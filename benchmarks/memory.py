"""Peak memory of `listen` with 20 words, over a minute and over an hour of speech.

python benchmarks/memory.py DATA
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import soundfile

import streamhd

# Linux counts a child's peak from its parent's size, so the parent must be a small process.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


def main(data: Path, scratch: Path) -> None:
    words = streamhd.Recognizer()
    for path in sorted((data / "words/arabic/s01").glob("*_[012].flac"))[:60]:
        words.learn(path.stem.rpartition("_")[0], path)
    words.save(scratch / "words.shd")
    speech = np.concatenate(
        [streamhd.read_audio(p) for p in sorted(data.glob("speech/test/*.ogg"))]
    )
    for minutes in 1, 60:
        soundfile.write(scratch / "talk.wav", np.resize(speech, minutes * 60 * 16_000), 16_000)
        listen = ["-m", "streamhd", "listen", "words.shd", "--input", "talk.wav"]
        command = [sys.executable, "-c", MEASURE, sys.executable, *listen]
        print(f"{minutes} min: {float(subprocess.check_output(command, cwd=scratch)):.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder))
