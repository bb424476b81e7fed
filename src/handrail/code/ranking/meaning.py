"""The `meaning` signal: how close an embedding model puts a task and each source file."""

from __future__ import annotations

import textwrap

from handrail.code.index import CodeIndex
from handrail.core import search_terms, settings, strings
from handrail.core.build_lock import Progress
from handrail.core.repo import Repo
from handrail.llm import privacy, vectors
from handrail.llm.models import Embedder

_TEXT_LENGTH = 500
_MOST_TEXTS = 4
_QUERY_LENGTH = 600
_CLOSEST = 50


class Embeddings(vectors.VectorCounts):
    model: str
    endpoint: str
    remote: bool


def embed(repo: Repo, allow_remote: bool, progress: Progress | None = None) -> Embeddings:
    """The `embeddings` of `index --embed`."""
    local = settings.current(repo).local
    embedder, hidden = Embedder(local, allow_remote=allow_remote), privacy.Hidden(repo)
    vectors.require_numpy()
    with CodeIndex(repo, progress=progress) as code:
        paths = [file.path for file in code.largest(code.size()) if file.role == "source"]
        texts = {path: _texts(code, path) for path in paths if not hidden.reason(path)}
    with vectors.Vectors(repo, local) as held:
        counts = held.update(embedder, texts, progress)
    endpoint = embedder.endpoint
    return {
        "model": embedder.name,
        "endpoint": endpoint.url,
        "remote": endpoint.is_remote,
        **counts,
    }


def describe(made: Embeddings) -> str:
    new = strings.count(made["embedded"], "vector")
    text = f"{strings.one_line(made['model'])} has embedded {strings.count(made['files'], 'file')}"
    sent = f"\n`brief`, `map` and the prompt hook will send each task to {made['endpoint']}."
    return f"{text}; {new} had to be made." + (sent if made["remote"] else "")


def _texts(code: CodeIndex, path: str) -> list[str]:
    """A file as its path and the names that it defines, in words."""
    names = dict.fromkeys(" ".join(search_terms.parts(symbol[3])) for symbol in code.symbols(path))
    place = " ".join(part for name in search_terms.names(path) for part in search_terms.parts(name))
    pieces = textwrap.wrap(", ".join(names), _TEXT_LENGTH)[:_MOST_TEXTS]
    return [f"{place}: {piece}" for piece in pieces] or [place]


def files(repo: Repo, text: str) -> dict[str, float]:
    """The closest files, from 1 down to 0. Models differ too much for a cosine to count as is."""
    query = " ".join(" ".join(privacy.safe_lines(text)).split())[:_QUERY_LENGTH]
    with vectors.Vectors(repo, settings.current(repo).local) as held:
        cosines = held.similarity(query)
    closest = sorted(cosines, key=lambda path: (-cosines[path], path))[:_CLOSEST]
    best, floor = cosines[closest[0]], cosines[closest[-1]]
    return {p: (cosines[p] - floor) / (best - floor) for p in closest if cosines[p] > floor}
