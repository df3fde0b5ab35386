"""A recorder that writes real WAV files into a followed folder, and the person who copies old ones in."""

import os
import struct
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np
import soundfile

from monitor.simulate.loops import RATE_HZ
from tests.soak.scenario import EPOCH, Kind
from tests.soak.sound import Microphone

HEADER_BYTES = 44
LATENCY_S = 0.02
FLUSH_S = 5  # the recorder writes what it has gathered this often
OLD_FILE_S = 60
OLD_FILES_FROM_S = (-180, -120, -60, 0)  # against their bore's passage


class Recording(NamedTuple):
    """The seconds in one file."""

    start_s: int
    end_s: int


def recordings(scenario, source):
    """Every file that the recorder makes. An outage cuts one short, and the next begins when it is over."""
    outages = sorted(scenario.faults_of(source.name, [Kind.OUTAGE]), key=lambda fault: fault.start_s)
    starts_s = [0, *(outage.end_s for outage in outages)]
    ends_s = [*(outage.start_s for outage in outages), scenario.end_s + 2 * source.file_s]
    return [
        Recording(at_s, min(at_s + source.file_s, end_s))
        for start_s, end_s in zip(starts_s, ends_s, strict=True)
        for at_s in range(start_s, end_s, source.file_s)
    ]


class Recorder:
    """Files are named and dated by the recorder's own clock, as `rsync -t` leaves them."""

    def __init__(self, scenario, source, folder):
        self._scenario = scenario
        self._source = source
        self._folder = folder
        self._microphone = Microphone(scenario, source)
        self._recordings = recordings(scenario, source)
        self._old_files = [files for files in scenario.old_files if files.bore.source == source.name]

    def work(self, from_s, to_s):
        """Do all that happens after the whole second `from_s`, up to and at `to_s`."""
        self._folder.mkdir(exist_ok=True)
        written_s = self._arrived_s(from_s)
        arrived_s = self._arrived_s(to_s)
        for recording in self._recordings:
            if written_s < recording.end_s and recording.start_s < arrived_s and written_s < arrived_s:
                self._write(recording, max(written_s, recording.start_s), min(arrived_s, recording.end_s))
        for files in self._old_files:
            if from_s < files.copied_s <= to_s:
                self._copy_in(files)
            if files.converted_s is not None and from_s < files.converted_s <= to_s:
                self._convert(files)

    def _arrived_s(self, at_s):
        """The audio up to this second has reached the folder."""
        stall = self._scenario.fault_at(at_s, self._source.name, [Kind.STALL])
        arrived_s = stall.start_s if stall else at_s
        return arrived_s - arrived_s % FLUSH_S

    def _write(self, recording, from_s, to_s):
        source = self._source
        is_finished = to_s == recording.end_s
        if source.writing == "whole":
            if not is_finished:
                return
            from_s = recording.start_s
        path = self._path(recording.start_s + source.clock_error_s)
        second_bytes = 2 * source.channels * RATE_HZ
        if not path.exists():
            path.write_bytes(self._header(0))
        with path.open("r+b") as file:
            if source.writing == "preallocated":
                file.write(self._header(source.file_s * second_bytes))
                file.truncate(HEADER_BYTES + source.file_s * second_bytes)
            elif is_finished:
                file.write(self._header((to_s - recording.start_s) * second_bytes))
            file.seek(HEADER_BYTES + (from_s - recording.start_s) * second_bytes)
            file.write(self._samples(from_s, to_s).tobytes())
        self._date(path, EPOCH + to_s + source.clock_error_s)

    def _copy_in(self, files):
        """As `cp` does, which dates each file now."""
        for start_s in self._old_starts_s(files):
            path = self._path(start_s)
            content = self._samples(start_s, start_s + OLD_FILE_S).tobytes()
            path.write_bytes(self._header(len(content)) + content)
            self._date(path, self._scenario.posix_at(files.copied_s))

    def _convert(self, files):
        for start_s in self._old_starts_s(files):
            original = self._path(start_s)
            path = original.with_suffix(".flac")
            soundfile.write(path, self._samples(start_s, start_s + OLD_FILE_S), RATE_HZ)
            original.unlink()
            self._date(path, self._scenario.posix_at(files.converted_s))

    def _old_starts_s(self, files):
        return [files.bore.passage_s + offset_s for offset_s in OLD_FILES_FROM_S]

    def _samples(self, from_s, to_s):
        """(samples, channels) of 16 bits."""
        seconds = [self._microphone.second(at_s) for at_s in range(from_s, to_s)]
        return np.rint(np.concatenate(seconds) * 32768).astype("<i2")

    def _path(self, clock_s):
        return self._folder / f"{datetime.fromtimestamp(EPOCH + clock_s, UTC):%Y%m%d_%H%M%S}.wav"

    def _header(self, size):
        channels = self._source.channels
        form = struct.pack("<HHIIHH", 1, channels, RATE_HZ, 2 * channels * RATE_HZ, 2 * channels, 16)
        return struct.pack("<4sI4s4sI16s4sI", b"RIFF", 36 + size, b"WAVE", b"fmt ", 16, form, b"data", size)

    def _date(self, path, posix):
        os.utime(path, (posix, posix))
