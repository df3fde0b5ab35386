"""The detections that are put down to one bore, and the choice among the chains that they make."""

from typing import NamedTuple

from monitor.river.chain import ALWAYS_BRIDGED, BEYOND_DOUBT, MAX_MISSES, MISS_SCORE, Chain, Witnesses
from monitor.river.facts import Detection
from monitor.river.outlook import Fix
from monitor.river.track import Track

RECENT = 6  # chains, besides the best, that may be continued or be the front
RIVAL_SCORE = 2.3  # a chain that is this near the best, so a tenth as likely, widens the range
ECHO_S = 1800.0  # no second bore follows this soon, so a second detection at one place is the same bore or none
NEAR_S = 120.0  # two places that a bore passes within this count as one for that
CLOSING_S = 1500.0  # for which the passage of an open event is waited for
FEW_MICROPHONES = 5  # with more, two detections alone are likelier to be false alarms than a bore to learn from


class _Member(NamedTuple):
    """A chain, with what the bore was once that had joined it."""

    chain: Chain
    best: Chain  # by score
    name: tuple[int, str]  # the rank and the id of the detection that was known first


class Bore:
    """One bore's detections. Its id is that of the first to become known, so a late one does not rename it."""

    def __init__(self, witnesses: Witnesses) -> None:
        self.is_learnt = False
        self._witnesses = witnesses
        self._members: list[_Member] = []  # in order of time
        self._rivals: list[Chain] = []
        self._track: Track | None = None

    def __len__(self) -> int:
        return len(self._members)

    @property
    def detections(self) -> list[Detection]:
        return [member.chain.detection for member in self._members]

    def add(self, chain: Chain, rank: int) -> None:
        best = chain
        name = (rank, chain.detection.id)
        if self._members:
            last = self._members[-1]
            best = max(last.best, chain, key=lambda one: one.score)
            name = min(last.name, name)
        self._members.append(_Member(chain, best, name))
        self._track = None

    def remove_last(self) -> None:
        self._members.pop()
        self._track = None

    def open_chains(self) -> list[Chain]:
        """Those that a later detection may continue, in order of time."""
        if not self._members:
            return []
        recent = [member.chain for member in self._members[-RECENT:]]
        best = self._members[-1].best
        return recent if best in recent else [best, *recent]

    def is_echoed_by(self, fix: Fix) -> bool:
        """Whether it was heard at about that place a short while before."""
        for member in reversed(self._members):
            heard = member.chain.fix
            if fix.time - heard.time > ECHO_S:
                return False
            if abs(self._witnesses.travel.typical_s(heard.place, fix.place)) <= NEAR_S:
                return True
        return False

    def track(self, now: float) -> Track:
        if self._track and self._track.is_withdrawn:
            return self._track
        rivals = self._choose(now)
        if self._track is None or rivals != self._rivals:
            self._rivals = rivals
            self._track = Track.of(self._members[-1].name[1], self.detections, rivals, self._witnesses.course)
        return self._track

    def chain_to_learn(self, now: float) -> Chain | None:
        """The chain to learn travel times from, once no station can add to it. Call `track` first.

        It is the longest plausible chain. The likeliest would only confirm what has been learnt, even if that is wrong.
        """
        if self.is_learnt or not self._rivals:
            return None
        microphones = self._witnesses.microphones
        front = self._rivals[0]
        is_awaited = self._witnesses.beyond(front.fix.place) and now <= front.last_chance[microphones[-1]]
        if is_awaited or front.is_open(now, ALWAYS_BRIDGED + 1):
            return None
        if any(one.passage is None and now < one.alert + CLOSING_S for one in front.detections[-RECENT:]):
            return None
        shortest = 2 if len(microphones) <= FEW_MICROPHONES else BEYOND_DOUBT
        chains = [chain for chain in self.open_chains() if len(chain.fixes) >= shortest]
        best_score = max((chain.score for chain in chains), default=0.0)
        plausible = [chain for chain in chains if chain.score >= best_score - RIVAL_SCORE]
        return max(plausible, key=lambda chain: (len(chain.fixes), chain.score), default=None)

    def is_over(self, now: float) -> bool:
        """Whether nothing more can come of it. One that is withdrawn may yet be heard a few stations further on."""
        last = self._members[-1].chain
        if now <= last.fix.time + ECHO_S or any(now <= chain.last_chance[-1] for chain in self._rivals):
            return False
        return not any(chain.is_open(now, MAX_MISSES) for chain in self._rivals or [last])

    def _choose(self, now: float) -> list[Chain]:
        """The likeliest chain, and then those that are nearly as likely. Of equals, the earlier comes first."""
        scores: dict[Chain, float] = {}
        for chain in sorted(self.open_chains(), key=lambda chain: -chain.score):
            if scores and chain.score < max(scores.values()) - RIVAL_SCORE:
                break
            silences = chain.silences(now)
            if not chain.is_refuted(silences, now):
                scores[chain] = chain.score + silences * MISS_SCORE
        ranked = sorted(scores, key=lambda chain: -scores[chain])
        return [chain for chain in ranked if scores[chain] >= scores[ranked[0]] - RIVAL_SCORE]
