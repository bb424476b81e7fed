"""All that Handrail writes passes the real Prettier, and a formatter's changes are never drift."""

import shlex
import shutil
from pathlib import Path

import pytest

from tests.compat import stories, transcript
from tests.support import CACHE, Project

pytestmark = pytest.mark.tools
PRETTIER = (shutil.which("node"), CACHE / "tools/bin/prettier")
WRITING = ("setting_up", "session", "goals", "work", "decisions", "plans", "context", "packs")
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


def test_all_that_is_written_passes_prettier(tmp_path, monkeypatch):
    monkeypatch.setattr(Project, "may_fork", True)
    monkeypatch.setattr(transcript, "Stage", Collector)
    for story in (awkward_words, *map(stories.STORIES.get, (*WRITING, "local_models", "bench"))):
        transcript._play(story, tmp_path / story.__name__, False)

    written = Project(tmp_path / "written")
    checked = written.execute(*PRETTIER, "--list-different", ".", code=None)

    assert len(written.files()) > 100
    assert (checked.out, checked.err) == ("", "")
