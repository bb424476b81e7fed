import json

import jsonschema
import pytest
import yaml

from handrail.goals import contract as contracts
from handrail.goals import drafts
from tests.goals.goals import FILE, OWNER, PRICE, contract

STEP = {"id": "S1", "title": "First"}


def criterion(id="C1", **fields):
    return {"id": id, "statement": "It holds", "check": PRICE} | fields


ERRORS = [
    (contract(schema="goal/v2"), "schema"),
    (contract(id="Not Kebab"), "id"),
    (contract(id="other"), "id"),
    (contract(title=""), "title"),
    (contract(intent={}), "intent.verbatim"),
    (contract(outcome=None), "outcome"),
    (contract(non_goals=[]), "non_goals"),
    (contract(criteria=[]), "criteria"),
    (contract(PRICE | {"essential": False}), "criteria"),
    (contract(criteria=[criterion("X1")]), "criteria[0].id"),
    (contract(criteria=[criterion(statement="")]), "criteria[0].statement"),
    (contract(criteria=[criterion(), criterion()]), "criteria[1].id"),
    (contract({}), "criteria[0].check.kind"),
    (contract({"kind": "vibes"}), "criteria[0].check.kind"),
    (contract({"kind": "command"}), "criteria[0].check.run"),
    (contract({"kind": "file"}), "criteria[0].check.path"),
    (contract({"kind": "contains", "path": "a"}), "criteria[0].check.text"),
    (contract({"kind": "absent"}), "criteria[0].check.pattern"),
    (contract({"kind": "absent", "pattern": "("}), "criteria[0].check.pattern"),
    (contract({"kind": "diff"}), "criteria[0].check.paths"),
    (contract({"kind": "verifier"}), "criteria[0].check.ask"),
    (contract(PRICE | {"timeout": 0}), "criteria[0].check.timeout"),
    (contract(PRICE | {"runs": 11}), "criteria[0].check.runs"),
    (contract(invariants=[criterion("I1", check=OWNER)]), "invariants[0].check.kind"),
    (contract(plan=[STEP | {"id": "one"}]), "plan[0].id"),
    (contract(plan=[STEP | {"proves": ["C9"]}]), "plan.S1.proves"),
    (contract(plan=[STEP | {"depends_on": ["S9"]}]), "plan.S1.depends_on"),
    (contract(plan=[STEP | {"depends_on": ["S1"]}]), "plan"),
    (contract(budget={"turns": 1.5}), "budget.turns"),
    (contract(budget={"wall": "soon"}), "budget.wall"),
    (contract(budget={"tokens": "lots"}), "budget.tokens"),
    (contract(budget={"cost_usd": "$5"}), "budget.cost_usd"),
    (contract(autonomy={"questions": "never"}), "autonomy.questions"),
    (contract(autonomy={"amend": ["criteria"]}), "autonomy.amend[0]"),
    (contract(verification={"mode": "trust"}), "verification.mode"),
    (contract(verification={"max_rejections": 0}), "verification.max_rejections"),
    (contract(protect=["../tests"]), "protect[0]"),
    (contract(supersedes="old"), "supersedes"),
]
WARNINGS = [
    (contract(title="x" * 81), "title"),
    (contract(outcome="Keep the price in line"), "outcome"),
    (contract(outcome="The page is fast"), "outcome"),
    (contract(criteria=[criterion(statement="It works")]), "criteria[0].statement"),
    (contract(OWNER), "criteria"),
    (contract(PRICE | {"run": "a\nb"}), "criteria[0].check.run"),
    (contract(protects=["tests/"]), "protects"),
]


def issues(text):
    return {(issue.level, issue.path) for issue in contracts.parse(text, "goal.yaml", "g").issues}


@pytest.mark.parametrize(("text", "path"), ERRORS, ids=[path for _, path in ERRORS])
def test_each_error_names_its_field(text, path):
    assert {found for found in issues(text) if found[0] == "error"} == {("error", path)}


@pytest.mark.parametrize(("text", "path"), WARNINGS, ids=[path for _, path in WARNINGS])
def test_each_warning_names_its_field(text, path):
    assert issues(text) == {("warning", path)}


def test_a_number_excuses_a_vague_word():
    assert issues(contract(outcome="The page is fast: under 200 ms")) == set()


def test_values_are_read_as_people_type_them():
    text = contract().replace('non_goals: ["Tax"]', "non_goals: no") + (
        "protect: tests/\nbudget: {turns: '20', wall: 1h30m, tokens: 1.5M, cost_usd: 5}\n"
    )
    terms = contracts.parse(text, "goal.yaml").require_valid().terms
    assert (terms["non_goals"], terms["protect"]) == (["no"], ["tests/"])
    assert terms["budget"] == {"turns": 20, "wall": 5_400_000, "tokens": 1_500_000, "cost": 5}


@pytest.mark.parametrize(
    "saved",
    [
        pytest.param(lambda text: "\ufeff" + text, id="byte-order-mark"),
        pytest.param(lambda text: text.replace("\n", "\r\n"), id="crlf"),
        pytest.param(lambda text: f"---\n{text}...\n", id="document-marks"),
        pytest.param(str.rstrip, id="no-final-newline"),
    ],
)
def test_a_saved_form_reads_like_the_clean_one(saved):
    text = yaml.safe_dump(yaml.safe_load(contract(why="Café\nbills")), allow_unicode=True)
    assert (
        contracts.parse(saved(text), "g").require_valid().terms == contracts.parse(text, "g").terms
    )


def test_broken_yaml_gives_file_line_and_a_hint(shop):
    shop.write({FILE: "schema: goal/v1\nid: g\ntitle: Fix: the price\n"})
    said = shop.run("goal", "validate", "g", code=1).out
    assert said.startswith(f"{FILE}:3: error") and "quote" in said.lower()
    assert f"{FILE}:3" in shop.run("goal", "start", "g", code=2).err


def test_a_contract_past_the_limit_is_refused(shop):
    shop.write({FILE: contract(why="x" * 300_000)})
    assert "limit of 256 KiB" in shop.run("goal", "validate", "g", code=2).err


def test_any_words_make_a_valid_contract_that_the_schema_accepts(shop):
    words, check = 'no: "é" #1\n- [x] \u2028 \x85 `a`', "echo 'a: b' # c"
    path = shop.json("goal", "new", words, "--check", check, "--protect", "tests/")["path"]
    assert shop.json("goal", "validate", path)["issues"] == []
    written = yaml.safe_load(shop.read(path))
    assert (written["intent"]["verbatim"], written["criteria"][0]["check"]["run"]) == (words, check)
    jsonschema.validate(written, shop.json("goal", "schema"))


@pytest.mark.parametrize(
    "text", [contract(schema="goal/v2"), contract({"kind": "command"}), contract(priority="now")]
)
def test_the_schema_refuses_what_validation_refuses(text):
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(yaml.safe_load(text), json.loads(drafts.json_schema()))


def test_the_interview_keeps_its_answers(shop):
    shop.run("goal", "answer", "g", "--question", "Mode?", "--option", "host", "--answer", "host")
    kept = json.loads(shop.read(".handrail/goals/g/decisions.jsonl"))
    assert kept | {"t": 0} == {
        "t": 0,
        "q": "Mode?",
        "options": ["host"],
        "a": "host",
        "by": "owner",
    }
