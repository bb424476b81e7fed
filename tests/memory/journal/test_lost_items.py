"""The copy of a private work item that `git clean -x` has deleted."""

from pathlib import Path

from handrail.memory.journal import keeping


def test_it_outlives_a_new_item_of_its_title_and_a_note_in_its_folder(project):
    project.run("work", "new", "Tax")
    (item,) = (project.root / ".journal/work").iterdir()
    (item / "notes.md").write_text("precious")
    project.run("work", "status", "paused")
    project.git("clean", "-fdxq")

    project.run("work", "new", "Tax")
    item.mkdir()
    (item / "later.md").write_text("written since")
    project.run("work", "status", "paused")

    (copy,) = keeping.lost(project.repo)
    assert Path(copy, "notes.md").read_text() == "precious"
    keeping.put_back(project.repo, copy)
    assert (item / "notes.md").exists() and (item / "later.md").exists()
