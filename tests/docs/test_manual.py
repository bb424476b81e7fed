"""The manual stays true: its examples run, and what it names exists."""

import re
from pathlib import Path

import click
import pytest

from handrail.cli import app
from handrail.goals import contracts
from scripts import write_reference
from tests.support import Project

ROOT = Path(__file__).parents[2]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/**/*.md"))]
MANUAL = [str(page.relative_to(ROOT)) for page in PAGES if page.parent != ROOT]
FIRST_READ = ("README", "getting-started")
"""`./dev test` runs these pages' shell examples, and `./dev test-slow` the others'."""
SOURCES = [path for path in ROOT.glob("src/**/*") if path.suffix in (".py", ".md", ".yml", ".js")]

SHOP = {
    "pytest.ini": "[pytest]\npythonpath = .\n",
    "src/money.py": "def total(cents):\n    return cents // 100\n",
    "tests/test_money.py": "def test_nothing_is_free():\n    import src.money\n",
}
FAILING = {
    "tests/test_round.py": "from src.money import total\n\ndef test_up():\n    assert total(199) == 2\n"
}
# Other programs are left out. A line that needs an agent, a model, a remote or a made-up id is
# only parsed; the feature's own tests run it.
PRELUDE = """set -e -o pipefail
for other in claude gh jq uv pipx; do eval "$other() { cat > /dev/null; }"; done
handrail() {
    case "$*" in
        "goal run"* | bench* | *--local* | *--open* | *" c-"* | *--require-measured* | "pack add"* | "pack publish"*)
            command handrail "$@" --help > /dev/null ;;
        *) command handrail "$@" ;;
    esac
}
"""


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```$", page.read_text("utf-8"))


def with_blocks(language):
    pages = [
        page
        for page in PAGES
        if any("handrail" in block or language != "sh" for block in blocks(page, language))
    ]
    slow = [page for page in pages if language == "sh" and page.stem not in FIRST_READ]
    cases = [pytest.param(page, marks=[pytest.mark.slow] * (page in slow)) for page in pages]
    return pytest.mark.parametrize("page", cases, ids=lambda page: page.stem)


@with_blocks("sh")
def test_the_shell_examples_run(home, page):
    project = Project.create(home / "code/shop")
    (home / "code/house-style").mkdir()
    script = "".join(block for block in blocks(page, "sh") if "./dev" not in block)
    project.commit(SHOP | (FAILING if "goal new" in script else {}))
    project.run("init", "--harness", "claude", "--yes")
    project.commit(message="Set up Handrail")
    project.prompt("Why are totals a cent short?")
    project.write({"src/cart.py": "share = 1 / 0\n" * 42})
    project.git("add", "-A")
    project.execute("bash", "-c", f"{PRELUDE}set -v\n{script}")


@with_blocks("toml")
def test_the_settings_examples_are_valid(project, page):
    for block in blocks(page, "toml"):
        if not block.startswith("# pack.toml"):
            project.write({"handrail.toml": block})
            project.run("allow")


def test_the_contract_example_is_valid():
    (text,) = blocks(ROOT / "docs/reference/goal-contract.md", "yaml")
    assert contracts.parse(text, "goal.yaml").problems == []


def unknown_word(words):
    """The first command, subcommand or option that does not exist."""
    command = app.root
    for word in words:
        context = click.Context(command)
        if re.fullmatch(r"--[a-z-]+", word):
            if word not in [
                name
                for param in command.get_params(context)
                for name in (*param.opts, *param.secondary_opts)
            ]:
                return word
        elif word == "--":
            break
        elif isinstance(command, click.Group) and re.fullmatch(r"[a-z][a-z-]*", word):
            command = command.get_command(context, word)
            if command is None:
                return word
    return None


def test_every_command_that_a_page_a_skill_or_a_message_names_exists():
    named = {
        (path.name, line)
        for path in PAGES + SOURCES
        for line in re.findall(r"`handrail ([a-z][^`\n]*)`", path.read_text("utf-8"))
        if line.split()[0] not in ("agent-hook", "git-hook", "help")  # these bypass click
    }
    assert len(named) > 100
    assert [(name, line) for name, line in sorted(named) if unknown_word(line.split())] == []


def test_every_link_leads_somewhere():
    def anchors(page):
        headings = re.findall(r"(?m)^#+ (.*)", page.read_text("utf-8"))
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    broken = []
    for page in PAGES:
        prose = re.sub(r"(?ms)^```.*?^```$|`[^`\n]*`", "", page.read_text("utf-8"))
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / file if file else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append((page.name, file, anchor))
    assert broken == []


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [page for page in MANUAL if f"({page}" not in readme] == []


def test_nothing_that_is_installed_points_into_the_source_tree():
    """Whoever installed Handrail has neither its manual nor its scripts."""
    own = [*MANUAL, "ARCHITECTURE.md", "CONTRIBUTING.md", "src/handrail/", "./dev "]
    texts = {path: path.read_text("utf-8") for path in SOURCES}
    assert [(path.name, name) for path in texts for name in own if name in texts[path]] == []
    pages = {name for text in texts.values() for name in re.findall(r"docs/[\w-]+\.md", text)}
    assert pages == set()


@pytest.mark.parametrize("name", write_reference.PAGES)
def test_the_references_are_current(name):
    assert (write_reference.DOCS / name).read_text("utf-8") == write_reference.PAGES[name](), (
        "Run ./dev docs"
    )
