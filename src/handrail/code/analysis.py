"""Reading files into what the index keeps of them, on all cores when there are many."""

from __future__ import annotations

import os
import zlib
from collections.abc import Generator
from contextlib import suppress
from typing import NamedTuple

from handrail.core import file_kinds, search_terms
from handrail.core.errors import Refused
from handrail.edits import ownership_stamp, regions

LARGEST_FILE = 1024 * 1024
_LARGEST_PARSED = 512 * 1024
_LONGEST_MEAN_LINE = 500
_FILES_PER_WORKER = 40
_HOOK = "handrail-hook"


class Analysis(NamedTuple):
    """What depends on content and extension alone, so that it can be kept by blob."""

    left_out: str = ""
    """`binary`, `huge`, `installed`, `secret` or `unreadable`; empty for one that is indexed."""
    body: str = ""
    names: str = ""
    defined: str = ""
    imports: str = ""
    symbols: str = ""
    """A line each: its line number, depth, kind, name and signature, between tabs."""
    hook: str = ""
    """The name of Handrail's hook program, if the text holds it."""

    def first_lines(self) -> list[int]:
        """Where each function and type starts."""
        rows = (line.split("\t", 3) for line in self.symbols.split("\n") if line)
        return [int(line) for line, _, kind, _ in rows if kind != "value"]

    def pack(self) -> bytes:
        return zlib.compress("\0".join(self).encode(), 1)

    @classmethod
    def unpack(cls, data: bytes) -> Analysis:
        return cls(*zlib.decompress(data).decode().split("\0"))


def of_content(path: str, data: bytes) -> Analysis:
    from handrail.secrets import detector

    if len(data) > LARGEST_FILE:
        return Analysis("huge")
    if b"\0" in data:
        return Analysis("binary")
    if ownership_stamp.is_on(data):
        return Analysis("installed")
    text = data.decode("utf-8-sig", "replace").replace("\r\n", "\n")
    if text.strip() and not (text := _without_our_regions(path, text)).strip():
        return Analysis("installed")
    hook = _HOOK if _HOOK in text else ""
    if suspects := detector.scan(text):
        if not file_kinds.is_code(path) or detector.scan(text, certain=True):
            return Analysis("secret")
        # Code is full of what merely looks like a secret, so there only the value stays out.
        ends, starts = [0, *(s.end for s in suspects)], [*(s.start for s in suspects), None]
        text = "…".join(text[end:start] for end, start in zip(ends, starts, strict=True))
    body = search_terms.document(search_terms.names(text))
    is_minified = len(text) > _LONGEST_MEAN_LINE * (text.count("\n") + 1)
    if not (language := file_kinds.language(path)) or is_minified or len(data) > _LARGEST_PARSED:
        return Analysis(body=body, hook=hook)
    from handrail.code import outline

    symbols, imports = outline.read(text.encode(), language)
    names = [symbol.name for symbol in symbols]
    inner = (
        search_terms.pairs(parts) for parts in map(search_terms.parts, set(names)) if len(parts) > 2
    )
    defined = {search_terms.exact(s.name) for s in symbols if s.kind != "value" or len(s.name) > 5}
    return Analysis(
        body=body,
        names=search_terms.document(names)
        + " ".join(sorted({pair for some in inner for pair in some})),
        defined=" ".join(sorted(defined)),
        imports="\n".join(imports),
        symbols="\n".join(["\t".join(map(str, symbol)) for symbol in symbols]),
        hook=hook,
    )


def _without_our_regions(path: str, text: str) -> str:
    """Code keeps its lines, since symbols are found by them."""
    for markers in () if file_kinds.language(path) else (regions.MARKDOWN, regions.HASH):
        with suppress(Refused):  # markers that make no region are just text
            text = regions.remove(text, markers, path)
    return text


def _of_file(path: str) -> bytes:
    try:
        with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
            data = file.read(LARGEST_FILE + 1)
    except OSError:
        return Analysis("unreadable").pack()
    return of_content(path, data).pack()


def of_files(full_paths: list[str], *, parallel: bool) -> Generator[bytes, None, None]:
    """Each file's packed analysis, in order."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    workers = min(cores or 1, len(full_paths) // _FILES_PER_WORKER) if parallel else 1
    pool = None
    if workers > 1:
        import multiprocessing
        import signal

        try:
            pool = multiprocessing.Pool(workers, signal.signal, (signal.SIGINT, signal.SIG_IGN))
        except OSError:  # a sandbox without semaphores
            pass
    if pool is None:
        yield from map(_of_file, full_paths)
        return
    with pool:
        yield from pool.imap(_of_file, full_paths, chunksize=16)
