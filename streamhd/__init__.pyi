from . import algebra, encoders, vfa
from .encoders import LagRing, LinearMap, RecursiveSWarp, ScatterCode, SWarp, Warp
from .errors import DeviceError, InputError, MissingExtraError, StreamHDError
from .files.audio import read_audio
from .recognition.events import Classification, Detection, Gap, Hypothesis
from .recognition.recognizer import Recognizer
from .streams.devices import devices
from .streams.files import audio_file, audio_pipe
from .streams.microphone import microphone
from .streams.operators import feature_frames, hypervectors, lags, recognize, resample, utterances

__all__ = [
    "Classification",
    "Detection",
    "DeviceError",
    "Gap",
    "Hypothesis",
    "InputError",
    "LagRing",
    "LinearMap",
    "MissingExtraError",
    "Recognizer",
    "RecursiveSWarp",
    "SWarp",
    "ScatterCode",
    "StreamHDError",
    "Warp",
    "algebra",
    "audio_file",
    "audio_pipe",
    "devices",
    "encoders",
    "feature_frames",
    "hypervectors",
    "lags",
    "microphone",
    "read_audio",
    "recognize",
    "resample",
    "utterances",
    "vfa",
]
