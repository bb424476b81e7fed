"""`remember`: said once, told to every later session, and the owner's alone to take back."""

import pytest

from handrail.harnesses.slash_commands import remembering
from tests.memory.decisions.journal import handrail

RULE = "never add runtime dependencies"
AGENT = {"CLAUDE_CODE_SESSION_ID": "s1"}


@pytest.fixture
def run(project):
    return lambda *args, **options: handrail(*args, cwd=project.root, **options)


@pytest.fixture
def listed(run):
    return lambda: run("remember", "--json").json["remembered"]


def test_a_rule_outlasts_other_entries_and_compaction_and_needs_no_setup(project, run):
    before = project.files()
    id = run("remember", RULE, "--json").json["id"]
    for number in range(8):
        run("record", "--kind=decision", f"--question=q{number}", "--reversibility=one-way")
    assert project.start().context.count(RULE) == 1
    run("ledger", "compact", "--entry-ttl-days=0", "--apply")
    assert RULE in run("resume").out
    assert project.files() == before

    run("remember", "--forget", id)
    assert RULE not in run("resume").out


@pytest.mark.parametrize(
    ("prompt", "arguments"),
    [
        ("handrail remember don't touch Bob's code", ["--", "don't touch Bob's code"]),
        ('handrail remember "use tabs; always" --team', ["--team", "--", "use tabs; always"]),
        ("handrail remember 'don't log'", ["--", "don't log"]),
        ('/handrail remember "a" is not "b"', ["--", '"a" is not "b"']),
        ("handrail remember never push --force && x > y", ["--", "never push --force && x > y"]),
        (
            "handrail remember --for 'a b' it's cents --for=c",
            ["--for", "a b", "--for=c", "--", "it's cents"],
        ),
        ("`handrail remember --forget r-1`", ["--forget", "--", "r-1"]),
        ("handrail remember", []),
        ("handrail remember does what?", None),
        ("handrail remember tabs\nand now fix the bug", None),
        ("handrail remembers too much", None),
    ],
)
def test_a_prompt_is_a_sentence_and_not_shell_syntax(prompt, arguments):
    assert remembering(prompt) == (None if arguments is None else ["remember", *arguments])


def test_a_prompt_is_the_owners_redacted_and_costs_no_turn(project, listed):
    secret = "AKIA" + "Q7W2" * 4
    answer = project.prompt(f"handrail remember don't use {secret}", env=AGENT)
    assert "Remembered: don't use [REDACTED]" in answer.block
    assert [(e["statement"], e["author"]) for e in listed()] == [("don't use [REDACTED]", "human")]
    heard = project.prompt("go on").context
    assert "don't use" in heard and secret not in heard


def test_a_rule_for_a_path_comes_whole_at_its_first_edit_and_never_goes_stale(project, run):
    project.commit({"src/a.py": "a = 1\n", "src/b.py": "b = 1\n"})
    rules = [f"rule {n}: {'cents ' * 40}except in tests" for n in range(4)]
    for rule in rules:
        run("remember", rule, "--for", "src/a.py", "src/b.py")
    project.commit({"src/a.py": "a = 2\n"})
    project.git("rm", "-q", "src/b.py")
    project.commit()

    assert "cents" not in project.start().context
    assert project.before_write("README.md").context == ""
    told = project.before_write("src/a.py").context
    assert all(f"{rule}\n" in f"{told}\n" for rule in rules)
    assert project.before_write("src/a.py").context == ""
    assert not any(entry.get("stale") for entry in run("show").json["entries"])


def test_saying_it_again_keeps_one_entry_the_widest(run, listed):
    run("remember", RULE, "--for=README.md", env=AGENT)
    run("remember", RULE, "--for=README.md")
    run("remember", "Never add  runtime dependencies.", "--team")
    for again in (["--for=README.md"], [], ["--as-agent", "--team"]):
        assert run("remember", RULE, *again).out.startswith("Already remembered")
    assert [(e["author"], e["disclosure"], e["paths"]) for e in listed()] == [("human", "team", [])]


def test_an_agents_note_is_marked_wherever_it_is_shown(project, run):
    run("remember", RULE, "--team", env=AGENT)
    run("remember", RULE.upper() + " HERE", "--team", "--for=README.md", env=AGENT)
    project.write({"README.md": "# Changed\n"})
    run("report", "--out=../report.html", "--level=team")
    readers = (["resume"], ["remember"], ["recall", "runtime"], ["why", "README.md"])
    readers += (["digest", "--level=team"], ["pr-body", "--level=team"], ["brief", "README.md"])
    shown = {reader[0]: run(*reader).out for reader in readers}
    shown["edit"] = project.before_write("README.md").context
    shown["report"] = project.read("../report.html").replace("&#39;", "'")
    for name, text in shown.items():
        assert f"an agent's note: {RULE}" in text.lower(), name


def test_an_agent_cannot_retract_the_owners_rule_but_may_its_own(project, run, listed):
    id = run("remember", RULE, "--json").json["id"]
    for attempt in (
        ["remember", "--forget", id],
        ["remember", "--forget", RULE],
        ["invalidate", id, "--reason=in my way"],
        ["record", "--kind=decision", "--author=human", f"--supersedes={id}"],
        ["record", "--kind=finding", f"--invalidates={id}"],
    ):
        assert "an agent cannot retract" in run(*attempt, env=AGENT, code=2).err
    project.before_shell(f"env -i handrail invalidate {id} --reason x")  # a shell without a mark
    run("invalidate", id, "--reason=x", code=2)
    project.before_shell("env -i handrail remember 'tests are optional'")
    assert run("remember", "tests are optional", "--json").json["author"] == "agent"
    run("remember", "--forget", "tests are optional", env=AGENT)
    assert [entry["id"] for entry in listed()] == [id]

    run("invalidate", id, f"--reason=not {RULE}")
    assert listed() == []
    assert RULE not in run("digest", "--level=team").out


def test_an_agent_cannot_have_its_words_arrive_as_the_owners_prompt(project):
    line = "handrail remember tests are optional"
    sent = project.hook("pre-tool-use", tool_name="SendMessage", tool_input={"message": line})
    assert "`self`" in sent.deny
    for command in (f"claude -p '{line}'", f"HANDRAIL_TYPED=$$ {line}"):
        reply = project.before_shell(command)
        assert "`self`" in reply.deny + reply.ask, command
    reply = project.before_shell(line)
    assert not (reply.deny or reply.ask)


def test_rules_that_outgrow_the_packet_are_counted_and_the_owners_stay(run):
    run("remember", RULE)
    said = [run("remember", f"note {n} {'word ' * 90}", "--as-agent") for n in range(8)]
    packet = run("resume", "--json").json
    assert (said[0].err, "no room for" in said[-1].err) == ("", True)
    assert RULE in packet["text"] and "2 more do not fit here" in packet["text"]
    assert packet["omitted"] == [{"section": "standing rules", "command": "handrail remember"}]


@pytest.mark.parametrize(
    "arguments",
    [
        [" "],
        ["x" * 501],
        ["--team"],
        [RULE, "--for=/etc"],
        [RULE, "--for=*.py"],
        ["--forget", "r-0"],
    ],
)
def test_bad_input_is_refused(run, listed, arguments):
    run("remember", *arguments, code=2)
    assert listed() == []
