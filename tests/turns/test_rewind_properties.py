"""Seeded sequences of turns, rewinds and kills, held against a plain reading of the folder."""

import itertools
import os
import random
import shutil
import stat

import pytest

from handrail.cli import rewind as command
from handrail.core import files, git, tree
from handrail.harnesses.events import Event
from handrail.turns import hooks, taking_back, upkeep

NAMES = ["a", "d", "d/a", "d/e/f", "-n", "sp ace", 'q"\\', "new\nline", "é", ":(x)*", "\udcff"]
SEEDS = range(int(os.environ.get("REWIND_SEEDS", "4")))


def reading(root):
    found = {}
    for folder, folders, names in os.walk(root):
        folders[:] = [name for name in folders if name != ".git"]
        for path in (os.path.join(folder, name) for name in (*folders, *names)):
            if os.path.islink(path):
                found[path] = ("link", os.readlink(path))
            elif os.path.isfile(path):
                found[path] = (bool(os.stat(path).st_mode & stat.S_IXUSR), files.read_bytes(path))
    return found


def clear(root, name):
    """Make room for a file at this name."""
    for above in reversed((root / name).relative_to(root).parents[:-1]):
        if (root / above).is_symlink() or (root / above).is_file():
            (root / above).unlink()
    path = root / name
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def scramble(project, chance):
    root = project.root
    for _ in range(chance.randint(2, 6)):
        kind, name = chance.choice("wwwxlrdm"), chance.choice(NAMES)
        present = sorted(reading(root))
        if kind in "wx":
            path = clear(root, name)
            path.write_bytes(chance.choice([b"", b"a\r\nb\n", chance.randbytes(40)]))
            path.chmod(0o755 if kind == "x" else 0o644)
        elif kind == "l":
            clear(root, name).symlink_to(chance.choice(["a", "d", "../outside", "nowhere"]))
        elif kind == "d":
            clear(root, name)
        elif present and kind == "r":
            os.rename(chance.choice(present), root.parent / "moving")
            os.rename(root.parent / "moving", clear(root, name))
        elif present and not os.path.islink(path := chance.choice(present)):
            os.chmod(path, os.stat(path).st_mode ^ 0o111)
    if chance.random() < 0.4:
        project.git("add", "-A")
        if chance.random() < 0.6:
            project.git("commit", "-q", "--allow-empty", "-m", "Work")


def hook(project, handler):
    event = Event(handler.__name__, "claude")
    event.repo, event.ledger, event.session = project.repo, project.ledger(), "s1"
    handler(event)
    return event


def take_back(project, name, force=False):
    return command.take_back(project.repo, name, (), force=force, yes=True, diff=False).data


def listed(project):
    return [turn.id for turn in taking_back.listed(project.repo, project.ledger())]


@pytest.mark.parametrize("seed", SEEDS)
def test_every_turn_and_every_rewind_can_be_taken_back(project, tmp_path, seed):
    chance, before = random.Random(seed), {}
    (tmp_path / "outside").mkdir()
    scramble(project, chance)
    for _ in range(8):
        start = reading(project.root)
        if before and chance.random() < 0.4:
            name, index = (
                chance.choice(sorted(before, key=listed(project).index)),
                project.git("ls-files", "-s"),
            )
            reply = take_back(project, name)
            assert (reply["kept"], reply["notRestored"]) == ([], [])
            assert (reading(project.root), project.git("ls-files", "-s")) == (before[name], index)
        else:
            assert hook(project, hooks.prompt).tree == tree.current(project.repo)
            scramble(project, chance)
            if chance.random() < 0.7:
                hook(project, hooks.stop)
        if chance.random() < 0.3:
            upkeep.run(project.repo)
        before |= {name: start for name in listed(project) if name not in before}

    assert before
    assert not os.listdir(tmp_path / "outside")


@pytest.mark.parametrize("seed", SEEDS)
def test_a_rewind_over_edits_by_hand_loses_none_of_them(project, seed):
    chance = random.Random(seed)
    scramble(project, chance)
    hook(project, hooks.prompt)
    scramble(project, chance)
    project.write({"always": "changed"})
    hook(project, hooks.stop)
    (first,), after = listed(project), reading(project.root)
    scramble(project, chance)
    present = reading(project.root)
    by_hand = {path: file for path, file in present.items() if after.get(path) != file}

    for force in (False, True):
        own = take_back(project, first, force)["id"]
        assert force or by_hand.items() <= reading(project.root).items()
        if own:
            take_back(project, own)
        assert reading(project.root) == present


def killed_at(step, action):
    """Whether `action` got as far as its `step`th lasting change to the disk."""
    if (child := os.fork()) == 0:
        left = itertools.count(step, -1)

        def counted(function, lasts):
            def call(*args, **options):
                if lasts(args, options) and not next(left):
                    os._exit(9)
                return function(*args, **options)

            return call

        try:
            for name in ("replace", "unlink", "symlink"):  # scratch folders are emptied by `dir_fd`
                setattr(os, name, counted(getattr(os, name), lambda _, more: "dir_fd" not in more))
            git.start = counted(
                git.start, lambda args, _: {"hash-object", "pack-objects"} & {*args}
            )
            action()
            os._exit(0)
        finally:
            os._exit(1)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, 9)
    return status == 9


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 4])
@pytest.mark.parametrize("victim", ["stop", "prompt", "rewind", "upkeep"])
def test_a_kill_at_any_step_loses_nothing(project, tmp_path, monkeypatch, victim, seed):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    chance = random.Random(seed)
    scramble(project, chance)
    before = reading(project.root)
    hook(project, hooks.prompt)
    scramble(project, chance)
    project.write({"always": "changed"})
    after, (first,) = reading(project.root), listed(project)
    if victim == "upkeep":  # with something to collect: a committed file that no turn changed
        hook(project, hooks.stop)
        project.commit({"passing": "through", "staying": "too"})
        hook(project, hooks.prompt)
        hook(project, hooks.stop)
        for name in ("passing", "staying"):
            (project.root / name).unlink()
        hook(project, hooks.prompt)
        hook(project, hooks.session_end)
    shutil.copytree(project.root, tmp_path / "saved", symlinks=True)
    action = {
        "stop": lambda: hook(project, hooks.stop),
        "prompt": lambda: hook(project, hooks.prompt),
        "rewind": lambda: take_back(project, first),
        "upkeep": lambda: upkeep.run(project.repo),
    }[victim]

    def present():
        found = reading(project.root)
        return {path: file for path, file in found.items() if ".handrail-" not in path}

    for step in itertools.count():
        if not killed_at(step, action):
            break
        take_back(project, first)
        assert present() == before, step
        take_back(project, listed(project)[1])
        assert present() == after, step
        shutil.rmtree(project.root)
        shutil.copytree(tmp_path / "saved", project.root, symlinks=True)
    assert step > 1
