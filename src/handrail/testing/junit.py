"""JUnit XML that a check wrote while it ran."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator

from handrail.core import files
from handrail.testing import report
from handrail.testing.report import Outcome, TestReport
from handrail.testing.runners import model

_NEVER_HOLD_REPORTS = {
    ".git",
    "node_modules",
    "site-packages",
    "__pycache__",
    "incremental",
    "deps",
}
_MOST_FOLDERS = 50_000


def fresh(root: str, since: int, named: Iterable[str] = ()) -> list[str]:
    """The reports under `root`, or among `named`, that were written after this `st_mtime_ns`."""
    found = []
    for path in sorted({*_xml_files(root), *filter(os.path.isfile, named)}):
        try:
            status = os.stat(path)
            # A file that is only moved keeps its mtime, and one dated ahead has an older ctime.
            if min(status.st_mtime_ns, status.st_ctime_ns) > since:
                with open(path, "rb") as file:
                    found += [path] if b"<testsuite" in file.read(4096) else []
        except OSError:
            continue
    return found


def _xml_files(root: str) -> Iterator[str]:
    for _, (folder, folders, names) in zip(range(_MOST_FOLDERS), os.walk(root), strict=False):
        # A build copies the tests' resources, sample reports among them.
        skipped = _NEVER_HOLD_REPORTS | {"classes", "test-classes", "resources"}
        inside = (name for name in folders if name not in skipped)
        folders[:] = [n for n in inside if not os.path.exists(os.path.join(folder, n, ".git"))]
        paths = (os.path.join(folder, name) for name in names if name.endswith(".xml"))
        yield from filter(os.path.isfile, paths)


def read(paths: list[str], root: str, runner: str, known: Iterable[str] = ()) -> list[TestReport]:
    """A report for each file, but for those written by the runners that are `known` already."""
    if sum(map(os.path.getsize, paths)) > report.SIZE_LIMIT:
        return [model.unfinished(runner)._replace(unseen=(report.TOO_LARGE,))]
    found = (_read(path, root, runner, {*known}) for path in paths)
    return [one for one in found if one]


def _read(path: str, root: str, runner: str, known: set[str]) -> TestReport | None:
    from junitparser import JUnitXml, JUnitXmlError, Skipped

    try:
        document = JUnitXml.fromstring(files.read_bytes(path) or b"")
        suites = list(document)
        cases: list[tuple[str, Outcome]] = []
        for case in (case for suite in suites for case in suite):
            name = "::".join(filter(None, [case.classname, case.name])).replace(root, ".")
            failed = any(not isinstance(result, Skipped) for result in case.result)
            cases.append((name, "failed" if failed else "skipped" if case.result else "passed"))
        admitted = any(suite.failures or suite.errors for suite in suites)
    except (SyntaxError, ValueError, LookupError, RecursionError, JUnitXmlError):
        unseen = f"{os.path.relpath(path, root)} is not valid JUnit XML"
        return model.unfinished(runner)._replace(unseen=(unseen,))
    titles = [getattr(one, "name", None) or "" for one in (document, *suites)]
    if known & {title.partition(" ")[0] for title in titles}:
        return None
    found = report.of_cases(runner, cases)
    return found._replace(failed=1, counted=False) if admitted and not found.failed else found
