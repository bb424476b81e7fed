"""What is ordered or limited in time, when the clock steps back."""

import pytest

from handrail.core import clock
from handrail.guards import lease_claims, leases, policies, terms
from handrail.ledger.kinds import check_runs
from handrail.ledger.writer import Actor, Ledger
from handrail.testing import evidence

MINUTE = 60_000


def set_clocks(monkeypatch, wall, uptime=0):
    monkeypatch.setattr(clock, "now_ms", lambda: 1_800_000_000_000 + wall * MINUTE)
    monkeypatch.setattr(terms, "_uptime_ms", lambda: (500 + uptime) * MINUTE)


@pytest.mark.parametrize("sessions", ["aaa", "cba", "bab"])
def test_the_later_run_counts(project, monkeypatch, sessions):
    for status, (session, wall) in enumerate(zip(sessions, (0, -60, -90), strict=True)):
        set_clocks(monkeypatch, wall)
        data = {"cmd": "t", "origin": "manual", "passed": not status, "exit": status, "tree": "t"}
        check_runs.add(Ledger.of(project.repo, Actor(session)), data)

    runs = evidence.runs_on(project.ledger(), "t")

    assert [run.exit for run in runs] == [2, 1, 0]
    assert runs[0].time == clock.iso()


def test_in_one_file_the_later_line_counts_whoever_wrote_it(project, monkeypatch):
    ledger = project.ledger()
    for status, wall in enumerate((0, -60)):
        set_clocks(monkeypatch, wall)
        ledger.store(ledger.envelope("check_run", {"cmd": "t", "exit": status}, subject="t"))

    assert [run.exit for run in evidence.runs_on(ledger, "t")] == [1, 0]


@pytest.mark.parametrize(
    ("wall", "uptime", "holds"),
    [
        pytest.param(9, 9, True, id="within-its-time"),
        pytest.param(11, 11, False, id="after-its-time"),
        pytest.param(2, 9, True, id="stepped-back-within-its-time"),
        pytest.param(2, 11, False, id="stepped-back-after-its-time"),
        pytest.param(5, -499, True, id="restarted"),
        pytest.param(-60, -499, False, id="restarted-and-stepped-back"),
    ],
)
def test_a_lifted_policy_and_a_lease_keep_to_their_time(project, monkeypatch, wall, uptime, holds):
    set_clocks(monkeypatch, 0)
    policies.allow(project.repo, ["push"], clock.now_ms() + 10 * MINUTE)
    lease_claims.apply(project.repo, lease_claims.Request("one", ["a.py"], 10 * MINUTE))

    set_clocks(monkeypatch, wall, uptime)
    policies.allow(project.repo, ["self"], clock.now_ms() + MINUTE // 2)
    lease_claims.apply(project.repo, lease_claims.Request("two", ["b.py"], MINUTE // 2))

    assert ("push" in policies.allowed(project.repo)) is holds
    assert ("a.py" in [lease["path"] for lease in leases.live(project.repo)]) is holds
