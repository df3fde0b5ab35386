"""The face task: a `face` record for every picture that shows one, and with the voice a `fused` one too."""

import math

from monitor.audio.source import Format
from monitor.core.clock import Clock
from monitor.core.pictures import Picture
from monitor.core.records import Record
from monitor.face.finding import cascade_folder
from monitor.face.fusion import Fusion
from monitor.face.records import COLUMNS, FUSED_COLUMNS, Reading, face_record
from monitor.face.scorer import FaceModel
from monitor.face.tracking import FaceTracker
from monitor.learn.modelfile import Model
from monitor.pipeline.task import PictureTask, Processor, Result, Task
from monitor.pipeline.windows import Windower, Windows

MAX_GAP_S = 2.0  # without pictures, after which whoever is seen may be somebody else


class FaceProcessor(Processor):
    """Follows and scores the largest face of one source. Nothing that it knows of a face goes into a checkpoint."""

    def __init__(self, model: FaceModel) -> None:
        self._tracker = FaceTracker(model.crop_px)
        self._scorer = model.start()
        self._seen_s = math.inf  # the end of the last picture
        self._has_sight = False

    @property
    def has_sight(self) -> bool:
        return self._has_sight

    def see(self, picture: Picture) -> Result:
        record = self._score(picture)
        return Result([record] if record else [], [Reading.of(picture.end_s, record)])

    def _score(self, picture: Picture) -> Record | None:
        """The picture's `face` record, if it shows a face."""
        if picture.start_s - self._seen_s > MAX_GAP_S:
            self._tracker.reset()
        self._seen_s = picture.end_s
        face = self._tracker.follow(picture.pixels)
        self._has_sight = face is not None
        if face is None:
            return None
        if face.is_new:
            self._scorer.reset()
        pleasure, arousal = self._scorer.score(face.crop)
        return face_record(picture.start_s, picture.end_s, pleasure, arousal)


class FusingProcessor(FaceProcessor):
    """Also hears the voice. The voice's own records are not given out: the `fused` ones hold its scores."""

    def __init__(self, model: FaceModel, voice: Processor) -> None:
        super().__init__(model)
        self._voice = voice
        self._fusion = Fusion()

    def process(self, windows: Windows) -> Result:
        self._fusion.hear(self._voice.process(windows).readings)
        return Result([], [])

    def see(self, picture: Picture) -> Result:
        record = self._score(picture)
        fused = self._fusion.see(picture.start_s, picture.end_s, record)
        records = [record] if record else []
        return Result(records + fused, [Reading.of(picture.end_s, record, fused)])

    def idle(self, position_s: float, for_s: float) -> list[Record]:
        return self._fusion.flush()

    def finish(self, end_s: float) -> list[Record]:
        return self._fusion.flush()


class FaceTask(PictureTask):
    """A face model, and the emotion task if the voice is heard too."""

    name = "face"
    speed = 10.0

    def __init__(self, model: Model, voice: Task | None = None) -> None:
        cascade_folder()  # an OpenCV without its detector is refused now, and not on a source's thread
        self.model = FaceModel(model)
        self.voice = voice
        self.hears = voice is not None
        self.front = voice.front if voice else None
        self.columns = FUSED_COLUMNS if voice else COLUMNS

    def windower(self, source: Format, channel: int, at_s: float) -> Windower:
        assert self.voice
        return self.voice.windower(source, channel, at_s)

    def warm_up(self) -> None:
        if self.voice:
            self.voice.warm_up()

    def start(self, name: str, clock: Clock) -> FaceProcessor:
        if self.voice:
            return FusingProcessor(self.model, self.voice.start(name, clock))
        return FaceProcessor(self.model)
