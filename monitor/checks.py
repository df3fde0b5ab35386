"""The checks behind `monitor doctor`. Each describes what it found, or raises an error with the remedy."""

import numpy as np

from monitor import assemble
from monitor.audio import portaudio
from monitor.audio.source import select_channels
from monitor.config import Config
from monitor.dsp.mono import CLIPPED, SILENT_DB, Downmix, level_db
from monitor.errors import MonitorError

LISTEN_S = 2


def model(task: str, config: Config) -> str:
    config = config.model_copy(update={"task": task})
    assemble.warm_up(assemble.detector(config))
    return f"loads and runs. {assemble.load_model(config).about}"


def library() -> str:
    return str(portaudio.load().get_portaudio_version()[1].split(",")[0])


def device(name: str) -> str:
    if assemble.is_file_name(name):
        return f"{name} is a file"
    found = portaudio.choose(portaudio.input_devices(), name)
    return f"{found.name} at {found.rate_hz} Hz, through {found.host}"


def signal(name: str, config: Config) -> str:
    source, parts = assemble.live_source(name, config), []
    for start, samples in source.blocks():
        parts.append(samples[:, select_channels(source, config.audio.channel)])
        if start >= LISTEN_S * source.rate_hz:
            source.stop()
    heard = np.concatenate(parts)
    mono = Downmix(source.rate_hz, heard.shape[1]).push(heard, last=True)
    level = level_db(mono.samples)
    if level < SILENT_DB:
        raise MonitorError("There is only silence. Unmute the input, and let this terminal use the microphone.")
    if np.mean(mono.peaks >= CLIPPED) > 0.02:
        raise MonitorError("The signal is clipping. Turn the input's gain down.")
    return f"{level:.0f} dBFS, peaks at {20 * np.log10(mono.peaks.max()):.0f} dBFS"
