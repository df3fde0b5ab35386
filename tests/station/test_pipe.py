import subprocess
from pathlib import Path

import numpy as np
import pytest

from tests.servers import APPEND, lines, settings
from tests.support import detect, pcm, piped, speech, untimed, wait_for, wav_header, write

SOUND = np.frombuffer(pcm(speech()[:100_000]), "<i2") / np.float32(32768)


@pytest.mark.parametrize(
    "options", [{}, {"format": "WAVEX", "subtype": "PCM_24"}, {"format": "RF64", "subtype": "DOUBLE"}]
)
def test_wav_gives_the_records_of_the_file(options):
    result = piped(Path(write("a.wav", np.column_stack([SOUND, SOUND]), **options)).read_bytes(), "--task", "emotion")
    assert (result.status, untimed(result.records("pad"))) == (0, untimed(detect("emotion", SOUND)))


def test_raw_pcm_needs_its_format():
    result = piped(SOUND.tobytes(), "--task", "emotion", "--rate", "16000", "--encoding", "F32LE")
    assert untimed(result.records("pad")) == untimed(detect("emotion", SOUND))
    refused = piped(pcm(SOUND), "--task", "emotion")
    assert (refused.status, "--rate" in refused.err) == (2, True)


def test_a_channel_that_is_not_there_is_a_failure():
    result = piped(wav_header() + pcm(SOUND), "--task", "emotion", "--channel", "2")
    assert (result.status, "no channel 2" in result.err, result.records("pad")) == (1, True, [])


def test_a_pipe_that_stalls_is_lost_and_then_goes_on_where_it_was(processes):
    station = processes.station("-", "--task", "emotion", stdin=subprocess.PIPE)
    station.stdin.write(wav_header() + pcm(SOUND[:48_000]))
    station.stdin.flush()
    wait_for(lambda: lines("out", "source_lost"))
    assert lines("out", "pad")[-1]["end_s"] == 3  # no window waited for the block after it
    station.stdin.write(pcm(SOUND[48_000:]))
    station.stdin.close()
    assert station.wait(60) == 0
    assert len(lines("out", "source_restored")) == 1
    assert "stdin: Hearing again" in Path("err").read_text()
    assert untimed(lines("out", "pad")) == untimed(detect("emotion", SOUND))


def test_a_pipe_that_ends_is_told_to_the_hooks_and_is_restored_by_the_next_run():
    settings(hooks=[{"command": [*APPEND, "alerts"], "on": ["source_lost", "source_restored"]}])
    piped(wav_header() + pcm(SOUND), "--task", "bore")
    assert [(alert["type"], alert["state"]) for alert in lines("alerts")] == [("source_lost", "ended")]
    second = piped(wav_header() + pcm(SOUND), "--task", "bore")
    assert [record["type"] for record in second.records()] == ["source_restored", "source_lost"]
