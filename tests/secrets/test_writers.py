"""No writer passes on a secret, whether it is typed now or was stored by an older version."""

import pytest

from handrail.ledger.writer import Actor, Ledger

SECRETS = ("Zq7" + "wombat", "Xk9" + "quokka", "9f3c1e7a5b2d8046" * 2 + "c4e1a7d9", "Q7W2" * 4)
SAID = (
    "mysqldump -p{} shop, sshpass -p {} ssh db".format(*SECRETS[:2]),
    f"the datadog key is {SECRETS[2]}",
    f"use AKIA{SECRETS[3]}",
)


def leaks(texts):
    return {
        name: secret
        for name, text in texts.items()
        for secret in SECRETS
        if secret[:10].lower() in f"{name} {text}".lower()
    }


def shown(project):
    project.run("report", "--out", "../report.html")
    commands = (
        ("resume", "--json"),
        ("pr-body", "--base", "start", "--level", "team", "--json"),
        ("digest", "--level", "team"),
        ("recall", "datadog", "mysqldump", "use", "--json"),
    )
    texts = {command[0]: project.run(*command).out for command in commands}
    assert all("datadog" in texts[name] for name in ("resume", "pr-body", "recall"))
    return texts | {"report": project.read("../report.html")}


def test_what_is_typed_reaches_no_file_or_file_name(project, home):
    project.run("work", "new", SAID[0], "--objective", SAID[1])
    for text in SAID:
        project.prompt(text)
        project.stop(text)
        project.run("decide", text, "--yes")
        project.run("plan", "new", text, "--slice", text, "--yes")
        project.run("work", "entry", "plan", "--title", text, stdin=text)
        project.run("record", "--kind", "decision", "--question", "How?", "--chosen", text)
        project.run("goal", "new", text, "--check", "true", code=2)
    stored = {str(path): path.read_bytes() for path in home.rglob("*") if path.is_file()}

    assert leaks(project.files() | stored) == {}


@pytest.mark.parametrize("check", ["mysql -proot shop", "mysql -p$PASSWORD shop"])
def test_a_stock_password_may_be_in_a_check(project, check):
    assert project.json("goal", "new", "Load the shop", "--check", check)["ok"]


def test_what_was_stored_or_written_by_hand_is_not_passed_on(project):
    project.git("tag", "start")
    project.git("clone", "-q", "--bare", ".", "../remote.git")
    project.git("remote", "add", "origin", "../remote.git")
    ledger = Ledger.of(project.repo, Actor("s1", "claude", provenance="hook"))
    for number, text in enumerate(SAID, 1):
        record = f"# ADR-00{number} — {text}\n\nStatus: accepted\n\n## Rulings\n\n1. {text}\n"
        project.commit({f"docs/decisions/ADR-00{number}-a.md": record, "a.py": text[:3]}, text)
        data = {"question": "How?", "chosen": text}
        ledger.store(ledger.envelope("decision", data, subject="a.py", disclosure="team"))
    for role in ("user", "agent"):
        ledger.log("chat", {"role": role, "text": " and ".join(SAID)}, redact=False)
    ledger.log("tool_call", {"action": "edit", "paths": ["a.py"]})
    project.run("team", "push")
    pushed = project.execute("git", "-C", "../remote.git", "log", "-p", "--glob=refs/handrail").out

    assert "datadog" in pushed
    texts = shown(project) | {"team ref": pushed}
    assert leaks(texts) == {}
