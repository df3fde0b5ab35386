"""The rule of a model that was adapted to a site: Platt's calibration, and the threshold that costs least.

The shipped rule was chosen on far more scenes than ship with it. So the scenes and the site only say how far to move
from that rule, and a model that has not changed keeps it.
"""

from collections.abc import Sequence

import numpy as np

from monitor.bore.classifier import Rule
from monitor.bore.training import cost
from monitor.bore.training.cost import MARGINS, Costs
from monitor.bore.training.examples import Example
from monitor.bore.training.fitting import MAX_OFFSET, SLOPES, calibrate
from monitor.core.arrays import Doubles

PULL = 1.0  # false alarms a tide: what moving the threshold by a margin of 1 must save. It grows with the square.


class Recalibration:
    """What the simulated scenes say of a new SVM, to which a site's evidence is added."""

    def __init__(
        self, shipped: Rule, scenes: Sequence[Example], shipped_margins: Sequence[Doubles], margins: Sequence[Doubles]
    ) -> None:
        """Both SVMs' margins hold a (windows,) array for each scene."""
        self._shipped = shipped
        self._scenes = scenes
        self._scene_margins = margins
        self._shipped_platt = calibrate(scenes, shipped_margins, shipped.smoothing_s)
        shift = shipped.margin - cost.choose_margin(scenes, shipped_margins, shipped.smoothing_s, shipped.hold_s)
        costs = self._costs(scenes, margins)
        self._scene_costs = Costs(*(np.interp(MARGINS - shift, MARGINS, curve) for curve in costs))

    def rule(self, site: Sequence[Example], held_out: Sequence[Doubles]) -> Rule:
        """The rule for the site's examples, which may be none, given their (windows,) held-out margins."""
        slope, offset = self._platt(site, held_out)
        return self._shipped.model_copy(
            update={"margin": self._margin(site, held_out), "slope": slope, "offset": offset}
        )

    def _margin(self, site: Sequence[Example], held_out: Sequence[Doubles]) -> float:
        costs = cost.cost_per_tide(site, self._costs(site, held_out), self._scenes, self._scene_costs)
        return cost.cheapest_margin(costs + PULL * (MARGINS - self._shipped.margin) ** 2)

    def _platt(self, site: Sequence[Example], held_out: Sequence[Doubles]) -> tuple[float, float]:
        """The slope and offset. The site's windows weigh against the scenes' as its bores do against SCENE_TIDES."""
        site_weight = cost.count_bores(site) / cost.SCENE_TIDES * _windows(self._scenes) / max(_windows(site), 1)
        weights = [1.0] * len(self._scenes) + [site_weight] * len(site)
        examples = [*self._scenes, *site]
        slope, offset = calibrate(examples, [*self._scene_margins, *held_out], self._shipped.smoothing_s, weights)
        shipped_slope, shipped_offset = self._shipped_platt
        # A new margin scores as the shipped SVM's margin that had the same odds in these two fits.
        scale = self._shipped.slope / shipped_slope
        slope = np.clip(scale * slope, *SLOPES)
        offset = np.clip(self._shipped.offset + scale * (offset - shipped_offset), -MAX_OFFSET, MAX_OFFSET)
        return float(slope), float(offset)

    def _costs(self, examples: Sequence[Example], margins: Sequence[Doubles]) -> Costs:
        return cost.costs_by_margin(examples, margins, self._shipped.smoothing_s, self._shipped.hold_s)


def _windows(examples: Sequence[Example]) -> int:
    return sum(int(example.eligible.sum()) for example in examples)
