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
    ("CREATE TABLE checkpoints (source TEXT PRIMARY KEY, checkpoint TEXT NOT NULL)",),
)
VERSION = len(STEPS)
