"""Whether lasting noise would hide an ordinary bore. This is only reported, and has no effect on detection.

The gain is unknown, so an ordinary bore is taken to stand about 22 dB over the site's usual floor. The floor is the
level in the pauses of other sounds. Time is counted in slots of audio, so a gap leaves everything as it was.
"""

from collections import deque
from typing import Any, NamedTuple

import numpy as np

from monitor.core.arrays import Flags, Floats, pack_rows, unpack_rows
from monitor.core.records import Record

SLOT_S = 10.0


class Limits(NamedTuple):
    """What makes a slot too loud."""

    rise_db: float  # of the median band's floor over its usual one
    whole_rise_db: float  # without this too, the floor is only back because gain control no longer holds it down
    overload_dbfs: float  # or else: noise this loud is clipping, or leaves a bore no room to rise


BECOMING_MASKED = Limits(rise_db=15.0, whole_rise_db=6.0, overload_dbfs=-11.0)
STAYING_MASKED = Limits(rise_db=11.0, whole_rise_db=3.0, overload_dbfs=-14.0)

# Noise masks when it fills SHARE of the recent slots and has stopped growing, which an approaching bore has not.
LASTING_SLOTS = 18
CLEARING_SLOTS = 12
CHECKED_EVERY_SLOTS = 3
SHARE = 0.8
GROWING_DB = 3.0  # from the first third of the lasting slots to the last

# The usual floor is a low quantile of the last half hour. A station also takes the median of that over a day.
MEMORY_SLOTS = 180
USUAL_QUANTILE = 0.1
DAY_EVERY_SLOTS = 60
DAY_SAMPLES = 144

# After a convincing bore, the flood is learnt as the usual floor. It runs loud for hours, so the day's floor waits.
FLOOD_SLOTS = 180
LONG_FLOOD_SLOTS = 900
FLOOD_UNDER_DB = 2.0  # noise that stays nearer to the front's level is no flood, but a storm that gave a false alarm

# Noise that never stops becomes the usual floor: sooner if it moved all bands alike, as a change of gain does.
ALIKE_DB = 3.0
GAIN_ACCEPTED_SLOTS = 6 * 360
NOISE_ACCEPTED_SLOTS = 72 * 360

_BANDS = np.s_[..., :-1]  # of a row of `Loudness.floors_db`
_WHOLE = np.s_[..., -1]
_OVERLOADED = "Masked: the noise is near full scale or clipping, so a bore could not rise over it. Turn the gain down."


class _Slots:
    """The latest rows of one kind, each with the number of the slot that it came from."""

    def __init__(self, length: int) -> None:
        self.rows: deque[Floats] = deque(maxlen=length)  # each (bands + 1,) in dB
        self._numbers: deque[int] = deque(maxlen=length)

    def add(self, number: int, row: Floats) -> None:
        self._numbers.append(number)
        self.rows.append(row)

    def forget_from(self, number: int) -> None:
        while self._numbers and self._numbers[-1] >= number:
            self._numbers.pop()
            self.rows.pop()

    def quantile(self, share: float) -> Floats:
        """(bands + 1,) in dB."""
        return np.asarray(np.sort(np.array(self.rows), axis=0)[int(share * len(self.rows))])

    def snapshot(self) -> dict[str, Any]:
        return {"numbers": list(self._numbers), "rows": pack_rows(list(self.rows))}

    def restore(self, snapshot: dict[str, Any], columns: int) -> None:
        self._numbers.extend(snapshot["numbers"])
        self.rows.extend(unpack_rows(snapshot["rows"], columns))


class MaskingDetector:
    """One stream's usual floor, and whether noise stands too far over it. It does no I/O."""

    def __init__(self) -> None:
        self.reason = ""  # with its remedy, while the stream is masked
        self.keeps_day = False  # only a station does, since the pieces of a recording cannot know the day before
        self._open_slot: list[Floats] = []
        self._place = 0  # of the open slot, on the timeline
        self._count = 0  # of slots so far, which numbers the next
        self._recent = _Slots(LASTING_SLOTS)
        self._memory = _Slots(MEMORY_SLOTS)  # it stands still while the stream is masked
        self._day = _Slots(DAY_SAMPLES)  # this too stands still then
        self._masked_from: int | None = None  # the slot in which masking began
        self._bore_at = -LONG_FLOOD_SLOTS  # the last slot of a convincing bore
        self._front_db = 0.0  # its loudest floor, as the mean of the bands
        self._is_resuming = False

    def step(self, end_s: float, floors_db: Floats, *, is_approaching: bool, has_bore: bool) -> list[Record]:
        """Take the next window's row of `Loudness.floors_db`. It `has_bore` while a convincing event is open."""
        records = []
        place = int(end_s // SLOT_S)
        if place != self._place and self._open_slot:
            self._close_slot()
            if has_bore:
                self._note_bore()
            if self._masked_from is not None:
                records = self._clear_if_over(end_s, self._count - self._masked_from)
            elif not is_approaching and place % CHECKED_EVERY_SLOTS == 0:
                records = self._mask_if_lasting(end_s)
        self._place = place
        self._open_slot.append(floors_db)
        return records

    def discard(self, last_s: float) -> None:
        """Forget the last so many seconds. Against a dead microphone's floor, the river itself would be noise."""
        first = self._count - int(last_s // SLOT_S) - 1
        self._open_slot = []
        self._forget_from(first)
        if self._masked_from is not None and self._masked_from >= first:
            self.reason = ""  # the next slot gives the record

    def fingerprint(self) -> list[float]:
        masked_slots = -1 if self._masked_from is None else self._count - self._masked_from
        since_bore = min(self._count - self._bore_at, FLOOD_SLOTS)
        front_db = self._front_db if since_bore < FLOOD_SLOTS else 0.0
        memory_db = float(np.mean(self._memory.rows, dtype=np.float64)) if self._memory.rows else 0.0
        return [masked_slots, since_bore, front_db, len(self._memory.rows), memory_db]

    def snapshot(self) -> dict[str, Any]:
        return {
            "reason": self.reason,
            "count": self._count,
            "recent": self._recent.snapshot(),
            "memory": self._memory.snapshot(),
            "day": self._day.snapshot(),
            "masked_from": self._masked_from,
            "bore_at": self._bore_at,
            "front_db": self._front_db,
        }

    def restore(self, snapshot: dict[str, Any], columns: int) -> None:
        """`columns` is the length of a row."""
        self.reason = snapshot["reason"]
        self._count = snapshot["count"]
        self._recent.restore(snapshot["recent"], columns)
        self._memory.restore(snapshot["memory"], columns)
        self._day.restore(snapshot["day"], columns)
        self._masked_from = snapshot["masked_from"]
        self._bore_at = snapshot["bore_at"]
        self._front_db = snapshot["front_db"]
        self._is_resuming = True

    def _close_slot(self) -> None:
        row = np.mean(self._open_slot, axis=0)
        self._open_slot = []
        if self._is_resuming:
            self._check_gain(row)
        self._recent.add(self._count, row)
        if self._masked_from is None:
            self._memory.add(self._count, row)
            if self.keeps_day and (self._count + 1) % DAY_EVERY_SLOTS == 0:
                self._day.add(self._count, self._memory.quantile(USUAL_QUANTILE))
        self._count += 1

    def _note_bore(self) -> None:
        """Remember the bore's loudest recent slot, since the event may have become convincing only after it."""
        loudest_db = max(float(row[_BANDS].mean()) for row in self._recent.rows)
        is_same_bore = self._count - self._bore_at < FLOOD_SLOTS
        self._front_db = max(loudest_db, self._front_db) if is_same_bore else loudest_db
        self._bore_at = self._count

    def _is_flood(self, rows: Floats) -> bool:
        """Whether these recent (slots, bands + 1) are the flood behind a bore."""
        is_under_front = np.median(rows[_BANDS].mean(axis=1)) < self._front_db - FLOOD_UNDER_DB
        return bool(is_under_front and self._count - self._bore_at < FLOOD_SLOTS)

    def _check_gain(self, row: Floats) -> None:
        """Start afresh if all bands resume much louder. After a rise in gain, the river itself would count as noise."""
        self._is_resuming = False
        if self._recent.rows and self._masked_from is None:
            rise_db = (row - self._recent.rows[-1])[_BANDS]
            if rise_db.min() > 2 * ALIKE_DB and np.ptp(rise_db) < 2 * ALIKE_DB:
                self._forget_from(0)

    def _forget_from(self, number: int) -> None:
        for slots in (self._recent, self._memory, self._day):
            slots.forget_from(number)

    def _rises_db(self, rows: Floats) -> Floats:
        """How far the (slots, bands + 1) rows stand over the usual floor."""
        if not self._memory.rows:
            return np.zeros_like(rows)
        usual_db = self._memory.quantile(USUAL_QUANTILE)
        if self._day.rows and self._count - self._bore_at >= LONG_FLOOD_SLOTS:
            usual_db = np.minimum(usual_db, self._day.quantile(0.5))
        return rows - usual_db

    def _mask_if_lasting(self, now_s: float) -> list[Record]:
        if len(self._recent.rows) < LASTING_SLOTS:
            return []
        rows = np.array(self._recent.rows)
        rises_db = self._rises_db(rows)
        is_overloaded, is_noisy = _too_loud(rows, rises_db, BECOMING_MASKED)
        if np.mean(is_overloaded | is_noisy) < SHARE or self._is_flood(rows):
            return []
        third = LASTING_SLOTS // 3
        rise_db = float(np.median(rises_db[-third:][_BANDS]))
        if rise_db - np.median(rises_db[:third][_BANDS]) >= GROWING_DB:
            return []
        self._masked_from = self._count
        self.reason = _noise_reason(rise_db) if is_noisy.mean() >= SHARE else _OVERLOADED
        return [{"type": "bore_masked", "start_s": now_s, "reason": self.reason}]

    def _clear_if_over(self, now_s: float, masked_slots: int) -> list[Record]:
        rows = np.array(self._recent.rows)[-CLEARING_SLOTS:]
        rises_db = self._rises_db(rows)
        is_overloaded, is_noisy = _too_loud(rows, rises_db, STAYING_MASKED)
        has_cleared = len(rows) == CLEARING_SLOTS and np.mean(is_overloaded | is_noisy) <= 1 - SHARE
        is_like_gain = np.ptp(rises_db.mean(axis=0)[_BANDS]) < ALIKE_DB
        accepted_slots = GAIN_ACCEPTED_SLOTS if is_like_gain else NOISE_ACCEPTED_SLOTS
        if masked_slots >= accepted_slots and not is_overloaded.any():
            self._forget_from(0)
        elif self.reason and not has_cleared:
            return []
        self._masked_from = None
        self.reason = ""
        return [{"type": "bore_unmasked", "start_s": now_s, "masked_s": masked_slots * SLOT_S}]


def _too_loud(rows: Floats, rises_db: Floats, limits: Limits) -> tuple[Flags, Flags]:
    """Which of (slots, bands + 1) are overloaded, and which are noisy."""
    has_risen = np.median(rises_db[_BANDS], axis=1) >= limits.rise_db
    return rows[_WHOLE] >= limits.overload_dbfs, has_risen & (rises_db[_WHOLE] >= limits.whole_rise_db)


def _noise_reason(rise_db: float) -> str:
    return (
        f"Masked: lasting noise {rise_db:.0f} dB over this site's usual level would hide an ordinary bore. "
        "Keep watch by eye, and shelter the microphone or move it away from the noise."
    )
