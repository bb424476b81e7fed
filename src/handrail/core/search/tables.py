"""The full-text tables that every part of the index has. Opening a part loads only this module."""

from __future__ import annotations

import sqlite3
import zlib

TOKENIZER = "porter ascii"
"""For text that `words` has already split and folded."""


def schema(documents: str) -> str:
    """The tables for searching the rows of the table `documents`, which they come and go with."""
    # `words` keeps no copy of a text, but must be given it again to forget it: hence `packed`.
    return f"""
        CREATE TABLE searched (
            n INTEGER PRIMARY KEY REFERENCES {documents} ON DELETE CASCADE,
            kind TEXT, length INTEGER, first TEXT, last TEXT, packed BLOB
        );
        CREATE VIRTUAL TABLE words USING fts5 (text, content = '', tokenize = '{TOKENIZER}');
        CREATE VIRTUAL TABLE terms USING fts5vocab (words, row);
        CREATE VIRTUAL TABLE places USING fts5vocab (words, instance);
        CREATE TRIGGER unsearched AFTER DELETE ON searched BEGIN
            INSERT INTO words (words, rowid, text) VALUES ('delete', old.n, inflate(old.packed));
        END;
    """


def add(
    db: sqlite3.Connection, n: int | None, found: list[str], kind: str, first: str, last: str = ""
) -> None:
    """Make row `n` searchable by the words that `words.of_text` found in it."""
    text = " ".join(found)
    row = (n, kind, len(found), first, last or first, zlib.compress(text.encode()))
    db.execute("INSERT INTO searched VALUES (?, ?, ?, ?, ?, ?)", row)
    db.execute("INSERT INTO words (rowid, text) VALUES (?, ?)", (n, text))


def purge(db: sqlite3.Connection) -> None:
    """Drop the words of deleted rows, which a full-text table keeps until it merges."""
    db.execute("INSERT INTO words (words) VALUES ('optimize')")
