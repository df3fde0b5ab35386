"""Make the demo's clips in monitor/demo/: Piper's LJSpeech voice, varied in pitch, pace and effort.

pip install piper-tts huggingface_hub praat-parselmouth soundfile
python -m models.recipes.demo_speech
"""

from pathlib import Path

import numpy as np
import parselmouth
import soundfile
import soxr
from huggingface_hub import hf_hub_download
from piper import PiperVoice, SynthesisConfig

VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
RATE_HZ = 16_000
# name: text, median pitch in Hz, pitch range factor, length factor, effort in dB an octave above 500 Hz
MANNERS = {
    "1-plain": ("The water reaches the old bridge at about ten past four, as it did yesterday.", 185, 0.6, 1.0, 0),
    "2-lively": (
        "Oh, look at that wave! It is wonderful, and we have the best place on the whole bank!",
        290,
        1.6,
        0.9,
        2,
    ),
    "3-subdued": ("We came all this way, and now it has gone by without us.", 160, 0.25, 1.45, -5),
    "4-forceful": ("Get back behind the fence! I told you twice! Get off the bank right now!", 260, 0.9, 0.85, 6),
}


def main() -> None:
    hf_hub_download("rhasspy/piper-voices", f"{VOICE}.json")
    voice = PiperVoice.load(hf_hub_download("rhasspy/piper-voices", VOICE))
    for name, (text, pitch_hz, pitch_range, length, effort_db) in MANNERS.items():
        chunks = voice.synthesize(text, SynthesisConfig(length_scale=length))
        sound = parselmouth.Sound(
            np.concatenate([chunk.audio_float_array for chunk in chunks]), voice.config.sample_rate
        )
        sound = parselmouth.praat.call(sound, "Change gender", 100, 500, 1.0, pitch_hz, pitch_range, 1.0)
        samples = soxr.resample(sound.values[0], sound.sampling_frequency, RATE_HZ)
        octaves = np.log2(np.clip(np.fft.rfftfreq(len(samples), 1 / RATE_HZ), 500, 3000) / 500)
        samples = np.fft.irfft(np.fft.rfft(samples) * 10 ** (effort_db * octaves / 20))
        samples *= 10 ** ((effort_db - 12) / 20) / np.abs(samples).max()
        path = Path(__file__).parents[2] / "monitor" / "demo" / f"{name}.opus"
        soundfile.write(path, samples, RATE_HZ, format="OGG", subtype="OPUS", compression_level=0.9)


if __name__ == "__main__":
    main()
