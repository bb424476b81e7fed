import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from handrail.memory.decisions import team
from tests.memory.decisions.journal import handrail

REF = "refs/handrail/team"


@pytest.mark.slow
def test_three_clones_pushing_at_once_converge(join, remote):
    members = [join(name) for name in ("a", "b", "c")]
    for round in range(2):
        for number, member in enumerate(members):
            member.decide(f"d{round}", f"question {round} of {number}")
        with ThreadPoolExecutor(3) as pool:
            list(pool.map(lambda m: m.project.run("team", "push", env=m.env), members))
    tip = remote.git("rev-parse", REF)

    for member in members:
        assert member.run("team", "pull", "--json").json["pulled"] == 4
        assert member.run("team", "pull").out.startswith("Nothing to pull")
        assert member.run("team", "push").out.startswith("Nothing to push")
        assert member.project.git("status", "--porcelain") == ""
    expected = {f"question {r} of {n}": "unknown" for r in range(2) for n in range(3)}
    assert [member.outcomes() for member in members] == [expected] * 3
    assert remote.git("rev-parse", REF) == tip


def test_the_loser_of_a_race_builds_on_the_winner(join, monkeypatch):
    a, b = join("a"), join("b")
    a.decide("d1", "from a")
    b.decide("d2", "from b")
    add = team._Ref.add

    def after_the_other(ref, *files):
        b.project.run("team", "push", env=b.env)
        return add(ref, *files)

    monkeypatch.setattr(team._Ref, "add", after_the_other)
    a.run("team", "push")
    b.run("team", "pull")
    assert set(b.outcomes()) == {"from a", "from b"}


def test_a_retraction_hits_the_right_one_of_two_entries_with_one_id(join):
    a, b = join("a"), join("b")
    a.decide("d1", "from a")
    a.run("team", "push")
    b.decide("d1", "from b")
    b.run("invalidate", "d1", "--reason=wrong")
    assert "d1 is shared as d1~" in b.run("team", "push").err
    for member in (a, b):
        member.run("team", "pull")
        assert member.outcomes() == {"from a": "unknown", "from b": "invalidated"}


def test_private_retractions_travel_as_bare_facts(join):
    a, b = join("a"), join("b")
    a.decide("d1", "wrong")
    a.decide("d2", "replaced")
    a.decide("d3", "rests on wrong", "--influence=journal:decisive:d1")
    a.decide("p1", "hush", "--disclosure=private")
    a.decide("d4", "rests on hush", "--influence=journal:decisive:p1")
    a.run("team", "push")
    a.decide("p2", "hush too", "--supersedes=d2", "--disclosure=private")
    for id in ("d1", "p1"):
        a.run("invalidate", id, "--reason=hush", "--disclosure=private")

    assert a.run("team", "push", "--json").json["pushed"] == 3
    b.run("team", "pull")

    fallen = dict.fromkeys(["wrong", "rests on wrong", "rests on hush"], "invalidated")
    assert b.outcomes() == fallen | {"replaced": "reverted"}
    ours, theirs = (m.run("digest", "--level=team").out.split("\n---\n")[0] for m in (a, b))
    assert ours.split("\n")[3:] == theirs.split("\n")[3:]
    assert a.run("team", "pull", "--json").json["pulled"] == 0
    assert b.run("team", "push", "--json").json["pushed"] == 0


def test_nothing_moves_unless_asked(join, remote):
    a = join("a")
    a.decide("d1", "shared?")
    a.project.start(env=a.env)
    a.project.git("push", "-q")
    assert "shared?" in a.run("team", "push", "--dry-run").out
    assert a.run("team", "pull").out.startswith("Nothing to pull")
    assert remote.git("for-each-ref", "refs/handrail") == ""


def test_a_pulled_decision_governs_its_file_and_stays_gone_once_purged(join):
    a, b = join("a"), join("b")
    a.decide("d1", "title?", "--subject=README.md")
    a.run("team", "push")
    b.run("team", "pull")
    b.project.write({"README.md": "# Other\n"})
    assert "title? [README.md has changed" in b.project.before_write("README.md", env=b.env).context

    b.run("ledger", "tombstone", "d1", "--reason=noise")
    assert "already shared" in b.run("team", "push").err
    b.run("ledger", "compact", "--apply")
    assert b.run("team", "pull", "--json").json["pulled"] == 0


def test_failures_say_what_to_do(join, remote, project):
    assert "git remote add" in handrail("team", "push", cwd=project.root, code=2).err
    a = join("a")
    a.decide("d1", "q")
    (hook := remote.root / "hooks/pre-receive").write_text("#!/bin/sh\necho closed >&2; exit 1\n")
    os.chmod(hook, 0o755)
    assert "closed" in a.run("team", "push", code=1).err
    remote.git("update-ref", REF, "main")
    assert "something other than" in a.run("team", "pull", code=1).err


def test_only_entries_of_a_known_format_are_taken_from_the_remote(join, project, remote):
    def publish(files):
        project.commit(files)
        project.git("push", "-q", remote.root, f"HEAD:{REF}")

    a = join("a")
    publish({"handrail-team.json": '{"version": 1}', f"entries/00/{'0' * 32}.json": "torn"})
    assert "1 file(s)" in a.run("team", "pull").err
    publish({"handrail-team.json": '{"version": 2}'})
    assert "format version 2" in a.run("team", "pull", code=1).err
