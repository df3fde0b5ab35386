"""The tables that `train` and `evaluate` print for bores: summaries of models, and comparisons of two."""

from collections.abc import Mapping, Sequence
from typing import Any

from monitor.bore.training.check import Comparison
from monitor.bore.training.evaluation import Summary
from monitor.bore.training.predictions import Prediction
from monitor.core.printable import printable
from monitor.outputs.text import duration
from monitor.terminal.tables import percent, print_table

MAX_LISTED = 10  # of each kind of change. --json has them all.
_EVENT_COLUMNS = ("misses", "warning", "repeats", "false alarms", "per day")


def print_summaries(title: str, summaries: Mapping[str, Summary]) -> None:
    """A row for each summary. `title` heads the column of their names."""
    rows = [[title, *_EVENT_COLUMNS, "window accuracy"]]
    for name, summary in summaries.items():
        rows.append([name, *_event_cells(summary), percent(summary["window_accuracy"])])
    print_table(rows)


def _seconds(value_s: float | None) -> str:
    return "–" if value_s is None else f"{value_s:.0f} s"


def _event_cells(summary: Summary) -> list[str]:
    if not summary["hours"]:  # there were only clips
        return ["–"] * len(_EVENT_COLUMNS)
    return [
        f"{summary['misses']} of {summary['bores']}",
        _seconds(summary["median_warning_s"]),
        str(summary["repeats"]),
        str(summary["false_alarms"]),
        f"{summary['false_alarms_per_day']:.1f}",
    ]


def print_comparison(name: str, comparison: Comparison) -> None:
    """Print the changes from the old model, which is called `name`, unless the two have no example in common."""
    if not comparison.new.site and not comparison.new.scenes:
        return
    if comparison.new.site:
        lost, gained, new_false_alarms = comparison.on_site()
        print(
            f"\nOn held-out recordings, against the {name} model, the new one loses {len(lost)} bore(s), "
            f"gains {len(gained)}, and has {len(new_false_alarms)} new false alarm(s)."
        )
        _print_places("lost", lost)
        _print_places("new false alarm", new_false_alarms)
    if comparison.new.scenes:
        print(f"\nOn simulated scenes, {name} → new:\n")
        rows = [["condition", "bores found", "lost", "gained", "warning", "false alarms"]]
        rows += [[condition, *_cells(result)] for condition, result in comparison.by_condition().items()]
        print_table(rows)
    old_cost, new_cost = comparison.costs()
    verdict = "worse" if comparison.is_worse() else "no worse"
    print(f"\nCost of a tide's mistakes, in false alarms: {name} {old_cost:.2f}, new {new_cost:.2f}. It is {verdict}.")


def _print_places(title: str, predictions: Sequence[Prediction]) -> None:
    for prediction in predictions[:MAX_LISTED]:
        print(f"  {title}: {printable(prediction.file)} at {duration(prediction.at_s)}")
    if len(predictions) > MAX_LISTED:
        print(f"  and {len(predictions) - MAX_LISTED} more")


def _cells(result: Mapping[str, Any]) -> list[str]:
    old = result["old"]
    new = result["new"]
    bores = new["bores"]
    return [
        f"{bores - old['misses']} → {bores - new['misses']} of {bores}",
        str(result["lost"]),
        str(result["gained"]),
        f"{_seconds(old['median_warning_s'])} → {_seconds(new['median_warning_s'])}",
        f"{old['false_alarms']} → {new['false_alarms']} in {bores + result['without_bore']}",
    ]
