"""Marker text is planted wherever it must stay at home, and looked for in all that leaves."""

import os
import random
import re

import pytest

from handrail.memory.decisions import kinds
from handrail.memory.decisions.entries import ENTRY_FIELDS
from tests.memory.chat.transcripts import ClaudeTranscript

PRIVATE = "zqprivatezq"
HOST = "zqhostzq"


def digest_file(level):
    def written(member, remote):
        member.run("digest", "--level", level, "--out", "out/digest.md")
        return member.project.read("out/digest.md")

    return written


def pushed_objects(member, remote):
    member.run("team", "push")
    argv = ("git", "cat-file", "--batch-all-objects", "--batch")
    return remote.execute("sh", "-c", '"$@" | tr -cd "[:print:]"', "-", *argv).out


def report(member, remote):
    member.run("report", "--out", "out/report.html")
    return member.project.read("out/report.html")


def pr_body(*flags):
    def printed(member, remote):
        member.project.write({"README.md": "# Changed\n"})
        return member.run("pr-body", *flags).out

    return printed


# To cover another output, add a function that makes it and returns its text.
OUTPUTS = {
    "published digest": digest_file("published"),
    "team digest": digest_file("team"),
    "pushed objects": pushed_objects,
    "report": report,
    "pull request": pr_body(),
    "pull request for the team, as JSON": pr_body("--level=team", "--json"),
}


def plant(member, dice):
    """A random, linked ledger. Shared entries say `open`, and private ones hold the marker."""
    ids = []
    for number in range(24):
        disclosure = dice.choice(["private", "private", "team", "published"])
        text = f"{PRIVATE} {number}" if disclosure == "private" else f"open {number}"
        kind = dice.choice(list(ENTRY_FIELDS))
        free = [name for name in ENTRY_FIELDS[kind] if (kind, name) not in kinds.CHOICES]
        flags = [f"--{name}={text}" for name in (*free, "context")]
        flags += [f"--subject={dice.choice([text, 'README.md'])}", f"--anchor=file:{text}.py"]
        flags += [f"--influence=url:decisive:{text}", f"--disclosure={disclosure}"]
        link = dice.choice(["--supersedes=", "--invalidates=", "--influence=journal:decisive:", ""])
        flags += [link + dice.choice(ids)] if ids and link else []
        ids.append(member.run("record", "--kind", kind, *flags, "--json").json["id"])
    for id in dice.sample(ids, 4):
        member.run("invalidate", id, f"--reason={PRIVATE}", "--disclosure=private")
    member.decide(f"{PRIVATE}-id", "q", "--disclosure=private", f"--supersedes={dice.choice(ids)}")
    member.decide("erased", PRIVATE, "--disclosure=published")
    member.run("ledger", "tombstone", "erased", f"--reason={PRIVATE}")
    member.run("ledger", "observe", "--kind=tool_call", f"--input={PRIVATE}")
    member.decide("shown", "open to all", "--disclosure=published", "--subject=README.md")


@pytest.fixture(autouse=True)
def host(monkeypatch):
    renamed = os.uname_result((os.uname().sysname, f"{HOST}.lan", *os.uname()[2:]))
    monkeypatch.setattr(os, "uname", lambda: renamed)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(5))
def test_private_text_is_in_nothing_that_leaves(join, remote, seed):
    member = join("a")
    plant(member, random.Random(seed))
    assert PRIVATE in member.run("digest", "--level=private").out

    for name, make in OUTPUTS.items():
        text = make(member, remote)
        assert "open to all" in text, name
        assert PRIVATE not in text, name
        assert HOST not in text, name


def test_host_names_and_home_folders_in_shared_text_are_not_pushed(join, remote, home):
    member = join("a")
    member.decide("d1", f"slow on {HOST.upper()}, see {home}/notes and /Users/dev/x")
    pushed = pushed_objects(member, remote)
    assert "slow on [REDACTED], see /[REDACTED]/notes and /[REDACTED]/x" in pushed
    assert (HOST in pushed.lower(), str(home) in pushed) == (False, False)


INPUTS = {
    *("prompt", "reply", "command", "output", "failure", "check", "evidence"),
    *("oldprompt", "oldreply", "oldoutput", "rule", "typedrule", "pathrule", "agentnote"),
    *("item", "entry"),
}
CANARY = re.compile(r"zq([a-z]+?)qz", re.IGNORECASE)
PRINTS = 'sh -c "cat ../printed; grep -q right price.txt"'


def live_a_day(member):
    """A goal is reached and committed, with a canary of its own in each private input."""
    project, env, say = member.project, member.env, {name: f"zq{name}qz" for name in INPUTS}
    project.commit({"handrail.toml": 'workspace = "shop"\n[team]\nprovenance = true\n'})
    project.git("switch", "-qc", "feature")
    earlier = ClaudeTranscript(project.root, "old").prompt(f"mend it {say['oldprompt']}")
    earlier.shell("pytest", f"1 failed {say['oldoutput']}", 1).edit("price.txt")
    earlier.say(say["oldreply"]).save()
    member.run("import", "--sessions", "--yes")
    member.run("remember", say["rule"])
    member.run("remember", say["pathrule"], "--for=price.txt")
    member.run("remember", say["agentnote"], "--as-agent")
    project.prompt(f"handrail remember {say['typedrule']}", env=env)
    member.run("work", "new", say["item"], "--objective", say["item"])
    entry = f"## Decision\n{say['entry']} in `price.txt`\n## Rationale\nIt is.\n"
    project.run("work", "entry", "decision", "--title", say["entry"], stdin=entry, env=env)
    project.write({"../printed": f"error: {say['check']}\n", "../evidence": say["evidence"]})
    member.run("goal", "new", "Open to all", "--check", PRINTS, "--start")
    project.prompt(f"make the price right {say['prompt']}", env=env)
    for status, output in ((1, say["failure"]), (0, say["output"])):
        command, summary = f"pytest -k {say['command']}", f"1 {'failed' if status else 'passed'}"
        project.before_shell(command, env=env)
        project.write({"price.txt": "wrong\n" if status else "the price is right\n"})
        project.after_shell(command, status, f"E  Error: {output}\n{summary} {output}", env=env)
        project.stop(f"Done. {say['reply']}", env=env)
    project.run("evidence", "run", "--", "cat", "../evidence", env=env)
    project.commit()
    (project.root / "../printed").write_text("")  # what a check prints in CI is CI's own


def found_in_what_leaves(member, remote):
    """Each output that holds canaries, with their names."""
    project, summary = member.project, member.project.root / "../summary.md"
    github = member.env | {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(summary)}
    judged = project.run("ci", "run", "--base=main", env=github, code=None)
    member.run("report", "--level=team", "--out=../report.html")
    texts = {
        "ci": judged.out + judged.err,
        "step summary": summary.read_text(),
        "pull request": member.run("pr-body", "--base=main", "--level=team").out,
        "pull request as JSON": member.run("pr-body", "--base=main", "--level=team", "--json").out,
        "report": project.read("../report.html"),
        "team ref": pushed_objects(member, remote),
    }
    for name, text in texts.items():
        assert re.search("(?i)open.to.all", text), f"{name} does not tell of the goal: {text[:900]}"
    texts["digest"] = member.run("digest", "--level=team").out
    shareable = project.git("ls-files", "-co", "--exclude-standard").split("\n")
    texts["files"] = "".join(name + project.read(name) for name in shareable)
    return {name: found for name, text in texts.items() if (found := set(CANARY.findall(text)))}


def test_no_private_input_reaches_anything_that_can_be_shared(join, remote, tmp_path):
    member = join("a")
    live_a_day(member)
    homes = (tmp_path / "a-journal", member.project.root / ".journal", member.project.root / ".git")
    kept = b"".join(p.read_bytes() for home in homes for p in home.rglob("*") if p.is_file())
    assert set(CANARY.findall(kept.decode("latin-1"))) >= INPUTS - {"oldoutput"}  # only counted

    assert found_in_what_leaves(member, remote) == {}

    # The search does find a canary that its owner lets out.
    member.run("remember", "zqpathruleqz", "--for=price.txt", "--team")
    member.project.git("add", "-f", ".journal")
    let_out = found_in_what_leaves(member, remote)
    assert let_out["files"] == {"item", "entry"}
    assert all("pathrule" in let_out[n] for n in ("team ref", "digest", "report", "pull request"))
