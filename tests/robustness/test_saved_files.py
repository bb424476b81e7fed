"""Files as editors and other systems save them."""

import unicodedata

import pytest

from handrail.core import globs, worktrees
from handrail.core.errors import Refused
from handrail.documents import document
from handrail.gates import declared
from handrail.llm.privacy import Hidden
from tests.robustness import forked, story
from tests.support import Project

TYPED = {
    "handrail.toml": '# Café\nworkspace = "shop"\n[policies]\npush = "deny"\n',
    ".claude/settings.json": '{\n  "model": "café"\n}\n',
    ".handrail/rules/money.md": "---\nscope: [src]\n---\n# Money\n\nUse cents, café.\n",
    ".handrail/ignore": "# Keys\n*.pem\n",
    "docs/plans/001-a.md": "# A\n\n| ID | Title | State |\n|-|-|-|\n| A1 | Café | Queued |\n",
    "docs/decisions/0001-a.md": "---\nstatus: accepted\naffects: [src]\n---\n# ADR-001: Café\n",
}
LINES = ("init --harness claude --yes", "rules show money", "plan next", "why src/a.py", "ignore")


def answers(folder, save):
    project = Project.create(folder)
    project.commit({name: save(text) for name, text in TYPED.items()} | {"src/a.py": ""})
    runs = [forked.run(project.root, line) for line in LINES]
    assert [done for done in runs if done.code] == []
    return [done.out for done in runs], project.read("AGENTS.md")


def test_windows_files_give_the_same_answers(tmp_path):
    def on_windows(text):
        return "\ufeff" + text.replace("\n", "\r\n").rstrip()

    assert answers(tmp_path / "a/shop", on_windows) == answers(tmp_path / "b/shop", str)


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("handrail.toml", 'test =\u00a0"make"\n', "no-break space"),
        ("handrail.toml", "test = “make”\n", "left double quotation mark"),
        ("handrail.toml", '<<<<<<< HEAD\ntest = "make"\n', "conflict markers"),
        ("handrail.toml", 'test = "make"\n'.encode("utf-16"), "Save the file as UTF-8"),
        (".claude/settings.json", '{\u00a0"model": "a"}', "no-break space"),
        (".claude/settings.json", "{\n<<<<<<< HEAD\n}", "conflict markers"),
        (".claude/settings.json", '{"a": "é"}'.encode("cp1252"), "Save the file as UTF-8"),
    ],
)
def test_what_cannot_be_read_is_refused_by_its_cause(project, name, content, said):
    project.commit({name: content})

    done = forked.run(project.root, story.WRITERS[0][0])

    assert name in done.err and said in done.err
    assert project.git("status", "--porcelain") == ""


def test_init_takes_settings_with_bare_carriage_returns(project):
    project.commit({"handrail.toml": TYPED["handrail.toml"].replace("\n", "\r")})

    story.play(project.root, story.WRITERS[:1])

    assert project.json("status")["policies"]["push"] == "deny"


@pytest.mark.parametrize("forms", [("NFC", "NFD"), ("NFD", "NFC")])
def test_an_accent_matches_however_it_was_saved(project, forms):
    typed, on_disk = (unicodedata.normalize(form, "café") for form in forms)
    adr = TYPED["docs/decisions/0001-a.md"].replace("[src]", f"[{typed}]")
    project.write({".handrail/ignore": f"{typed}/\n", f"{on_disk}/a.py": ""})
    project.write({"docs/decisions/0001-a.md": adr})

    assert globs.matches(f"{typed}/*.py", f"{on_disk}/a.py")
    assert globs.may_match_below(f"{typed}/*.py", on_disk)
    assert "ADR-001" in project.run("why", f"{on_disk}/a.py").out
    assert Hidden(project.repo).reason(f"{on_disk}/a.py") == "listed in .handrail/ignore"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("```\n---\nscope: [src]\n---\n# Money\n```\n", "code fence"),
        ("```markdown\r\nUse cents.\r\n```", "code fence"),
        ("```\n# Plan\n\n| ID | Title | State |\n```\n", "code fence"),
        ("---\nscope: [src]\n---\u00a0\n# Money\n", "no-break space"),
        ("```\n# Before each commit\nmake test\n```\n", None),
        ("```sh\nmake\n```\n\nThen:\n\n```sh\nmake test\n```\n", None),
    ],
)
def test_a_pasted_document_is_refused_by_its_cause(text, said):
    problem = document.parse(text, "a.md").problem

    assert said in problem.remedy if said else problem is None


def test_a_command_from_a_word_processor_is_named(project):
    project.commit({"handrail.toml": 'test = "make\u00a0test"\n'})
    project.run("goal", "new", "tax", "--id", "tax", "--check", "grep -q “tax” a")

    done = project.run("goal", "validate", "tax")

    assert "left double quotation mark" in done.out + done.err
    assert "no-break space" in story.troubles(project.root)["test-unrunnable"]


def test_a_list_of_files_for_worktrees_that_git_cannot_read_is_refused(project):
    project.write({".worktreeinclude": ".env\n".encode("utf-16")})

    with pytest.raises(Refused, match="not UTF-8"):
        worktrees.copy_ignored_files(project.repo, project.repo)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_list_of_files_for_worktrees_may_have_any_line_ends(project, tmp_path, end):
    project.commit({".gitignore": ".env\nkey\n"})
    project.write(
        {".env": "", "key": "", ".worktreeinclude": f"\ufeff.env{end}# also{end}key{end}"}
    )

    with worktrees.creating(project.repo, str(tmp_path / "other"), "other") as made:
        worktrees.copy_ignored_files(project.repo, made)

    assert (tmp_path / "other/.env").exists() and (tmp_path / "other/key").exists()


def test_a_gate_names_a_package_json_that_is_not_json(project):
    manifest = '{"scripts": {\n"lint": "true",}}'
    project.write({"handrail.toml": '[gates]\npre_commit = ["lint"]\n', "package.json": manifest})

    (gate,) = declared.of_stage(project.repo, "pre-commit")

    assert "package.json is not valid JSON" in gate.problem and "line 2" in gate.problem


def test_a_skill_that_cannot_be_read_is_not_only_called_missing(project):
    project.write({".handrail/skills/pay/SKILL.md": "---\nname: pay\n".encode("utf-16")})

    assert "Save the file as UTF-8" in project.run("skills", "show", "pay", code=2).err


def test_init_changes_no_files_line_ends_in_git(project):
    project.commit({"run.bat": "a\r\n", "run.sh": "a\n", "mixed.txt": "a\r\nb\n"})

    story.play(project.root, story.WRITERS[:1])
    project.git("add", "--renormalize", ".")

    assert project.git("diff", "--cached", "--name-only") == ""
