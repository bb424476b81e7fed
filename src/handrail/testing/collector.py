"""Getting the runners of one check to report test by test, and gathering what they reported.

The probes and their files live in a temporary folder. They reach a runner through variables and
PATH, so task runners and pipes make no difference.
"""

from __future__ import annotations

import os
import re
import shlex
import shutil
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from handrail.shell import syntax
from handrail.testing import reach, report, steps
from handrail.testing.report import TestReport
from handrail.testing.runners import model, table

_PROBES = Path(__file__).with_name("probes")
_PYTHONS = ("python", "python3", "pytest", "coverage", "uv", "poetry", "pdm", "pipenv")
_STOP_READING = ("head", "grep", "egrep", "rg", "sed", "awk")
# What keeps a probe from its runner.
_DISPLACED = r"\benv -|python[\d.]* -\w*[IES]|PYTHONPATH|NODE_OPTIONS|GOFLAGS|-exec\b|/cargo\b"


@contextmanager
def collecting(line: str, cwd: str, env: Mapping[str, str]) -> Iterator[Collector]:
    # GOFLAGS cannot hold a path with a space, nor PATH one with a colon.
    parent = tempfile.gettempdir()
    parent = parent if re.fullmatch(r"[\w./+-]+", parent) else "/tmp"
    with tempfile.TemporaryDirectory(
        prefix="handrail-tests-", dir=parent, ignore_cleanup_errors=True
    ) as folder:
        yield Collector(line, os.path.realpath(cwd), env, Path(folder))


class Collector:
    def __init__(self, line: str, root: str, env: Mapping[str, str], folder: Path) -> None:
        self._root, self._env, self._folder = root, env, folder
        self._reach = reach.follow(line, root)
        self._tools = list(dict.fromkeys(run.tool for run in self._reach.test_runs))
        self._reports = folder / "reports"
        self._reports.mkdir()
        self._started = self._reports.stat().st_mtime_ns
        self.line = "".join(self._exports()) + self._adjusted(line) if self._tools else line
        """What to run in place of the check's own line."""

    def _exports(self) -> Iterator[str]:
        """In the line and not its environment, since a login profile may set these variables."""
        probes = {tool.probe for tool in self._tools}
        yield f"export HANDRAIL_TEST_REPORTS={self._reports}; "
        if "python" in probes:
            yield _prepend("PYTHONPATH", self._copy("python", "sitecustomize.py"), ":")
        if "node" in probes:
            folder = self._copy("node", "node.cjs", "vitest.mjs")
            yield _prepend("NODE_OPTIONS", f"--require={folder}/node.cjs", " ")
        if "go" in probes and not re.search("GOOS|GOARCH", self._reach.text + " ".join(self._env)):
            # The variable hides what `go env -w` stored.
            yield "GOFLAGS=${GOFLAGS:-$(GOTOOLCHAIN=local go env GOFLAGS 2>/dev/null)}; "
            yield _prepend("GOFLAGS", f"-exec={self._script('go-exec', 'go_exec.py')}", " ")
        for program, job in self._shims().items():
            if shutil.which(program, path=self._env.get("PATH")):
                home = self._folder / "bin" / program
                self._script(f"bin/{program}/{program}", "shim.py", job, str(home), program)
                yield _prepend("PATH", home, ":")

    def _shims(self) -> dict[str, str]:
        jobs: dict[str, str] = {}
        for tool in self._tools:
            if tool.probe == "python" and "PYTHONPATH" in self._reach.text:
                jobs |= dict.fromkeys(_PYTHONS, "python")
            elif tool.probe not in ("python", "node"):
                for program in (command.split()[0] for command in tool.commands):
                    jobs[program] = "cargo" if program == "cargo" else "status"
        return jobs

    def _copy(self, name: str, *probes: str) -> Path:
        (folder := self._folder / name).mkdir()
        for probe in probes:
            shutil.copyfile(_PROBES / probe, folder / probe)
        return folder

    def _script(self, name: str, probe: str, *arguments: str) -> Path:
        path = self._folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        words = [sys.executable, "-I", "-S", str(_PROBES / probe), *arguments]
        path.write_text(f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n')
        path.chmod(0o700)
        return path

    def _adjusted(self, line: str) -> str:
        data = line.encode(errors="surrogateescape")
        for at, text in sorted(self._insertions(line), reverse=True):
            data = data[:at] + text.encode() + data[at:]
        return data.decode(errors="surrogateescape")

    def _insertions(self, line: str) -> Iterator[tuple[int, str]]:
        """Words to add to the line, by offset, for what no variable can do."""
        names = {tool.name for tool in self._tools}
        for node in steps.nodes(line):
            text = syntax.text_of(node) if node.type.endswith(("_assignment", "_name")) else ""
            if re.match("PYTHONPATH=.", text) and names & {"pytest", "unittest"}:
                yield node.start_byte + len("PYTHONPATH="), f"{self._folder / 'python'}:"
            elif re.fullmatch(r"(\S*/)?gradlew?", text) and node.type == "command_name":
                yield node.end_byte, f" --init-script {shlex.quote(str(_PROBES / 'init.gradle'))}"
        parts = steps.of(line)
        for at, step in enumerate(parts):
            piped = steps.filters(parts, at)
            stops = any(words[0] in _STOP_READING for one in piped for words in one.commands)
            runs = any(step.starts(run.origin) for run in self._reach.test_runs)
            if runs and stops and piped[0].plain and piped[0].commands:
                # A filter that stops reading would end the run before its last test.
                yield piped[0].start, "( "
                yield piped[0].end, "; status=$?; cat >/dev/null; exit $status )"

    def report(self, output: str, status: int) -> TestReport | None:
        """Call it when the line has ended. None when only the exit status is known."""
        if not (self._tools or self._reach.unknown):
            return None
        reports, statuses = self._journals()
        reports += self._junit(reports)
        reports += list(self._from_output(output, reports, statuses))
        reported = {one.runner for one in reports}
        failed = {one.runner for one in reports if one.failed}
        reports += [
            model.failure(name) for name, bad in statuses.items() if bad and name not in failed
        ]
        if not reports:
            return None if status else self._missing()
        merged = report.merge(reports)
        assert merged
        is_empty = merged.complete and not (merged.passed or merged.failed or merged.skipped)
        if is_empty and self._tools and all(tool.incidental for tool in self._tools):
            return None
        silent = [tool.name for tool in self._tools if tool.name not in reported]
        unseen = [f"{name} gave no report" for name in silent if "junit" not in reported]
        unseen += [] if merged.named else ["not every test's name is known"]
        return merged._replace(unseen=(*merged.unseen, *unseen))

    def _journals(self) -> tuple[list[TestReport], dict[str, int]]:
        if not os.listdir(self._reports):
            return [], {}
        from handrail.testing import journal

        found = journal.read(str(self._reports), self._root)
        return found.reports, found.statuses

    def _junit(self, known: list[TestReport]) -> list[TestReport]:
        reported = {one.runner for one in known}
        others = [tool.name for tool in self._tools if tool.name not in reported]
        # Beside a runner that has reported, a fresh file is most likely its own or a test's.
        if not (others or (self._reach.unknown and (not known or "xml" in self._reach.text))):
            return []
        from handrail.testing import junit

        words = re.split(r"[\s=:'\"]+", self._reach.text)
        named = [os.path.join(self._root, word) for word in words if word.endswith(".xml")]
        paths = junit.fresh(self._root, self._started, map(os.path.normpath, named))
        runner = others[0] if len(others) == 1 else "junit"
        return junit.read(paths, self._root, runner, reported)

    def _from_output(
        self, output: str, known: list[TestReport], statuses: Mapping[str, int]
    ) -> Iterator[TestReport]:
        """A runner's own words stand in for its report, and tell of a build that failed."""
        reported, is_explained = {one.runner for one in known}, any(one.failed for one in known)
        is_piped = bool(re.search(r"(?<!\|)\|(?!\|)", self._reach.text))
        for found in table.read_output(output, self._tools):
            tool = table.named(found.runner)
            is_cut = is_piped and not found.failed and (tool.failure_line or not found.complete)
            if found.runner not in reported and "junit" not in reported:
                if not is_cut:
                    yield found
            elif tool.probe in ("go", "junit") and found.failed:
                if not (is_explained or tool.name in statuses):
                    yield model.failure(tool.name)
            elif tool.probe == "junit" and not (found.complete or is_piped):
                yield found

    def _missing(self) -> TestReport | None:
        """No runner said anything, though the line exited with 0."""
        for run in self._reach.test_runs:
            tool = run.tool
            is_due = run.direct if tool.probe == "junit" else tool.probe and run.certain
            if is_due and not tool.incidental and not re.search(_DISPLACED, self._reach.text):
                return TestReport(tool.name, named=True, unseen=(f"{tool.name} gave no report",))
        return None


def _prepend(name: str, value: object, separator: str) -> str:
    return f'export {name}="{value}${{{name}:+{separator}${name}}}"; '
