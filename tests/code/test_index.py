import errno
import os
import pty
import subprocess
import threading

import pytest

from handrail.code import background, history, index
from handrail.code.index import CodeIndex
from handrail.code.search import Behind, Cold
from handrail.core import files
from handrail.orient import brief, file_map
from tests.orient.conftest import SHOP
from tests.support import BIN, Project


def ranked(project, task):
    return [file["path"] for file in file_map.ranking(project.repo, task)["files"]]


def many(count):
    return {f"lib/m{n}.py": f"def job_{n}():\n    pass\n" for n in range(count)}


def test_only_new_content_is_read(shop):
    def read():
        return file_map.refresh(shop.repo)["read"]

    assert (read(), read()) == (9, 0)
    shop.git("mv", "src/shop/stock.py", "src/shop/depot.py")
    assert read() == 0
    shop.commit()
    shop.git("checkout", "-qb", "other")
    shop.commit({"src/shop/mail.py": "def post(): ...\n"})
    assert read() == 1
    shop.git("checkout", "-q", "main")
    assert read() == 0
    assert ranked(shop, "reserve an article")[0] == "src/shop/depot.py"


def test_uncommitted_edits_are_followed_both_ways(shop):
    assert ranked(shop, "zeppelin") == []
    shop.write({"src/shop/login.py": "zeppelin = 1\n", "new file é.rb": "zeppelin\n"})
    assert set(ranked(shop, "zeppelin")) == {"src/shop/login.py", "new file é.rb"}
    shop.git("checkout", "--", ".")
    (shop.root / "new file é.rb").unlink()
    (shop.root / "src/shop/stock.py").unlink()
    assert ranked(shop, "zeppelin") == []
    assert "src/shop/stock.py" not in ranked(shop, "reserve an article")


def test_a_file_that_git_assumes_unchanged_is_followed(shop):
    shop.git("update-index", "--assume-unchanged", "src/shop/login.py")
    assert ranked(shop, "zeppelin") == []
    shop.write({"src/shop/login.py": "zeppelin = 1\n"})
    assert ranked(shop, "zeppelin") == ["src/shop/login.py"]


def test_a_refreshed_index_answers_as_a_new_one_does(shop):
    file_map.refresh(shop.repo)
    shop.commit({"src/shop/price.py": "def total(): ...\n", "src/shop/tax.py": "total = 2\n"})
    refreshed = file_map.ranking(shop.repo, "round the total")
    os.unlink(CodeIndex(shop.repo).path)

    assert file_map.ranking(shop.repo, "round the total") == refreshed


def test_ignored_binary_huge_and_secret_files_stay_out(shop, tmp_path):
    token = "ghp_" + "R4nd0mZq8Xw3Lr7Kp2Vn9Tb4Hs6Jd1Fg5Mc0"
    (tmp_path / "outside.txt").write_text("zeppelin")
    (shop.root / "link.txt").symlink_to(tmp_path / "outside.txt")
    hidden = {
        ".gitignore": "built/\n",
        ".handrail/ignore": "private/\n",
        "private/a.py": "zeppelin",
    }
    shop.commit(hidden | {"a.bin": b"zeppelin\0", "big.txt": "zeppelin " * 130_000})
    shop.write({"built/a.py": "zeppelin", "private/b.py": "zeppelin", ".env": "A=zeppelin"})
    shop.write({"deploy.py": f"zeppelin = '{token}'\n", "kept.py": "zeppelin = 1\n"})

    left_out = shop.json("index")["leftOut"]

    assert left_out.pop("installed") == [".handrail/ignore"]
    assert left_out == {"binary": ["a.bin"], "huge": ["big.txt"], "secret": [".env", "deploy.py"]}
    assert ranked(shop, "zeppelin") == ["kept.py"]


def test_nothing_that_init_writes_is_ranked(shop):
    shop.commit({"AGENTS.md": "Mind the zeppelin.\n", "src/hook.py": "run('handrail-hook')\n"})
    harnesses = [f"--harness={name}" for name in ("claude", "codex", "copilot", "opencode")]
    shop.run("init", *harnesses, "--yes")

    found = ranked(shop, "handrail hook command: resume the goal at a session's stop, by the rules")

    assert set(found) <= {*SHOP, "src/hook.py"} and "src/hook.py" in found
    assert ranked(shop, "zeppelin") == ["AGENTS.md"]


def test_an_installed_skill_is_no_file_for_a_task_until_it_is_edited(shop):
    shop.run("skills", "install", "write-goal", "--harness", "claude", "--yes")
    path = ".claude/skills/write-goal/SKILL.md"
    assert path not in ranked(shop, "write a goal")
    shop.write({path: "Our way.\n" + shop.read(path)})
    assert path in ranked(shop, "write a goal")


def test_a_cold_index_is_reported_and_not_built(shop, monkeypatch):
    with pytest.raises(Cold, match="not been built"):
        brief.for_task(shop.repo, "round the total", build=False)
    assert not os.path.exists(CodeIndex(shop.repo).path)

    file_map.refresh(shop.repo)
    monkeypatch.setattr(index, "MOST_READ_IN_PASSING", 2)
    shop.write(many(2))
    assert brief.for_task(shop.repo, "job_1", build=False)["files"][0]["path"] == "lib/m1.py"
    with files.Lock(CodeIndex(shop.repo).path + ".lock"), pytest.raises(Cold, match="being built"):
        brief.for_task(shop.repo, "job_1", build=False)
    shop.write(many(9))
    with pytest.raises(Cold, match="9 files have changed"):
        brief.for_task(shop.repo, "job_1", build=False)


def wait_for_background(project):
    with files.Lock(project.repo.worktree_state("index", "background.lock")):
        pass


def test_a_hook_reads_neither_many_bytes_nor_many_commits(shop, monkeypatch):
    file_map.refresh(shop.repo)
    shop.commit(many(1))
    monkeypatch.setattr(index, "MOST_BYTES_IN_PASSING", 5)
    monkeypatch.setattr(history, "MOST_COMMITS_IN_PASSING", 0)

    with pytest.raises(Behind, match="have changed"), CodeIndex(shop.repo, build=False):
        pass
    with pytest.raises(Behind, match="many commits"), history.History(shop.repo, build=False):
        pass


@pytest.mark.slow
def test_init_returns_while_a_large_index_is_still_to_be_built(shop):
    shop.commit(many(index.MOST_READ_IN_PASSING))
    shop.run("init", "--harness", "claude")
    assert not os.path.exists(CodeIndex(shop.repo).path)

    with files.Lock(CodeIndex(shop.repo).path + ".lock"):  # holds the builder back
        shop.run("init", "--harness", "claude", "--yes")
        assert background.is_running(shop.repo)
        assert "The code index is being built." in shop.run("doctor").out
        assert "m77" not in shop.prompt("Make job_77 finish sooner").context
    wait_for_background(shop)

    assert "lib/m77.py" in shop.prompt("Make job_77 finish sooner").context


def test_a_prompt_has_an_index_that_fell_behind_caught_up_for_the_next(shop):
    file_map.refresh(shop.repo)
    shop.write(many(index.MOST_READ_IN_PASSING + 1))

    assert "m77" not in shop.prompt("Make job_77 finish sooner").context
    wait_for_background(shop)
    assert "lib/m77.py" in shop.prompt("Make job_77 finish sooner").context


def test_who_waits_for_another_build_sees_its_progress(shop):
    shop.write(many(60))
    halfway, seen, told = threading.Event(), threading.Event(), []

    def pause(done, total):
        if done == 30:
            halfway.set()
            seen.wait(30)

    builder = threading.Thread(target=file_map.refresh, args=(shop.repo, pause))
    builder.start()
    halfway.wait(30)
    status = file_map.refresh(shop.repo, lambda *counts: (told.append(counts), seen.set()))
    builder.join()

    total = status["files"]
    assert (told[0], told[-1], status["read"]) == ((25, total), (total, total), 0)


def test_a_build_in_parallel_shows_a_bar_on_a_terminal(shop):
    shop.commit(many(120))
    screen, terminal = pty.openpty()
    argv = [BIN / "handrail", "index"]
    with subprocess.Popen(
        argv, cwd=shop.root, stdout=subprocess.DEVNULL, stderr=terminal
    ) as command:
        os.close(terminal)
        shown = b""
        try:
            while chunk := os.read(screen, 4096):
                shown += chunk
        except OSError:  # how Linux says that the other end has closed
            pass
    os.close(screen)

    assert command.returncode == 0
    assert b"Indexing [###" in shown
    assert brief.for_task(shop.repo, "job_77", build=False)["files"][0]["path"] == "lib/m77.py"


def test_a_new_worktree_starts_warm_and_sees_its_own_files(shop, tmp_path):
    file_map.refresh(shop.repo)
    shop.git("worktree", "add", "-q", "--detach", tmp_path / "second")
    second = Project(tmp_path / "second")
    second.write({"air.py": "zeppelin = 1\n"})

    assert brief.for_task(second.repo, "zeppelin", build=False)["files"][0]["path"] == "air.py"
    assert ranked(shop, "zeppelin") == []


def test_a_damaged_index_is_built_again(shop):
    file_map.refresh(shop.repo)
    with open(CodeIndex(shop.repo).path, "r+b") as file:
        file.write(b"damage" * 100)

    assert ranked(shop, "send a receipt")[0] == "src/shop/mail.py"


@pytest.mark.parametrize("built", [False, True])
def test_a_read_only_git_folder_still_gives_current_answers(shop, monkeypatch, built):
    if built:
        file_map.refresh(shop.repo)
    shop.write({"air.py": "zeppelin = 1\n"})
    stored = {p: p.read_bytes() for p in (shop.root / ".git").rglob("*") if p.is_file()}

    # Permission bits do not bind root, so the refusal is made here.
    def refuse(path, flags):
        raise OSError(errno.EROFS, "Read-only file system", path)

    monkeypatch.setattr(files, "open_private", refuse)
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK)

    assert brief.for_task(shop.repo, "zeppelin")["files"][0]["path"] == "air.py"
    assert {p: p.read_bytes() for p in (shop.root / ".git").rglob("*") if p.is_file()} == stored


def test_a_repository_without_commits_is_indexed(tmp_path):
    project = Project.create(tmp_path / "new", commit=False)
    assert project.json("brief", "anything at all")["files"] == []
    project.write({"air.py": "zeppelin = 1\n"})
    assert ranked(project, "zeppelin") == ["air.py"]


def test_a_run_of_edits_leaves_what_a_fresh_index_would_hold(shop):
    def held():
        with CodeIndex(shop.repo) as code:
            return code.size(), code.rows("SELECT path, version, size FROM files ORDER BY 1")

    steps = [
        lambda: shop.write({"src/shop/cart.py": "def empty():\n    pass\n"}),
        lambda: shop.write({"src/shop/cart.py": "x = 1\n", "new.py": "y = 2\n"}),
        lambda: (shop.root / "src/shop/mail.py").unlink(),
        lambda: shop.write({"src/shop/mail.py": SHOP["src/shop/mail.py"]}),
        lambda: (shop.root / "new.py").unlink(),
    ]
    held()
    for step in steps:
        step()
        followed = held()
        os.unlink(CodeIndex(shop.repo).path)
        assert followed == held()
