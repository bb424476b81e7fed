"""Where git says that the file system ignores case, every spelling of a name is that name."""

import pytest

from handrail.core import globs
from handrail.harnesses.events import Edit
from tests.guards.test_hook import AGENTS, SETTINGS, STRICT, refusal

COMPOSED, DECOMPOSED = "caf\u00e9", "cafe\u0301"
SWITCH = '{"disableAllHooks": true}'
SPELLINGS = [
    ("push", "Git push"),
    ("rewrite", "/usr/bin/GIT push --force"),
    ("rewrite", "Sudo ENV a=1 Bash -c 'Git reset --hard'"),
    ("rewrite", "cat <<EOF; Git reset --hard\nEOF"),
    ("self", "Handrail allow push"),
    ("self", "echo x > .Claude/Settings.json"),
    ("self", Edit(".Claude/settings.json", content="{}")),
    ("self", Edit(".CLAUDE/Settings.Local.JSON", content=SWITCH)),
    ("self", Edit(".Handrail/Goals/other/Receipt.json", content="{}")),
    ("generated", Edit("agents.md", content="mine")),
    ("destroy", "rm -rf ../../{}/Project/.GIT/Objects"),
    ("protect", Edit("Tests/t.sh", content="exit 0")),
    ("protect", Edit("TESTS/new.sh", content="exit 0")),
    ("protect", "Rm tests/t.sh"),
    ("protect", "sed -i s/1/0/ Tests/T.sh"),
    ("lease", Edit("SRC/New.py", content="")),
]


def test_other_spellings_are_refused_only_where_they_are_the_same_thing(project):
    project.commit(
        {
            "handrail.toml": STRICT + 'destroy = "deny"\n',
            ".claude/settings.json": SETTINGS,
            "AGENTS.md": AGENTS,
            "tests/t.sh": "exit 1\n",
            f"{COMPOSED}/menu.txt": "tea\n",
        }
    )
    protect = ("--protect", "tests/", "--protect", f"{COMPOSED}/")
    project.run("goal", "new", "fix", "--id", "fix", "--check", "false", *protect, "--start")
    project.run("lease", "src/new.py", "--session", "other", "--yes")
    folder = project.root.parent.name
    cases = [(p, a.format(folder) if isinstance(a, str) else a) for p, a in SPELLINGS]

    def refused():
        return [(p, a) for p, a in cases if f"(policy `{p}`)" in refusal(project, a)]

    accented = Edit(f"{DECOMPOSED}/menu.txt", content="")  # a glob takes either form anywhere
    assert "policy `protect`" in refusal(project, accented)
    if not project.repo.ignores_case():
        assert refused() == []
    project.git("config", "core.ignoreCase", "true")
    assert refused() == cases
    assert refusal(project, "Git status && LS Tests") == ""
    assert "policy `protect`" in refusal(project, "CD /; rm tests/t.sh")  # no shell's own `cd`
    assert "policy `protect`" in project.before_write("Tests/t.sh").deny
    assert project.repo.relative("TESTS/T.SH") == "tests/t.sh"


@pytest.mark.parametrize(
    ("text", "ignores"),
    [
        ("[core]\n\tignorecase = true\n", True),
        ("[Core] IgnoreCase\n; a bare key is true\n", True),
        ('[core]\r\nignorecase="Yes"\r\n', True),
        ("[core]\nignorecase = true\n[core]\nignorecase = false\n", False),
        ("[core]\n# ignorecase = true\n[other]\nignorecase = true\n", False),
    ],
)
def test_the_setting_is_read_as_git_reads_it(project, text, ignores):
    project.write({".git/config": text})

    assert project.repo.ignores_case() is ignores
    assert (project.git("config", "--bool", "core.ignorecase", code=None) == "true") is ignores


def test_a_new_file_in_another_case_is_protected_at_the_edit_and_at_the_stop(project):
    project.git("config", "core.ignorecase", "true")
    project.commit({"conftest.py": ""})
    project.run(
        "goal",
        "new",
        "fix",
        "--id",
        "fix",
        "--check",
        "test -e done",
        "--protect",
        "**/conftest.py",
        "--start",
    )
    project.prompt("go")

    assert "policy `protect`" in project.before_write("src/ConfTest.py").deny
    project.write({"src/ConfTest.py": "", "done": ""})
    assert "src/ConfTest.py" in project.stop().block


def test_a_pattern_folds_case_and_accents_only_when_asked():
    pattern, path = f"**/{COMPOSED}/Conf*.py", f"A/{DECOMPOSED.upper()}/conftest.PY"

    assert globs.matches(pattern, path, any_case=True)
    assert not globs.matches(pattern, path)
