"""The checks behind `monitor doctor`. Each describes what it found, or raises an error with the remedy."""

import shutil

import numpy as np

from monitor import assemble
from monitor.alerts.senders import sender_for
from monitor.audio.live import portaudio
from monitor.audio.source import select_channels
from monitor.config.schema import Config, Hook
from monitor.core.errors import MonitorError
from monitor.dsp.mono import CLIPPED, SILENT_DB, Downmix, level_db
from monitor.station.specs import SourceSpec
from monitor.store import database

LISTEN_S = 2


def model(task: str, config: Config) -> str:
    loaded = assemble.load_model(config.changed("task", task))
    assemble.warm_up(assemble.Recipe.of(loaded, config).build())
    return f"loads and runs. {loaded.about}"


def library() -> str:
    return str(portaudio.load().get_portaudio_version()[1].split(",")[0])


def device(plan: SourceSpec) -> str:
    if plan.kind != "device":
        return f"{plan.name} is a {plan.kind}"
    found = portaudio.choose(portaudio.input_devices(), plan.source)
    return f"{found.name} at {found.rate_hz} Hz, through {found.host}"


def hook(hook: Hook, config: Config) -> str:
    if hook.command and not shutil.which(hook.command[0]):
        raise MonitorError(f'"{hook.label}": there is no program "{hook.command[0]}". Install it, or give its path.')
    sender_for(hook, config.site.name, {}).close()
    return f"{hook.label} is set up. `monitor hooks test` tries it"


def store(config: Config) -> str:
    with database.opened(config.store.path, create=True):
        free_mb = shutil.disk_usage(config.store.path).free / 1e6
    if free_mb < config.store.free_mb:
        raise MonitorError(f'"{config.store.path}" has only {free_mb:.0f} MB free, so clips are deleted. Make room.')
    return f"{config.store.path}, with {free_mb / 1000:.1f} GB free"


def signal(plan: SourceSpec) -> str:
    source, config, parts = plan.sample(), plan.config, []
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
