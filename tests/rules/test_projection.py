import json

import pytest

from handrail.core.paths import LOCK
from handrail.edits.changes import Plan
from handrail.harnesses.catalogue import READERS
from handrail.rules import catalogue, projection
from tests.rules.helpers import BEGIN, END, FIVE, configure, install, rule, sync, uninstall

MARKS = ["setup.py", "package.json", "tsconfig.json", "go.mod", "Cargo.toml", "pom.xml", "Gemfile"]
MONEY = {".handrail/rules/money.md": rule("# Money\n\n- Amounts are integer cents.")}
SCOPED = {".handrail/rules/api.md": rule("- Version every route.", scope='["src/api", "*.proto"]')}


def test_two_instruction_files_that_are_really_one(project):
    mine = "".join(f"Line {number}\n" for number in range(40))
    project.write({"AGENTS.md": mine} | MONEY)
    (project.root / "CLAUDE.md").symlink_to("AGENTS.md")
    configure(project, "claude", "codex")

    project.run("sync", "--yes")
    first = project.files()
    project.run("sync", "--yes")

    text = project.read("AGENTS.md")
    assert text.startswith(mine) and text.count("integer cents") == 1 and "@AGENTS" not in text
    assert (project.root / "CLAUDE.md").is_symlink()
    assert project.files() == first


def test_files_saved_on_windows(project):
    def saved(name):
        return rule(f"- Text of {name}.", title=name.title(), priority="hard")

    project.write(
        {
            ".handrail/rules/plain.md": saved("plain"),
            ".handrail/rules/mark.md": "\ufeff" + saved("mark"),
            ".handrail/rules/both.md": "\ufeff" + saved("both").replace("\n", "\r\n"),
        }
    )
    listed = {one["id"]: one for one in project.json("rules", "list")["rules"]}
    project.run("sync", "--yes")

    text = project.read("AGENTS.md")
    for name in ("plain", "mark", "both"):
        assert (listed[name]["title"], listed[name]["priority"]) == (name.title(), "hard")
        assert f"## {name.title()}\n\n- Text of {name}.\n" in text
    assert not any(stray in text for stray in ("\ufeff", "\r", "priority:"))

    project.write({".handrail/rules/bad.md": "---\ntitle: A\npriority: [\n---\nText\n"})
    assert ".handrail/rules/bad.md:4" in project.run("sync", "--yes", code=3).err
    assert ".handrail/rules/bad.md:4" in project.run("rules", "list", code=3).err
    assert project.read("AGENTS.md") == text


@pytest.mark.parametrize(("marks", "most"), [*(([m], 1200) for m in MARKS), (MARKS, 1400)])
def test_the_default_region_is_small(project, marks, most):
    project.write(dict.fromkeys(marks, "{}"))
    install(project, *FIVE)
    text = project.read("AGENTS.md")
    assert len(text.encode()) < most and text.count("\n## ") == 2 + len(marks)


@pytest.mark.parametrize(
    "mine",
    [
        "",
        "No line end",
        "Mine\n",
        "Mine\n\n\n",
        "\ufeffOne\r\nTwo\r\n",
        f"```\n{BEGIN}\n{END}\n```\n",
    ],
)
def test_removal_restores_every_byte(project, mine):
    names = ("AGENTS.md", "CLAUDE.md", "GEMINI.md", ".editorconfig", "web/AGENTS.md")
    project.write(dict.fromkeys(names, mine) | SCOPED | {"web/package.json": "{}"})
    configure(project, more="[rules]\nbaselines = true")
    before = project.files()

    install(project, "claude", "gemini", "cursor", packages=("web",))
    assert all(project.files()[name] != before[name] for name in names)
    assert not install(project, "claude", "gemini", "cursor", packages=("web",)).changes
    uninstall(project)

    assert project.files() == before


@pytest.mark.parametrize(
    ("harnesses", "mine", "bridges"),
    [
        (["codex", "opencode"], {}, {}),
        (["claude", "gemini"], {}, {"GEMINI.md": "@AGENTS.md"}),
        (
            ["claude", "copilot"],
            {"CLAUDE.md": "Ours\n"},
            {".claude/rules/handrail.md": "@../../AGENTS.md"},
        ),
        (["claude"], {"CLAUDE.md": "See @./AGENTS.md\n"}, {}),
        (["claude"], {"CLAUDE.local.md": "@AGENTS.md\n"}, {}),
        (["gemini"], {".gemini/settings.json": '{"context":{"fileName":["AGENTS.md"]}}'}, {}),
    ],
)
def test_an_import_is_added_only_where_it_is_needed(project, harnesses, mine, bridges):
    project.write(mine)
    install(project, *harnesses)
    found = {
        name: data.decode().partition(BEGIN)[2].partition(END)[0].strip()
        for name, data in project.files().items()
        if name != "AGENTS.md" and BEGIN.encode() in data
    }
    assert found == bridges


def test_scoped_rules_go_to_one_folder_for_each_reader(project):
    project.write(SCOPED)
    configure(project, "claude", "copilot", "cursor", more='[rules]\nsurfaces = ["antigravity"]')
    sync(project)

    holders = [name for name, data in project.files().items() if b"Version every" in data]
    assert sorted(holders) == [
        ".agents/rules/api.md",
        ".claude/rules/api.md",
        ".cursor/rules/api.mdc",
        ".handrail/rules/api.md",
    ]
    assert "globs: src/api,src/api/**,**/*.proto\n" in project.read(".cursor/rules/api.mdc")
    assert "rules show api" not in project.read("AGENTS.md")

    configure(project, "copilot", "codex")
    sync(project)
    assert not (project.root / ".claude").exists() and not (project.root / ".cursor").exists()
    assert 'applyTo: "src/api,' in project.read(".github/instructions/api.instructions.md")
    assert "`handrail rules show api`" in project.read("AGENTS.md")

    configure(project, "codex")
    sync(project)
    assert "Applies to `src/api`, `**/*.proto`.\n\n- Version every" in project.read("AGENTS.md")


def test_a_file_of_the_user_in_a_rule_folder_is_never_replaced(project):
    project.write(SCOPED | {".claude/rules/api.md": "Mine\n"})
    plan = install(project, "claude")
    assert project.read(".claude/rules/api.md") == "Mine\n"
    assert [entry["path"] for entry in plan.not_written] == [".claude/rules/api.md"]


def test_a_package_gets_what_the_root_does_not_have(project):
    web = {".handrail/rules/web.md": rule("- No inline styles.", scope="web/src/")}
    project.write({"pyproject.toml": "", "web/package.json": "{}", "web/setup.py": ""} | web)
    install(project, "codex", packages=("web",))

    root, package = project.read("AGENTS.md"), project.read("web/AGENTS.md")
    assert "## Python" in root and "## Node" not in root and "rules show web" in root
    assert "## Node" in package and "inline styles" in package and "## Python" not in package


def test_a_local_set_up_changes_no_tracked_file(project):
    project.commit({"AGENTS.md": "Ours\n", "CLAUDE.md": "Ours\n", ".gitattributes": "* text\n"})
    before = project.files()
    plan = install(project, *FIVE, local=True)

    assert project.git("diff", "--name-only") == ""
    assert [entry["path"] for entry in plan.not_written] == ["AGENTS.md"]
    assert "handrail resume" in project.read("CLAUDE.local.md")
    assert "handrail resume" in project.read("GEMINI.md")
    uninstall(project)
    assert project.files() == before


def test_personal_settings_and_files_do_not_reach_the_projection(project):
    configure(project, "claude")
    sync(project)
    personal = 'harnesses = ["cursor"]\n[rules]\ndisable = ["conduct"]\n'
    project.write({"handrail.local.toml": personal, "CLAUDE.local.md": "@AGENTS.md\n"})
    assert not sync(project).changes


def test_kernel_mode_and_the_budget_list_rules_by_id(project):
    project.write(
        {
            f".handrail/rules/{name}.md": rule(f"- {name} " + "word " * 100, priority=name)
            for name in ("hard", "command", "convention", "style")
        }
    )

    def listed(setting):
        configure(project, more=f"[rules]\n{setting}")
        sync(project)
        return project.read("AGENTS.md").partition("rules show ID`: ")[2].partition(".\n")[0]

    assert listed("") == ""
    assert listed("budget = 2400") == "`style`"
    assert listed("budget = 0") == "`convention`, `style`"
    assert listed('mode = "kernel"') == "`convention`, `style`"
    assert "- style word" in project.run("rules", "show", "style").out


@pytest.mark.parametrize("size", [29_000, 31_000, 40_000])
def test_no_rule_lies_past_the_cap(project, size):
    mine = ("x" * 99 + "\n") * (size // 100)
    project.write({"AGENTS.md": mine, ".handrail/rules/long.md": rule("- " + "word " * 1000)})
    install(project, "codex")

    loaded = project.read("AGENTS.md").encode()[:32_768].decode()
    assert "handrail resume" in loaded and "`long`" in loaded and END in loaded
    uninstall(project)
    assert project.read("AGENTS.md") == mine


def test_claude_gets_a_copy_and_an_earlier_import_stays_until_init(project):
    project.write({"CLAUDE.md": f"See `@AGENTS.md`\n\n{BEGIN}\n\n@AGENTS.md\n\n{END}\n"} | MONEY)
    configure(project, "claude")
    sync(project)
    assert "\n@AGENTS.md\n" in project.read("CLAUDE.md")
    project.run("init", "--yes")
    text = project.read("CLAUDE.md")
    assert "\n@AGENTS.md\n" not in text and "integer cents" in text


def test_baselines_come_first_and_keep_the_root_setting(project):
    project.write({".editorconfig": "root = true\n\n[*]\ninsert_final_newline = false\n"})
    sync(project)
    assert "handrail" not in project.read(".editorconfig")
    assert not (project.root / ".gitattributes").exists()
    for more in ("[rules]\nbaselines = true", ""):  # once there, they stay
        configure(project, more=more)
        sync(project)
    text = project.read(".editorconfig")
    assert text.startswith("# handrail:begin") and text.index("root = true") < text.index("[*]")
    assert text.endswith("insert_final_newline = false\n")

    configure(project, more="[rules]\nbaselines = false")
    sync(project)
    assert "handrail" not in project.read(".editorconfig")
    assert not (project.root / ".gitattributes").exists()


def test_substitutions_shadowing_and_locked_winners(project):
    body = '- Ask {{owner}}.\n- Be brief. <!-- handrail-variants: tone b="Say little." -->'
    project.write({".handrail/rules/conduct.md": rule(body)})
    configure(project, more='[rules.substitutions]\nowner = "the release team"')
    sync(project)
    assert "- Ask the release team.\n- Be brief.\n" in project.read("AGENTS.md")
    assert "Never weaken" not in project.read("AGENTS.md")

    stored = json.loads(project.read(LOCK))
    winners = {"conduct.tone": {"winner": "b", "p": 0.01}}
    project.write({LOCK: json.dumps(stored | {"variants": winners, "later": 1})})
    sync(project)
    assert "- Say little.\n" in project.read("AGENTS.md")
    assert json.loads(project.read(LOCK)).items() >= {"variants": winners, "later": 1}.items()


def test_a_chosen_set_is_projected_into_any_folder(project, tmp_path):
    project.write(MONEY)
    chosen = [catalogue.load(Plan(project.repo, "test")).named("money")]
    (folder := tmp_path / "export").mkdir()

    projection.into_folder(str(folder), READERS, projection.Choice(["claude"], rules=chosen))
    text = (folder / "AGENTS.md").read_text()
    assert "integer cents" in text and "## Handrail" not in text
    projection.into_folder(str(folder), READERS, projection.Choice(["claude"], rules=[]))
    assert not (folder / "AGENTS.md").exists() and not (folder / "CLAUDE.md").exists()


def test_a_link_out_of_the_project_is_not_written_through(project, tmp_path):
    (outside := tmp_path / "shared.md").write_text("Everyone's\n")
    (project.root / "AGENTS.md").symlink_to(outside)
    plan = install(project, "codex")
    assert outside.read_text() == "Everyone's\n" and plan.not_written[0]["path"] == "AGENTS.md"


def test_sync_previews_and_exits_1_until_it_is_applied(project):
    project.write(MONEY)
    before = project.files()
    assert "+- Amounts are integer cents." in project.run("sync", "--diff", code=1).out
    assert project.files() == before
    project.run("sync", "--yes")
    where = {one["id"]: one["where"] for one in project.json("sync", "--explain")["rules"]}
    assert where["money"] == ["AGENTS.md"] and where["go"] == ["left out: applies to go"]


def test_a_marked_line_is_dropped_where_the_repository_shows_its_facts(project):
    style = (
        "- Indent with\n  tabs. <!-- handrail-inferable-when: go + gate:format -->\n"
        "- Name things well.\n\n"
        "Use the\nwrapper. <!-- simt-inferable-when: go -->\n\n"
        "Run the card. <!-- simt-inferable-when: card:test -->\n"
    )
    only = "Use Go. <!-- handrail-inferable-when: go -->\n"
    project.write(
        {".handrail/rules/style.md": style, ".handrail/rules/only.md": only, "go.mod": ""}
    )
    sync(project)
    assert "- Indent with\n  tabs.\n" in project.read("AGENTS.md")
    project.write({"handrail.toml": '[gates]\npre_commit = ["format"]\n'})
    reply = project.json("sync", "--explain", "--yes")
    where = {one["id"]: one["where"] for one in reply["rules"]}
    assert where["style"][1:] == [
        "dropped “Indent with tabs.” as inferable from go + gate:format",
        "dropped “Use the wrapper.” as inferable from go",
        "kept “Run the card.”: nothing shows card:test",
    ]
    assert where["only"][0] == "left out: every line is inferable"
    assert "## style\n\n- Name things well.\n\nRun the card.\n" in project.read("AGENTS.md")
    assert "Use the\nwrapper." in project.json("rules", "show", "style")["body"]
    assert project.json("check", "--frozen")["findings"] == []


def test_what_a_local_set_up_syncs_later_stays_out_of_git(project):
    project.run("init", "--local", "--harness", "claude", "--yes")
    project.commit(SCOPED | {"src/api/a.py": "", "a.proto": ""})
    project.run("sync", "--yes")
    assert "Version every" in project.read(".claude/rules/api.md")
    assert project.git("status", "--porcelain") == ""
    assert project.json("check", "--frozen")["findings"] == []


def test_a_full_root_file_does_not_cost_other_agents_a_package_s_rules(project):
    project.write({"AGENTS.md": "x" * 40_000, "web/package.json": "{}"})
    plan = install(project, "codex", "opencode", packages=("web",))
    assert "## Node" in project.read("web/AGENTS.md")
    assert any(note.startswith("web/AGENTS.md") and "codex" in note for note in plan.notes)
