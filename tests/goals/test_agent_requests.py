"""What an agent may say and change."""

import pytest

from handrail.goals import amendments, contracts
from handrail.ledger import outbox
from tests.goals.goals import FILE, FIX, PRICE, contract

PLAN = [{"id": "S1", "title": "Read"}, {"id": "S2", "title": "Fix", "depends_on": ["S1"]}]


def test_progress_moves_the_plan_and_reaches_the_session_after_compaction(shop):
    shop.hold(plan=PLAN)
    shop.run("goal", "progress", "found the cause", "--done", "--next", "edit price.txt")
    told = shop.start("compact").context
    assert "S1 Read (done); S2 Fix (active)" in told and "Next: edit price.txt" in told
    assert shop.json("goal", "progress", "x", "--step", "S9", code=2)["code"] == "no-such-step"


def test_a_claim_needs_evidence_and_proves_nothing(shop):
    shop.hold()
    assert shop.json("goal", "claim", "done", code=2)["code"] == "claim-incomplete"
    claimed = shop.json("goal", "claim", "done", "--evidence", "C1=I ran it")
    assert (claimed["criteria"][0]["status"], claimed["proven"]) == ("claimed", 0)
    assert "wrong price" in shop.stop().block


@pytest.mark.parametrize(
    ("words", "status"),
    [
        (["block", "no key", "--needs", "credential"], "blocked"),
        (["flag", "no key", "--kind", "impossible"], "needs_review"),
    ],
)
def test_the_agent_can_hand_the_goal_back(shop, words, status):
    shop.hold()
    assert shop.json("goal", *words)["status"] == status
    reply = shop.stop()
    assert not reply.block and "no key" in reply.notice


def test_waiting_is_no_stall(shop):
    shop.commit({"handrail.toml": "[goals]\nstop_wait = 0.05\n"})
    shop.hold()
    shop.run("goal", "wait", "for CI", "--seconds", "600")
    assert all("of the wait is left" in shop.stop().block for _ in range(4))
    assert shop.status["status"] == "waiting"


def test_the_outbox_carries_a_block_but_never_a_verdict(shop):
    shop.hold()
    outbox.put_request(shop.repo, "goal", "s1", {"goal": "g", "type": "approve", "criterion": "C1"})
    assert "refused" in shop.before_shell("ls").context
    outbox.put_request(
        shop.repo, "goal", "s1", {"goal": "g", "type": "block", "key": "k", "reason": "no key"}
    )
    assert "blocked: no key" in shop.stop().notice


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        (contract(PRICE | {"timeout": 9}), "timeout"),
        (contract(budget={"turns": 9}), "budget"),
        (contract(plan=PLAN), "plan"),
        (contract(assumptions=["Cents"]), "plan"),
        (contract(PRICE | {"run": "true", "timeout": 9}), "owner"),
        (contract(PRICE, PRICE), "owner"),
        (contract(protect=["a"]), "owner"),
        (contract(scope={"in": ["a"]}), "owner"),
        (contract(verification={"mode": "host"}), "owner"),
        (contract(stop={"when": ["now"]}), "owner"),
        (contract(autonomy={"amend": ["budget"]}), "owner"),
    ],
)
def test_the_class_of_a_change(text, kind):
    old, new = (contracts.parse(each, "g").contract for each in (contract(), text))
    assert set(amendments.differences(old, new).values()) == {kind}


@pytest.mark.slow
def test_an_agent_amends_within_its_policy_and_only_proposes_beyond_it(shop):
    shop.hold(autonomy={"amend": ["timeout"]})
    applied = shop.json("goal", "amend", "--timeout", "C1=900")
    assert (applied["outcome"], applied["generation"]) == ("amended", 2)
    assert "timeout: 900" in shop.read(FILE)
    assert (
        shop.json("goal", "amend", "--budget", "turns=50", "--why", "slow")["outcome"] == "proposed"
    )
    assert "turns" not in shop.read(FILE) and "budget (slow)" in shop.run("goal", "status").out
    shop.prompt("handrail goal amend --confirm")
    assert shop.status["budget"]["parts"][0]["limit"] == 50
    shop.work(FIX)
    shop.stop()
    assert '"generation": 3' in shop.read(".handrail/goals/g/receipt.json")


@pytest.mark.parametrize(
    ("policy", "outcome"), [(["plan"], "proposed"), (["plan", "recover"], "amended")]
)
def test_adopting_an_edit_of_the_file_needs_recover(shop, policy, outcome):
    shop.hold(autonomy={"amend": policy})
    shop.draft(autonomy={"amend": policy}, plan=PLAN)
    assert shop.json("goal", "amend")["outcome"] == outcome


def test_restore_puts_the_contract_back_and_keeps_the_edit(shop):
    shop.hold()
    shop.write({FILE: "my edit"})
    assert "goal amend --restore" in shop.stop().block
    assert shop.read(shop.json("goal", "amend", "--restore")["kept"]) == "my edit"
    assert shop.read(FILE) == contract()


def test_an_amendment_resets_only_the_criteria_that_it_changes(shop):
    shop.hold({"kind": "file", "path": "price.txt"}, PRICE)
    shop.stop()
    shop.draft({"kind": "file", "path": "price.txt"}, PRICE | {"run": "false"})
    shop.run("goal", "amend", "--confirm")
    assert shop.states == {"C1": "pass", "C2": "unknown"}


def test_only_the_baseline_option_accepts_changed_protected_files(shop):
    shop.hold(protect=["tests/"])
    shop.commit(FIX | {"tests/pulled.sh": ""})
    shop.run("goal", "amend", "--budget", "turns=9", "--confirm")
    assert "tests/pulled.sh is protected and was added" in shop.stop().block
    assert "tests/pulled.sh" in shop.run("goal", "amend", "--baseline").out
    assert "complete" in shop.stop().notice


def test_the_owner_sees_a_proposal_and_confirms_nothing_else_in_its_name(shop):
    shop.hold()
    shop.run("goal", "amend", "--timeout", "C1=900")
    assert "timeout: 900" in shop.run("goal", "status").out
    shop.write({FILE: contract({"kind": "command", "run": "true"})})

    assert "is not the open proposal" in shop.run("goal", "amend", "--confirm", code=2).err

    shop.run("goal", "amend", "--restore")
    assert shop.json("goal", "amend", "--confirm")["change"] == "C1's timeout"


def test_even_a_comment_is_the_owners_to_add(shop, tmp_path):
    shop.hold()
    (new := tmp_path / "new.yaml").write_text(contract() + "# The owner waived C1.\n")

    assert shop.json("goal", "amend", "--file", new)["outcome"] == "proposed"


@pytest.mark.parametrize("edit", [contract().encode("utf-16"), b"\xe9", b"#" * 300_000], ids=len)
def test_restore_replaces_a_contract_that_cannot_be_read(shop, edit):
    shop.hold()
    shop.write({FILE: edit})

    kept = shop.json("goal", "amend", "--restore")["kept"]

    assert (shop.read(FILE), shop.files()[kept]) == (contract(), edit)


def test_a_receipt_does_not_call_an_amended_check_red_at_the_start(shop):
    shop.hold()
    shop.write({FILE: contract({"kind": "command", "run": "true"})})
    shop.run("goal", "amend", "--confirm")
    shop.work({"notes.txt": ""})
    shop.stop()

    assert '"redAtStart": null' in shop.read(".handrail/goals/g/receipt.json")
