import os
import shutil
import stat
import time
from pathlib import Path

from handrail.core.paths import OUTBOX
from handrail.ledger import outbox, scan
from handrail.ledger.records import Records
from handrail.ledger.writer import Ledger
from tests.support import Project


def segment(ledger):
    (path,) = Path(ledger.folder, "segments").rglob("*.jsonl")
    return path


def ids(project):
    return [record["id"] for record in project.records()]


def test_a_torn_line_does_not_swallow_the_next_event(project):
    ledger = project.ledger()
    ledger.append("decision", {}, id="d1")
    with segment(ledger).open("a") as file:
        file.write('{"schemaVersion":1,"id":"to')
    assert ids(project) == ["d1"]

    ledger.append("decision", {}, id="d2")

    assert ids(project) == ["d1", "d2"]
    with Records(ledger) as records:
        assert records.malformed() == [f"{segment(ledger)}:2 not JSON"]


def test_the_index_follows_rewrites_and_survives_damage(project):
    ledger = project.ledger()
    ledger.append("decision", {}, id="d1")
    assert ids(project) == ["d1"]
    segment(ledger).write_text(segment(ledger).read_text().replace('"d1"', '"d9"'))
    assert ids(project) == ["d9"]

    (index,) = (project.root / ".git/handrail/index").iterdir()
    index.write_bytes(b"not a database" * 1000)
    assert ids(project) == ["d9"]


def test_a_repeated_id_counts_once(project):
    project.ledger("a").append("decision", {"chosen": "first"}, id="d1")
    project.ledger("b").append("decision", {"chosen": "second"}, id="d1")
    assert [record["data"] for record in project.records()] == [{"chosen": "first"}]


def test_records_made_before_init_stay_reachable_from_another_clone(project, tmp_path):
    project.ledger().append("decision", {}, id="early")
    project.commit({"handrail.toml": 'workspace = "shop"\n'})
    project.ledger().append("decision", {}, id="late")
    project.ledger().adopt_earlier()
    project.git("clone", "-q", ".", tmp_path / "clone")
    assert ids(Project(tmp_path / "clone")) == ["early", "late"]


def test_files_are_for_their_owner_only(project):
    ledger = project.ledger("../odd/session")
    ledger.append("decision", {})
    assert stat.S_IMODE(os.stat(segment(ledger)).st_mode) == 0o600
    assert stat.S_IMODE(os.stat(ledger.folder).st_mode) == 0o700


def test_outbox_entries_are_read_at_once_and_moved_in_by_the_next_hook(project):
    ledger = project.ledger()
    outbox.put_record(project.repo, ledger.envelope("decision", {}, id="claim"))
    outbox.put_record(project.repo, ledger.envelope("check_run", {"passed": True}, id="forged"))
    assert ids(project) == ["claim"]
    assert project.git("status", "--porcelain") == ""

    project.hook("subagent-stop")

    with Records(Ledger(ledger.workspace)) as stored:
        assert [record["id"] for record in stored.find()] == ["claim"]


def test_a_tracked_outbox_file_is_ignored(project):
    outbox.put_record(project.repo, project.ledger().envelope("decision", {}))
    project.git("add", "-f", OUTBOX)
    assert ids(project) == []


def test_a_settled_ledger_still_sees_its_own_appends_and_a_lost_index(project):
    ledger = project.ledger()
    ledger.append("decision", {}, id="d1")
    with Records(ledger) as records:
        records.settle()
    os.remove(records.path)
    with Records(ledger) as records:
        assert records.get("d1")
    ledger.append("decision", {}, id="d2")
    with Records(ledger) as records:
        assert records.get("d2")


def test_a_record_that_cannot_be_stored_does_not_block_the_outbox(project):
    ledger = project.ledger()
    outbox.put_record(project.repo, ledger.envelope("decision", {}) | {"workspace": "../x"})
    outbox.put_record(project.repo, ledger.envelope("decision", {}, id="next"))

    project.hook("subagent-stop")

    assert [path.suffix for path in (project.root / OUTBOX).iterdir()] == [".refused"]
    assert ids(project) == ["next"]


def test_unchanged_folders_are_not_listed_again_and_no_change_is_missed(project, monkeypatch):
    def after_a_tick():
        found = sorted(ids(project))
        time.sleep(0.02)
        return found

    monkeypatch.setattr(scan, "SETTLES_NS", 10_000_000)
    project.ledger().append("decision", {}, id="d1")
    path = segment(project.ledger())
    line = path.read_text()
    after_a_tick()
    after_a_tick()
    with monkeypatch.context() as patch:
        patch.delattr(os, "scandir")
        path.write_text(line + line.replace('"d1"', '"d2"'))
        assert after_a_tick() == ["d1", "d2"]

    (path.parent / "deeper").mkdir()
    (added := path.parent / "deeper/other.jsonl").write_text(line.replace('"d1"', '"d3"'))
    assert after_a_tick() == after_a_tick() == ["d1", "d2", "d3"]
    with monkeypatch.context() as patch:
        patch.setenv("AGENT_JOURNAL_ROOT", "elsewhere")
        assert after_a_tick() == []
    assert after_a_tick() == ["d1", "d2", "d3"]
    added.unlink()
    assert after_a_tick() == ["d1", "d2"]


def test_events_of_one_instant_keep_their_order_when_the_index_is_rebuilt(project):
    for session in ("b", "a"):
        ledger = project.ledger(session)
        ledger.store(ledger.envelope("decision", {}, id=session) | {"time": "2026-01-01T00:00:00Z"})
        followed = ids(project)
    shutil.rmtree(project.root / ".git/handrail/index")
    assert ids(project) == followed == ["a", "b"]
