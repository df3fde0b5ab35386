"""The scale of each rating: from a flag, a heading, a title, or the corpus. It is never guessed from the values."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from monitor.core.arrays import Doubles
from monitor.core.errors import UsageError
from monitor.emotion.norms import DIMENSIONS
from monitor.emotion.training.corpus.cells import scale_in
from monitor.emotion.training.corpus.clip import Scale
from monitor.emotion.training.corpus.table import LabelTable

SIGNED = (-1.0, 1.0)
MSP_PODCAST = (1.0, 7.0)
_USUAL = ((0, 1), (1, 5), (1, 7), (1, 9), (0, 10), (0, 100), (-1, 1), (-3, 3), (-4, 4), (-100, 100))
_ABOUT_RATINGS = re.compile(r"scale|rating|rated|likert|échelle|量表|评分", re.IGNORECASE)
_RECOLA_HEADING = re.compile(r"F[MF][123]|GoldStandard")


def as_text(scale: Scale) -> str:
    return f"{scale[0]:g} to {scale[1]:g}"


def _as_flag(scale: Scale, dimension: str = "") -> str:
    low, high = scale
    if dimension:
        return f"--scale {dimension}={low:g}..{high:g}"
    return f"--scale={low:g}..{high:g}" if low < 0 else f"--scale {low:g}-{high:g}"


def find_scales(tables: Sequence[LabelTable], given: Mapping[str, Scale]) -> dict[str, Scale]:
    """The scale of each dimension that has ratings. `given` is as in `Hints`."""
    scales = {}
    unstated = []
    for dimension in DIMENSIONS:
        rating = [table for table in tables if dimension in table.ratings]
        if not rating:
            continue
        if scale := given.get(dimension) or _stated(rating, dimension, given.get("")):
            scales[dimension] = scale
        else:
            unstated.append(dimension)
    if unstated:
        _check_signed(tables, unstated)
    scales |= dict.fromkeys(unstated, SIGNED)

    for table in tables:
        for dimension, values in table.ratings.items():
            _check_range(table, dimension, values, scales[dimension])
    return {dimension: scales[dimension] for dimension in DIMENSIONS if dimension in scales}


def _stated(tables: Sequence[LabelTable], dimension: str, given: Scale | None) -> Scale | None:
    """The scale that --scale and the tables state, which must agree, or else that of a known corpus."""
    sources = {given: "--scale"} if given else {}
    for table in tables:
        if scale := _stated_in(table, dimension):
            sources.setdefault(scale, table.where())
    if len(sources) > 1:
        (one, first_source), (other, second_source), *_ = sources.items()
        raise UsageError(
            f"{second_source}: {dimension} is from {as_text(other)}, but by {first_source} from {as_text(one)}. "
            f"Decide with {_as_flag(other, dimension)} or {_as_flag(one, dimension)}."
        )
    return next(iter(sources), None) or _of_known_corpus(tables[0], dimension)


def _stated_in(table: LabelTable, dimension: str) -> Scale | None:
    titles = [" ".join(row.cells) for row in table.titles]
    about_ratings = " ".join(title for title in titles if _ABOUT_RATINGS.search(title))
    return scale_in(" ".join(table.headings(dimension))) or scale_in(about_ratings)


def _of_known_corpus(table: LabelTable, dimension: str) -> Scale | None:
    """The scale of MSP-Podcast or of RECOLA. Others borrow MSP-Podcast's headings, so it is known by its files."""
    if all(path.name.upper().startswith("MSP-PODCAST_") for path in table.files):
        return MSP_PODCAST
    is_recola = all(map(_RECOLA_HEADING.fullmatch, table.headings(dimension)))
    return SIGNED if is_recola else None


def _check_signed(tables: Sequence[LabelTable], dimensions: Sequence[str]) -> None:
    """Refuse ratings without a stated scale, unless they lie within −1 to 1 and some are negative."""
    columns = [(table, table.ratings[name]) for table in tables for name in dimensions if name in table.ratings]
    low = min(float(np.nanmin(values)) for _, values in columns)
    table, values = max(columns, key=lambda column: np.nanmax(np.abs(column[1])))
    high = max(float(np.nanmax(values)) for _, values in columns)
    if -1 <= low < 0 and high <= 1:
        return
    readings: list[Scale] = [scale for scale in _USUAL if scale[0] <= low and high <= scale[1]]
    if high <= 1 and low >= 0:
        readings = [(0, 1), SIGNED]
    where = table.where(int(np.nanargmax(np.abs(values))) % values.shape[1])
    if len(readings) < 2:
        raise UsageError(f"{where}: the ratings run from {low:g} to {high:g}. State their scale, as in --scale 1-9.")
    one, other, *_ = readings
    raise UsageError(
        f"{where}: the ratings run from {low:g} to {high:g}, so their scale may be from {as_text(one)}, or from "
        f"{as_text(other)}. State it, as in {_as_flag(one)} or {_as_flag(other)}."
    )


def _check_range(table: LabelTable, dimension: str, values: Doubles, scale: Scale) -> None:
    """Refuse a rating outside its scale. `values` are (raters, rows)."""
    low, high = scale
    outside = np.argwhere(((values < low) | (values > high)).T)
    if len(outside):
        row, rater = outside[0]
        raise UsageError(
            f'{table.where(row)}: the rating {values[rater, row]:g} under "{table.headings(dimension)[rater]}" is not '
            f"from {as_text(scale)}. Correct it, or state the scale, as in --scale {dimension}=1-9."
        )


def scaled(table: LabelTable, scales: Mapping[str, Scale]) -> Doubles:
    """(rows, 3): the mean of each row's raters, from −1 to 1, or NaN."""
    pad = np.full((len(table.rows), len(DIMENSIONS)), np.nan)
    for dimension, values in table.ratings.items():
        low, high = scales[dimension]
        means = np.ma.masked_invalid(values).mean(axis=0).filled(np.nan)
        pad[:, DIMENSIONS.index(dimension)] = 2 * (means - low) / (high - low) - 1
    return pad
