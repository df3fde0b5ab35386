"""The clips of bores that were marked in review, as recordings to train on."""

from datetime import UTC, datetime
from pathlib import Path

from monitor.bore.training.labels import Label
from monitor.bore.training.site import LabelledFile
from monitor.store.reviews import Review, reviews_of

UNFINISHED_S = 300.0  # from the alert to the passage, where the station was killed before it knew
AFTER_PASSAGE_S = 10.0


def recordings(store: Path) -> tuple[list[LabelledFile], int]:
    """Each marked bore's clip with its label, and the number of marked bores that have no clip."""
    reviews = reviews_of(store, "bore")
    found = []
    for review in reviews:
        if review.clip:
            started = datetime.fromtimestamp(review.clip.began, UTC)
            labels = _labels(review, review.time - review.clip.began)
            found.append(LabelledFile(review.clip.path, started, labels, reviewed=True))
    return found, len(reviews) - len(found)


def _labels(review: Review, at_s: float) -> list[Label]:
    """The label of a marked event, or none for a false alarm. `at_s` is where the event's time lies in its clip."""
    record = review.record
    if review.verdict == "wrong":
        return []
    if "alert_s" not in record:  # it was missed, and only its passage is known
        return [Label(at_s, at_s, "bore")]
    shift_s = at_s - record["alert_s"]
    passage_s = record.get("passage_s", record["alert_s"] + UNFINISHED_S)
    return [Label(max(record["start_s"] + shift_s, 0), passage_s + AFTER_PASSAGE_S + shift_s, "bore")]
