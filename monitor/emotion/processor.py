"""The emotion task: a `pad` record for every window that holds speech, with its speaker."""

import numpy as np

from monitor.audio.source import Format
from monitor.core.clock import Clock
from monitor.dsp.frames import FrontEnd
from monitor.emotion.conversation import Conversation
from monitor.emotion.features.inputs import INPUTS, front_for, seconds_per_second
from monitor.emotion.listening import FirstPass
from monitor.emotion.norms import DIMENSIONS
from monitor.emotion.scorer import OUTPUTS, Scorer
from monitor.emotion.speakers import channels, voiceprints
from monitor.emotion.speakers.naming import Cast
from monitor.learn.modelfile import Model
from monitor.pipeline.task import Result, SecondPass, Task
from monitor.pipeline.windows import Windower, Windows, windows_of


class EmotionProcessor(FirstPass):
    """Both passes over one source, window by window. Nothing that it knows of voices goes into a checkpoint."""

    def __init__(self, task: "EmotionTask", source: str) -> None:
        super().__init__(task.scorer, task.front, task.speaker_model, profiles=bool(task.cast.profiles))
        self._finish = task.second_pass(source)

    def process(self, windows: Windows) -> Result:
        result = super().process(windows)
        self._finish(result.records)
        return result


class EmotionTask(Task):
    """An emotion model, the speaker model, and what is known of the speakers."""

    name = "emotion"
    front: FrontEnd
    has_second_pass = True

    def __init__(self, model: Model, cast: Cast | None = None, hop_s: float = 1.0) -> None:
        self.scorer = Scorer.from_model(model)
        self.cast = cast or Cast()
        self.hop_s = hop_s
        self.speaker_model = None if self.cast.is_one_person else voiceprints.shipped()
        names = self.scorer.needs(profiles=bool(self.cast.profiles))
        for name in names:
            INPUTS[name].prepare()
        self.front = front_for(names)
        self.speed = 1 / seconds_per_second(self.scorer.feature_sets(*OUTPUTS))
        probabilities = [f"p_{name}" for name in self.scorer.classes]
        self.columns = ["start_s", "end_s", *DIMENSIONS, "emotion", *probabilities]
        self.columns += ["speaker", "channel", "unsure", "poor"]

    @property
    def grid_s(self) -> float:
        return round(self.hop_s * self.front.rate_hz) / self.front.rate_hz

    def windower(self, source: Format, channel: int, at_s: float) -> Windower:
        are_apart = not channel and 1 < source.channels <= channels.MAX_CHANNELS and not self.cast.is_one_person
        return Windower(self.front, source, self.hop_s, channel, at_s, with_channels=are_apart)

    def warm_up(self) -> None:
        scorer = self.scorer.with_open_gates()
        first_pass = FirstPass(scorer, self.front, self.speaker_model, profiles=False)
        conversation = Conversation(scorer, Cast(), "noise", self.hop_s)
        noise = np.random.default_rng(0).normal(0, 0.01, 3 * self.front.rate_hz).astype(np.float32)
        for windows in windows_of(noise, self.front.rate_hz, self.front):
            conversation.finish(first_pass.process(windows).records)

    def start(self, name: str, clock: Clock) -> EmotionProcessor:
        return EmotionProcessor(self, name)

    def start_first_pass(self, name: str, clock: Clock) -> FirstPass:
        return FirstPass(self.scorer, self.front, self.speaker_model, profiles=bool(self.cast.profiles))

    def second_pass(self, name: str) -> SecondPass:
        return Conversation(self.scorer, self.cast, name, self.hop_s).finish
