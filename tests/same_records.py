"""Whether two runs of the demo gave the same records, to rounding. `make test-arm` runs it on two computers' files."""

import json
import sys
from datetime import datetime
from pathlib import Path

TOLERANCE = 0.005  # of a score, a probability or a PAD value. Windows are a second apart, so times must be equal
DB_TOLERANCE = 0.11  # levels are rounded to a tenth
CLOCK_TOLERANCE_S = 1.01  # arrivals are rounded to the second
MAX_SHOWN = 20  # differences
CLOCK_FIELDS = ("time", "arrival", "earliest", "latest")


def read(path):
    """The simulated river begins at the present time, so its times are counted from the first of them."""
    records = [json.loads(line) for line in Path(path).read_text().splitlines()]
    first_time = None
    for record in records:
        for name in CLOCK_FIELDS:
            if record.get(name):
                time = datetime.fromisoformat(record[name])
                first_time = first_time or time
                record[name] = (time - first_time).total_seconds()
    return records


def tolerance_of(name):
    if name in CLOCK_FIELDS:
        return CLOCK_TOLERANCE_S
    return DB_TOLERANCE if name.endswith("_db") else TOLERANCE


def differences(one, other, name="fields"):
    """A line for each field that differs."""
    if isinstance(one, dict) and isinstance(other, dict) and one.keys() == other.keys():
        return [line for key in one for line in differences(one[key], other[key], key)]
    are_floats = isinstance(one, float) and isinstance(other, float)
    if one == other or (are_floats and abs(one - other) <= tolerance_of(name)):
        return []
    return [f"{name}: {one} against {other}"]


def main(first_path, second_path):
    first = read(first_path)
    second = read(second_path)
    faults = []
    if not first or len(first) != len(second):
        faults.append(f"There are {len(first)} records against {len(second)}.")
    for number, (one, other) in enumerate(zip(first, second, strict=False), start=1):
        faults += [f"Record {number} ({one['type']}), {line}" for line in differences(one, other)]
    if faults:
        sys.exit("\n".join(faults[:MAX_SHOWN]))
    print(f"Both runs gave the same {len(first)} records.")


if __name__ == "__main__":
    main(*sys.argv[1:])
