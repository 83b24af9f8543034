"""What block 5 of the whisper-small encoder makes of clean clips: the student's targets."""

import numpy as np
import torch
from rich.progress import track
from torch.nn.functional import gelu, normalize
from transformers import WhisperFeatureExtractor, WhisperModel

from fitting.clips import Voice
from fitting.progress import CONSOLE
from streamhd.features.mel import HOP

MODEL = "openai/whisper-small"
BLOCKS = 5
TARGETS = 128


class Teacher:
    """The first blocks of the encoder, run on short clips without Whisper's padding to 30 s."""

    def __init__(self) -> None:
        self._encoder = WhisperModel.from_pretrained(MODEL, dtype=torch.float32).encoder.eval()
        self._bank = torch.tensor(WhisperFeatureExtractor().mel_filters, dtype=torch.float32)

    @torch.no_grad()
    def __call__(self, clips: np.ndarray) -> torch.Tensor:
        sound = torch.tensor(clips) + 3e-4 * torch.randn(clips.shape)
        sound *= 0.06 / sound.std(dim=1, keepdim=True)
        spectra = torch.stft(sound, 400, HOP, window=torch.hann_window(400), return_complex=True)
        logs = (self._bank.T @ spectra[..., :-1].abs().square()).clamp(min=1e-10).log10()
        logs = (torch.maximum(logs, logs.amax(dim=(1, 2), keepdim=True) - 8) + 4) / 4
        states = gelu(self._encoder.conv2(gelu(self._encoder.conv1(logs)))).mT
        states = states + self._encoder.embed_positions.weight[: states.shape[1]]
        for block in self._encoder.layers[:BLOCKS]:
            states = block(states, None)
        return states


def targets(voices: list[Voice]) -> np.ndarray:
    """Unit vectors, (clips, frames of 20 ms, 128), with position and speaker taken out."""
    teacher = Teacher()
    states = [teacher(voice.clips) for voice in track(voices, "teacher", console=CONSOLE)]
    masks = [torch.tensor(voice.voiced) for voice in voices]
    position = torch.stack([own.sum(dim=0) for own in states]).sum(dim=0) / sum(map(len, states))
    for own, voiced in zip(states, masks, strict=True):
        own -= position
        own -= own[voiced].mean(dim=0)

    sample = torch.cat([own[voiced][::6] for own, voiced in zip(states, masks, strict=True)])
    spread = sample.std(dim=0)
    sample = normalize(sample / spread, dim=-1)
    variances, axes = torch.linalg.eigh(sample.T @ sample / len(sample))
    half_whitening = axes[:, -TARGETS:] * variances[-TARGETS:] ** -0.25
    projected = [normalize(own / spread @ half_whitening, dim=-1).half() for own in states]
    return torch.cat(projected).numpy()
