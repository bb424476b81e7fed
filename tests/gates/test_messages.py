import pytest

from handrail.gates import claims, message

SCISSORS = f" {'-' * 24} >8 {'-' * 24}"


@pytest.mark.parametrize(
    ("text", "options", "stored"),
    [
        (f"a\r\n# note\r\n#{SCISSORS}\r\n+diff\r\n", {}, "a"),
        (f"; note\n#1 a\n;{SCISSORS}\n+diff", {"mark": ";"}, "#1 a"),
        ("// note\na\n", {"mark": "//"}, "a"),
        ("#1 a\n\n; note\n;\n", {"mark": "auto"}, "#1 a"),
        (f"#1 a\n; note\n;{SCISSORS}\n@@ diff", {"mark": "auto"}, "#1 a"),
        ("#1 a\n", {"edited": False}, "#1 a"),
        ("#1 a\nb\n", {"edited": False, "mode": "strip"}, "b"),
        ("#1 a\n", {"mode": "whitespace"}, "#1 a"),
        ("#1 a\n", {"mode": "verbatim"}, "#1 a"),
        (f"#1 a\n#{SCISSORS}\n# note\n", {"mode": "scissors"}, "#1 a"),
    ],
)
def test_a_message_is_read_as_git_stores_it(text, options, stored):
    assert message.cleaned(text, **options) == stored


@pytest.mark.slow
def test_all_that_git_words_itself_is_conventional(shop):
    shop.declare('commit_msg = ["conventional-commit"]')
    shop.git("config", "core.commentChar", ";")
    shop.git("switch", "-qc", "side")
    shop.commit({"a": "a"}, "feat: a")
    editing = {"env": {"GIT_EDITOR": "true"}}
    shop.git("revert", "-e", "HEAD", **editing)
    shop.try_commit(message='Reapply "feat: a"')
    for flag in ("--fixup=HEAD", "--squash=HEAD", "--fixup=amend:HEAD"):
        shop.git("commit", "--allow-empty", "-v", flag, **editing)
    shop.commit({"b": "b"}, "feat: b")
    shop.git("switch", "-q", "main")
    shop.git("merge", "--squash", "side")
    shop.git("commit", **editing)
    shop.git("merge", "side", "-m", "Take in the side")
    shop.git("commit", "--allow-empty", "-e", "-m", "; note\nfix: c", **editing)

    for refused in ("Merge the two parsers", "; note\nfix: c", "Reverted it"):
        shop.try_commit(message=refused, code=1)


@pytest.mark.parametrize(
    "text",
    [
        "Show a badge for verified sellers",
        "feat: verified sellers get a badge",
        "Verified sellers rank first",
        "Mark the address as verified",
        "Sellers are verified by e-mail",
        "Fix verified filter",
        "Add the states pending, verified, rejected",
        "amend! Tests pass",
        f"Squashed commit of the following:\n\ncommit {'a' * 40}\nAuthor: A\n\n    Tests pass",
        "Merge branch 'side'\n\n* side:\n  Tests pass",
    ],
)
def test_what_is_no_claim(text):
    assert claims.find(text) == ""


@pytest.mark.parametrize(
    "text",
    [
        "Round up (verified)",
        "Round up\n\nVerified with `pytest -q`.",
        "fix: round up, verified locally",
        "Round up. I verified the totals",
        "The fix is verified.",
        "Rounding verified by hand",
        "Tested and verified",
        "Merge branch 'side'\n\nAll tests pass.",
    ],
)
def test_what_is_a_claim(text):
    assert claims.find(text)
