"""Files as editors and other systems save them."""

import pytest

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


def test_init_changes_no_files_line_ends_in_git(project):
    project.commit({"run.bat": "a\r\n", "run.sh": "a\n", "mixed.txt": "a\r\nb\n"})

    story.play(project.root, story.WRITERS[:1])
    project.git("add", "--renormalize", ".")

    assert project.git("diff", "--cached", "--name-only") == ""
