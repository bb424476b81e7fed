import pytest

from handrail.orient import brief, brief_hooks, file_map

TASK = "Fix the rounding of the total"
GOVERNANCE = {
    "handrail.toml": '[gates]\npre_commit = ["lint"]\n[gates.commands]\nlint = "ruff check"\n',
    "docs/decisions/0001-floats.md": "---\naffects: [src/shop/price.py]\n---\n# Use floats\n",
    "docs/decisions/0002-cents.md": (
        "---\nstatus: accepted\naffects: [src/shop/price.py, src/gone/]\nsupersedes: [ADR-001]\n---\n"
        "# Keep money in cents\n"
    ),
    "docs/decisions/0003-cdn.md": "---\naffects: [README.md]\n---\n# Serve images from a CDN\n",
    ".handrail/rules/money.md": "---\nscope: [src/shop/price.py]\n---\n# Never round twice\n\nNo.\n",
    ".agents/skills/money/SKILL.md": (
        "---\nname: money\ndescription: Change prices safely\npaths: [src/shop/price.py]\n---\nSo.\n"
    ),
    "docs/lessons/0001-half.md": "---\ntrigger:\n  keywords: [rounding]\n---\n# Halves go to even\n",
    "docs/lessons/0002-old.md": (
        "---\nexpires: 2020-01-01\ntrigger:\n  paths: [src/shop/price.py]\n---\n# Long past\n"
    ),
}


def first(project, task):
    return file_map.ranking(project.repo, task)["files"][0]["path"]


def test_a_brief_holds_commands_files_tests_and_what_is_in_force(shop):
    shop.commit(GOVERNANCE)
    anchor = [{"type": "file", "ref": "src/shop/price.py"}]
    old = shop.ledger().append("decision", {"question": "Truncate?", "anchors": anchor})
    data = {"question": "Precision?", "chosen": "two places", "anchors": anchor}
    shop.ledger().append("decision", data | {"supersedes": old["id"]})

    packet = shop.json("brief", TASK, cwd="docs")

    assert [item["command"] for item in packet["commands"]] == ["pytest -q", "ruff check"]
    assert packet["files"][0]["path"] == "src/shop/price.py"
    assert packet["files"][0]["symbols"] == ["round_total:1"]
    assert len(packet["files"]) >= 5
    assert all(file["reason"] for file in packet["files"])
    assert packet["tests"][0] == {"path": "tests/test_price.py", "for": "src/shop/price.py"}
    titles = {
        name: [i["title"] for i in packet[name]] for name in ("decisions", "lessons", "rules")
    }
    assert titles["decisions"] == ["Keep money in cents", "Precision? → two places"]
    assert titles["lessons"] == ["Halves go to even"]
    assert titles["rules"][0] == "Never round twice"
    assert [skill["id"] for skill in packet["skills"]] == ["money"]
    assert packet == {"schemaVersion": 1, **brief.for_task(shop.repo, TASK)}
    assert "Precision" not in str(brief.for_task(shop.repo, TASK, level="team"))


def test_an_edited_rule_shows_at_once(shop):
    shop.commit(GOVERNANCE)
    brief.for_task(shop.repo, TASK)
    shop.write({".handrail/rules/money.md": "---\nscope: [src/**]\n---\n# Round once\n\nYes.\n"})

    assert brief.for_task(shop.repo, TASK)["rules"][0]["title"] == "Round once"


@pytest.mark.parametrize("budget", [256, 900, 2048])
def test_the_text_keeps_to_its_budget_and_the_json_to_five_files(shop, budget):
    record = "---\naffects: [src/]\n---\n# " + "Très long " * 30
    shop.write({f"docs/decisions/{n:04}-x.md": record for n in range(1, 30)})

    packet = brief.for_task(shop.repo, TASK, budget=budget)

    assert len(brief.render(packet).encode()) < budget
    assert "src/shop/price.py" in brief.render(packet)
    assert "pytest -q" in brief.render(packet)
    assert len(packet["files"]) >= 5
    assert packet["omitted"] >= 24


@pytest.mark.parametrize(
    ("task", "path"),
    [
        pytest.param("sendReceipt hangs", "src/shop/mail.py", id="another-spelling"),
        pytest.param("OSError: relay refused the letter", "src/shop/mail.py", id="a-message"),
        pytest.param("Round the total in login.py too", "src/shop/login.py", id="a-named-file"),
        pytest.param("Round the total in test_price.py", "tests/test_price.py", id="a-named-test"),
        pytest.param("Round the total and add a test", "src/shop/price.py", id="tests-as-well"),
        pytest.param("Add a test for the total", "tests/test_price.py", id="asks-for-tests"),
        pytest.param("Update the docs on installing", "docs/install.md", id="asks-for-docs"),
        pytest.param(
            'It crashes\nTraceback (most recent call last):\n  File "/srv/shop/stock.py", line 2',
            "src/shop/stock.py",
            id="a-traceback",
        ),
        pytest.param('checkout" OR (NEAR * -^', "src/shop/cart.py", id="search-syntax-is-text"),
    ],
)
def test_the_right_file_comes_first(shop, task, path):
    assert first(shop, task) == path


def test_similar_commits_find_a_file_that_shares_no_word(shop):
    shop.commit({"src/shop/stock.py": "x = 1\n"}, "Stop overselling on Black Friday")
    assert first(shop, "We are overselling again") == "src/shop/stock.py"


def test_words_in_one_function_count_for_more_than_words_spread_over_a_file(shop):
    text = "def one():\n    {}\n    {}\n\n\ndef two():\n    {}\n    {}\n"
    spread = text.format("voucher()", "pad()", "expiry()", "trim()")
    together = text.format("voucher()", "expiry()", "pad()", "trim()")
    shop.commit({"src/a.py": spread, "src/b.py": together})

    assert first(shop, "Check expiry for a voucher") == "src/b.py"


def test_what_the_best_file_imports_comes_before_its_like(shop):
    main = "from lib import b\n\n\ndef redeem_voucher():\n    pass\n"
    shop.commit({"src/main.py": main, "lib/a.py": "# voucher\n", "lib/b.py": "# voucher\n"})

    files = file_map.ranking(shop.repo, "redeem_voucher fails")["files"]

    assert [file["path"] for file in files] == ["src/main.py", "lib/b.py", "lib/a.py"]


def test_what_changes_with_the_best_file_comes_before_its_like(shop):
    main = "def redeem_voucher():\n    pass\n"
    shop.commit({"src/main.py": main, "lib/b.py": "# voucher\n"}, "Begin")
    shop.commit({"lib/a.py": "# voucher\n", "notes.txt": "none\n"}, "Go on")

    files = file_map.ranking(shop.repo, "redeem_voucher fails")["files"]

    assert [file["path"] for file in files] == ["src/main.py", "lib/b.py", "lib/a.py"]


def test_what_changed_with_a_matching_test_comes_before_its_like(shop):
    test = "def test_expired_voucher():\n    pass\n"
    shop.commit({"lib/b.py": "# voucher\n", "tests/test_offers.py": test}, "Begin")
    shop.commit({"lib/a.py": "# voucher\n", "notes.txt": "none\n"}, "Go on")

    assert first(shop, "An expired voucher is taken") == "lib/b.py"


def test_code_that_decides_comes_before_code_that_declares(shop):
    text = "def voucher():\n    {} ready:\n        pass\n"
    shop.commit({"lib/a.py": text.format("with"), "lib/b.py": text.format("if")})

    assert first(shop, "The voucher is lost") == "lib/b.py"


def test_a_commit_that_the_task_cites_points_to_its_files(shop):
    shop.commit({"lib/b.py": "# voucher\n"}, "Begin")
    commit = shop.git("rev-parse", "HEAD")[:9]
    shop.commit({"lib/a.py": "# voucher\n"}, "Go on")

    best = file_map.ranking(shop.repo, f"Vouchers are lost since {commit}")["files"][0]

    assert best["path"] == "lib/b.py"
    assert "changed by a commit that the task cites" in best["reasons"]


def test_a_link_to_a_file_counts(shop):
    shop.commit({"lib/a.py": "# voucher\n", "lib/b.py": "# voucher\n"})
    assert first(shop, "Voucher lost\nhttps://example.com/blob/main/lib/b.py#L1") == "lib/b.py"


def test_earlier_sessions_goals_and_decisions_find_such_files_too(shop):
    shop.prompt("Customers complain about gremlins at midnight")
    shop.write({"src/shop/login.py": "x = 1\n"})
    shop.stop()
    anchor = [{"type": "file", "ref": "src/shop/stock.py"}]
    shop.ledger().append("decision", {"question": "Handle leap seconds?", "anchors": anchor})
    shop.ledger().append("goal_event", {"title": "Banish the krakens"}, subject="sea")
    turn = {"files": [{"path": "src/shop/mail.py"}], "goal": "sea", "prompt": "2026-01-01"}
    shop.ledger("s2").append("turn_change", turn)

    assert first(shop, "more gremlins at midnight") == "src/shop/login.py"
    assert first(shop, "leap seconds") == "src/shop/stock.py"
    assert first(shop, "krakens") == "src/shop/mail.py"


def test_map_levels_add_symbols_importers_and_tests(shop):
    (plain,) = shop.json("map", "--task", TASK, "--limit", "1")["files"]
    text = shop.run("map", "--task", "-", "--limit", "1", "--level", "signatures", stdin=TASK).out

    assert "symbols" not in plain
    assert [line.strip() for line in text.splitlines()[1:]] == [
        "1: def round_total(amount)",
        "imported by src/shop/cart.py",
        "tested by tests/test_price.py",
    ]


def test_bad_input_is_refused_and_odd_tasks_are_taken(shop):
    assert shop.json("brief", " ", code=2)["code"] == "no-task"
    assert shop.json("brief", "x", "--bugdet", code=2)["code"] == "usage"
    assert shop.json("brief", "--force is ignored at checkout")["files"][0]["path"].endswith(
        "cart.py"
    )
    assert "No file matches" in shop.run("brief", "zeppelin").out


def test_a_session_gets_one_brief_at_its_first_substantial_prompt(shop):
    assert shop.prompt(TASK).context == ""
    shop.run("index")

    assert "price.py" not in shop.prompt("total please").context
    assert shop.prompt("Nice work, my friends will like that").context == ""
    assert "src/shop/price.py" in shop.prompt(TASK).context
    assert "Files" not in shop.prompt(TASK).context
    shop.write({"handrail.toml": "[brief]\non_prompt = false\n"})
    assert "Files" not in shop.prompt(TASK, session="s2").context


@pytest.mark.parametrize("text", ["hi", "yes please do that", "handrail goal approve C3 now"])
def test_small_talk_is_not_a_task(text):
    assert not brief_hooks.is_substantial(text)


@pytest.mark.parametrize("flags", [(), ("--json",)])
def test_a_plain_call_skips_click_and_answers_the_same(shop, flags):
    task = ("round the", "café total")

    plain = shop.run("brief", *task, *flags, env={"PYTHONPROFILEIMPORTTIME": "1"})

    assert plain.out == shop.run("brief", *task, *flags, "--budget", "2048").out
    assert "handrail.orient.file_map" in plain.err
    assert " click" not in plain.err
