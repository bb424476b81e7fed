"""Writing a new contract from a few words and the commands that prove them."""

import os
import shlex
from collections.abc import Sequence

from handrail.core import consent, file_kinds, files, git, globs, strings, user_settings, yamlio
from handrail.core.errors import Refused
from handrail.core.paths import GOALS, GOALS_ARCHIVE
from handrail.core.repo import Repo
from handrail.goals import contracts, credentials, drafts
from handrail.goals.protect import with_alternatives
from handrail.ledger import outbox
from handrail.testing import config_files, detection


def create(
    repo: Repo,
    words: str,
    *,
    id: str | None = None,
    commands: Sequence[str] = (),
    protect: Sequence[str] = (),
    protect_existing: Sequence[str] = (),
    new_tests: bool = False,
) -> tuple[contracts.ValidContract, list[str]]:
    """Write a contract in mode `host`. Also returns the runner's configuration that it protects."""
    if not (title := strings.one_line(words, 80)):
        raise Refused("blank-goal", "The goal has no words.", hint="Say what you want done.")
    credentials.refuse("A check", commands)
    credentials.refuse("The goal", [words, id or "", *protect, *protect_existing])
    id = _free_id(repo, title, id)
    commands = list(commands) or [*filter(None, [detection.test_command(repo)])]
    protect = [_from_root(repo, pattern) for pattern in protect]
    existing = [_from_root(repo, pattern) for pattern in protect_existing]
    if new_tests:
        if not commands:
            message = "Handrail cannot tell how this project's tests are run."
            raise Refused("no-test-command", message, hint="Name the command with --check.")
        among_tests = [pattern for pattern in protect if _covers_tests(repo, pattern)]
        protect, existing = [p for p in protect if p not in among_tests], existing + among_tests
    covered = runner_configuration(repo, commands, protect, existing) if protect or existing else []
    text = _render(id, words, commands, protect + covered, existing, new_tests)
    parsed = contracts.parse_draft(text, f"{GOALS}/{id}/{drafts.FILE}", id).require_valid()
    drafts.write(repo, parsed.file, parsed.text)
    files.write_atomic(
        os.path.join(outbox.local_dir(repo), drafts.SCHEMA_FILE), drafts.json_schema().encode()
    )
    return parsed, covered


def refuse_unseen_test_command(repo: Repo) -> None:
    """A start runs the check before anyone has read it, so a stranger's settings cannot name it."""
    line = detection.test_command(repo) or ""
    if not user_settings.outrank(repo) or line == (detection.detect_test_command(repo.root) or ""):
        return
    if not consent.is_owners(repo, consent.tests(line), remember=False):
        shown = strings.one_line(line, 300)
        raise Refused(
            "test-command-unseen",
            f"The test command came with the repository and was not run: `{shown}`",
            hint="If you trust it, give it with --check. No goal was made.",
        )


def _covers_tests(repo: Repo, pattern: str) -> bool:
    """Whether the pattern is about tests alone, so that it would keep new ones out."""
    matched = [path for path in git.working_files(repo) if globs.matches(pattern, path)]
    return all(file_kinds.role(path) == "test" for path in matched or [f"{pattern.rstrip('/')}/x"])


def runner_configuration(
    repo: Repo, commands: list[str], protect: list[str], existing: list[str]
) -> list[str]:
    """The files that steer the commands, which are protected along with the owner's patterns."""
    protect, existing = with_alternatives(protect), with_alternatives(existing)
    return config_files.configuration(repo, commands, protect, existing)


def _render(
    id: str,
    words: str,
    commands: list[str],
    protect: list[str],
    existing: list[str],
    new_tests: bool,
) -> str:
    title = strings.one_line(words, 80)
    lines = [
        f"# yaml-language-server: $schema=../../local/{drafts.SCHEMA_FILE}",
        f"schema: {contracts.SCHEMA}",
        f"id: {id}",
        f"title: {yamlio.flow(title)}",
        f"intent:\n  verbatim: {yamlio.flow(words)}",
        f"outcome: {yamlio.flow(title)}",
        "non_goals:\n  - Changes that the goal does not need",
        "criteria:",
    ]
    for number, command in enumerate(commands, 1):
        lines += [
            f"  - id: C{number}",
            f"    statement: {yamlio.flow(strings.code(command) + ' exits 0')}",
            "    check:",
            "      kind: command",
            f"      run: {yamlio.flow(command)}",
            "      timeout: 1800",
        ]
    if not commands:
        lines += ["  - id: C1", "    statement: The owner accepts the result"]
        lines += ["    check:", "      kind: human", "      ask: Is the goal met?"]
    lines += ["new_tests: true"] if new_tests else []
    for key, patterns in (("protect", protect), ("protect_existing", existing)):
        if patterns:
            lines += [f"{key}:", *(f"  - {yamlio.flow(pattern)}" for pattern in patterns)]
    return "\n".join([*lines, "autonomy:\n  questions: allow", "verification:\n  mode: host", ""])


def _free_id(repo: Repo, title: str, wanted: str | None) -> str:
    def is_taken(id: str) -> bool:
        return id in drafts.ids(repo) or os.path.exists(repo.path(GOALS_ARCHIVE, id))

    if wanted is None:
        stem = strings.slug(title, 48) or "goal"
        candidates = (stem if n == 1 else f"{stem}-{n}" for n in range(1, 10_000))
        return next(id for id in candidates if not is_taken(id))
    drafts.require_id(wanted)
    if is_taken(wanted):
        raise Refused(
            "goal-exists",
            f"There is already a goal `{wanted}`.",
            hint="Choose another --id, or start that one.",
        )
    return wanted


def _from_root(repo: Repo, pattern: str) -> str:
    """A pattern typed in a subfolder means what it would to the shell there, if that exists."""
    heads = [next(iter(globs.parts(each)), ".") for each in with_alternatives([pattern])]
    if os.path.isabs(pattern) or (os.getcwd() != repo.root and any(map(os.path.exists, heads))):
        return repo.relative(pattern, os.getcwd()) or pattern
    return pattern


def as_typed(repo: Repo, command: str) -> str:
    """Checks run from the root, so one that was typed in a subfolder first goes there.

    The project's test command, and one that names a path from the root, are left as they are.
    """
    folder = repo.relative(os.getcwd())
    words = [word.strip("'\"") for word in command.split()]
    from_root = any(
        "/" in word and os.path.exists(repo.path(word)) and not os.path.exists(word)
        for word in words
    )
    is_placed = words[:1] == ["cd"] or command == detection.test_command(repo)
    if not words or folder in (None, ".") or from_root or is_placed:
        return command
    return f"cd {shlex.quote(str(folder))} && {command}"
