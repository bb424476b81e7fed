import json

import pytest

from handrail.turns import attribution, line_hashes
from tests.support import Project


def changed(project):
    """Each recorded turn's session and files, as path to added lines and doubt."""
    return [
        (r["session"], {f["path"]: (f.get("added", 0), f.get("doubt")) for f in r["data"]["files"]})
        for r in project.records("turn_change")
    ]


def test_a_shell_edit_is_recorded_as_hashes_with_no_text(project):
    project.prompt("Add the quince discount")
    project.write({"src/café prices.py": "QUINCE = 3\nPEAR = 4\n"})
    project.stop()

    (record,) = project.records("turn_change")
    assert changed(project) == [("s1", {"src/café prices.py": (2, None)})]
    assert line_hashes.fingerprint(b"QUINCE = 3") in json.dumps(record)
    assert "quince" not in json.dumps(record).lower()


def test_what_a_person_changes_between_turns_is_not_credited(project):
    project.prompt("First")
    project.stop()
    project.write({"mine.py": "by_hand = 1\n"})
    project.prompt("Second")
    project.write({"agent.py": "x = 1\n"})
    project.stop()
    project.write({"more.py": "y = 1\n"})
    project.stop(after_block=True)

    assert changed(project) == [("s1", {"agent.py": (1, None)}), ("s1", {"more.py": (1, None)})]
    assert len({record["data"]["prompt"] for record in project.records("turn_change")}) == 1


@pytest.mark.parametrize("how", ["--no-rebase", "--rebase"])
def test_a_pull_inside_a_turn_is_not_credited(project, tmp_path, how):
    project.commit({"a.py": "".join(f"line{n}\n" for n in range(20)), "gone.py": "old\n"})
    project.git("clone", "-q", project.root, tmp_path / "colleague")
    colleague = Project(tmp_path / "colleague")
    colleague.git("rm", "-q", "gone.py")
    colleague.commit({"a.py": "pulled\n" + project.read("a.py"), "theirs.py": "new\n"})

    project.prompt("Work")
    project.commit({"a.py": project.read("a.py") + "own\n"})
    project.git("pull", "-q", "--no-edit", how, colleague.root, "main")
    project.stop()

    assert changed(project) == [("s1", {"a.py": (1, None)})]


def test_overlapping_sessions_keep_their_own_edits_and_doubt_the_rest(project):
    project.prompt("One", session="s1")
    project.prompt("Two", session="s2")
    project.before_write("one.py", session="s1")
    project.write({"one.py": "a = 1\n", "shell.py": "b = 2\n"})
    project.stop(session="s1")
    project.stop(session="s2")

    assert changed(project) == [
        ("s1", {"one.py": (1, None), "shell.py": (1, "overlap")}),
        ("s2", {"shell.py": (1, "overlap")}),
    ]


def test_an_interrupted_turn_is_sure_only_of_its_edit_tools(project):
    project.prompt("One")
    project.before_write("tool.py")
    project.write({"tool.py": "a = 1\n", "other.py": "b = 2\n"})
    project.prompt("Stop, not that")

    assert changed(project) == [("s1", {"other.py": (1, "interrupted"), "tool.py": (1, None)})]


@pytest.mark.slow
def test_a_huge_turn_gives_a_bounded_record_that_keeps_the_small_edits(project):
    project.prompt("Generate")
    project.write({f"gen/{n}.txt": "".join(f"{n} {i}\n" for i in range(200)) for n in range(230)})
    project.write({"fix.py": "x = 1\n", ".env": "PIN=1234\n"})
    project.stop()

    (record,) = project.records("turn_change")
    by_path = {file["path"]: file for file in record["data"]["files"]}
    assert (len(by_path), record["data"]["filesLeftOut"]) == (attribution.MOST_FILES, 32)
    assert by_path["fix.py"]["hunks"]
    assert by_path[".env"]["hunks"] is None


def test_the_repository_gains_no_objects(project):
    before = project.git("count-objects")
    project.write({"new.py": "x = 1\n"})
    project.prompt("Work")
    project.write({"new.py": "x = 2\n"})

    project.hook("session-end", reason="exit")

    assert project.git("count-objects") == before


def test_a_rename_is_recorded_with_only_its_new_lines(project):
    body = "".join(f"line {n}\n" for n in range(20))
    project.commit({'old "x".py': body})
    project.prompt("Move")
    (project.root / 'old "x".py').unlink()
    project.write({"new.py": body + "extra\n"})
    project.stop()

    (file,) = project.records("turn_change")[0]["data"]["files"]
    assert (file["path"], file["from"], file["added"]) == ("new.py", 'old "x".py', 1)


def test_spacing_and_line_ends_do_not_change_a_fingerprint():
    assert line_hashes.fingerprint(b"\xef\xbb\xbf  x = 1\r") == line_hashes.fingerprint(b"x=1")
    assert line_hashes.fingerprint(b"x=1") != line_hashes.fingerprint(b"x=2")
