"""How often the right speaker is named: in spliced conversations, on two channels, and in real meetings."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.optimize import linear_sum_assignment

from models.recipes import conversations
from models.recipes.conversations import STEP, Conversation, Split
from models.recipes.data import read_labels
from monitor.audio.live.source import events_of
from monitor.audio.source import ArraySource
from monitor.core.arrays import Doubles, Flags, Floats
from monitor.core.clock import Clock
from monitor.core.records import Record
from monitor.emotion.listening import DRAFT
from monitor.emotion.processor import EmotionTask
from monitor.emotion.profile import Profile
from monitor.emotion.speakers import rttm
from monitor.emotion.speakers.naming import Cast
from monitor.emotion.speakers.voiceprints import SpeakerModel
from monitor.emotion.summary import TurnSummary
from monitor.learn import modelfile
from monitor.pipeline.pipeline import Pipeline
from monitor.simulate import loops, rooms
from monitor.simulate.loops import RATE_HZ

OWN_SHARE = 0.8  # of a window's speech, that must be one person's for it to have a right speaker
TURNS = 7  # of each person, unless they run out of clips
PROFILE_CLIPS = 7  # about 20 s
BLEED_DB = (-25, -10)
MEETING_HZ = 100  # of the grid on which turns are compared


class Trial(NamedTuple):
    """One kind of conversation. Every other one is put in a measured room."""

    title: str
    corpus: str
    split: Split
    size: int  # people
    conversations: int
    is_calm: bool = False


TRIALS = (
    Trial("two actors, CREMA-D", "speech/cremad", "test", 2, 40),
    Trial("two actors, IndoWave", "speech/indowave", "test", 2, 30),
    Trial("two actors, EMO-DB", "speech/emodb", "tune", 2, 30),
    Trial("two readers, speechocean762", "talk/speechocean", "test", 2, 30),
    Trial("three calm actors, CREMA-D", "speech/cremad", "test", 3, 12, is_calm=True),
    Trial("one actor, CREMA-D", "speech/cremad", "test", 1, 16),
    Trial("one actor, IndoWave", "speech/indowave", "test", 1, 10),
    Trial("one actor, EMO-DB", "speech/emodb", "tune", 1, 10),
    Trial("one calm actor, EMO-DB", "speech/emodb", "tune", 1, 10, is_calm=True),
)


class TwoPasses:
    """The product's two passes, with some speaker model. One first pass serves with and without `--speakers`."""

    def __init__(self, speaker_model: SpeakerModel) -> None:
        self._task = EmotionTask(modelfile.load(modelfile.shipped_path("emotion")))
        self._task.speaker_model = speaker_model

    def drafts(self, samples: Floats) -> list[Record]:
        pipeline = Pipeline("", self._task, Clock(), first_pass=True)
        updates = pipeline.run(events_of(ArraySource("", samples, RATE_HZ)))
        return [record for update in updates for record in update.records if record["type"] == "pad"]

    def pads(self, drafts: Sequence[Record], speakers: int | None = None, *profiles: Profile) -> list[Record]:
        self._task.cast = Cast(profiles, speakers)
        records = list(map(dict, drafts))
        self._task.second_pass("")(records)
        return records


def conversations_of(data: Path, trial: Trial) -> Iterator[tuple[Conversation, bool]]:
    """Each conversation, and whether its people are all of one sex."""
    pool = [one for one in conversations.people(data) if (one.corpus, one.split) == (trial.corpus, trial.split)]
    if trial.is_calm:
        pool = [person.calm() for person in pool]
    responses = conversations.room_responses(data, trial.split)
    for index in range(trial.conversations):
        rng = np.random.default_rng([index, trial.size, len(pool)])
        group = [pool[chosen] for chosen in rng.choice(len(pool), trial.size, replace=False)]
        conversation = conversations.converse(rng, group, TURNS * max(trial.size, 2))
        if index % 2:
            conversation = conversations.in_one_room(rng, conversation, responses)
        yield conversation, len({person.sex for person in group}) == 1


def matched(overlaps: Doubles) -> float:
    """The sum of (labels, people) overlaps, with each label standing for at most one person and the reverse."""
    return float(overlaps[linear_sum_assignment(overlaps, maximize=True)].sum())


def right_share(pads: Sequence[Record], speech_s: Doubles) -> float:
    """The share of one person's windows that get the right speaker. `speech_s` is (records, people)."""
    has_owner = (speech_s.max(axis=1) >= OWN_SHARE * speech_s.sum(axis=1)) & speech_s.any(axis=1)
    names, labels = np.unique([pad["speaker"] for pad in pads], return_inverse=True)
    overlaps = np.zeros((len(names), speech_s.shape[1]))
    np.add.at(overlaps, (labels[has_owner], speech_s.argmax(axis=1)[has_owner]), 1)
    return matched(overlaps) / max(has_owner.sum(), 1)


def _times_s(pads: Sequence[Record]) -> Doubles:
    return np.array([(pad["start_s"], pad["end_s"]) for pad in pads])


def trial_cells(data: Path, trial: Trial, passes: TwoPasses) -> list[str]:
    """The share that is right: in all, as recorded, in a room, with one sex, with both, and with their number given.

    The last cell has the mean and the highest number of labels.
    """
    rows = []
    for conversation, is_one_sex in conversations_of(data, trial):
        drafts = passes.drafts(conversation.samples)
        speech_s = conversation.speech_s(_times_s(drafts))
        pads = passes.pads(drafts)
        told = right_share(passes.pads(drafts, trial.size), speech_s)
        rows.append((is_one_sex, right_share(pads, speech_s), told, len({pad["speaker"] for pad in pads})))
    one_sex, right, told_right, labels = np.array(rows).T
    by_sex = ["", ""]
    if trial.size == 2:
        by_sex = [f"{right[one_sex == flag].mean():.0%}" for flag in (1, 0)]
    shares = [f"{part.mean():.0%}" for part in (right, right[::2], right[1::2])]
    return [*shares, *by_sex, f"{told_right.mean():.0%}", f"{labels.mean():.1f} ({labels.max():.0f})"]


def profile_cells(data: Path, passes: TwoPasses) -> list[str]:
    """The share of windows that get a profile's name: its owner's alone, its owner's with a guest, and the guest's."""
    pool = [one for one in conversations.people(data) if (one.corpus, one.split) == ("speech/cremad", "test")]
    rng = np.random.default_rng(0)
    rows = []
    for person, guest in zip(pool, pool[1:] + pool[:1], strict=True):
        calm = person.calm().clips[:PROFILE_CLIPS]
        enrolment = conversations.splice(rng, [(0, conversations.read(clip.path)) for clip in calm])
        voiceprint = np.mean([draft[DRAFT].voiceprint for draft in passes.drafts(enrolment.samples)], axis=0)
        profile = Profile("owner", {}, voiceprint)
        owner = person._replace(clips=tuple(clip for clip in person.clips if clip not in calm))
        row = []
        for group in ([owner], [guest, owner]):
            conversation = conversations.converse(rng, group, 2 * TURNS)
            pads = passes.pads(passes.drafts(conversation.samples), None, profile)
            speech_s = conversation.speech_s(_times_s(pads))
            is_named = np.array([pad["speaker"] == profile.name for pad in pads])
            for own_s in speech_s.T[::-1]:
                row.append(is_named[own_s > OWN_SHARE * speech_s.sum(axis=1)].mean())
        rows.append(row)
    return [f"{share:.0%}" for share in np.mean(rows, axis=0)]


def on_two_channels(rng: Generator, conversation: Conversation, responses: Sequence[Floats]) -> Floats:
    """(samples, 2): a microphone for each of two people, which hears the other through a measured room."""
    steps = np.arange(len(conversation.speakers))
    latest_speech = np.maximum.accumulate(np.where(conversation.speakers >= 0, steps, 0))
    floor_holder = np.repeat(conversation.speakers[latest_speech].clip(0), STEP)
    voices = [np.where(floor_holder == number, conversation.samples, 0) for number in range(2)]
    response = responses[int(rng.integers(len(responses)))]
    bleed = loops.amplitude(rng.uniform(*BLEED_DB))
    channels = []
    for own, other in (voices, voices[::-1]):
        picked_up = own + bleed * conversations.reverberant(np.roll(other, 60), response, direct_db=0) / np.sqrt(2)
        channels.append(rooms.mixed(picked_up, rooms.hiss(rng, len(own)), 40) * loops.amplitude(rng.uniform(-2, 2)))
    return np.column_stack(channels)


def channel_cells(data: Path, trial: Trial, passes: TwoPasses) -> list[str]:
    """The share that is right, and the share of the records that are bleed: a second one where one person speaks."""
    responses = conversations.room_responses(data, "test")
    rng = np.random.default_rng(0)
    rows = []
    for conversation, _ in list(conversations_of(data, trial))[::2]:
        pads = passes.pads(passes.drafts(on_two_channels(rng, conversation, responses)))
        times_s = _times_s(pads)
        speech_s = conversation.speech_s(times_s)
        is_second = np.diff(times_s[:, 0], prepend=-1) == 0
        is_alone = ~(is_second | np.roll(is_second, -1))
        alone = [pad for pad, flag in zip(pads, is_alone, strict=True) if flag]
        rows.append((right_share(alone, speech_s[is_alone]), np.mean(is_second & (speech_s.min(axis=1) == 0))))
    right, bleed = np.mean(rows, axis=0)
    return [f"{right:.1%}", f"{bleed:.1%}"]


def _activity(turns: Sequence[rttm.Turn], steps: int) -> Flags:
    """(steps, speakers): who speaks at each step of the grid."""
    names = sorted({turn.speaker for turn in turns})
    active = np.zeros((steps, len(names)), np.bool_)
    for turn in turns:
        active[round(turn.start_s * MEETING_HZ) : round(turn.end_s * MEETING_HZ), names.index(turn.speaker)] = True
    return active


def errors(reference: Flags, answer: Flags) -> Doubles:
    """Steps of speech that are missed, falsely found, and given the wrong speaker; and all the steps of speech.

    Both arguments are (steps, speakers). Overlapping speech counts for each of its speakers.
    """
    spoken = reference.sum(axis=1)
    found = answer.sum(axis=1)
    right = matched(answer.T.astype(np.float64) @ reference)
    missed = np.maximum(spoken - found, 0).sum()
    false = np.maximum(found - spoken, 0).sum()
    return np.array([missed, false, np.minimum(spoken, found).sum() - right, spoken.sum()])


def meeting_cells(data: Path, passes: TwoPasses, speakers: str) -> list[str]:
    """The diarisation error and its three parts. `speakers` is "found", "given", or "one" for no diarisation."""
    folder = data / "talk" / "ami"
    total = np.zeros(4)
    for row in read_labels(folder):
        samples = conversations.read(folder / row["file"])
        count = {"found": None, "given": int(row["n_speakers"]), "one": 1}[speakers]
        summary = TurnSummary(hop_s=1.0)
        records = summary.push(passes.pads(passes.drafts(samples), count)) + summary.finish("", 0)
        answer = [rttm.Turn(record["start_s"], record["end_s"], record["speaker"], "1") for record in records]
        reference = rttm.read(folder / row["rttm"])[Path(row["file"]).stem].turns
        steps = len(samples) * MEETING_HZ // RATE_HZ
        total += errors(_activity(reference, steps), _activity(answer, steps))
    shares = total[:3] / total[3]
    return [f"{share:.0%}" for share in (shares.sum(), *shares)]


def print_tables(data: Path, speaker_model: SpeakerModel) -> None:
    passes = TwoPasses(speaker_model)

    def print_row(title: str, cells: list[str]) -> None:
        print(f"| {' | '.join([title, *cells])} |", flush=True)

    for trial in TRIALS:
        print_row(trial.title, trial_cells(data, trial, passes))
    print_row("a profile, CREMA-D", profile_cells(data, passes))
    print_row("two channels, EMO-DB", channel_cells(data, TRIALS[2], passes))
    for speakers in ("found", "given", "one"):
        print_row(f"AMI, speakers {speakers}", meeting_cells(data, passes, speakers))
