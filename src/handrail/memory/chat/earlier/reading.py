"""What is worth keeping of a transcript: prompts, final replies, edited files and test runs."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from handrail.core import clock
from handrail.core.repo import Repo
from handrail.harnesses.events import Event
from handrail.harnesses.history import Clone, Skipped, Step, Transcript
from handrail.ledger.activity import PastRunData
from handrail.memory.chat import previews
from handrail.shell import prefilter
from handrail.testing import reach, report, steps, watched

_OUR_PROMPTS = (
    *("Handrail: the ", "Handrail holds this session ", "Handrail is still verifying"),
    *("Handrail ran `", "Nobody is watching this run."),
)
_LONGEST_COMMAND = 20_000
_OUTPUT_END = 100_000
_COMMAND_CHARS = 200


@dataclass
class PastExchange:
    """A prompt and what followed it. Nothing in it is redacted yet."""

    key: str
    """The same wherever a fork or a resumed session repeats it."""
    time: int
    ended: int
    worktree: Repo
    branch: str
    prompt: str
    replies: list[tuple[int, str]] = field(default_factory=list)
    edited: dict[tuple[str, str], None] = field(default_factory=dict)
    """Each file's folder of reference, and its path as the tool was given it."""
    runs: list[PastRunData] = field(default_factory=list)


def exchanges(
    transcript: Transcript, clone: Clone, test_command: str, skipped: Skipped
) -> Iterator[PastExchange]:
    current: PastExchange | None = None
    said: tuple[int, str] | None = None
    commands: dict[str, Event] = {}
    time, now = transcript.started, clock.now_ms()
    for step in _then_an_end(transcript.steps(skipped)):
        event = step.event
        time = min(max(step.time or time, 0), now)
        if event.kind in ("prompt", "session_end"):
            if current and said:
                current.replies.append(said)
            said = None
            if event.kind == "prompt" and not _is_a_persons(event):
                continue
            if current:
                root = current.worktree.root
                runs = (_run(one, root, test_command) for one in commands.values())
                current.runs = [*{run["cmd"]: run for run in runs if run}.values()]
                yield current
            current, commands = _begun_by(step, time, clone), {}
        elif current:
            current.ended = max(current.ended, time)
            if event.kind == "before_tool":
                said = None
            elif event.message and event.message.strip():
                said = (current.ended, event.message)
            if not event.failed:
                current.edited |= dict.fromkeys((event.cwd, edit.given) for edit in event.edits)
            if event.command and prefilter.may_run_tests(event.command, test_command):
                commands.pop(event.command, None)  # the last run is how it stood
                commands[event.command] = event


def _then_an_end(found: Iterator[Step]) -> Iterator[Step]:
    yield from found
    yield Step(None, Event("session_end", ""))


def _is_a_persons(event: Event) -> bool:
    words = event.prompt.strip()
    return bool(words) and not event.synthetic and not words.startswith(_OUR_PROMPTS)


def _begun_by(step: Step, time: int, clone: Clone) -> PastExchange | None:
    """None when the session had been resumed in another project."""
    event = step.event
    if not (worktree := clone.worktree_of(event.cwd)):
        return None
    identity = f"{event.harness} {step.origin or time} {event.prompt}".encode(errors="replace")
    key = hashlib.sha256(identity).hexdigest()[:16]
    return PastExchange(key, time, time, worktree, step.branch, event.prompt)


_follow = lru_cache(maxsize=1024)(reach.follow)


def _run(event: Event, root: str, test_command: str) -> PastRunData | None:
    """Only a known pass or a known failure is kept, as with a run that a hook sees."""
    line, output = event.command, event.output
    if len(line) > _LONGEST_COMMAND or (event.exit_code is None and not output):
        return None
    if len(output) > 2 * _OUTPUT_END:
        output = f"{output[:_OUTPUT_END]}\n{output[-_OUTPUT_END:]}"
    found = _follow(line, event.cwd)
    reading = watched.read(line, found, output, event.exit_code, root=root, configured=test_command)
    if reading is None or reading.outcome not in ("passed", "failed"):
        return None
    if len(reading.places) == 1:  # so that it is the same check however its output was filtered
        line = steps.of(line)[reading.places[0]].text
    return {
        "cmd": previews.shorten(line, _COMMAND_CHARS),
        "passed": reading.outcome == "passed",
        "tests": report.counts(reading.tests),
    }
