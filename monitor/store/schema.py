"""The database's tables, version by version."""

# Version N's schema is the first N steps. A released step never changes.
STEPS = (
    (
        """CREATE TABLE events (
            id TEXT PRIMARY KEY, time REAL NOT NULL, type TEXT NOT NULL, source TEXT NOT NULL, record TEXT NOT NULL,
            verdict TEXT CHECK (verdict IN ('right', 'wrong', 'missed')), note TEXT)""",
        "CREATE INDEX events_by_time ON events (time)",
        """CREATE TABLE levels (
            id TEXT PRIMARY KEY, time REAL NOT NULL, source TEXT NOT NULL, length_s REAL NOT NULL,
            heard_s REAL NOT NULL, unit TEXT NOT NULL, laeq REAL, lceq REAL, lzeq REAL, lafmax REAL, l10 REAL, l90 REAL,
            thirds TEXT)""",
        "CREATE INDEX levels_by_time ON levels (time)",
        """CREATE TABLE outbox (
            id TEXT NOT NULL, hook TEXT NOT NULL, topic TEXT NOT NULL, raised REAL NOT NULL, record TEXT,
            PRIMARY KEY (id, hook))""",
        """CREATE TABLE bookmarks (
            folder TEXT PRIMARY KEY, source TEXT NOT NULL, path TEXT NOT NULL, mark TEXT NOT NULL)""",
        "CREATE TABLE parts (folder TEXT NOT NULL, at_s REAL NOT NULL, part TEXT NOT NULL, PRIMARY KEY (folder, at_s))",
    ),
    (
        "CREATE TABLE checkpoints (source TEXT PRIMARY KEY, checkpoint TEXT NOT NULL)",
        "ALTER TABLE outbox ADD COLUMN part TEXT NOT NULL DEFAULT 'alert'",
        "ALTER TABLE outbox ADD COLUMN stage TEXT NOT NULL DEFAULT 'waiting'",
        "ALTER TABLE outbox ADD COLUMN confirmed INTEGER NOT NULL DEFAULT 1",
        "ALTER TABLE outbox ADD COLUMN health TEXT",
        "ALTER TABLE outbox ADD COLUMN boot TEXT",
        "ALTER TABLE outbox ADD COLUMN uptime_s REAL",
        "ALTER TABLE outbox ADD COLUMN runs INTEGER NOT NULL DEFAULT 0",
        "ALTER TABLE outbox ADD COLUMN reached TEXT NOT NULL DEFAULT ''",
        "UPDATE outbox SET stage = 'done' WHERE record IS NULL",
    ),
    (
        """CREATE TABLE passages (
            id TEXT PRIMARY KEY, place TEXT NOT NULL, km REAL NOT NULL, station TEXT, alert REAL NOT NULL, passage REAL,
            score REAL NOT NULL, live INTEGER NOT NULL, bore TEXT, confirmed INTEGER NOT NULL)""",
        "CREATE INDEX passages_by_alert ON passages (alert)",
        "CREATE INDEX passages_by_place ON passages (place COLLATE NOCASE, alert)",
        """CREATE TABLE hearing (
            place TEXT NOT NULL, since REAL NOT NULL, until REAL NOT NULL, PRIMARY KEY (place, since))""",
        "CREATE INDEX events_by_type ON events (type, source COLLATE NOCASE, time)",
        """CREATE TABLE feed (
            run INTEGER NOT NULL, number INTEGER NOT NULL, time REAL NOT NULL, record TEXT NOT NULL,
            PRIMARY KEY (run, number))""",
    ),
    ("ALTER TABLE passages ADD COLUMN late_s REAL NOT NULL DEFAULT 0",),
)
VERSION = len(STEPS)
