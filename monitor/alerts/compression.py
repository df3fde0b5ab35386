"""Compressing an alert's clip until the other side takes it."""

import numpy as np

from monitor.alerts.senders.base import Message, Sender, TooLarge
from monitor.core.arrays import Floats
from monitor.store import clipfiles
from monitor.store.clipfiles import RATE_HZ

MAX_BYTES = 700_000  # as Base64 in JSON, this stays under 1 MB
MIN_BYTES = 6000
HEADER_BYTES = 1000  # an MP3's tags and padding
BIT_RATES = (32_000, 24_000, 16_000, 8000)  # those of MP3 at 16 kHz, in bits a second


def send_compressed(sender: Sender, message: Message, samples: Floats, rejections: int = 0) -> None:
    """Send (n,) samples at RATE_HZ, at half the size each time that they are too large.

    Some services refuse a large message without saying why, so earlier `rejections` make it smaller too.
    """
    audio = compress(samples, MAX_BYTES)
    if rejections > 1:
        audio = compress(samples, max(len(audio) >> (rejections // 2), MIN_BYTES))
    while True:
        try:
            sender.send_clip(message, audio)
            return
        except TooLarge:
            if len(audio) <= MIN_BYTES:
                raise
        audio = compress(samples, max(len(audio) // 2, MIN_BYTES))


def compress(samples: Floats, max_bytes: int) -> bytes:
    """(n,) samples at RATE_HZ as an MP3 of at most this size. If no bit rate is low enough, their loudest stretch."""
    bits = 8 * (max_bytes - HEADER_BYTES)
    for bit_rate in BIT_RATES:
        length_s = bits // bit_rate
        if len(samples) <= length_s * RATE_HZ:
            break
    return clipfiles.encode(_loudest(samples, length_s), "mp3", "libmp3lame", bit_rate)


def _loudest(samples: Floats, length_s: int) -> Floats:
    """The stretch of this length with the most energy, or all the samples if they are no longer."""
    if len(samples) <= length_s * RATE_HZ:
        return samples
    seconds = samples[: len(samples) // RATE_HZ * RATE_HZ].reshape(-1, RATE_HZ)
    energies = np.convolve(np.square(seconds).sum(axis=1), np.ones(length_s), mode="valid")
    start = int(energies.argmax()) * RATE_HZ
    return samples[start : start + length_s * RATE_HZ]
