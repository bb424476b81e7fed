import json

import pytest

from handrail.core import yamlio


def skill(name, description, body="Do it.", **more):
    header = {"name": name, "description": description} | more
    return "\n".join(["---", *(f"{k}: {v}" for k, v in header.items()), "---", body, ""])


def names(reply):
    return [one["name"] for one in reply["skills"]]


@pytest.fixture
def project(project):
    project.commit(
        {
            ".handrail/skills/migrations/SKILL.md": skill(
                "migrations", "Add or change a database column.", "Run [alembic](run.sh)."
            ),
            ".handrail/skills/migrations/run.sh": "alembic upgrade head\n",
            ".claude/skills/release/SKILL.md": skill("release", "Tag a version.", paths="dist/**"),
        }
    )
    return project


def test_the_index_keeps_to_its_budget_and_counts_what_it_drops(project):
    whole, cut = project.json("skills", "index"), project.json("skills", "index", "--budget", "20")

    assert {"migrations", "release", "handrail-record"} <= {*names(whole)}
    assert names(cut) == ["migrations", "release"]
    assert cut["estimatedTokens"] <= 20
    assert (whole["omitted"], cut["omitted"]) == (0, len(whole["skills"]) - 2)


def test_brief_goes_by_description_and_paths_and_find_reads_bodies_too(project):
    assert names(project.json("skills", "brief", "add a database column")) == ["migrations"]
    assert names(project.json("skills", "brief", "shrink dist/app.js")) == ["release"]
    assert names(project.json("skills", "brief", "alembic")) == []
    assert names(project.json("skills", "find", "alembic")) == ["migrations"]


def test_why_gives_the_words_that_counted(project):
    (chosen,) = project.json("skills", "why", "migrations", "--task", "database column")["skills"]
    (passed,) = project.json("skills", "why", "release", "database column")["skills"]

    assert chosen in project.json("skills", "why", "--task", "database column")["skills"]
    assert chosen["chosen"]
    assert [reason["word"] for reason in chosen["reasons"]] == ["database", "column"]
    assert (passed["name"], passed["chosen"], passed["reasons"]) == ("release", False, [])


def test_show_reads_a_file_however_it_was_saved(project):
    path = ".handrail/skills/migrations/SKILL.md"
    clean = project.json("skills", "show", "migrations")
    project.write({path: "\ufeff" + project.read(path).replace("\n", "\r\n")})

    assert (clean["body"], clean["resources"]) == ("Run [alembic](run.sh).", ["run.sh"])
    assert project.json("skills", "show", "migrations") == clean
    assert "Did you mean `release`?" in project.run("skills", "show", "relase", code=2).err


def test_a_broken_skill_is_named_and_the_rest_still_work(project):
    project.write({".agents/skills/bare/SKILL.md": "No front matter.\n"})

    done = project.run("skills", "index")

    assert ".agents/skills/bare/SKILL.md has no `name`" in done.err
    assert "migrations" in done.out


def test_eval_counts_misses_and_extras(project):
    cases = [
        {"task": "add a database column", "expect": ["migrations"]},
        {"task": "ship it", "expect": ["release"]},
        {"task": "publish it", "expect": ["release"]},
        {"task": "release the lock", "expect": []},
    ]
    project.write({".handrail/skills/eval.yaml": json.dumps(cases), "bad.yaml": "- task: x\n"})

    found = project.json("skills", "eval")

    assert (found["precision"], found["recall"]) == (0.5, 0.333)
    assert project.json("skills", "eval", "bad.yaml", code=2)["code"] == "bad-cases"


def test_install_previews_copies_resources_and_spares_an_edited_copy(project):
    install = ("skills", "install", "migrations", "--harness", "claude")
    copy, before = ".claude/skills/migrations/SKILL.md", project.files()
    project.run(*install)
    assert project.files() == before

    project.run(*install, "--yes")
    assert project.read(".claude/skills/migrations/run.sh") == "alembic upgrade head\n"
    assert project.json(*install)["files"] == []

    project.write({copy: (edited := project.read(copy).replace("Run", "Never run"))})
    project.run(*install, "--yes")
    assert project.read(copy) == edited


def test_install_is_undone_by_uninstall(project):
    before = project.files()
    project.run("skills", "install", "--harness", "all", "--yes")
    assert ".codex/agents/handrail-operator.toml" in project.files()

    project.run("uninstall", "--yes")

    assert project.files() == before


def test_compile_gives_the_agent_skills_layout(project):
    text = "---\nowner: ops\nkeywords: [pager, alert]\n---\n# On call\n\nAnswer: a page.\n"
    project.write({"notes/Café Duty.md": text})

    project.run("skills", "compile", "notes/Café Duty.md", "--yes")

    front, body = yamlio.split_front_matter(project.read(".agents/skills/cafe-duty/SKILL.md"), "")
    assert front.value == {
        "name": "cafe-duty",
        "description": "Answer: a page.",
        "metadata": {"owner": "ops", "keywords": "pager, alert"},
    }
    assert "# On call" in body
    assert names(project.json("skills", "brief", "the pager rang")) == ["cafe-duty"]
    assert project.json("graph", "lint")["findings"] == []


def test_lint_names_each_fault(project):
    faulty = {
        "bare": ("skill-invalid", "No front matter.\n"),
        "folder": ("skill-name", skill("other", "x")),
        "linked": ("skill-link", skill("linked", "x", "[a](gone.md) `[b](code.md)`")),
        "loop": ("skill-cycle", skill("loop", "x", requires="loop")),
        "needy": ("skill-requires", skill("needy", "x", requires="nobody")),
        "wordy": ("skill-description", skill("wordy", "x" * 1025)),
    }
    project.write({f".agents/skills/{name}/SKILL.md": text for name, (_, text) in faulty.items()})

    findings = project.json("graph", "lint", code=1)["findings"]

    assert [(f["file"].split("/")[2], f["code"]) for f in findings] == [
        (name, code) for name, (code, _) in faulty.items()
    ]


@pytest.mark.parametrize(
    ("old", "new"),
    [("Run ", "Never run "), ("Add or", "Drop or"), ("[alembic](run.sh).", "")],
    ids=["body", "description", "end-removed"],
)
def test_lint_warns_of_a_copy_whose_source_has_changed(project, old, new):
    source = ".handrail/skills/migrations/SKILL.md"
    project.run("skills", "install", "migrations", "--harness", "claude", "--yes")
    assert project.json("graph", "lint")["findings"] == []

    project.write({source: project.read(source).replace(old, new)})

    assert [f["code"] for f in project.json("graph", "lint")["findings"]] == ["skill-differs"]


def test_skills_are_found_in_groups_and_read_as_agents_read_them(project):
    project.write(
        {
            "skills/backend/reprice/SKILL.md": "---\ndescription: Use when: a price moves\n---\nGo.\n",
            "skills/backend/reprice/examples/toy/SKILL.md": skill("toy", "An example."),
            "skills/ops/eu/release/SKILL.md": skill("release", "Ship.", "Another way."),
        }
    )
    done = project.run("skills", "index", "--json")
    found = {one["name"]: one["description"] for one in done.json["skills"]}
    assert found["reprice"] == "Use when: a price moves" and "toy" not in found
    assert ".claude/skills/release/SKILL.md is left out" in done.out + done.err
    findings = project.run("graph", "lint", "--json", code=1).json["findings"]
    assert {one["code"] for one in findings} == {"skill-invalid", "skill-differs"}
