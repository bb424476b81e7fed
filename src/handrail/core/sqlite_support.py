"""Whether this Python's SQLite can do what the indexes ask of it."""

from __future__ import annotations

from contextlib import closing

from handrail.core.errors import HandrailError

OLDEST = (3, 25)
"""The first with window functions."""
_PROBES = {"FTS5": "CREATE VIRTUAL TABLE t USING fts5 (a)", "JSON": "SELECT json('1')"}


def lack() -> HandrailError | None:
    """What is missing, found by trying it."""
    try:
        import sqlite3
    except ImportError:
        return _needs("has none")
    if sqlite3.sqlite_version_info < OLDEST:
        return _needs(f"has {sqlite3.sqlite_version}")
    with closing(sqlite3.connect(":memory:")) as db:
        for feature, statement in _PROBES.items():
            try:
                db.execute(statement)
            except sqlite3.OperationalError:
                return _needs(f"has one without {feature}")
    return None


def _needs(found: str) -> HandrailError:
    return HandrailError(
        "old-sqlite",
        f"Handrail needs SQLite {OLDEST[0]}.{OLDEST[1]} or later with FTS5 and JSON, "
        f"and its Python {found}.",
        hint="Install Handrail again under another Python. Those that uv manages will do.",
    )
