import json
import tomllib

import pytest

from handrail.core.paths import LOCK
from handrail.documents import vendored_packs
from handrail.edits.changes import Plan
from handrail.guards import leases
from handrail.rules import catalogue
from tests.rules.helpers import configure, rule

PACK = {"pack.json": b'{"name": "house"}', "rules/tone.md": b"- Be brief.\n"}
MANIFEST = {
    "id": "shop",
    "stack": ["go"],
    "mode": "full",
    "budget": {"bytes": 9000},
    "limits": {"coverage": 80, "fileLines": {"warn": 300, "error": 900}},
    "gates": {
        "preCommit": ["lint", "secret-scan"],
        "prePush": ["test"],
        "commands": {"lint": "go vet ./...", "test": "go test ./..."},
        "cwd": {"test": "api"},
        "evidence": "block",
    },
    "substitutions": {"team": "Payments"},
    "surfaces": ["opencode", "claude-md"],
    "packs": [
        {"name": "house", "version": "1", "source": "x", "digest": vendored_packs.digest_of(PACK)}
    ],
    "federation": {"peers": ["../other"], "token": None},
    "homeGrown": {"a": 1},
}
RUN = {"v": 1, "ts": "2026-01-02T03:04:05Z", "tree": "a" * 40, "cmd": "go test", "exit": 0}
REGION = "<!-- simt-dev:begin -->\nOld rules\n<!-- simt-dev:end -->"
SIMT = {
    "simt.json": "\ufeff" + json.dumps(MANIFEST),
    "simt-dev.lock.json": json.dumps({"variants": {"money.unit": {"winner": "b"}}}),
    ".simt/profiles/money.md": rule(
        '- Ask {{team}}.\n- Cents. <!-- simt-variants: unit b="Whole cents." -->',
        **{"simt-id": "money", "simt-priority": "hard"},
    ),
    ".simt/ledger.jsonl": json.dumps(RUN) + '\n{"torn',
    ".simt/local/leases.json": json.dumps(
        {"leases": [{"path": "api/a.go", "session": "other", "expiresAt": 4102444800000}]}
    ),
    ".simtignore": "# Keys\n*.pem\n",
    ".editorconfig": "# simt:begin\n[*]\nindent_size = 2\n# simt:end\n",
    "AGENTS.md": f"Above\n\n{REGION}\n\nBelow\n",
    "api/AGENTS.md": f"{REGION}\n",
    "api/package.json": "{}",
} | {f".simt/packs/house/{name}": data for name, data in PACK.items()}


def test_a_simt_project_is_converted_and_nothing_is_deleted(project):
    project.commit(SIMT)
    before = project.files()
    assert "handrail import" in project.run("ignore", code=2).err
    project.run("import")
    assert project.files() == before and project.records("check_run") == []

    said = project.run("import", "--yes").out
    assert "`federation` is kept" in said and "unused" in said and "homeGrown" in said
    assert all(project.files()[name] == data for name, data in before.items() if "simt" in name)
    settings = tomllib.loads(project.read("handrail.toml"))
    assert settings["gates"] == {
        "pre_commit": ["lint", "secret-scan"],
        "pre_push": ["test"],
        "evidence": "block",
        "commands": {"lint": "go vet ./...", "test": {"run": "go test ./...", "cwd": "api"}},
    }
    assert (settings["harnesses"], settings["packages"]) == (["claude", "opencode"], ["api"])
    assert settings["federation"] == {"peers": ["../other"]}
    assert (settings["rules"]["budget"], settings["limits"]["file_lines"]["error"]) == (9000, 900)
    text = project.read("AGENTS.md")
    assert text.startswith("Above\n\n<!-- handrail:begin") and text.endswith("-->\n\nBelow\n")
    for part in ("Ask Payments.", "Whole cents.", "Be brief.", "## Go", "max-file-lines"):
        assert text.count(part) == 1
    assert "simt" not in text and "indent_size = 2" in project.read(".editorconfig")
    assert "*.pem" in project.read(".cursorignore")
    assert json.loads(project.read(LOCK))["variants"] == {"money.unit": {"winner": "b"}}
    assert [lease["path"] for lease in leases.live(project.repo)] == ["api/a.go"]
    assert project.json("check", "--frozen")["findings"] == []

    assert project.json("import", "--yes")["files"] == []
    (run,) = project.records("check_run")
    assert (run["time"], run["data"]["origin"]) == ("2026-01-02T03:04:05.000Z", "observed")


@pytest.mark.parametrize(
    ("manifest", "named"), [('{\n"id": }', "simt.json:2"), ('{"mode": "tiny"}', "rules.mode")]
)
def test_a_bad_manifest_is_named_and_nothing_is_written(project, manifest, named):
    project.write(SIMT | {"simt.json": manifest})
    before = project.files()
    assert named in project.run("import", "--yes", code=3).err
    assert project.files() == before


HAND_WRITTEN = {
    "CLAUDE.md": "# Shop\n\nRun the linter before each commit.\n",
    ".cursor/rules/ui.mdc": "---\ndescription: UI\nglobs: *.tsx,web/**\n---\nUse the theme.\n",
    ".claude/rules/db.md": '---\npaths:\n  - "db/**"\n  - "*.sql"\n---\nNever drop a column.\n',
}


def test_a_tracker_and_local_models_work_as_they_did(project):
    states = [
        {"id": "todo", "write": "Pendiente", "read": ["nuevo"]},
        {"id": "doing", "write": "En curso", "read": ["en curso"], "role": "started"},
        {"id": "shipped", "write": "Hecho", "read": ["hecho"], "satisfies": True},
        {"id": "parked", "write": "Aparcado", "read": ["aparcado"]},
    ]
    plans = {"directories": [{"kind": "roadmaps", "path": "rumbo"}], "states": states}
    plans |= {"ready": "todo", "columns": {"state": ["estado"], "depends": ["tras"], "lane": ["x"]}}
    chat = {"url": "http://127.0.0.1:9/", "model": "small", "apiKey": "not-for-git"}
    local = {"chat": chat, "embed": {"url": "http://me:not-for-git@127.0.0.1:9", "model": "e"}}
    tracker = "| ID | Estado | Tras |\n|---|---|---|\n| S1 | Hecho | |\n| S2 | nuevo | S1 |\n"
    project.write({"simt.json": json.dumps({"plans": plans, "local": local})})
    project.write({"rumbo/0001-a.md": f"# Plan 0001\n\n{tracker}"})

    said = project.run("import", "--yes").out

    assert project.json("plan", "next")["next"]["id"] == "S2"
    settings = tomllib.loads(project.read("handrail.toml"))
    assert settings["local"] == {"endpoint": "http://127.0.0.1:9/v1", "model": "small"}
    assert "plans.columns.lane, the plan state parked, local.chat.apiKey, local.embed.url." in said
    assert "not-for-git" not in said + project.read("handrail.toml")


def test_hand_written_rules_are_taken_in_on_request(project):
    project.write(HAND_WRITTEN | {"web/a.tsx": "", "db/a.sql": ""})
    configure(project, "claude", "cursor")
    assert "--rules" in project.run("import", "--yes", code=2).err

    said = project.run("import", "--rules", "--yes").out
    scopes = {one.id: one.scope for one in catalogue.load(Plan(project.repo, "rules")).active}
    assert (scopes["ui"], scopes["db"]) == (("**/*.tsx", "web/**"), ("db/**", "**/*.sql"))
    assert all(project.read(name).startswith(text) for name, text in HAND_WRITTEN.items())
    assert "Run the linter" in project.read("AGENTS.md") and "from this file too" in said
    assert "SKIPPED" not in said

    project.run("import", "--rules", "--move", "--yes")
    assert "CLAUDE.md" not in project.files()
    assert project.read(".cursor/rules/ui.mdc").count("Use the theme.") == 1
    assert len(catalogue.load(Plan(project.repo, "rules")).active) == len(scopes)
    assert project.json("check")["findings"] == []


def test_exempt_files_and_every_tracker_folder_are_carried_over(project):
    limits = {"warn": 2, "error": 3, "exclude": ["big.py"], "excludeTextFiles": True}
    manifest = {"limits": {"fileLines": limits}, "plans": {"id": {"pattern": "^[a-z]+$"}}}
    project.commit(
        {
            "simt.json": json.dumps(manifest),
            "docs/research/ideas.md": "| ID | State |\n|-|-|\n| cache | Queued |\n",
            ".simt/profiles/bad.md": "---\nsimt-priority: urgent\n---\nText\n",
        }
        | dict.fromkeys(["big.py", "notes.txt", "other.py"], "x\n" * 9)
    )
    done = project.json("import", "--yes")
    assert [one["path"] for one in done["notWritten"]] == [".simt/profiles/bad.md"]
    assert project.json("plan", "next")["next"]["id"] == "cache"
    findings = project.run("check", "--json", code=1).json["findings"]
    assert [one["file"] for one in findings] == ["other.py"]


def test_settings_with_old_line_ends_are_read_and_changed(project):
    project.write({"handrail.toml": b"[rules]\rbudget = 9000\r", "simt.json": '{"mode": "kernel"}'})
    project.run("import", "--yes")
    assert tomllib.loads(project.read("handrail.toml"))["rules"] == {
        "budget": 9000,
        "mode": "kernel",
    }
