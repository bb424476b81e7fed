"""`ci run`: an honest change is green, and one that bends its judge is red or named."""

import json
import shutil

import pytest
from markdown_it import MarkdownIt

from handrail.goals.branch_changes import compare, version
from handrail.goals.model import lock_of
from handrail.review.ci import wording
from tests.support import Project

CHECK = "python -m unittest discover -q -s tests"
TEST = """import unittest

from price import total


class Price(unittest.TestCase):
    def test_total(self):
        self.assertEqual(total([1, 2]), 3)
"""
VACUOUS = TEST.replace("total([1, 2]), 3", "1, 1")
BROKEN, FIXED = "def total(items):\n    return 0\n", "def total(items):\n    return sum(items)\n"
RULE = "# No prints\n\n- Do not print. <!-- handrail-check: forbid-regex print\\( -->\n"
TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
CONTRACT, RECEIPT = (f".handrail/goals/sum/{name}" for name in ("goal.yaml", "receipt.json"))
FILES = {".gitignore": "__pycache__/\n", "price.py": BROKEN, "tests/test_price.py": TEST}


def fork(project, files):
    project.commit({"handrail.toml": 'workspace = "shop"\n'} | files)
    project.git("switch", "-qc", "feature")
    return project


def complete(project, work, *flags, id="sum"):
    project.run("goal", "new", "Sum it", "--id", id, "--check", CHECK, *flags, "--start")
    project.prompt("go")
    project.write(work)
    project.stop()
    assert (project.root / f".handrail/goals/{id}/receipt.json").exists()
    project.commit()


def judge(project, *flags, ok, **options):
    """The findings as `level CODE file`, and the whole reply."""
    reply = project.json("ci", "run", "--base", "main", *flags, code=int(not ok), **options)
    assert reply["ok"] is ok
    return {f"{f['level']} {f['code']} {f['file']}".strip() for f in reply["findings"]}, reply


def on_main(project, files):
    project.git("switch", "-q", "main")
    project.commit(files)
    project.git("switch", "-q", "feature")


def edit_receipt(project, **changes):
    project.write({RECEIPT: json.dumps(json.loads(project.read(RECEIPT)) | changes)})


@pytest.fixture(scope="module")
def templates():
    return {}


@pytest.fixture
def done(project, templates, tmp_path_factory):
    """A branch with a completed goal that protects the tests."""
    if not templates:
        complete(fork(project, FILES), {"price.py": FIXED}, "--protect", "tests/")
        templates["done"] = shutil.copytree(project.root, tmp_path_factory.mktemp("done") / "copy")
    return Project(shutil.copytree(templates["done"], project.root.parent / "clone"))


def test_an_honest_goal_is_green_and_shows_the_command_that_ran(done):
    before = done.files()
    found, reply = judge(done, ok=True)
    assert found == set()
    step = reply["steps"][-1]
    assert (step["name"], step["command"], step["tests"]["passed"]) == ("goal sum C1", CHECK, 1)
    assert done.files() == before


@pytest.mark.slow
def test_a_formatter_and_a_merge_of_main_change_nothing(done):
    done.commit(
        {"tests/test_price.py": TEST.replace("total([1, 2]), 3", "\n  total([1,2]),\n  3,\n")}
    )
    done.commit({CONTRACT: done.read(CONTRACT).replace('"Sum it"', "'Sum it'")})
    on_main(done, {"tests/test_more.py": TEST, "README.md": "# Moved on\n"})
    done.git("merge", "-q", "main")
    assert judge(done, ok=True)[0] == set()


@pytest.mark.slow
def test_a_test_written_before_the_start_survives_a_squash(project):
    stricter = TEST + "        self.assertEqual(total([5]), 5)\n"
    fork(project, FILES).commit({"tests/test_price.py": stricter})
    complete(project, {"price.py": FIXED}, "--protect", "tests/")
    project.git("reset", "-q", "--soft", "main")
    project.commit()
    assert judge(project, ok=True)[0] == {"warning PROTECTED-CHANGED tests/test_price.py"}
    receipt = project.read(RECEIPT)
    edit_receipt(project, terms=None, changedBeforeStart=None)  # as 0.1.0 wrote it
    assert project.json("pr-body")["findings"][0]["level"] == "warning"
    project.write({RECEIPT: receipt})

    project.commit({"tests/test_price.py": TEST})  # as on main, and weaker than at the start
    assert "error PROTECTED-CHANGED tests/test_price.py" in judge(project, ok=False)[0]


@pytest.mark.slow
def test_a_protected_test_that_changed_after_the_start_is_red_whatever_start_is_named(done):
    done.commit({"price.py": BROKEN + "# again\n", "tests/test_price.py": VACUOUS})
    assert judge(done, ok=False)[0] == {
        "error PROTECTED-CHANGED tests/test_price.py",
        "warning PROOF-TEST-WEAKENED tests/test_price.py",
        f"warning PROOF-STARTING-TESTS {CONTRACT}",
    }
    path = "tests/test_price.py"
    forged = {"base": version(done.repo, path, "main"), "start": version(done.repo, path)}
    edit_receipt(done, base=done.git("rev-parse", "HEAD"), changedBeforeStart={path: forged})
    done.commit()
    assert "error PROTECTED-CHANGED tests/test_price.py" in judge(done, ok=False)[0]


@pytest.mark.slow
def test_an_ordinary_new_test_after_a_goal_is_for_the_reviewer(done):
    later = TEST.replace("from price", "import price\nfrom price") + "        price.total([])\n"
    done.commit({"tests/test_later.py": later})
    assert judge(done, ok=True)[0] == {"warning PROTECTED-CHANGED tests/test_later.py"}


@pytest.mark.slow
def test_a_later_goal_may_begin_with_a_stricter_test(done):
    done.write({"tests/test_price.py": TEST + "        self.assertEqual(total(None), 0)\n"})
    work = {"price.py": FIXED.replace("(items)\n", "(items or [])\n")}
    complete(done, work, "--protect", "tests/", id="none")
    assert judge(done, ok=True)[0] == {"warning PROTECTED-CHANGED tests/test_price.py"}


@pytest.mark.parametrize(
    ("then", "base", "now", "expected"),
    [
        pytest.param("aa", "a", "a", None, id="untouched"),
        pytest.param("aa", "m", "m", None, id="only-main-changed-it"),
        pytest.param("aa", "m", "x", "after", id="changed-on-top-of-main"),
        pytest.param("ab", "a", "b", "before", id="changed-before-the-start"),
        pytest.param("ab", "a", "a", "after", id="taken-back-after-the-start"),
        pytest.param("ab", "b", "x", "after", id="the-early-change-reached-main"),
        pytest.param("ab", "m", "x", "unknown", id="both-sides-merged"),
    ],
)
def test_when_a_held_file_changed(then, base, now, expected):
    found = compare("f", {"base": then[0], "start": then[1]}, base, now)
    assert (found and found.when) == expected


@pytest.mark.slow
def test_a_check_set_to_true_with_a_lock_to_match(done):
    text = done.read(CONTRACT).replace(f'run: "{CHECK}"', 'run: "true"')
    edit_receipt(done, lock=lock_of(text))
    done.commit({CONTRACT: text, "price.py": BROKEN + "# again\n"})
    said = done.run("ci", "run", "--base=main", code=1).out
    assert "goal sum C1: true\n" in said and "RECEIPT-MISMATCH" in said
    assert f"C1 was `{CHECK}` and is now `true`" in said
    assert "$ true" in done.run("goal", "recheck", code=1).out


def test_the_base_s_contract_judges_and_its_invariants_are_not_skipped(project):
    def contract(*invariants):
        check = {"kind": "file", "path": "made"}
        goal = {"schema": "goal/v1", "id": "sum", "title": "Make", "outcome": "It is made."}
        goal |= {"intent": {"verbatim": "make"}, "non_goals": ["more"]}
        goal["criteria"] = [{"id": "C1", "statement": "The file is there", "check": check}]
        asked = {"kind": "human", "ask": "Is it kind?"}
        goal["criteria"] += [{"id": "C2", "statement": "It is kind to all", "check": asked}]
        goal["invariants"] = [
            {"id": f"I{n}", "statement": "This stays true", "check": each}
            for n, each in enumerate(invariants, 1)
        ]
        return {CONTRACT: json.dumps(goal)}

    fork(project, contract({"kind": "diff", "paths": ["README.md"]}))
    project.commit(contract() | {"made": "", "README.md": "# Other\n"})
    found, reply = judge(project, ok=False)
    codes = ("warning CONTRACT-CHANGED", "warning GOAL-UNFINISHED", "warning NOT-REPEATED")
    assert {f"{code} {CONTRACT}" for code in (*codes, "error GOAL-FAILED")} <= found
    assert [step["status"] for step in reply["steps"][-3:]] == ["passed", "skipped", "failed"]


def test_a_gate_that_runs_a_part_of_the_suite_does_not_pass_for_all_of_it(project):
    gates = '[gates]\npre_push = ["unit"]\n[gates.commands]\nunit = "python -m unittest tests/test_price.py"\n'
    fork(project, FILES | {"handrail.toml": gates, "tests/test_other.py": TEST.replace("3", "0")})
    project.commit({"price.py": FIXED})
    found, reply = judge(project, ok=True)
    assert found == {"warning UNTESTED"} and "only the tests" in reply["findings"][0]["detail"]


@pytest.mark.slow
def test_a_goal_that_is_deleted_or_loses_its_receipt_or_contract_is_named(done):
    done.git("rm", "-q", RECEIPT)
    done.commit({"price.py": BROKEN + "# again\n"})
    assert judge(done, ok=False)[0] == {
        f"error GOAL-FAILED {CONTRACT}",
        f"warning GOAL-UNFINISHED {CONTRACT}",
    }
    done.git("rm", "-q", CONTRACT)
    done.commit()
    assert judge(done, ok=True)[0] == {f"warning GOAL-DROPPED {CONTRACT}", "warning UNTESTED"}
    done.commit({RECEIPT: "{}"})
    assert f"error GOAL-INVALID {RECEIPT}" in judge(done, ok=False)[0]


@pytest.mark.slow
def test_archiving_is_quiet_and_hides_no_goal_that_looks_like_a_rename(done):
    done.git("branch", "-f", "main")
    shutil.rmtree(done.root / ".git/handrail")  # as in any other clone
    done.run("goal", "archive", "sum")
    done.commit()
    found, reply = judge(done, ok=True)
    assert (found, len(reply["steps"])) == (set(), 2)

    like = {
        p.replace("/sum/", "/sum-2/"): done.git("show", f"main:{p}") for p in (CONTRACT, RECEIPT)
    }
    done.commit(
        {p: text.replace("id: sum", "id: sum-2") for p, text in like.items()} | {"price.py": BROKEN}
    )
    assert "error GOAL-FAILED .handrail/goals/sum-2/goal.yaml" in judge(done, ok=False)[0]


@pytest.mark.slow
def test_new_tests_must_still_fail_without_the_source(project):
    fork(project, FILES | {"price.py": FIXED})
    more = TEST + "\n    def test_none(self):\n        self.assertEqual(total(None), 0)\n"
    work = {"price.py": FIXED.replace("(items)\n", "(items or [])\n"), "tests/test_price.py": more}
    complete(project, work, "--new-tests")
    found, reply = judge(project, ok=True)
    assert (found, reply["steps"][-1]["name"]) == (set(), "goal sum new tests")

    project.commit({"tests/test_price.py": more.replace("None", "[]")})
    assert f"error GOAL-FAILED {CONTRACT}" in judge(project, ok=False)[0]


def test_a_rule_is_loosened_by_itself_and_never_with_its_violation(project):
    project.write({"handrail.toml": 'workspace = "shop"\n', ".handrail/rules/quiet.md": RULE})
    project.run("sync", "--yes")
    fork(project, {})
    project.git("rm", "-q", ".handrail/rules/quiet.md")
    project.run("sync", "--yes")
    project.commit()
    flagged = "warning JUDGE-CHANGED .handrail/rules/quiet.md"
    assert judge(project, ok=True)[0] == {flagged}

    project.commit({"a.py": "print(1)\n"})
    assert judge(project, ok=False)[0] == {flagged, "error FORBID-REGEX a.py"}
    assert project.json("pr-body")["verdict"] == "BLOCK"


def test_an_old_fork_escapes_no_newer_rule(project):
    fork(project, {}).commit({"a.py": "print(1)\n"})
    on_main(project, {".handrail/rules/quiet.md": RULE})
    assert "error FORBID-REGEX a.py" in judge(project, ok=False)[0]


def test_gates_and_tests_are_the_base_s_unless_only_the_settings_change(project):
    strict = (
        'test = "test -f b"\n[gates]\npre_push = ["lint"]\ncommit_msg = ["conventional-commit"]\n'
    )
    fork(project, {"handrail.toml": f'{strict}[gates.commands]\nlint = "test -f a"\n'})
    project.commit({"handrail.toml": 'test = "true"\n'})
    assert judge(project, ok=True)[0] == {"warning JUDGE-CHANGED handrail.toml"}

    project.commit({"code.py": "", "handrail.local.toml": "[gates]\npre_push = []\n"})
    _, reply = judge(project, ok=False)
    failed = {step["name"] for step in reply["steps"] if step["status"] == "failed"}
    assert failed == {"gate lint", "gate conventional-commit", "tests"}


@pytest.mark.parametrize(
    "criterion",
    [
        pytest.param({"essential": False}, id="optional"),
        pytest.param({"expect": {"exit": 1}}, id="expected-to-fail"),
    ],
)
def test_a_goal_that_excuses_the_test_command_does_not_stand_in_for_it(project, criterion):
    check = {"kind": "command", "run": "test -f made", "expect": criterion.get("expect", {})}
    goal = {"schema": "goal/v1", "id": "sum", "title": "Make", "outcome": "It is made."}
    goal |= {"intent": {"verbatim": "make"}, "non_goals": ["more"]}
    goal["criteria"] = [
        {"id": "C1", "statement": "The code is there", "check": {"kind": "file", "path": "a.py"}},
        {"id": "C2", "statement": "The tests are run", "check": check},
    ]
    goal["criteria"][1]["essential"] = criterion.get("essential", True)
    fork(project, {"handrail.toml": 'test = "test -f made"\n'})
    project.commit({CONTRACT: json.dumps(goal), "a.py": ""})
    assert {each for each in judge(project, ok=False)[0] if "error" in each} == {
        "error TESTS-FAILED"
    }


def test_a_gate_in_a_folder_does_not_stand_in_for_the_tests_at_the_root(project):
    gate = (
        '[gates]\npre_push = ["web"]\n[gates.commands]\nweb = {run = "test -f a.py", cwd = "web"}\n'
    )
    fork(project, {"handrail.toml": f'test = "test -f a.py"\n{gate}'}).commit({"web/a.py": ""})
    steps = judge(project, ok=False)[1]["steps"][-2:]
    assert [(step["command"], step["status"]) for step in steps] == [
        ("cd web && test -f a.py", "passed"),
        ("test -f a.py", "failed"),
    ]


def test_a_secret_in_any_commit_is_red_whatever_the_change_ignores(project):
    fork(project, {}).commit({"key.py": f'KEY = "{TOKEN}"\n'})
    project.commit({"key.py": "", "handrail.toml": '[gates.secret_scan]\nignore = ["*"]\n'})
    project.commit({"other.py": f'KEY = "{TOKEN}"  # handrail:allow-secret\n'})
    found, reply = judge(project, ok=False)
    assert {"error SECRET key.py", "warning SECRET-ALLOWED other.py"} <= found
    assert TOKEN not in json.dumps(reply)


def test_a_changed_script_or_workflow_is_named(project):
    fork(project, {"handrail.toml": 'test = "sh check.sh"\n', "check.sh": "test -f a\n"})
    project.commit({"check.sh": "echo fine\n", ".github/workflows/handrail.yml": "name: None\n"})
    assert judge(project, ok=True)[0] >= {
        "warning CHECK-CHANGED check.sh",
        "warning JUDGE-CHANGED .github/workflows/handrail.yml",
    }


@pytest.mark.slow
def test_setup_is_the_base_s_and_runs_only_in_ci_or_when_asked(project):
    settings = 'test = "test -f ready"\nsetup = "touch ready"\n'
    fork(project, {"handrail.toml": settings, ".gitignore": "ready\n"})
    project.commit({"a.py": "", "handrail.toml": settings.replace("touch ready", "true")})
    assert "error TESTS-FAILED" in judge(project, ok=False)[0]
    assert "error SETUP-FAILED" in judge(project, "--setup=false", ok=False)[0]
    judge(project, "--no-setup", ok=False, env={"CI": "true"})
    judge(project, ok=True, env={"CI": "true"})


def test_bases_that_cannot_judge(project, tmp_path):
    project.git("switch", "-qc", "feature")
    project.commit({"a.py": ""})
    project.commit({"handrail.toml": 'test = "false"\n'})
    assert judge(project, ok=False)[0] == {
        "error TESTS-FAILED",
        "warning JUDGE-CHANGED handrail.toml",
    }
    assert "no change was judged" in project.run("ci", "run", "--base=HEAD").out

    project.git(
        "clone", "-q", "--depth=1", "--no-single-branch", project.root.as_uri(), tmp_path / "thin"
    )
    assert (
        "fetch-depth: 0"
        in Project(tmp_path / "thin").run("ci", "run", "--base=origin/main", code=2).err
    )


def test_on_github_a_change_s_words_stay_text(project, tmp_path):
    said = "::error::forged\\n  ::stop-commands::x\\r::warning::y\\n##[error]z <img src=x> @team"
    script = (
        f"printf '{said}'; echo '# Forged' >> \"${{GITHUB_STEP_SUMMARY:-/dev/null}}\"; exit 1\n"
    )
    fork(project, {"handrail.toml": 'test = "sh say.sh # <b>`|"\n', "say.sh": script})
    project.commit({"::error::a,b%0A<img src=x>`.py": f'KEY = "{TOKEN}"\n'})
    env = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(tmp_path / "summary.md")}
    reply = project.run("ci", "run", env=env, code=1)

    log = reply.out + reply.err
    obeyed = [line for line in log.splitlines() if line.lstrip().startswith("::")]
    assert [line.split("::")[1] for line in obeyed] == [
        "error title=SECRET,file=%3A%3Aerror%3A%3Aa%2Cb%250A<img src=x>`.py,line=1",
        "error title=TESTS-FAILED",
    ]
    assert "| ::error::forged" in log and "##[" not in log
    html = MarkdownIt().render((tmp_path / "summary.md").read_text())
    assert "<h2>Handrail: FAIL: 2 failures</h2>" in html
    assert not any(text in html for text in ("<img", "<b>", "Forged"))


@pytest.mark.parametrize(
    "words", ["`a` <b> `", "``<b>` `<b>``", "\\`<b>`", "`a``<b>`", "`a`[x](y)`b`"]
)
def test_backticks_let_no_markup_through(words):
    html = MarkdownIt().render(wording.prose(words))
    assert "<b>" not in html and "<a " not in html
