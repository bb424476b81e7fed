"""The digest: entries as Markdown, ordered by consequence, over a block on what was not seen."""

from __future__ import annotations

import codecs
import html
import os
import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from handrail.core import clock, files, strings
from handrail.core.errors import Refused
from handrail.core.user_settings import journal_root
from handrail.ledger import citations, envelope
from handrail.ledger.records import Records
from handrail.ledger.weights import gravity
from handrail.ledger.writer import Ledger
from handrail.memory.decisions import coverage, damage, entries
from handrail.memory.decisions.entries import Entry
from handrail.memory.decisions.outcomes import Outcomes
from handrail.secrets.redaction import redact

LARGEST = 256 * 1024 * 1024
HEADING = "# Decision digest"
NOTICE = "This is a rendered artifact, never the source of truth."
COVERAGE = "## Coverage"
UNRECOGNISED = "entries of an unrecognised kind, kept but not displayed"
CLOSING = "`not assessed` is not `none` — it means nothing computed the figure."
_UNSOURCED = "> **No source consulted** — this rested on `model_knowledge` alone."
_FIELDS = {
    "chosen": "chosen",
    "reversibility": "reversibility",
    "blastRadius": "blast radius",
    "rationale": "why",
}
# Only marks that open a block go, so that `-1`, `--force` and `#204` keep their meaning.
_BLOCK_MARKS = re.compile(r"(?:[#*-]++(?: |$)|#{2,}+|> ?|`{3,}+ ?)*+")
_OTHER_BLOCK = re.compile(r"^(\d{1,9}(?=[.)](?: |$))|(?=\+(?: |$)|~~~|___|\[[^]]*\]:))")
_TAG_OR_SPAN = re.compile(r"\\.|(?<!`)`[^`]+`(?!`)|``+.*|<(?=[A-Za-z/!?])")


class Digest(NamedTuple):
    text: str
    shown: int
    withheld: dict[str, int]
    """How many entries of each class the level hid."""


def render(ledger: Ledger, level: str) -> Digest:
    with Records(ledger) as records:
        damage.refuse_if_any(records, "render")
        every = entries.every(records, "private", Outcomes.of_all(records).without_erased_edges())
        entries.with_conflicts(records, every)
        figures = coverage.figures(coverage.measure(records))
        figures.append(coverage.Figure(UNRECOGNISED, str(coverage.unrecognised(records)), []))
    shown = sorted((e for e in every if envelope.visible(e.event, level)), key=_consequence)
    withheld = Counter(e.disclosure for e in every if not envelope.visible(e.event, level))
    blocks = [
        HEADING,
        f"As of {clock.iso()}. Rendered at disclosure level `{level}`.\n{NOTICE}",
        *(
            [_section(entry, level) for entry in shown]
            or ["_No entries at this disclosure level._"]
        ),
        "---",
        COVERAGE,
        "\n".join(f"- {figure.label}: {figure.shown}" for figure in figures),
        CLOSING,
    ]
    text = redact("\n\n".join(blocks), secrets_only=True)  # an older version knew fewer secrets
    return Digest(text + "\n", len(shown), dict(sorted(withheld.items())))


def flat(text: str) -> str:
    """One line that opens no Markdown block and holds no HTML. Inline marks stay as typed."""
    line = strings.one_line(text).strip()
    marks = _BLOCK_MARKS.match(line)
    line = _OTHER_BLOCK.sub(r"\1\\", line[marks.end() if marks else 0 :])
    return _TAG_OR_SPAN.sub(_without_tags, line)


def _without_tags(match: re.Match[str]) -> str:
    """A plain code span is left alone. After a longer run of backticks, nothing is trusted."""
    found = match[0]
    return found.replace("<", "&lt;") if found == "<" or found.startswith("``") else found


def _consequence(entry: Entry) -> tuple[bool, int, bool, str]:
    has_radius = bool(entry.text("blastRadius"))
    return entry.outcome != "invalidated", gravity(entry.data), not has_radius, entry.id


def _section(entry: Entry, level: str) -> str:
    title = flat(entry.title) or strings.code(entry.id)
    if re.sub(r"[\W_]", "", html.unescape(title)).lower() == "coverage":
        title = f"On {title}"
    lines = [
        f"- **id** {strings.code(entry.id)} · **kind** {entry.kind} · **outcome** {entry.outcome}"
    ]
    for field in ("invalidates", "supersedes"):
        if target := entry.text(field):
            lines.append(f"- **{field}** {strings.code(target)}")
    for field, label in _FIELDS.items():
        if value := flat(entry.text(field)):
            lines.append(f"- **{label}** {value}")
    for rival in entry.rivals:
        if envelope.DISCLOSURES.index(rival.disclosure) >= envelope.DISCLOSURES.index(level):
            lines.append(f"- **conflicts with** {strings.code(rival.id)} from {flat(rival.by)}")
    blocks = [f"## {title}", "\n".join(lines)]
    if entry.rejected:
        items = [f"- {flat(item) or strings.code(item)}" for item in entry.rejected]
        blocks.append("\n".join(["**Rejected:**", "", *items]))
    sources = [item.get("type") for item in citations.objects(entry.data, "influences")]
    if sources and all(source == "model_knowledge" for source in sources):
        blocks.append(_UNSOURCED)
    return "\n\n".join(blocks)


def destination(out: str, level: str) -> str:
    """The real path that `--out` leads to, unless a digest may not go there."""
    if level == "private":
        raise Refused(
            "private-out",
            "--out is refused with --level private: private text is never written to a file.",
            hint="Leave out --out to read it on stdout.",
        )
    real = Path(os.path.realpath(out))
    link_itself = Path(os.path.realpath(os.path.dirname(out)), os.path.basename(out))
    workspaces = Path(os.path.realpath(os.path.join(journal_root(), "workspaces")))
    existing = [Path(os.path.realpath(folder / "segments")) for folder in workspaces.glob("*")]
    for path in (real, link_itself) if link_itself.is_symlink() else (real,):
        for folder in (path, *path.parents):
            is_segments = folder.name.lower() == "segments" and folder.parent.parent == workspaces
            if is_segments or folder in existing:
                raise Refused(
                    "out-in-segments",
                    f"--out leads inside {folder}, where the file would become journal input.",
                    hint="Write it elsewhere, such as docs/decisions/digest.md.",
                )
    return out if _is_device(out) else str(real)


def _is_device(path: str) -> bool:
    """`/dev/stdout` on a pipe has no real path."""
    return os.path.exists(path) and not os.path.isfile(path)


def refuse_other_file(path: str, name: str, kind: str, is_ours: Callable[[str], bool]) -> None:
    """`write` cannot be undone, so it may replace only an empty file or an earlier `kind`."""
    if not os.path.isfile(path):
        return
    with open(path, "rb") as file:
        data = file.read(LARGEST)
    text = data.replace(b"\0", b"").decode(errors="ignore").lstrip("\ufeff")
    if data.removeprefix(codecs.BOM_UTF8).strip() and not (text.strip() and is_ours(text)):
        raise Refused(
            "out-exists",
            f"{name} exists and is not a {kind}, so it was not replaced.",
            hint="Give --out another path, or move that file away first.",
        )


def write(path: str, text: str) -> None:
    data = text.encode(errors="replace")  # JSON can hold half of a surrogate pair
    if _is_device(path):  # it must not be replaced
        Path(path).write_bytes(data)
    else:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        files.write_atomic(path, data, mode=0o644)
