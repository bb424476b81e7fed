"""The environment that checks run in: the owner's, whoever asks for them."""

import os
import re

from handrail.core.repo import Repo
from handrail.goals.model import Run
from handrail.testing import tool_path
from handrail.testing.runners import table

# Other variables that steer a runner, such as MAVEN_OPTS, can hold a password.
_SAFE_TO_STORE = re.compile(
    r"PATH|SHELL|ENV|BASH_ENV|VIRTUAL_ENV|G?MAKEFLAGS|MAKEFILES|GOFLAGS|RUSTFLAGS|NODE_(OPTIONS|PATH)"
    r"|PYTHON(PATH|HOME|OPTIMIZE|WARNINGS)|PYTEST_(ADDOPTS|PLUGINS|DISABLE_PLUGIN_AUTOLOAD)"
)


def steering_names() -> list[str]:
    return sorted(table.steering(os.environ))


def stored_values() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if _SAFE_TO_STORE.fullmatch(name)}


def restore(run: Run) -> None:
    """In the check process: put back what was stored, and drop what the owner had not set."""
    strays = set(steering_names()) - set(run["steering"]) if "steering" in run else set()
    for name in strays.union(stored_values()):
        del os.environ[name]
    os.environ.update(run["environment"])


def for_checks(repo: Repo) -> dict[str, str]:
    """What every check gets on top of that."""
    # Bytecode from a run in the same second as an edit could be taken for the edited source's.
    return {"PYTHONDONTWRITEBYTECODE": "1"} | tool_path.environment(repo, node_first=False)
