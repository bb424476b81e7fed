"""Fits the weights of the file ranking, and scores them on repositories that the fit did not see.

    python -m benchmarks.fit_ranking measure tasks.jsonl GIT_DIRS CLONES > measured.jsonl
    python -m benchmarks.fit_ranking fit measured.jsonl
    python -m benchmarks.fit_ranking score measured.jsonl

`mine_tasks` makes the tasks. `measure` checks out each task's base, with no later history in reach,
and notes the signals of the leading files. CLONES keeps the indexes, so a second run parses less.
`fit` prints new weights, how they do on each repository when it is left out, and what each signal
is worth there. `score` judges the weights in use. `fit` needs the `bench` extra.
"""

import json
import math
import sys
from pathlib import Path

from benchmarks.mine_tasks import git_dir
from handrail.code.history import History
from handrail.code.index import CodeIndex
from handrail.code.ranking import rank, weights
from handrail.code.ranking.signals import Signals
from handrail.code.ranking.task import Task
from handrail.core import git, repo

PENALTY = 1.0
MISSED = 999


def read(file):
    with open(file, encoding="utf-8") as lines:
        return list(map(json.loads, lines))


def checked_out(task, git_dirs, clones):
    clone = Path(clones, task["repo"].replace("/", "+"))
    if not clone.exists():
        clone.mkdir(parents=True)
        git.run(str(clone), "init", "-q")
        objects = Path(git_dir(git_dirs, task["repo"]), "objects").resolve()
        (clone / ".git/objects/info/alternates").write_text(f"{objects}\n")
    git.run(str(clone), "checkout", "-qf", task["base"])
    return repo.require(str(clone))


def leaders(task, code, history):
    """Each leading file's path, the part of its score that is not fitted, and its signals."""
    signals, rows = Signals(Task(task["query"]), code, history), []
    for file in rank.rank(signals, rank.LEADERS):
        values = dict(signals.values[file.path])
        own = sum(weight * values.pop(name, 0) for name, weight in weights.OWN.items())
        rows.append((file.path, rank.prior(signals, file.path) + own, values))
    return rows


def measure(tasks, git_dirs, clones):
    for task in read(tasks):
        here = checked_out(task, git_dirs, clones)
        with CodeIndex(here) as code, History(here) as history:
            print(json.dumps(task | {"rows": leaders(task, code, history)}), flush=True)


class Table:
    """The tasks' leading files as arrays, for a softmax over each task's files."""

    def __init__(self, tasks, names):
        import numpy as np

        tasks = [task for task in tasks if any(row[0] in task["files"] for row in task["rows"])]
        rows = [(n, *row) for n, task in enumerate(tasks) for row in task["rows"]]
        self.group = np.array([row[0] for row in rows])
        self.priors = np.array([row[2] for row in rows])
        self.values = np.array([[row[3].get(name, 0) for name in names] for row in rows], float)
        # People's reports are what a prompt looks like, and there are fewer of them than commits.
        self.worth = np.array([2.0 if task["kind"] == "issue" else 1.0 for task in tasks])
        # A change to several files includes some that only follow from the first.
        self.worth *= [1.0 if len(task["files"]) == 1 else 0.5 for task in tasks]
        self.wanted = np.array([row[1] in tasks[row[0]]["files"] for row in rows], float)
        self.wanted *= (self.worth / np.bincount(self.group, self.wanted))[self.group]

    def loss(self, fitted):
        import numpy as np

        scores = self.values @ fitted + self.priors
        logs = scores - np.log(np.bincount(self.group, np.exp(scores)))[self.group]
        slope = self.values.T @ (np.exp(logs) * self.worth[self.group] - self.wanted)
        return -self.wanted @ logs, slope

    def solve(self, without=None):
        import numpy as np
        from scipy.optimize import minimize

        def penalised(fitted):
            loss, slope = self.loss(fitted)
            return loss + PENALTY * fitted @ fitted, slope + 2 * PENALTY * fitted

        count = self.values.shape[1]
        bounds = [(0, 0) if at == without else (None, None) for at in range(count)]
        return minimize(penalised, np.zeros(count), jac=True, bounds=bounds).x


def worst_rank(task, fitted):
    def order(row):
        path, prior, values = row
        return -prior - sum(fitted.get(name, 0) * value for name, value in values.items()), path

    paths = [row[0] for row in sorted(task["rows"], key=order)]
    return max(paths.index(path) + 1 if path in paths else MISSED for path in task["files"])


def report(ranked):
    """Acc@k is the share of tasks with all their files in the first k; ± is the 95% interval."""
    groups = {}
    for key in ("repo", "kind", None):
        for task, worst in ranked:
            groups.setdefault(task.get(key, "all"), []).append(worst)
    print(f"{'':28} tasks {'Acc@1':>12} {'Acc@5':>12}")
    for label, ranks in groups.items():
        shares = [sum(worst <= k for worst in ranks) / len(ranks) for k in (1, 5)]
        cells = [
            f"{100 * s:5.1f} ± {196 * math.sqrt(s * (1 - s) / len(ranks)):4.1f}" for s in shares
        ]
        print(f"{label:28} {len(ranks):5}", *cells)


def score(measured):
    report([(task, worst_rank(task, weights.FITTED)) for task in read(measured)])


def fit(measured):
    tasks = read(measured)
    names = sorted({name for task in tasks for *_, values in task["rows"] for name in values})
    ranked, worth = [], dict.fromkeys(names, 0.0)
    for left_out in sorted({task["repo"] for task in tasks}):
        own = [task for task in tasks if task["repo"] == left_out]
        seen = Table([task for task in tasks if task["repo"] != left_out], names)
        unseen, best = Table(own, names), seen.solve()
        ranked += [(task, worst_rank(task, dict(zip(names, best, strict=True)))) for task in own]
        for at, name in enumerate(names):
            worth[name] += unseen.loss(seen.solve(without=at))[0] - unseen.loss(best)[0]
    report(ranked)
    print("Loss that each signal saves on repositories left out:")
    print(*(f"  {name:24} {saved:6.1f}" for name, saved in worth.items()), sep="\n")
    best = Table(tasks, names).solve()
    print("FITTED =", {name: round(float(w), 2) for name, w in zip(names, best, strict=True)})


if __name__ == "__main__":
    {"measure": measure, "fit": fit, "score": score}[sys.argv[1]](*sys.argv[2:])
