"""The first release's station, for tests: the files that it stored, and the answers that it gave."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from tests.release import sounds

HERE = Path(__file__).parent
EXPECTED = json.loads((HERE / "expected.json").read_text(encoding="utf-8"))


def unpack(monkeypatch, *, moved=False):
    """Lay the station out in the current folder: config.toml, store/, the recorder's card/, models and a profile.

    The database names the folder that it followed by its whole path. That becomes this folder's, unless `moved`.
    """
    here = Path.cwd()
    shutil.copytree(HERE / "stored", here, dirs_exist_ok=True, copy_function=shutil.copy)
    monkeypatch.setenv("XDG_DATA_HOME", str(here / "data"))
    sounds.record("card", EXPECTED["recordings"])
    if moved:
        return
    with closing(sqlite3.connect("store/station.db")) as database, database:
        for table, column in [("bookmarks", "folder"), ("bookmarks", "mark"), ("parts", "folder")]:
            in_json = json.dumps(str(here))[1:-1]
            database.execute(f"UPDATE {table} SET {column} = replace({column}, ?, ?)", (EXPECTED["folder"], in_json))
        database.execute("UPDATE bookmarks SET path = replace(path, ?, ?)", (EXPECTED["folder"], str(here)))


def answer(question):
    """A command's arguments and the records that the first release printed, with its paths in the current folder."""
    kept = EXPECTED["answers"][question]
    records = [record.copy() for record in kept["records"]]
    for record in records:
        if "clip" in record:
            record["clip"] = str(Path(record["clip"]).relative_to(EXPECTED["folder"]).absolute())
    return kept["command"], records
