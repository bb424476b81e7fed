from types import SimpleNamespace

import pytest

from handrail.bench import results, schedule
from handrail.bench.arms import Arm
from handrail.bench.results import Results, Setup, Trial
from handrail.bench.trial import Allowance

CASES = [SimpleNamespace(id=f"t{number}") for number in range(7)]
ARMS = [(Arm(name), Setup(id=name, arm=name, harness="claude")) for name in ("bare", "current")]
JOBS = schedule.jobs(CASES, ARMS, 1, (1, 1))


def run(path, cap=None, known=None, **fields):
    def attempt(job, allowance):
        return Trial(task=job.case.id, setup=job.setup.id, **{"outcome": "resolved"} | fields)

    session = schedule.Session(known or Results(), str(path), cap or Allowance())
    session.run(schedule.pending(JOBS, session.known), attempt, 4, lambda job, trial: None)
    return session


def test_shards_split_the_trials_and_keep_pairs_together():
    shards = [schedule.jobs(CASES, ARMS, 2, (index, 3)) for index in (1, 2, 3)]
    every = schedule.jobs(CASES, ARMS, 2, (1, 1))
    assert sorted(job.key for shard in shards for job in shard) == sorted(job.key for job in every)
    assert [len({job.case.id for job in shard}) for shard in shards] == [3, 2, 2]


@pytest.mark.parametrize(
    ("cap", "spending", "ran", "stopped"),
    [
        (Allowance(cost=0.55), {"cost_usd": 0.1}, 5, "cap"),
        (Allowance(cost=0.3), {"cost_usd": 0.1}, 3, "cap"),
        (Allowance(cost=0.05), {"cost_usd": 0.1}, 1, "cap"),
        (Allowance(tokens=2500), {"tokens": 1000}, 2, "cap"),
        (Allowance(cost=5), {}, 1, "unmeasured"),
        (Allowance(cost=5), {"cost_usd": 0.1}, 14, None),
    ],
)
def test_parallel_trials_keep_to_the_cap(tmp_path, cap, spending, ran, stopped):
    session = run(tmp_path / "r.json", cap, **spending)
    assert (len(session.ran), session.stopped) == (ran, stopped)


def test_a_broken_harness_stops_the_run_and_its_trials_are_tried_again(tmp_path):
    broken = run(path := tmp_path / "r.json", outcome="error")
    assert broken.stopped == "errors"
    assert len(broken.ran) < len(JOBS)
    run(path, known=results.read([str(path)]))
    assert [t.outcome for t in results.read([str(path)]).trials.values()] == ["resolved"] * 14
