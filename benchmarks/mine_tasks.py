"""Makes tasks for `fit_ranking`: a text, and the one to three source files that it led to change.

    python -m benchmarks.mine_tasks commits GIT_DIRS COUNT OWNER/NAME... > tasks.jsonl
    python -m benchmarks.mine_tasks issues GIT_DIRS COUNT SWE_BENCH.jsonl OWNER/NAME... > more.jsonl

A task is a line `{"id", "repo", "base", "query", "files", "kind"}`. Each repository gives its
latest COUNT, oldest first, so that few files differ from one task to the next. GIT_DIRS holds each
git directory as `OWNER+NAME/repo`.
"""

import json
import re
import sys
from pathlib import Path

from handrail.core import file_kinds, git

CHORE = re.compile(
    r"(?i)^\W*(bump|releaser?|squashed|revert|merge|polish|chore|docs?|style|ci|tests?|build)\b|typo|lint"
)
NOISE = re.compile(r"(?mi)^([\w-]+-by|change-id): .*$|\(#\d+\)")
PATCHED = re.compile(r"(?m)^diff --git a/(\S+) .*\n(new file|deleted file|similarity)?")


def git_dir(git_dirs, name):
    return str(Path(git_dirs, name.replace("/", "+"), "repo"))


def wanted(changes):
    """The source files among (path, was only edited), if they are what a task may ask for."""
    source = {
        path: edited
        for path, edited in changes
        if file_kinds.role(path) == "source" and file_kinds.is_code(path)
    }
    return list(source) if len(source) <= 3 and all(source.values()) else []


def from_commits(folder, name):
    shape = ("--no-renames", "--name-status", "--format=%x00%H %P%n%B%x00")
    fields = git.text(folder, "log", "--no-merges", "-n1500", *shape).split("\0")[1:]
    for header, listed in zip(fields[::2], fields[1::2], strict=True):
        ids, _, message = header.partition("\n")
        message = NOISE.sub("", message).strip()[:2000]
        changes = [line.split("\t") for line in listed.splitlines() if line]
        files = wanted((path, how == "M") for how, path in changes)
        is_task = len(message.split()) > 4 and not CHORE.search(message.partition("\n")[0])
        if files and is_task and not any(Path(path).name in message for path in files):
            commit, base = ids.split()
            task = {"id": f"{name.replace('/', '__')}@{commit[:10]}", "repo": name, "base": base}
            yield task | {"query": message, "files": files, "kind": "commit"}


def from_issues(folder, name, instances):
    dated = []
    for one in (one for one in instances if one["repo"] == name):
        files = wanted((path, not how) for path, how in PATCHED.findall(one["patch"]))
        if files and (time := git.maybe(folder, "log", "-1", "--format=%ct", one["base_commit"])):
            task = {"id": one["instance_id"], "repo": name, "base": one["base_commit"]}
            task |= {"query": one["problem_statement"], "files": files, "kind": "issue"}
            dated.append((int(time), task))
    return [task for _, task in sorted(dated, key=lambda pair: -pair[0])]


def show(newest_first, count):
    for task in reversed(list(newest_first)[: int(count)]):
        print(json.dumps(task))


def commits(git_dirs, count, *names):
    for name in names:
        show(from_commits(git_dir(git_dirs, name), name), count)


def issues(git_dirs, count, swe_bench, *names):
    with open(swe_bench, encoding="utf-8") as lines:
        instances = list(map(json.loads, lines))
    for name in names:
        show(from_issues(git_dir(git_dirs, name), name, instances), count)


if __name__ == "__main__":
    {"commits": commits, "issues": issues}[sys.argv[1]](*sys.argv[2:])
