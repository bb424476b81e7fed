import os

import pytest

from handrail.core import tree
from tests.support import Project


@pytest.fixture
def before(project):
    project.commit({"src/a.py": "a = 1\n", "docs/plans/0001-x.md": "plan\n"})
    return tree.current(project.repo)


def test_staging_and_committing_the_same_bytes_keeps_the_tree(project, before):
    project.write({"src/a.py": "a = 2\n", "new file é.txt": "x"})
    edited = tree.current(project.repo)
    assert edited != before
    assert tree.staged(project.repo) == before

    project.git("add", "-A")
    assert tree.current(project.repo) == tree.staged(project.repo) == edited
    project.commit()
    assert tree.current(project.repo) == tree.of_commit(project.repo) == edited


@pytest.mark.parametrize("bit", ["--assume-unchanged", "--skip-worktree"])
@pytest.mark.parametrize("deleted", [False, True])
def test_index_bits_hide_nothing(project, before, bit, deleted):
    project.git("update-index", bit, "src/a.py")
    assert tree.current(project.repo) == before
    if deleted:
        (project.root / "src/a.py").unlink()
    else:
        project.write({"src/a.py": "a = 2\n"})
    assert tree.current(project.repo) != before


def test_records_and_caches_are_left_out(project, before):
    project.write(
        {
            "docs/plans/0001-x.md": "edited",
            ".journal/work/a/work.md": "x",
            ".handrail/goals/g/receipt.json": "{}",
            "src/__pycache__/a.pyc": "x",
        }
    )
    assert tree.current(project.repo) == before
    project.commit()
    assert tree.current(project.repo) == before


def test_a_file_replaced_by_a_folder(project, before):
    (project.root / "src/a.py").unlink()
    project.write({"src/a.py/inner": "x"})
    changed = tree.current(project.repo)
    project.commit()
    assert changed == tree.of_commit(project.repo) != before


def test_hashing_writes_nothing_into_git(project, before):
    def listing():
        return sorted(str(path) for path in (project.root / ".git").rglob("*"))

    project.write({"untracked.txt": "x"})
    files, index = listing(), (project.root / ".git/index").read_bytes()
    tree.current(project.repo)
    assert (listing(), (project.root / ".git/index").read_bytes()) == (files, index)


def test_kept_trees_can_be_diffed(project, before, tmp_path):
    project.write({"src/b.py": "b = 1\n"})
    after = tree.current(project.repo, keep_in=str(tmp_path / "objects"))
    start = tree.of_commit(project.repo)
    os.unlink(project.root / "src/b.py")
    assert tree.current(project.repo, keep_in=str(tmp_path / "objects")) == start
    env = tree.objects_env(project.repo, str(tmp_path / "objects"))
    assert "+b = 1" in project.git("diff", start, after, env=env)


def test_an_edit_inside_a_submodule_changes_the_tree(project, tmp_path):
    library = Project.create(tmp_path / "library")
    project.git("-c", "protocol.file.allow=always", "submodule", "add", library.root, "lib")
    project.commit()
    before = tree.current(project.repo)
    assert before == tree.of_commit(project.repo)
    project.write({"lib/README.md": "edited"})
    assert tree.current(project.repo) != before


def test_a_sparse_checkout_is_not_a_deletion(project, before):
    project.git("sparse-checkout", "set", "docs")
    assert not (project.root / "src").exists()
    assert tree.current(project.repo) == before


def test_before_the_first_commit(tmp_path):
    project = Project.create(tmp_path / "new: one", commit=False)
    empty = tree.current(project.repo)
    project.write({"a": "x"})
    assert tree.current(project.repo) != empty
