"""What the words after `/handrail` stand for."""

import shlex

import pytest

from handrail.cli.goal import goal
from handrail.guards import owner_commands
from handrail.harnesses import slash_commands
from handrail.harnesses.slash_commands import FOR_THE_MODEL, spelled_out


@pytest.mark.parametrize(
    ("typed", "command"),
    [
        ("/handrail", "status"),
        ("/handrail:handrail pause", "goal pause"),
        ("/handrail approve C2", "goal approve C2"),
        ("/handrail reject too slow", "goal reject too slow"),
        ("/handrail rewind last --yes", "rewind last --yes"),
        ("/handrail doctor", "doctor"),
        ("/handrail goal", "goal status"),
        ("/handrail goal abort", "goal abort"),
        ("/handrail goal start g --force", "goal start g --force"),
        ("/handrail goal abort slow uploads", "goal new 'abort slow uploads' --start"),
        ("/handrail goal new 'fix it'", "goal new 'fix it' --start"),
        ("/handrail goal don't crash; a > b?", """goal new "don't crash; a > b?" --start"""),
        ("/handrail goal fix\nit --check 'make t'", "goal new 'fix it' --check 'make t' --start"),
        (f"/handrail \n\n{FOR_THE_MODEL}\n\n<!-- a mark -->", "status"),
        (f"/handrail pause\n\n{FOR_THE_MODEL}", "goal pause"),
    ],
)
def test_it_stands_for_a_command_that_runs_from_a_prompt(typed, command):
    assert owner_commands.in_prompt(typed) == shlex.split(command)


@pytest.mark.parametrize("prompt", ["", "/handrail-record it", "type /handrail pause", "/status"])
def test_other_prompts_are_kept(prompt):
    assert spelled_out(prompt) == prompt


def test_no_subcommand_of_goal_becomes_a_goals_title():
    for name in goal.commands:
        assert spelled_out(f"/handrail goal {name}") == f"handrail goal {name}"


def test_each_word_of_the_table_runs():
    assert all(
        owner_commands.in_prompt(spelled_out(f"/handrail {w}")) for w in slash_commands.COMMANDS
    )
