import os
import tracemalloc
from pathlib import Path

import av
import numpy as np
import pytest
import soundfile
import soxr

from monitor.audio.file import FileSource
from monitor.audio.finding import find_audio
from monitor.core.errors import MonitorError
from tests.support import detect, mean_pad, noise, samples_of, speech, write

pytestmark = pytest.mark.filterwarnings("error::av.UnusedOptionWarning")


def write_m4a(path, samples, rate_hz):
    frame = av.AudioFrame.from_ndarray(samples[None], format="flt", layout="mono")
    frame.sample_rate = rate_hz
    frame.pts = 0
    with av.open(path, "w") as container:
        stream = container.add_stream("aac", rate_hz, layout="mono")
        container.mux(stream.encode(frame) + stream.encode(None))


@pytest.mark.parametrize(
    ("name", "rate_hz", "options"),
    [
        ("a.wav", 192_000, {"subtype": "PCM_24"}), ("a.wav", 22_050, {"subtype": "FLOAT"}),
        ("a.wav", 96_000, {"format": "RF64"}), ("潮 1:2.WAV", 44_100, {"format": "WAVEX", "subtype": "PCM_32"}),
        ("a.flac", 32_000, {}), ("a.ogg", 22_050, {}), ("a.opus", 48_000, {"format": "OGG", "subtype": "OPUS"}),
        ("a.mp3", 44_100, {}), ("a.m4a", 44_100, {}),
    ],
)  # fmt: skip
def test_every_format_gives_the_result_of_the_clean_sound(cli, name, rate_hz, options):
    writer = write_m4a if name.endswith("m4a") else write
    writer(name, soxr.resample(speech(), 16000, rate_hz), rate_hz, **options)
    result = cli("analyze", name, "--task", "emotion")
    assert {(record["type"], record["source"]) for record in result.records()} == {("pad", name)}
    np.testing.assert_allclose(mean_pad(result.records()), mean_pad(detect("emotion", speech())), atol=0.08)


@pytest.mark.parametrize(("name", "channels"), [("a.wav", 1), ("a.wav", 3), ("a.flac", 8), ("a.wav", 33)])
def test_samples_and_channels_come_out_as_written(name, channels):
    samples = (np.round(noise(channels) * 32768) / 32768).reshape(-1, channels)
    np.testing.assert_array_equal(samples_of(FileSource(write(name, samples))), samples.squeeze())


def test_a_wav_cut_off_by_a_power_failure_is_read_whole():
    content = bytearray(Path(write("a.wav", noise(3))).read_bytes())
    content[4:8] = bytes(4)
    content[40:44] = bytes(4)
    Path("a.wav").write_bytes(content)
    assert len(samples_of(FileSource("a.wav"))) == 48000


@pytest.mark.parametrize("name", ["a.flac", "a.ogg"])
def test_a_damaged_stretch_is_a_gap_and_later_times_stay_true(cli, name):
    content = bytearray(Path(write(name, noise(20))).read_bytes())
    middle = len(content) // 2
    content[middle : middle + 6000] = bytes(6000)
    Path(name).write_bytes(content)
    (gap,) = cli("analyze", name, "--task", "bore").records("gap")
    assert 8 < gap["start_s"] < gap["end_s"] < 14
    *_, (start, samples) = FileSource(name).blocks()
    assert start + len(samples) == pytest.approx(20 * 16000, abs=1600)


def test_memory_does_not_grow_with_length(cli):
    peaks = []
    for minutes in (1, 3, 20):
        write("a.wav", noise(60 * minutes))
        tracemalloc.start()
        assert cli("analyze", "a.wav", "--task", "bore").status == 0
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < peaks[1] + 2e6


def test_a_folder_is_read_in_natural_order_without_sidecars():
    for name in ("10.wav", "2.WAV", "b/1.flac", "._2.wav", ".trash/3.wav", "2.txt"):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).touch()
    assert list(map(str, find_audio(Path()))) == ["2.WAV", "10.wav", "b/1.flac"]


def test_files_that_differ_cannot_be_joined(cli):
    result = cli("analyze", write("a.wav", noise(1)), write("b.wav", noise(1), 8000), "--task", "bore", "--continuous")
    assert result.status == 1
    assert "not one recording" in result.err


def test_tags_that_are_not_utf_8_do_no_harm():
    with soundfile.SoundFile("a.flac", "w", 16000, 1) as file:
        file.title = "caf??"
        file.write(noise(1))
    Path("a.flac").write_bytes(Path("a.flac").read_bytes().replace(b"caf??", b"caf\xe9\xff"))
    assert len(samples_of(FileSource("a.flac"))) == 16000


def test_a_named_pipe_among_the_files_blocks_nothing():
    write("a.wav", noise(1))
    os.mkfifo("live.wav")
    assert find_audio(Path()) == [Path("a.wav")]
    with pytest.raises(MonitorError, match="not a regular file"):
        FileSource("live.wav", growing=True)
