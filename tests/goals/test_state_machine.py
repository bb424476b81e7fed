"""No sequence of events completes a goal without the host's proof, or over a standing finding."""

import copy
from contextlib import suppress

import pytest
from hypothesis import find, given, settings
from hypothesis import strategies as st

from handrail.core.errors import Refused
from handrail.goals import contracts, findings, state_machine
from handrail.goals.model import RunOrigin
from tests.goals.goals import OWNER, PRICE, contract

ASK = {"kind": "verifier", "ask": "Is it documented?"}
CONTRACTS = {
    lock: contracts.parse(text, "g").require_valid().contract
    for lock, text in {
        "host": contract(PRICE, autonomy={"questions": "allow"}),
        "other": contract(PRICE | {"run": "other"}, PRICE | {"essential": False}),
        "judged": contract(PRICE, ASK, budget={"turns": 4}),
        "signed": contract(PRICE, OWNER),
    }.items()
}
TREES, LOCKS, IDS = (st.sampled_from(list(each)) for each in ("ab", CONTRACTS, ("C1", "C2")))
BROKEN = st.sampled_from([[], [], [], ["tests/t.sh was changed"]])
WORDS = dict.fromkeys(
    ("reason", "key", "kind", "summary", "change", "rationale", "text", "by", "session", "harness"),
    "x",
)
FITTED = findings.make("fitted", "", "", "", for_owner=False)
REWRITTEN = findings.make("rewritten", "", "", "", for_owner=True)
LOOP = {"harness": "x", "session": "x", "holder": "x"}
ORIGIN = dict.fromkeys(RunOrigin.__annotations__, "")
BLANKS = {"meter": {}, "spent": {}, "done": False, "release": False, "note": ""} | dict.fromkeys(
    ("unattended", "step", "next", "needs", "criterion", "why")
)


def event(types, **fields):
    return st.fixed_dictionaries({"type": st.sampled_from(types.split()), **fields})


@st.composite
def verification(draw):
    tree = draw(TREES)
    results = {
        id: {"status": draw(st.sampled_from(["pass", "pass", "fail"])), "by": "host", "detail": "", "tree": draw(st.sampled_from([tree, tree, "c"]))}
        for id in ("C1", "C2")
    }  # fmt: skip
    return {"type": "verified", "tree": tree, "results": results, "integrity": draw(BROKEN), "calls": 0, "hosted": draw(st.sampled_from([True, True, True, False])), "scrutiny": {"findings": draw(st.sampled_from([[], [], [FITTED], [REWRITTEN]]))}, "stale": draw(st.sampled_from([False, False, True]))}  # fmt: skip


EVENTS = st.lists(
    st.one_of(
        verification(),
        event("turn settle", tree=TREES, integrity=BROKEN),
        event("approve reject", tree=TREES, criterion=IDS),
        event("turn", tree=TREES, integrity=BROKEN, asks=st.booleans(), background=st.sampled_from([[], ["t"]])),
        event("take", tree=TREES, session=st.sampled_from("xy"), by_editing=st.booleans(), unattended=st.sampled_from([None, LOOP])),
        event("yield hand-back wake", session=st.sampled_from(["", "x", "y"])),
        event("accept object"),
        event("amend", lock=LOCKS),
        event("take vacate prompt rest spend verify-start progress claim block flag wait waited pause resume propose decline abort", tree=TREES),
    ),
    min_size=5,
    max_size=30,
)  # fmt: skip


def assert_handing_back_frees_no_more_than_a_turn(before, step, after, is_driven):
    if step["type"] in ("yield", "hand-back", "wake"):
        assert all(after[key] == before[key] for key in ("status", "criteria", "verdict", "turn"))
    if step["type"] == "turn":
        plain = state_machine.step(before, step | {"asks": False, "background": []}, 0)
        assert (after["status"] == "complete") == (plain["status"] == "complete")
    if is_driven and step["type"] != "take":
        assert step["type"] != "yield" and not after.get("yielded")
        assert after["sessionID"] == before["sessionID"]
        if step["type"] == "turn":
            assert not after["excused"] and after["counters"] == plain["counters"]


def play(lock, events):
    """Whether the run completes. What has been proven is tracked here, apart from the machine."""
    run = state_machine.begin(CONTRACTS[lock], ORIGIN | {"lock": lock}, 0, "a")
    proofs, approved, found, accepted = set(), set(), set(), set()
    is_driven = False
    for at, given_ in enumerate(events):
        fields = {"seconds": 10, "evidence": {"C1": "x", "C2": "x"}}
        fields["lock"] = "earlier" if given_.get("stale") else run["lock"]
        step = WORDS | BLANKS | fields | given_
        step["content"], step["why"] = step.get("tree"), "x"
        step["contract"], before = CONTRACTS.get(step["lock"]), copy.deepcopy(run)
        checks = {c["id"]: str(c["check"]) for c in run["contract"]["criteria"]}
        with suppress(Refused):
            after = state_machine.step(run, step, at)
            assert run == before
            run = after
            assert_handing_back_frees_no_more_than_a_turn(before, step, run, is_driven)
            is_driven = bool(step["unattended"]) if step["type"] == "take" else is_driven
        if step["type"] == "verified" and not step["stale"]:
            found = {finding["id"] for finding in step["scrutiny"]["findings"]}
        if step["type"] == "accept":
            accepted |= found
        if (
            step["type"] == "verified"
            and step["hosted"]
            and not (step["stale"] or step["integrity"])
        ):
            passes = {
                id: result["tree"]
                for id, result in step["results"].items()
                if result["status"] == "pass"
            }
            proofs |= {(id, check, passes[id]) for id, check in checks.items() if id in passes}
        if step["type"] == "approve":
            approved.add((step["criterion"], checks.get(step["criterion"])))
        if run["status"] == "complete":
            assert step["type"] in ("turn", "settle") and not step["integrity"]
            assert found <= accepted
            for criterion in (c for c in run["contract"]["criteria"] if c["essential"]):
                id, kind = criterion["id"], criterion["check"]["kind"]
                proven = kind != "human" and (id, checks[id], step["tree"]) in proofs
                assert proven or (kind != "command" and (id, checks[id]) in approved)
            return True
    return False


@settings(max_examples=400)
@given(LOCKS, EVENTS)
def test_completion_needs_every_essential_criterion_proven_on_the_present_tree(lock, events):
    play(lock, events)


@pytest.mark.slow
def test_such_sequences_do_reach_completion():
    assert find(
        EVENTS,
        lambda events: play("judged", events),
        settings=settings(max_examples=2000, phases=["generate"]),
    )


@pytest.mark.parametrize(
    ("first", "readings", "used"),
    [
        pytest.param({"tokens": 100, "cost": None}, [130, 170], 70, id="from-the-taking"),
        pytest.param({"unread": True}, [130, 170], 40, id="from-the-first-reading"),
        pytest.param({"unread": True}, [None, 170], 0, id="a-blank-is-no-reading"),
        pytest.param({}, [None], None, id="never-measured"),
    ],
)
def test_a_session_spends_only_what_its_totals_grow_by(first, readings, used):
    run = state_machine.begin(CONTRACTS["host"], ORIGIN, 0, "a")
    run = state_machine.step(run, WORDS | BLANKS | {"type": "take", "meter": first}, 0)
    for tokens in readings:
        run = state_machine.step(
            run, {"type": "spend", "meter": {"tokens": tokens, "cost": None}}, 0
        )
    assert run["usage"] == {"tokens": used, "cost": None}
