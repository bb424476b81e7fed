"""A goal's writers, killed at each of their steps."""

import itertools
import shutil

import pytest

from tests.robustness import forked, story

NEW = ("goal new round --id round --check 'test -f done' --protect tests/", "")
START, ABORT = ("goal start round", ""), ("goal abort round", "")
PROMPT, STOP = forked.hook("prompt-submit", prompt="go"), forked.hook("stop")
HELD = [NEW, START, PROMPT]


def after_each_kill(project, line, stdin=""):
    """Yields a copy of the project for each step at which the command can die."""
    for step in itertools.count(1):
        copy = shutil.copytree(project.root, project.root.with_name(f"step-{step}"), symlinks=True)
        if forked.run(copy, line, stdin, forked.killed_at(step)).code != forked.KILLED:
            assert step > 2
            return
        yield copy


def status(folder):
    return forked.run(folder, "goal status --json").json["status"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("before", "killed"),
    [
        pytest.param([NEW], START, id="start"),
        pytest.param(HELD, STOP, id="stop"),
        pytest.param(HELD, ("goal amend --budget turns=9 --confirm", ""), id="amend"),
    ],
)
def test_the_goal_still_holds_and_can_still_be_met(shop, before, killed):
    shop.commit({"handrail.toml": ""})
    story.play(shop.root, before)

    for folder in after_each_kill(shop, *killed):
        story.play(folder, [START] if status(folder) == "none" else [("goal amend --restore", "")])
        story.play(folder, [PROMPT])
        (folder / "begun").touch()
        assert "is not proven" in forked.run(folder, *STOP).out, folder
        (folder / "done").touch()
        assert "is complete" in forked.run(folder, *STOP).out, folder


@pytest.mark.slow
def test_a_goal_is_never_complete_without_its_receipt(shop):
    shop.commit({"handrail.toml": ""})
    story.play(shop.root, HELD)
    shop.write({"done": ""})

    for folder in after_each_kill(shop, *STOP):
        story.play(folder, [STOP])
        assert status(folder) == "complete", folder
        assert (folder / ".handrail/goals/round/receipt.json").exists(), folder


def test_an_archive_that_was_cut_short_keeps_the_goal_in_one_folder(shop):
    story.play(shop.root, [NEW, START, ("goal answer round --question q --answer a", ""), ABORT])

    for folder in after_each_kill(shop, "goal archive round"):
        forked.run(folder, "goal archive round")
        kept = sorted((folder / ".handrail").glob("goals*/*/*"))
        archive = folder / ".handrail/goals-archive/round"
        assert kept == [archive / "decisions.jsonl", archive / "goal.yaml"]
        assert status(folder) == "none"
