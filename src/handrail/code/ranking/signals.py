"""What the code and its history say about each file, for one task. Each signal is about 0 to 1."""

from __future__ import annotations

import math
import posixpath
from collections import defaultdict
from collections.abc import Mapping

from handrail.code.history import History
from handrail.code.index import CodeIndex, File, module_term
from handrail.code.ranking.task import Task
from handrail.core import file_kinds, search_terms

_ROWS = 250
_MOST_DEFINERS = 30
_MOST_NAMES = 60
_SIMILAR_COMMITS = 60


class Signals:
    """`values[path][signal]` for every file that some signal points to."""

    def __init__(self, task: Task, code: CodeIndex, history: History) -> None:
        self.task, self.code, self.history = task, code, history
        self.files: dict[str, File] = {}
        self.values: dict[str, dict[str, float]] = defaultdict(dict)
        self.defines: dict[str, list[str]] = defaultdict(list)
        self._by_id: dict[int, File] = {}
        self._text()
        self._definitions()
        self._mentions()
        self._commits()
        for path, values in self.values.items():
            values["size"] = math.log1p(self.files[path].size) / 4

    def add(self, signal: str, scores: Mapping[str, float]) -> None:
        self._know(self.code.files("path", scores.keys() - self.files.keys()))
        for path in scores.keys() & self.files.keys():
            self.values[path][signal] = scores[path]

    def _know(self, found: list[File]) -> list[File]:
        self.files |= {file.path: file for file in found}
        self._by_id |= {file.id: file for file in found}
        return found

    def _add_relative(self, signal: str, scores: Mapping[int, float]) -> None:
        """Scores as a share of the best that is not a test or a document."""
        self._know(self.code.files("id", scores.keys() - self._by_id.keys()))
        by_path = {self._by_id[n].path: s for n, s in scores.items() if n in self._by_id}
        source = [score for path, score in by_path.items() if self.files[path].role == "source"]
        # The constant keeps a match on one common word from counting like a real one.
        best = max(source or by_path.values(), default=0) + 1
        floor = min(scores.values()) if len(scores) == _ROWS else 0
        for path, score in by_path.items():
            self.values[path][signal] = min(1.25, (score - floor) / (best - floor))

    def _text(self) -> None:
        task, search = self.task, self.code.search
        self._add_relative("body_words", search("body", task.words, _ROWS))
        self._add_relative("names_title", search("names", task.title, _ROWS))
        self._add_relative("place_words", search("place", task.words, _ROWS))
        self._add_relative("place_scope", search("place", task.scope_terms, _ROWS))

    def _definitions(self) -> None:
        task = self.task
        scores: dict[str, dict[int, float]] = defaultdict(lambda: defaultdict(float))
        common = [name for name, _ in task.code_names.most_common(_MOST_NAMES)]
        for name in dict.fromkeys(task.title_names + common):
            if len(name) < 3 or name.lower() in search_terms.STOP_WORDS:
                continue
            is_code = name in task.code_names
            # What pasted code merely calls says little, and a plain word even less.
            is_said = name in task.title_names or name in task.prose_names
            if not (is_said and (is_code or name[0].isupper())):
                continue
            definers = self.code.definers(search_terms.exact(name), _MOST_DEFINERS)
            self._know(self.code.files("id", set(definers) - self._by_id.keys()))
            found = [self._by_id[number] for number in definers if number in self._by_id]
            sharing = max(1, sum(file.role == "source" for file in found))
            if not is_code:
                signal = "defines_type"
            elif name in task.title_names:
                signal = "defines_title"
            else:
                signal = "defines_prose"
            for file in found:
                scores[signal][file.id] += 1 / sharing
                if is_code and sharing <= 3:
                    self.defines[file.path].append(name)
        for signal, by_id in scores.items():
            self.add(signal, {self._by_id[n].path: math.log1p(s) for n, s in by_id.items()})

    def _mentions(self) -> None:
        frames: dict[str, float] = {}
        for mention in list(dict.fromkeys(self.task.frames))[:30]:
            depth = len(frames)
            for path, share in self._resolve(mention).items():
                frames.setdefault(path, share / (1 + depth))
        self.add("frame", frames)
        for signal, is_file in (("said", True), ("named", False)):
            mentions = (
                path for path in self.task.paths if bool(file_kinds.extension(path)) == is_file
            )
            found = {path: share for m in mentions for path, share in self._resolve(m).items()}
            self.add(signal, {path: share / len(found) ** 0.5 for path, share in found.items()})

    def _resolve(self, mention: str) -> dict[str, float]:
        """The files that share the longest ending with a path or module; ties divide the score."""
        names = [name for name in mention.split("/") if name]
        for end in (len(names), len(names) - 1, len(names) - 2):  # `pkg.module.Class.method`
            if end < 1 or (end < len(names) and (end < 2 or "." in names[-1])):
                break
            wanted = names[:end]
            module = file_kinds.module("/".join(wanted))
            found = self._know(self.code.files("module", [module_term(module)]))
            lengths = {}
            for file in found:
                own = file.path if "." in wanted[-1] else file_kinds.module(file.path)
                length = len(posixpath.commonprefix([own.split("/")[::-1], wanted[::-1]]))
                if length >= (1 if "." in wanted[-1] else 2):
                    lengths[file.path] = length
            if best := [path for path in lengths if lengths[path] == max(lengths.values())]:
                return dict.fromkeys(best, 1 / len(best))
        return {}

    def _commits(self) -> None:
        similar = self.history.similar(self.task.words + self.task.phrases, _SIMILAR_COMMITS)
        scores: dict[str, float] = defaultdict(float)
        for score, changed in similar:
            for path in changed:
                scores[path] += (score / (similar[0][0] + 1)) ** 3 / len(changed)
        self.add("commits", {path: math.log1p(2 * s) ** 0.5 for path, s in scores.items()})
