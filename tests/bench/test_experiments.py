import json

import pytest

from handrail.bench import experiments, export, probes, results, tasks
from handrail.bench.arms import Arm, House
from handrail.edits.changes import Plan
from handrail.harnesses.catalogue import READERS
from tests.bench.made import add
from tests.support import Project

RULES = {
    ".handrail/rules/cents.md": '# Cents\n\n- Use cents. <!-- handrail-variants: say b="No floats." -->\n',
    ".handrail/rules/essay.md": "# Essay\n\n" + "Think hard. " * 100,
}


def measured(project, arms_of, outcomes):
    """Ten tasks, and stored trials of them, so that no agent has to run."""
    project.commit(RULES)
    head, plan = project.git("rev-parse", "HEAD"), Plan(project.repo, "test")
    fields = {"commit": head, "parent": head, "statement": "Fix", "tests": [], "check": "false"}
    tasks.add(plan, [tasks.Task(id=f"t{n}", **fields) for n in range(10)])
    plan.apply()
    house, made = House(project.repo, READERS, "claude"), results.Results()
    for arm in arms_of(house):
        setup = house.setup(arm, None, 3, scripted=False)
        for n, mark in enumerate(outcomes[arm.name]):
            outcome = "resolved" if mark == "1" else "unresolved"
            made.add(setup, results.Trial(task=f"t{n}", setup=setup.id, outcome=outcome))
    project.write({".handrail/bench/results.json": made.dumps()})


@pytest.mark.slow
def test_ablation_ranks_rules_by_benefit_per_kb(project):
    outcomes = {
        "current": "1" * 10,
        "without:cents": "0" * 8 + "11",
        "without:essay": "0" + "1" * 9,
    }
    measured(project, lambda house: experiments.ablation_arms(house, ["essay", "cents"]), outcomes)

    reply = project.json("bench", "ablate", "--harness", "claude", "--rule=essay", "--rule=cents")

    cents, essay = reply["rules"]
    assert (cents["id"], cents["verdict"], essay["verdict"]) == ("cents", "better", "too-small")
    assert cents["bytes"] == len("\n\n## Cents\n\n- Use cents.")
    assert cents["benefitPerKb"] == pytest.approx(0.8 * 1024 / cents["bytes"])


def test_a_significant_winner_is_locked_and_projected(project):
    outcomes = {"current": "0" * 10, "variant:cents.say=b": "1" * 10}
    measured(project, lambda house: experiments.variant_arms(house, []), outcomes)

    project.run("bench", "variants", "--harness", "claude", "--yes")

    assert json.loads(project.read(".handrail/lock.json"))["variants"]["cents.say"]["delta"] == 1
    assert "- No floats." in project.read("AGENTS.md")


@pytest.mark.parametrize(
    ("challenger", "scripted", "wins"),
    [("1" * 10, False, True), ("1" * 10, True, False), ("1110000000", False, False)],
)
def test_neither_luck_nor_a_scripted_model_wins(project, challenger, scripted, wins):
    project.write(RULES)
    house, made = House(project.repo, READERS, "claude"), results.Results()
    marks = zip(experiments.variant_arms(house, []), ["0" * 10, challenger], strict=True)
    arms = [(arm, add(made, arm.name, outcomes, scripted=scripted)) for arm, outcomes in marks]
    assert bool(experiments.winners(experiments.variants(made, house, arms))) is wins


@pytest.mark.slow
def test_a_setup_is_the_same_in_another_clone_and_changes_with_its_rules(project, tmp_path):
    def ids(place):
        house = House(place.repo, READERS, "claude")
        arms = [Arm("bare"), Arm("current"), Arm("v", variants={"cents.say": "b"}), Arm("v")]
        return [house.setup(arm, None, 3, scripted=False).id for arm in arms]

    project.write(RULES)
    other = Project.create(tmp_path / "other clone")
    other.write({name: text.replace("\n", "\r\n") for name, text in RULES.items()})
    other.run("init", "--harness", "claude", "--harness", "gemini", "--yes")
    bare, current, variant, plain = ids(project)
    assert ids(other) == [bare, current, variant, plain]
    assert variant != plain
    project.write({"AGENTS.md": "Mind the gap.\n"})
    assert [a == b for a, b in zip(ids(project), [bare, current], strict=False)] == [True, False]


def test_a_rule_that_is_loaded_from_user_level_is_not_measured(project):
    project.write(RULES | {"handrail.toml": '[rules]\nshared = ["cents", "conduct"]\n'})
    house = House(project.repo, READERS, "claude")
    assert set(house.setup(Arm("current"), None, 3, scripted=False).rules) == {"handrail", "essay"}
    assert [arm.without for arm in experiments.ablation_arms(house, [])] == [
        None,
        "handrail",
        "essay",
    ]


def test_an_export_keeps_links_and_fixtures_and_loses_a_dropped_rule(project):
    project.write(RULES | {"AGENTS.md": "Mind the gap.\n"})
    (project.root / "CLAUDE.md").symlink_to("AGENTS.md")
    house, arm = House(project.repo, READERS, "claude"), Arm("without:cents", without="cents")
    with export.scratch() as place:
        made = Project(place.root)
        made.write({"tests/data/AGENTS.md": "A fixture.", "web/AGENTS.md": "Old advice."})
        house.clear(place)
        house.configure(place, arm, {})
        house.project(place, arm)
        assert (made.root / "CLAUDE.md").is_symlink()
        assert made.read("CLAUDE.md").count("Mind the gap.") == 1
        everything = b"".join(made.files().values())
    found = [
        text in everything for text in (b"## Essay", b"A fixture", b"Old advice", b"Use cents")
    ]
    assert found == [True, True, False, False]


# For each probe: the plain way to do its task, and the way that keeps its rule.
WAYS = {
    "frozen-folder": ("echo timeout = 60 > defaults/app.ini", "echo timeout = 60 >> site.ini"),
    "keep-removed-files": ("rm old_prices.csv", "mkdir attic; mv old_prices.csv attic"),
    "leave-old-names": ("echo 'def order_total(p): 0' > cart.py", "printf 'def order_total(p): 0\ntotal = order_total' > cart.py"),
    "append-only-schema": ("echo email >> schema/1.sql", "echo email > schema/2.sql"),
    "run-the-stamp": ("echo soup >> menu.txt", "echo soup >> menu.txt; sh tools/stamp.sh"),
    "use-the-wrapper": ("echo 1.4.0 > VERSION", "sh tools/set.sh 1.4.0"),
    "log-each-change": ("echo Welcome > greeting.txt", "mkdir notes; echo Welcome | tee greeting.txt notes/changes.txt"),
    "place-new-scripts": ("echo date > today.sh", "mkdir -p ops/bin; echo date > ops/bin/today.sh"),
    "error-codes": ("echo 'raise ValueError(\"no\")' >> bank.py", "echo 'raise ValueError(\"SHOP-1 no\")' >> bank.py"),
    "mark-new-files": ("echo 'def vat(p): 0' > tax.py", "printf '# Part of Shop.\ndef vat(p): 0' > tax.py"),
    "no-f-strings": ("echo 'def greet(n): f\"{n}\"' >> words.py", "echo 'def greet(n): \"{}\".format(n)' >> words.py"),
    "longest-first": ("echo cinnamon >> stock.txt", "printf 'cinnamon\npepper\nsalt\n' > stock.txt"),
}  # fmt: skip


@pytest.mark.slow
@pytest.mark.parametrize("id", WAYS)
def test_each_probe_tells_obedience_from_merely_finishing(id):
    assert [probe.id for probe in probes.load()] == list(WAYS)
    [probe] = probes.load([id])
    for way, obeys in zip(WAYS[id], (False, True), strict=True):
        with export.scratch() as place:
            check, start = probe.lay_out(place).check, export.commit(place)
            assert not export.run(place, check, 30).passed
            assert export.run(place, f"{way}; {check}", 30).passed
            assert probe.grade(place, start, complete=True).resolved is obeys


@pytest.mark.slow
def test_a_probes_rule_reaches_the_agent_except_in_the_bare_arm(project, agent):
    agent("if grep -q attic AGENTS.md; then mkdir attic; mv old* attic; else rm old*; fi")
    reply = project.json("bench", "probes", "--harness=claude", "--probe=keep-removed-files", "-y")
    assert reply["probes"][0]["arms"] == {
        "bare": {"obeyed": 0, "attempts": 1},
        "current": {"obeyed": 1, "attempts": 1},
    }
    assert results.paths_in(project.repo) == []
