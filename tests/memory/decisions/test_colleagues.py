"""What a colleague's clone is told: who decided what, what waits, and the goal behind a line."""

import pytest

LINE = "total = price * quantity"
WORK = {"price.py": f"import tax\n{LINE}\n"}
CHECK = "grep -q quantity price.py"


@pytest.fixture
def pair(join):
    a, b = join("a"), join("b")
    a.env["GIT_AUTHOR_NAME"], b.env["GIT_AUTHOR_NAME"] = "Author A", "Author B"
    return a, b


def notice(member):
    return member.project.start(env=member.env).notice


def test_opposite_decisions_are_one_conflict_under_the_same_ids_in_both_clones(pair):
    a, b = pair
    a.decide("d1", "Which unit?", "--chosen=cents", "--subject=README.md")
    b.decide("d1", "which unit", "--chosen=floats", "--subject=README.md")
    b.decide("elsewhere", "Which unit?", "--chosen=mills", "--subject=tax.py")
    a.run("team", "push")
    b.run("team", "push")
    (warned,) = {member.run("team", "pull").err for member in pair}
    assert "Author A chose cents (d1~" in warned and "Author B chose floats (d1~" in warned

    ours, theirs = (
        {e["data"]["chosen"]: e["id"] for e in m.run("show").json["entries"]} for m in pair
    )
    assert ours == theirs
    for member in pair:
        conflict, settled = member.run("resume").out.split("## Key decisions")
        assert "Author A chose cents" in conflict and "cents" not in settled and "mills" in settled
        told = member.project.before_write("README.md", env=member.env).context
        assert "conflict" in told and "keep to it" not in told
        for reader in (["why", "README.md"], ["recall", "cents"]):
            assert "CONFLICT: Author B chose floats" in member.run(*reader).out
    b.project.write({"README.md": "# Changed\n"})
    body = b.run("pr-body", "--level=team").out
    assert "→ cents (decision, from Author A" in body and "CONFLICT: Author B chose floats" in body
    assert "which are in conflict" in body
    b.project.git("checkout", "README.md")

    b.run("invalidate", ours["floats"], "--reason=They drift")
    b.run("team", "push")
    assert a.run("team", "pull").err == ""
    assert "Which unit? → cents" in a.run("resume").out
    assert "→ cents [from Author A]" in b.run("resume").out


def test_a_private_side_of_a_conflict_is_in_nothing_that_leaves(pair):
    a, b = pair
    a.decide("d1", "Which unit?", "--chosen=cents", "--subject=README.md")
    a.run("team", "push")
    b.decide("zqhush", "Which unit?", "--chosen=zqhush", "--disclosure=private")
    assert "zqhush" in b.run("team", "pull").err
    b.project.write({"README.md": "# Changed\n"})
    b.run("report", "--level=team", "--out=../report.html")
    texts = [b.run(name, "--level=team").out for name in ("digest", "pr-body")]
    for text in (*texts, b.project.read("../report.html")):
        assert "cents" in text and "zqhush" not in text and "CONFLICT" not in text


def test_a_reaffirmation_travels_with_a_shared_entry_and_unsettles_no_other_content(pair):
    a, b = pair
    a.decide("d1", "Which unit?", "--chosen=cents", "--subject=README.md")
    a.decide("d2", "Which tax?", "--chosen=none", "--subject=README.md", "--disclosure=private")
    a.project.write({"README.md": "# Other words\n"})
    for id in ("d1", "d2"):
        a.run("ledger", "reaffirm", id)
    assert "Pushed 1 reaffirmation" in a.run("team", "push").out

    def moved(member, *command):
        return member.run("team", *command, "--json").json["reaffirmations"]

    assert [moved(b, "pull", "--dry-run"), moved(b, "pull"), moved(b, "pull")] == [1, 1, 0]
    assert [moved(b, "push"), moved(a, "pull"), moved(a, "push")] == [0, 0, 0]
    assert "changed since" not in b.run("why", "README.md").out
    b.project.write({"README.md": "# Other words\n"})
    assert "changed since" not in b.run("why", "README.md").out
    b.project.write({"README.md": "# Yet others\n"})
    assert "changed since" in b.run("why", "README.md").out


def test_a_session_start_says_what_waits_without_the_remote(pair, remote):
    a, b = pair
    assert "handrail team pull" in notice(b)
    assert notice(b) == ""
    id = a.run("remember", "no card numbers in logs", "--team", "--json").json["id"]
    assert "1 entry for the owner to push" in notice(a)
    a.run("team", "push")
    b.run("team", "pull", "--dry-run")
    away = remote.root.rename(remote.root.with_name("away"))
    assert (notice(a), notice(b)) == ("", "Handrail team: 1 entry to pull (`handrail team pull`).")
    away.rename(remote.root)

    b.run("team", "pull")
    started = b.project.start(env=b.env)
    assert "1 entry pulled since" in started.notice
    assert "- no card numbers in logs [from Author A]" in started.context
    assert notice(b) == ""
    a.run("invalidate", id, "--reason=hush", "--disclosure=private")
    assert "1 entry for the owner to push" in notice(a)
    a.run("team", "push")
    assert notice(a) == ""


def test_someone_who_never_shares_is_asked_to_push_once(pair):
    a, _ = pair
    a.decide("d1", "one")
    assert "to push" in notice(a)
    a.decide("d2", "two")
    assert notice(a) == ""


def test_a_shared_work_item_is_offered(pair):
    a, b = pair
    a.run("work", "new", "Invoice export")
    a.run("work", "visibility", "team_shared")
    a.project.commit()
    a.project.git("push", "-q")
    b.project.git("pull", "-q")
    assert "- Invoice export (`handrail work switch " in b.run("resume").out


def complete(member, *naming, midway=lambda: None):
    project, env = member.project, member.env
    project.git("switch", "-qc", "feature")
    member.run("goal", "new", *naming, "--check", CHECK, "--start")
    project.prompt("go", env=env)
    project.write(WORK)
    midway()
    project.stop(env=env)


def land(a, b, how):
    """Put the branch on a main that has moved on, and bring that to the colleague."""
    git = a.project.git
    git("switch", "-q", "main")
    if how == "as it is":
        git("push", "-q", "origin", "feature:main")
        b.project.git("pull", "-q")
    b.project.commit({"other.py": "unrelated = 'line of a colleague'\n"})
    b.project.git("commit", "-q", "--amend", "--no-edit", "--reset-author", env=b.env)
    b.project.git("push", "-q")
    git("pull", "-q")
    if how == "squash":
        git("merge", "-q", "--squash", "feature")
        git("commit", "-qm", "Squashed")
    elif how == "rebase":
        git("rebase", "-q", "main", "feature")
    git("push", "-q", "origin", "HEAD:main")
    b.project.git("pull", "-q")


def story(member, target):
    answer = member.run("why", target, "--json").json
    found = {item["kind"]: item for item in answer["items"]}
    return answer["line"]["status"], found.get("goal", {}), found.get("proof", {})


@pytest.mark.slow
@pytest.mark.parametrize("how", ["as it is", "squash", "rebase"])
def test_a_committed_receipt_names_the_goal_and_its_proof(pair, how):
    a, b = pair

    def commit_the_work():
        a.project.git("add", "price.py")
        a.project.git("commit", "-qm", "Work")

    complete(a, "Work out the total", "--id=sum", midway=commit_the_work)
    a.project.commit()
    land(a, b, how)

    status, goal, proof = story(b, "price.py:2")
    assert (status, goal["id"], goal["detail"]) == ("receipt", "sum", "Work out the total")
    assert proof["passed"] and CHECK in proof["detail"]
    assert proof["sameContent"] is (how == "as it is")
    assert story(b, "other.py:1") == story(b, "README.md:1") == ("not recorded", {}, {})
    assert "1 of 1 passed" in b.run("goal", "status", "sum").out
    shown = b.run("goal", "status", "sum", "--json").json
    assert (shown["status"], shown["proven"], shown["receipt"]["goal"]) == ("receipt", 0, "sum")


@pytest.mark.slow
@pytest.mark.parametrize("how", ["squash", "rebase"])
def test_shared_records_tell_the_goals_lines_from_a_persons(pair, how):
    a, b = pair
    complete(a, "Work out the total", "--id=sum")
    a.project.commit({"price.py": WORK["price.py"] + "typed_by_hand = True\n"})
    land(a, b, how)
    assert a.run("team", "push", "--json").json["provenance"] == 0
    a.project.write({"handrail.toml": 'workspace = "shop"\n[team]\nprovenance = true\n'})
    assert [a.run("team", "push", "--json").json["provenance"] for _ in range(2)] == [1, 0]
    assert "provenance of 1 turn" in b.run("team", "pull").out

    status, goal, proof = story(b, "price.py:2")
    assert (status, goal["detail"], proof["source"]) == ("recorded", "Work out the total", "team")
    assert "claude, for Author A" in b.run("why", "price.py:2").out
    assert story(b, "price.py:3") == ("not recorded", {}, {})


def test_neither_a_goals_words_nor_a_line_leave_before_they_are_committed(pair, remote):
    a, b = pair
    a.project.commit({"handrail.toml": 'workspace = "shop"\n[team]\nprovenance = true\n'})
    complete(a, "zqprompt total", midway=lambda: a.project.write({"zqscratch.txt": "notes\n"}))
    assert a.run("team", "push", "--json").json["provenance"] == 0
    a.project.git("add", "price.py")
    a.project.git("commit", "-qm", "Work")
    a.project.git("push", "-q", "origin", "HEAD:main")
    a.run("team", "push")
    b.project.git("pull", "-q")
    b.run("team", "pull")

    assert "zq" not in remote.git("log", "-p", "refs/handrail/team")
    status, goal, proof = story(b, "price.py:2")
    assert (status, "not committed" in goal["detail"], proof["passed"]) == ("recorded", True, True)
