"""The little that the index holds of a turn: enough to find those that touched a path or a line.

A digest is searched for a piece. That may find a turn too many, and never one too few.
"""

from __future__ import annotations

import json
import zlib
from collections.abc import Mapping

from handrail.ledger import citations

LINES_NOT_KEPT = b"\0not kept\0"


def of(data: Mapping[str, object]) -> bytes:
    pieces = []
    for file in citations.objects(data, "files"):
        pieces += [path(name) for key in ("path", "from") if (name := citations.exact(file, key))]
        hunks = file.get("hunks", [])
        if not isinstance(hunks, list):
            pieces.append(LINES_NOT_KEPT)
            continue
        for hunk in hunks:
            match hunk:
                case [_, str(hashes)]:
                    pieces += map(line, hashes.replace("=", "").split())
    return b"".join(dict.fromkeys(pieces))


def path(prefix: str) -> bytes:
    return json.dumps(prefix).removesuffix('"').encode()


def line(line_hash: str) -> bytes:
    return zlib.crc32(line_hash.encode(errors="replace")).to_bytes(4)
