"""The first pass over a source's windows: all that does not depend on who has spoken before."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from monitor.core.arrays import Doubles, Floats, Ints
from monitor.core.records import Record
from monitor.dsp.frames import FrontEnd
from monitor.emotion.features.inputs import INPUTS, Tables
from monitor.emotion.scorer import FeatureLookup, Gating, Scorer
from monitor.emotion.speakers import channels, features
from monitor.emotion.speakers.channels import Side, View
from monitor.emotion.speakers.voiceprints import SpeakerModel
from monitor.pipeline.task import Processor, Result
from monitor.pipeline.windows import Windows

DRAFT = "draft"  # the field of an unfinished `pad` record that holds its `Speech`
MAX_LAUGH_S = 30.0  # longer laughter is several records


class Speech(NamedTuple):
    """One window that holds speech. It describes a person's voice, so it must never reach the disk."""

    start_s: float
    end_s: float
    sound_s: tuple[float, float]  # where in the window the speech begins and ends
    is_poor: bool
    condensed: Tables  # each (1, columns): see `Scorer.condense`
    side: Side = Side()
    voiceprint: Floats | None = None  # (WIDTH,), unless the speaker is known without one


class Reading(NamedTuple):
    """One window, for the dashboard."""

    end_s: float
    pads: list[Record]  # none without speech, and several if people on different channels speak at once
    is_laughter: bool = False


def speech_in(scorer: Scorer, times_s: Doubles, gating: Gating, *, profiles: bool) -> list[Speech]:
    """A `Speech` for each window that passed the gate. `times_s` are the (windows, 2) starts and ends of all."""
    condensed = scorer.condense(gating.tables, profiles=profiles)
    found = []
    for row, (start_s, end_s) in enumerate(times_s[gating.speech].tolist()):
        rows = {name: table[row : row + 1] for name, table in condensed.items()}
        found.append(Speech(start_s, end_s, (start_s, end_s), bool(gating.poor[row]), rows))
    return found


def _sound_s(speech: Speech, first_share: float, last_share: float) -> tuple[float, float]:
    """The times, to 10 ms, that lie these shares of the way through the window."""
    length_s = speech.end_s - speech.start_s
    first_s = round(100 * (speech.start_s + first_share * length_s)) / 100
    last_s = round(100 * (speech.start_s + last_share * length_s)) / 100
    return max(first_s, speech.start_s), min(last_s, speech.end_s)


def draft_of(speech: Speech) -> Record:
    return {"type": "pad", "start_s": speech.start_s, "end_s": speech.end_s, DRAFT: speech}


def lookup_in(windows: Windows) -> FeatureLookup:
    def extract(name: str, indices: Ints) -> Floats:
        return INPUTS[name].table(windows.select(indices))

    return extract


class FirstPass(Processor):
    """Gives `laughter` records, and a draft of each `pad` record for a `Conversation` to finish."""

    def __init__(self, scorer: Scorer, front: FrontEnd, speaker_model: SpeakerModel | None, *, profiles: bool) -> None:
        """Without a `speaker_model`, there are no voiceprints. `profiles` says that some speakers have one."""
        self._scorer = scorer.for_new_stream()
        self._front = front
        self._speaker_model = speaker_model
        self._profiles = profiles
        self._feature_sets = scorer.needs(profiles=profiles)
        self._laugh_s: list[float] = []  # the start and end of the laughter that is going on, if any is

    def process(self, windows: Windows) -> Result:
        readings = [Reading(end_s, []) for end_s in windows.times_s[:, 1].tolist()]
        for view in channels.views(windows, self._front):
            gating = self._scorer.gate(len(view.indices), lookup_in(view.windows), self._feature_sets)
            for index in view.indices[gating.laughter].tolist():
                readings[index] = readings[index]._replace(is_laughter=True)
            found = self._speech_in(view, windows.times_s[view.indices], gating)
            for index, speech in zip(view.indices[gating.speech].tolist(), found, strict=True):
                readings[index].pads.append(draft_of(speech))

        records = []
        for start_s, reading in zip(windows.times_s[:, 0].tolist(), readings, strict=True):
            records += self._follow_laughter(start_s, reading)
            records += reading.pads
        return Result(records, readings)

    def idle(self, position_s: float, for_s: float) -> list[Record]:
        return self._end_laugh()

    def finish(self, end_s: float) -> list[Record]:
        return self._end_laugh()

    def fingerprint(self) -> list[float]:
        return list(self._laugh_s)

    def _speech_in(self, view: View, times_s: Doubles, gating: Gating) -> Iterator[Speech]:
        if not len(gating.speech):
            return
        measured = features.measure_each(view.windows.select(gating.speech))
        voiceprints: Iterable[Floats | None] = [None] * len(measured)
        if self._speaker_model:
            voiceprints = self._speaker_model.voiceprints(measured)
        found = speech_in(self._scorer, times_s, gating, profiles=self._profiles)
        for index, speech, measures, voiceprint in zip(gating.speech, found, measured, voiceprints, strict=True):
            sound_s = _sound_s(speech, *features.extent(measures))
            yield speech._replace(sound_s=sound_s, side=view.sides[index], voiceprint=voiceprint)

    def _follow_laughter(self, start_s: float, reading: Reading) -> list[Record]:
        """The record of the laughter that this window ends, if it ends any."""
        ended = []
        if self._laugh_s:
            began_s, reached_s = self._laugh_s
            if not reading.is_laughter or start_s > reached_s or reading.end_s - began_s > MAX_LAUGH_S:
                ended = self._end_laugh()
        if reading.is_laughter:
            began_s = self._laugh_s[0] if self._laugh_s else start_s
            self._laugh_s = [began_s, reading.end_s]
        return ended

    def _end_laugh(self) -> list[Record]:
        if not self._laugh_s:
            return []
        start_s, end_s = self._laugh_s
        self._laugh_s = []
        return [{"type": "laughter", "start_s": start_s, "end_s": end_s}]
