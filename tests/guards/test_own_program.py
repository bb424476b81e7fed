"""An agent cannot end the guards by removing Handrail. No command here is ever run."""

from pathlib import Path

import pytest

import handrail
from handrail.guards import shell_policies
from handrail.harnesses.events import Event
from handrail.shell import prefilter
from tests.support import BIN

PACKAGE = Path(handrail.__file__).parent
REFUSED = [
    *("rm BIN/handrail-hook", "chmod -x BIN/handrail", "mv BIN /tmp/x", ": > BIN/handrail-hook"),
    *("rm ~/.local/bin/handrail*", "rm PACKAGE/hook/main.py", "sed -i d PACKAGE/guards/hooks.py"),
    *('rm "$(which handrail-hook)"', "rm -f $(command -v handrail)"),
    *("python -m pip uninstall -y Handrail", "pip3.12 uninstall handrail", "uv remove handrail"),
    *("uv tool uninstall --all", "pipx uninstall-all", "uv pip uninstall 'handrail[mcp]'"),
]
FREE = [
    *("rm ~/.local/bin/other", "cp BIN/handrail-hook /tmp/x", "uv tool uninstall ruff"),
    *("which handrail && rm -f build/$(date +%s).log", "uv tool upgrade handrail", "rm handrail"),
    *("rm -rf PACKAGE/__pycache__", "rm -rf .venv"),
]


@pytest.mark.parametrize("lines", [REFUSED, FREE], ids=["refused", "free"])
def test_the_installed_program_is_the_owners(project, home, lines):
    (home / ".local/bin").mkdir(parents=True)
    (home / ".local/bin/handrail-hook").symlink_to(BIN / "handrail-hook")
    inner = "gates/install/lefthook.py"
    project.write({f".venv/lib/site-packages/handrail/{inner}": (PACKAGE / inner).read_text()})

    def is_refused(line):
        event = Event("before_tool", "test")
        event.cwd, event.repo = str(project.root), project.repo
        event.command = line.replace("BIN", str(BIN)).replace("PACKAGE", str(PACKAGE))
        found = shell_policies.breaches(event) if prefilter.may_matter(event.command) else []
        return any(breach.policy == "self" for breach in found)

    assert [*filter(is_refused, lines)] == (REFUSED if lines is REFUSED else [])
