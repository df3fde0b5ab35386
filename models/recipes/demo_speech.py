"""Make the demo's clips in monitor/demo/: Piper's LJSpeech voice, varied in pitch, pace and effort.

pip install piper-tts huggingface_hub praat-parselmouth soundfile
python -m models.recipes.demo_speech
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import parselmouth
import soundfile
import soxr
from huggingface_hub import hf_hub_download
from piper import PiperVoice, SynthesisConfig

from monitor.core.arrays import Doubles

VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
RATE_HZ = 16_000
FOLDER = Path(__file__).parents[2] / "monitor" / "demo"


class Manner(NamedTuple):
    """What one clip says, and how."""

    text: str
    pitch_hz: float  # the median
    pitch_range: float  # against the voice's own
    length: float  # against the voice's own
    effort_db: float  # for each octave above 500 Hz


MANNERS = {
    "1-plain": Manner(
        "The water reaches the old bridge at about ten past four, as it did yesterday.", 185, 0.6, 1.0, 0
    ),
    "2-lively": Manner(
        "Oh, look at that wave! It is wonderful, and we have the best place on the whole bank!", 290, 1.6, 0.9, 2
    ),
    "3-subdued": Manner("We came all this way, and now it has gone by without us.", 160, 0.25, 1.45, -5),
    "4-forceful": Manner("Get back behind the fence! I told you twice! Get off the bank right now!", 260, 0.9, 0.85, 6),
}


def speak(voice: PiperVoice, manner: Manner) -> Doubles:
    """(samples,) at RATE_HZ, with the manner's pitch and pace."""
    chunks = voice.synthesize(manner.text, SynthesisConfig(length_scale=manner.length))
    samples = np.concatenate([chunk.audio_float_array for chunk in chunks])
    sound = parselmouth.Sound(samples, voice.config.sample_rate)
    sound = parselmouth.praat.call(sound, "Change gender", 100, 500, 1.0, manner.pitch_hz, manner.pitch_range, 1.0)
    return np.asarray(soxr.resample(sound.values[0], sound.sampling_frequency, RATE_HZ))


def with_effort(samples: Doubles, effort_db: float) -> Doubles:
    """Brighter and louder, or duller and softer."""
    frequencies_hz = np.fft.rfftfreq(len(samples), 1 / RATE_HZ)
    octaves = np.log2(np.clip(frequencies_hz, 500, 3000) / 500)
    tilted = np.fft.irfft(np.fft.rfft(samples) * 10 ** (effort_db * octaves / 20))
    peak = 10 ** ((effort_db - 12) / 20)
    return np.asarray(tilted * (peak / np.abs(tilted).max()))


def main() -> None:
    hf_hub_download("rhasspy/piper-voices", f"{VOICE}.json")
    voice = PiperVoice.load(hf_hub_download("rhasspy/piper-voices", VOICE))
    for name, manner in MANNERS.items():
        samples = with_effort(speak(voice, manner), manner.effort_db)
        soundfile.write(FOLDER / f"{name}.opus", samples, RATE_HZ, format="OGG", subtype="OPUS", compression_level=0.9)


if __name__ == "__main__":
    main()
