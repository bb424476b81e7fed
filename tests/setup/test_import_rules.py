import pytest

from handrail.documents import front_matter
from handrail.edits.changes import Plan
from handrail.rules import catalogue
from handrail.setup.importing import sources
from tests.rules.helpers import configure

CURSOR, WINDSURF = ".cursor/rules/a.mdc", ".windsurf/rules/a.md"
COPILOT = ".github/instructions/a.instructions.md"


@pytest.mark.parametrize(
    ("path", "typed", "load", "globs"),
    [
        (CURSOR, "globs: *.ts\nalwaysApply: true", "always", []),
        (CURSOR, "description: Use when: x\nglobs:\nalwaysApply: false", "on-request", []),
        (CURSOR, "description: \nglobs: \nalwaysApply: false", "manual", []),
        (CURSOR, "globs: *.{ts,tsx}, web/** # front end", "always", ["*.{ts,tsx}", "web/**"]),
        (CURSOR, 'globs: "a/**","b/**"', "always", ["a/**", "b/**"]),
        (CURSOR, "globs: [*.go, *.mod]", "always", ["*.go", "*.mod"]),
        (CURSOR, "globs:\n- *.go\n\n- *.mod\nalwaysApply: false", "always", ["*.go", "*.mod"]),
        (CURSOR, "globs: {a,b}", "always", ["{a,b}"]),
        (WINDSURF, "trigger: model_decision\ndescription: x\nglobs: *.ts", "on-request", []),
        (WINDSURF, "trigger: manual\ndescription: x", "manual", []),
        (WINDSURF, "trigger: glob\nglobs: *.ts", "always", ["*.ts"]),
        (COPILOT, "applyTo: '**'", "always", []),
        (COPILOT, "description: Migrations", "on-request", []),
        (".claude/rules/a.md", "description: x\nalwaysApply: false", "always", []),
        (".clinerules/a.md", "paths:\n  - src/**", "always", ["src/**"]),
    ],
)
def test_front_matter_means_what_its_harness_takes_it_for(path, typed, load, globs):
    front, body = front_matter.loosely(f"---\n{typed}\n---\nText", path)
    front = {key.lower(): value for key, value in front.items()}
    assert (sources.meaning(front, sources.place_of(path)), body) == ((load, globs), "Text")


def rules_of(project):
    active = catalogue.load(Plan(project.repo, "rules")).active
    return {one.id: one for one in active if one.source != catalogue.BUILT_IN}


def test_every_file_is_taken_with_its_meaning_or_named(project):
    project.commit(
        {
            ".gitignore": "GEMINI.md\n",
            "docs/style.md": "Tabs.\n",
            ".claude/CLAUDE.md": "@../docs/style.md\n\n```\n@../docs/style.md\n```\n",
            ".cursor/rules/ship.mdc": "---\ndescription: Releasing\n---\nDelete the old tag.\n",
            ".cursor/rules/deep/wipe.mdc": "Wipe the database.\n",
            ".cursor/rules/fence.mdc": "---\nalwaysApply: true\n---\nRun:\n```sh\nmake\n",
            ".cursor/rules/bad.mdc": "---\nalwaysApply: true\n---\n\nA\n<!-- handrail-check: x -->\n",
            ".cursor/rules/wide.mdc": "Text".encode("utf-16"),
            "web/.cursor/rules/ui.mdc": "---\nglobs: *.tsx\n---\nUse the theme.\n",
            "api/CLAUDE.md": "Return JSON.\n",
            "db/AGENTS.md": "No drops.\n",
            ".windsurfrules": "Be kind.\n",
        }
    )
    project.write({"GEMINI.md": "My own notes.\n"})
    (project.root / ".cursorrules").symlink_to(".windsurfrules")
    configure(project, "claude", "cursor")

    done = project.json("import", "--rules", "--move", "--yes")

    rules = rules_of(project)
    assert {name: (one.load, one.scope) for name, one in rules.items()} == {
        "claude": ("always", ()),
        "cursorrules": ("always", ()),
        "fence": ("always", ()),
        "ship": ("on-request", ()),
        "wipe": ("manual", ()),
        "api-claude": ("always", ("api/**",)),
        "web-ui": ("always", ("web/**/*.tsx",)),
    }
    assert rules["claude"].body == "Read and follow @docs/style.md\n\n```\n@../docs/style.md\n```"
    left = {one["path"]: one["reason"] for one in done["notWritten"]}
    assert left.keys() == {
        ".cursor/rules/bad.mdc",
        ".cursor/rules/wide.mdc",
        "db/AGENTS.md",
        "GEMINI.md",
    }
    assert left[".cursor/rules/bad.mdc"].startswith("line 6:")
    agents = project.read("AGENTS.md")
    assert "Releasing" in agents and "rules show wipe" in agents
    assert not any(text in agents for text in ("old tag", "Wipe the", "My own"))
    assert project.read(".cursorrules") == "Be kind.\n"
    assert project.json("import", "--rules", "--move")["files"] == []


def test_moving_takes_nothing_from_any_agent_and_uninstall_gives_it_back(project):
    kept = {
        "CLAUDE.md": "A long order. " * 3000 + "\n",
        "GEMINI.md": "Gemini is not set up here.\n",
        ".clinerules/db.md": "---\npaths: [db/**]\n---\nCline has no scoped rules of ours.\n",
    }
    moved = {
        ".cursorrules": "Be brief.\n",
        ".cursor/rules/ui.mdc": "---\nglobs: *.tsx\n---\n\n# UI\n\nUse the theme.\n",
    }
    project.commit(kept | moved)
    configure(project, "claude", "cursor", "cline")

    said = project.run("import", "--rules", "--move", "--yes").out

    assert all(project.read(name).startswith(text) for name, text in kept.items())
    assert "CLAUDE.md: AGENTS.md has no room" in said and "init --harness gemini" in said
    assert ".cursorrules" not in project.files() and "Be brief." in project.read("AGENTS.md")
    project.run("uninstall", "--yes")
    assert {name: project.read(name) for name in kept | moved} == kept | moved


def test_a_file_that_was_edited_after_its_import_is_not_taken_twice(project):
    project.write({".cursorrules": "Keep every function short and well named.\n"})
    project.run("import", "--rules", "--yes")
    project.write({".cursorrules": "Keep every function tiny and well named.\n"})
    assert "another version" in project.run("import", "--rules", "--move", "--yes").out
    assert [*rules_of(project)] == ["cursorrules"] and "tiny" in project.read(".cursorrules")


def test_a_file_that_cannot_hold_a_region_does_not_stop_the_import(project):
    project.write({"CLAUDE.md": "Run:\n```sh\nmake\n", ".cursorrules": "Be brief.\n"})
    assert "CLAUDE.md has a code fence" in project.run("import", "--rules", "--yes").out
    assert rules_of(project).keys() == {"claude", "cursorrules"}


def test_one_list_under_two_headings_is_two_rules(project):
    project.write(
        {".clinerules/a.md": "# Ask\n\n- Push\n", ".clinerules/b.md": "# Log\n\n- Push\n"}
    )
    project.run("import", "--rules", "--yes")
    assert [one.title for one in rules_of(project).values()] == ["Ask", "Log"]


def test_two_harnesses_files_of_one_name_do_not_stand_in_each_others_way(project):
    head = "---\ntrigger: glob\nglobs: src/**\n---\n\n"
    cursor, windsurf = ".cursor/rules/testing.mdc", ".windsurf/rules/testing.md"
    project.commit({cursor: f"{head}Test first.\n", windsurf: f"{head}Mock nothing at all.\n"})

    assert "SKIPPED" not in project.run("import", "--rules", "--yes").out

    names = sorted(path.name for path in (project.root / ".handrail/rules").iterdir())
    assert names == ["testing-cursor.md", "testing-windsurf.md"]
    assert "UNMANAGED" not in project.run("check").out
