"""All that Handrail writes passes the real Prettier, and a formatter's changes are never drift."""

import json
import shlex
import shutil
from pathlib import Path

import pytest

from tests.compat import stories, transcript
from tests.goals.goals import Shop
from tests.support import CACHE, Project

pytestmark = pytest.mark.tools
PRETTIER = (shutil.which("node"), CACHE / "tools/bin/prettier")
WRITING = (
    "setting_up",
    "session",
    "goals",
    "work",
    "decisions",
    "plans",
    "context",
    "packs",
    "local_models",
    "bench",
)
AWKWARD = """Don't "round" a_b * 2, or [x] <T> & `c|d`: 日本語 in C:\\tmp # at all, _ever_"""


class Collector(transcript.Stage):
    """Keeps a copy of each version of each file that a command wrote."""

    def __call__(self, line, code=0, *, stdin="", text=True):
        self.keeping(lambda: self.here.run(*shlex.split(line), code=code, stdin=stdin))

    def prepare(self, line, **options):
        return self.keeping(lambda: self.here.json(*shlex.split(line), **options))

    def hook(self, *args, **options):
        self.keeping(lambda: super(Collector, self).hook(*args, **options))

    def keeping(self, step):
        before, result = self.here.files(), step()
        written = {
            name: data for name, data in self.here.files().items() if before.get(name) != data
        }
        kept = Project(self.place.parent / "written" / self.place.name / str(len(self.steps)))
        kept.write({n: data for n, data in written.items() if not n.startswith(".handrail/local/")})
        self.steps.append(step)
        return result


def awkward_words(s):
    said, long = shlex.quote(AWKWARD), "src/" + "a-long-folder-name/" * 3
    stories.commit(
        s,
        "Open the shop",
        stories.SHOP | {"lefthook.yml": "pre-commit:\n  commands:\n    a:\n      run: echo\n"},
    )
    s.here.write(
        {".handrail/rules/api.md": f'---\nscope: ["{long}"]\n---\n\n# API\n\n- Be kind.\n'}
    )
    s.here.write(
        {
            "Cargo.toml": "",
            "go.mod": "",
            "pyproject.toml": "",
            "tsconfig.json": "{}\n",
            "package.json": "{}\n",
        }
    )
    s("init --harness all --mcp --yes")
    s("hooks install --yes")
    names = " ".join(
        skill.name
        for skill in Path(stories.__file__).parents[2].glob("src/handrail/assets/skills/*")
    )
    s(f"skills install {names} --harness all --yes")
    s("skills install --harness all --yes")
    s(f"ignore .env {long} '*.pem' --yes")
    s(f"decide {said} --affects {long}a --affects {long}b --yes")
    s("decide Later --supersedes ADR-001 --yes")
    s(
        f"record --kind decision --id a --question {said} --chosen {said} --rejected {said} --rationale {said}"
    )
    s("decide --from a --yes")
    s("digest --level team --out docs/decisions/digest.md")
    s(f"plan new {said} --slice {said} --slice Two --yes")
    s("plan new Audit --review --yes")
    s(f"work new {said} --objective {said}")
    s(f"work entry --title {said}", stdin="Plain.\n")
    s(f"""goal new {said} --id g --check 'test -f "a b"' --protect tests/ --start""")
    s.here.write({"a b": ""})
    s("goal claim --summary Done --evidence C1=tested")
    s("goal verify")
    s("ci --source git+https://example.com/handrail@v1 --yes")
    s("pack new house --yes")
    s("pack add ./house --yes")
    s.here.git("add", "-A")
    s(f"review --block {said} --at AGENTS.md:2")
    candidate = s.prepare("lessons list")["candidates"][0]["id"]
    s(f"lessons review {candidate} --note Plain. --yes")


@pytest.mark.parametrize(
    "played",
    [
        pytest.param([awkward_words], id="every-kind-of-file"),
        pytest.param(
            list(map(stories.STORIES.get, WRITING)), id="stories", marks=pytest.mark.thorough
        ),
    ],
)
def test_all_that_is_written_passes_prettier(played, tmp_path, monkeypatch):
    monkeypatch.setattr(transcript, "Stage", Collector)
    # A person's own skill is copied as it was typed.
    monkeypatch.setattr(stories, "SKILL", stories.SKILL.replace("---\nTag", "---\n\nTag"))
    for story in played:
        transcript._play(story, tmp_path / story.__name__, False)

    written = Project(tmp_path / "written")
    checked = written.execute(*PRETTIER, "--list-different", ".", code=None)

    assert len(written.files()) > 50
    assert (checked.out, checked.err) == ("", "")


STYLE = {
    "useTabs": True,
    "singleQuote": True,
    "semi": False,
    "proseWrap": "always",
    "printWidth": 40,
}
RULE = """\
---
scope: ["src/**"]
---
# Money *matters*

* Amounts are __integer__ cents, and never floats, which drift. <!-- handrail-check: forbid-regex float\\( -->
* Round once, at the very end of a long calculation:

  ```js
  const total = round("cents",sum(prices));
  ```
"""
FORMATTED = {
    "AGENTS.md": "# Shop\n\nBe kind.\n",
    "lefthook.yml": "pre-commit:\n  commands:\n    a:\n      run: echo\n",
    ".handrail/rules/money.md": RULE,
    ".handrail/rules/time.md": "# Time\n\n* Store all times in *UTC*, and convert them only for showing.\n",
    ".handrail/skills/release/SKILL.md": stories.SKILL,
    ".handrail/skills/release/steps.json": '{"steps":\n["tag"]}',
    "tests/price.test.js": 'const assert = require("assert");\nassert.equal(require("../src/price.js"), "right");\n',
    "src/price.js": 'module.exports = "wrong";\n',
}


def format_all(shop):
    shop.write({".prettierrc": json.dumps(STYLE)})
    shop.execute(*PRETTIER, "--write", ".")


def test_what_a_formatter_does_is_no_change(tmp_path):
    shop = Shop.create(tmp_path / "shop")
    shop.commit(FORMATTED | {".prettierrc": json.dumps(STYLE)})
    setting_up = (
        "init --harness claude --harness opencode --harness codex --mcp --yes",
        "hooks install --yes",
        "skills install release handrail-operator --yes",
        "ignore .env --yes",
        "ci --source git+https://example.com/handrail@v1 --yes",
        "sync --yes",
    )
    for line in (
        *setting_up,
        "pack new house --yes",
        "pack add ./house --yes",
        "record --kind decision --id d --question Which? --chosen This --subject tests/price.test.js",
        "digest --level team --out docs/decisions/digest.md",
        f"goal new 'Make the price right, in every one of the places' --id g --check '{PRETTIER[0]} tests/price.test.js' --protect tests/ --start",
    ):
        shop.run(*shlex.split(line))
    shop.write({"src/price.js": 'module.exports = "right";\n'})
    typed = shop.files()

    format_all(shop)

    formatted = shop.files()
    changed = {name for name in typed if typed[name] != formatted[name]}
    assert {
        "AGENTS.md",
        ".handrail/goals/g/goal.yaml",
        ".claude/skills/write-goal/SKILL.md",
    } <= changed
    assert shop.json("check", "--frozen")["findings"] == []
    for line in (*setting_up, "digest --check", "graph lint"):
        shop.run(*shlex.split(line))
    assert shop.files() == formatted
    assert shop.json("show", "--id", "d")["entries"][0]["stale"] is False
    shop.run("goal", "verify")
    assert shop.status["status"] == "complete"
    format_all(shop)
    assert shop.json("goal", "recheck", "g")["ok"]

    shop.write({".handrail/rules/time.md": "# Time\n\n- Store times in TAI.\n"})
    assert "out of date" in shop.run("check", code=1).out
    shop.write({"AGENTS.md": shop.read("AGENTS.md").replace("UTC", "GMT")})
    assert "edited by hand" in shop.run("check", code=1).out

    shop.run("uninstall", "--yes")
    left = shop.files()
    assert not [
        name for name in left if name.startswith((".claude/", ".agents/", ".opencode/", ".codex/"))
    ]
    assert left["AGENTS.md"].decode() == FORMATTED["AGENTS.md"]
    assert b"handrail" not in left["lefthook.yml"] and b"run: echo" in left["lefthook.yml"]
