"""Fits the weights of the file ranking, and scores them on repositories that the fit did not see.

    python -m benchmarks.fit_ranking measure tasks.jsonl GIT_DIRS CLONES > measured.jsonl
    python -m benchmarks.fit_ranking fit measured.jsonl [SIGNAL...]
    python -m benchmarks.fit_ranking score measured.jsonl

`mine_tasks` makes the tasks. `measure` checks out each task's base, with no later history in reach,
and notes the signals of the leading files. CLONES keeps the indexes, so a second run parses less.
`fit` prints new weights, and how they do on repositories that are left out. Name signals to fit
without them: one that does not lower the loss should go. `score` judges the order that `measure`
saw. `fit` needs the `bench` extra.
"""

import json
import math
import sys
from itertools import compress
from pathlib import Path

from benchmarks.mine_tasks import git_dir
from handrail.code.history import History
from handrail.code.index import CodeIndex
from handrail.code.ranking import rank, weights
from handrail.code.ranking.signals import Signals
from handrail.code.ranking.task import Task
from handrail.core import git, repo

PENALTY = 2.0
ISSUE_WORTH = 3
FOLDS = 4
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
    """The tasks' leading files as arrays: tasks by files, and for `values` by signals too."""

    def __init__(self, tasks, names):
        import numpy as np

        self.names = names
        self.priors = np.full((len(tasks), rank.LEADERS), -50.0)
        self.wanted = np.zeros(self.priors.shape)
        self.values = np.zeros((*self.priors.shape, len(names)))
        for n, task in enumerate(tasks):
            for at, (path, prior, values) in enumerate(task["rows"]):
                self.priors[n, at], self.wanted[n, at] = prior, path in task["files"]
                self.values[n, at] = [values.get(name, 0) for name in names]
        # People's reports are what a prompt looks like, and there are fewer of them than commits.
        self.worth = np.array([ISSUE_WORTH if task["kind"] == "issue" else 1 for task in tasks])
        self.worth = self.worth / np.maximum(1, self.wanted.sum(1))

    def loss(self, fitted, among):
        """Each wanted file should win a softmax against the files that are not wanted."""
        import numpy as np

        odds, worth = np.exp(self.values @ fitted + self.priors), (self.worth * among)[:, None]
        rivals = odds * (1 - self.wanted)
        against = rivals.sum(1, keepdims=True)
        pull = worth * self.wanted / (odds + against)
        slope = rivals * pull.sum(1, keepdims=True) - pull * against
        loss = (worth * self.wanted * np.log1p(against / odds)).sum()
        return loss, np.tensordot(slope, self.values, 2)

    def solve(self, among, used):
        import numpy as np
        from scipy.optimize import minimize

        def penalised(fitted):
            loss, slope = self.loss(fitted, among)
            return loss + PENALTY * fitted @ fitted, slope + 2 * PENALTY * fitted

        bounds = [(-9, 9) if name in used else (0, 0) for name in self.names]
        start = np.zeros(len(bounds))
        best = minimize(penalised, start, jac=True, bounds=bounds, tol=1e-6).x
        pairs = zip(self.names, best, strict=True)
        return {name: round(float(weight), 2) for name, weight in pairs if name in used}


def worst_rank(task, paths):
    return max(paths.index(path) + 1 if path in paths else MISSED for path in task["files"])


def reordered(task, fitted):
    def order(row):
        path, prior, values = row
        return -prior - sum(fitted.get(name, 0) * value for name, value in values.items()), path

    return [row[0] for row in sorted(task["rows"], key=order)]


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
    report([(task, worst_rank(task, [row[0] for row in task["rows"]])) for task in read(measured)])


def fit(measured, *dropped):
    tasks = read(measured)
    names = {name for task in tasks for *_, values in task["rows"] for name in values}
    table, used, ranked = Table(tasks, sorted(names)), names - set(dropped), []
    repos = sorted({(task["kind"], task["repo"]) for task in tasks})
    folds = {name: at % FOLDS for at, (_, name) in enumerate(repos)}
    loss = 0
    for fold in range(FOLDS):
        left_out = [folds[task["repo"]] == fold for task in tasks]
        best = table.solve([not out for out in left_out], used)
        loss += table.loss([best.get(name, 0) for name in table.names], left_out)[0]
        ranked += [(t, worst_rank(t, reordered(t, best))) for t in compress(tasks, left_out)]
    report(ranked)
    print(f"Loss on repositories left out: {loss:.0f}")
    everything = [True] * len(tasks)
    print("FIRST =", table.solve(everything, used & weights.FIRST.keys()))
    print("FITTED =", table.solve(everything, used))


if __name__ == "__main__":
    {"measure": measure, "fit": fit, "score": score}[sys.argv[1]](*sys.argv[2:])
