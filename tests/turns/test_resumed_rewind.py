"""A rewind that is finished after the files have changed again."""

from handrail.turns import history


def test_it_keeps_what_its_first_attempt_replaced(project):
    project.commit({"a.py": "one\n"})
    project.prompt("Work")
    project.write({"a.py": "two\n"})
    project.stop()
    project.hook("session-end")
    project.write({"a.py": "mine\n"})
    project.run("rewind", "last", "--yes", "--force")
    begun = history.stored(project.repo)[-1]._replace(stopped=False)
    history.save(project.repo, begun)
    project.write({"a.py": "typed since\n"})

    project.run("rewind", "last", "--yes", "--force")
    project.run("undo", "--yes")
    assert project.read("a.py") == "typed since\n"
    project.run("rewind", begun.id, "--yes", "--force")
    assert project.read("a.py") == "mine\n"
