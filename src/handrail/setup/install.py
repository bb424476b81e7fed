"""Planning `init` and `uninstall`."""

from __future__ import annotations

import shlex

from handrail.core import files, git, settings
from handrail.core.errors import BadConfig, HandrailError
from handrail.core.paths import CONFIG, LOCAL_CONFIG
from handrail.core.repo import Repo
from handrail.edits import undo
from handrail.edits.changes import Plan
from handrail.setup import assembly, git_exclude
from handrail.setup.model import SetupOptions
from handrail.testing import detection


def plan_init(repo: Repo, options: SetupOptions) -> Plan:
    plan = Plan(repo, "init")
    for part in assembly.PARTS:
        if part.install:
            part.install(plan, options)
    if options.local:
        git_exclude.keep_out_of_git(plan)
    return plan


def how_to_share(plan: Plan, options: SetupOptions) -> list[str]:
    """What to commit of an applied plan, and what a colleague has to do."""
    names = [plan.name(change) for change in plan.changes]
    inside = [name for name in names if not name.startswith(("/", ".git/"))]
    if options.local or not inside:
        return []
    listing = ("ls-files", "-zmo", "--exclude-standard", "--")
    if not (shared := git.fields(plan.repo, *listing, *(f":(literal){name}" for name in inside))):
        return []
    return [
        "To share this set-up, commit these. They hold no path of your machine:",
        f"  {shlex.join(['git', 'add', *sorted(shared)])}",
        "A colleague installs Handrail from the same clone, git URL or wheel as you did, with "
        "`uv tool install` or `pipx install`; it is not on PyPI. Then: `handrail init --yes`.",
    ]


def first_goal(repo: Repo) -> str:
    """The command that starts a goal on this project's tests, and protects them."""
    words = ["handrail", "goal", "new", "what you want done"]
    words += ["--check", detection.test_command(repo) or "YOUR TEST COMMAND"]
    if tests := detection.test_glob(git.working_files(repo)):
        words += ["--protect", tests]
    return shlex.join([*words, "--start"])


def plan_uninstall(repo: Repo) -> Plan:
    """What is ours is found by its content, so this works in anyone's clone."""
    try:
        settings.current(repo)  # also makes the clone remember its workspace id
    except BadConfig:
        repo.planned_config = {}  # a broken configuration must not keep anyone from leaving
    plan = Plan(repo, "uninstall")
    for part in reversed(assembly.PARTS):
        if part.remove:
            part.remove(plan)
    git_exclude.remove(plan)
    _restore_originals(plan)
    return plan


def _restore_originals(plan: Plan) -> None:
    """Recognition cannot tell a file that held `{}` from one that we made. The undo sets can."""
    configs = {plan.repo.path(name): name for name in (CONFIG, LOCAL_CONFIG)}
    earlier = {change.target: change.before for change in plan.changes}
    earlier |= {path: plan.read_bytes(path) for path in configs if path not in earlier}
    present = dict(earlier)
    for path in reversed(undo.sets(plan.repo)):
        try:
            command, written = undo.read(plan.repo, path)
        except HandrailError:
            break
        if command != "init" and not command.endswith("hooks install"):
            continue
        for file in written:
            if file.target in earlier and files.digest(earlier[file.target]) == file.after_digest:
                earlier[file.target] = file.before
    for target, original in earlier.items():
        is_ours = target not in configs and b"handrail" in (original or b"")
        in_git = target.startswith(plan.repo.common_dir + "/") and "/hooks/" in target
        if original != present[target] and not is_ours and not in_git:
            plan.write(target, original)
            plan.not_written = [f for f in plan.not_written if f["path"] != configs.get(target)]
