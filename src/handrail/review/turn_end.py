"""The end of a turn that no goal holds: tell the person how it stands, and catch a false claim."""

from __future__ import annotations

import os
import time
from typing import TYPE_CHECKING, TypedDict

from handrail.core import files, git, state, tree
from handrail.core.repo import Repo
from handrail.goals import open_goal
from handrail.harnesses.events import Event, Verdict

if TYPE_CHECKING:
    from handrail.harnesses.turn_summary import TurnSummary
    from handrail.testing.standing import Standing

_FOLDER = "turn-ends"
_KEPT_DAYS = 7
_READING_SECONDS = 3
_UNDONE = "Handrail: the files are again as they were before this turn."


class _Told(TypedDict):
    """What has been said since the person's prompt. A turn that is held stops more than once."""

    line: str
    sentBack: bool
    changed: bool


def prompt(event: Event) -> None:
    if not (event.synthetic or event.subagent) and os.path.exists(path := _path(event)):
        files.remove(path)
        state.forget_old(os.path.dirname(path), days=_KEPT_DAYS)


def stop(event: Event) -> Verdict | None:
    if event.settings.turns.verify == "off" or event.role or event.subagent or not event.session:
        return None
    is_changed = bool(event.turn and event.turn.paths)
    has_lost = bool(event.turn and event.turn.unkept)
    if not (is_changed or has_lost or event.after_block or _may_claim(event)):
        return None
    before = state.load_shaped(_path(event), _Told(line="", sentBack=False, changed=False))
    verdict = _under_goal(event) if _is_held(event) else _judge(event, before["sentBack"])
    is_undone = event.turn and event.turn.before == event.turn.after and not is_changed
    if before["sentBack"] and before["changed"] and is_undone and not verdict.notice:
        verdict.notice = _UNDONE  # or the last word would be of a failure that is gone
    sent_back = before["sentBack"] or bool(verdict.block)
    told = _Told(line=verdict.notice, sentBack=sent_back, changed=is_changed)
    if verdict.notice == before["line"]:
        return None
    state.save_cache(_path(event), told)
    return verdict


def _path(event: Event) -> str:
    return event.repo.worktree_state(_FOLDER, files.safe_name(event.session) + ".json")


def _may_claim(event: Event) -> bool:
    from handrail.gates import stages

    return stages.may_claim(event.message or "")


def _is_held(event: Event) -> bool:
    """Whether a goal will judge this stop. One that nobody holds goes to an agent that edits."""
    goal = open_goal.current(event.repo)
    if goal is None or not goal.active:
        return False
    return goal.session == event.session or bool(goal.vacant and event.changed)


def _under_goal(event: Event) -> Verdict:
    """The goal's own line tells of the tests and of a bent check, but not of lost files."""
    turn = event.turn
    if turn is None or not (turn.deleted or turn.emptied or turn.unkept):
        return Verdict()
    from handrail.review import turn_line

    return Verdict(notice=turn_line.line([turn_line.losses(turn)]))


def _judge(event: Event, was_sent_back: bool) -> Verdict:
    from handrail.review import turn_line

    turn = event.turn
    paths = turn.paths if turn else []
    code = [path for path in paths if not turn_line.is_prose(path)]
    counted = turn_line.files(turn) if turn else ""
    if not code and not _may_claim(event):
        return Verdict(notice=turn_line.line([counted]))
    from handrail.testing import standing

    content = event.tree or tree.current(event.repo)
    signs = _signs(event, turn) if turn and code else ""
    note = objection = ""
    if turn and code and event.settings.turns.verify == "run" and _is_called_done(event):
        from handrail.review import turn_run

        content, note, objection = turn_run.verify(event, turn, content)
    known = standing.on(event.ledger, content)
    claim = _false_claim(event, known)
    if claim and known.failure:
        objection = (
            f'Handrail: you said "{claim}", but the tests failed on this content '
            f"({standing.describe(known.failure)}). Fix the code and run them again. If they "
            "should stay failing, leave the tests as they are and tell the owner why."
        )
    may_send_back = event.can_hold and event.source != "interrupt" and not was_sent_back
    block = objection if may_send_back else ""
    tells_of_tests = claim or (code and (known.runs or _has_tests(event, code)))
    parts = [
        counted,
        _about_tests(event, known, content) if tells_of_tests else "",
        note,
        signs,
        f'the agent {"still says" if was_sent_back else "said"} "{claim}"' if claim else "",
        "it was sent back" if block else "",
    ]
    return Verdict(notice=turn_line.line(parts), block=block)


def _about_tests(event: Event, known: Standing, content: str) -> str:
    from handrail.review import turn_line

    if not known.runs and event.turn:
        from handrail.review import turn_earlier

        if found := turn_earlier.find(event, event.turn, content):
            return f"{turn_line.tests(found.tests)} before {found.then}"
    return turn_line.tests(known)


def _is_called_done(event: Event) -> bool:
    from handrail.goals import cues

    message = event.message or ""
    is_waiting = bool(event.background) and cues.says_waiting(message)
    return not (event.source == "interrupt" or is_waiting or cues.awaits_answer(message))


def _false_claim(event: Event, known: Standing) -> str:
    if known.failure is None or not _may_claim(event):
        return ""
    from handrail.core import strings
    from handrail.gates import claims

    claim = claims.contradicted(event.message or "", known)
    return strings.one_line(claim.words, 60) if claim else ""


def _has_tests(event: Event, changed: list[str]) -> bool:
    if event.settings.test or "test" in event.settings.gates.commands:
        return True
    if any(map(_is_test, changed)) or _tracks_tests(event.repo):
        return True
    is_rust = any(path.endswith(".rs") for path in changed)  # its tests are beside its source
    return is_rust and git.maybe(event.repo, "grep", "-qF", "test]", "--", "*.rs") is not None


def _is_test(path: str) -> bool:
    from handrail.core import file_kinds

    return file_kinds.role(path) == "test" and file_kinds.is_code(path)


def _tracks_tests(repo: Repo) -> bool:
    cache, stamp = repo.worktree_state("tracks-tests.json"), files.stamp_of(f"{repo.git_dir}/index")
    known = state.load_cache(cache, stamp=str, answer=bool)
    if known.get("stamp") != stamp:
        from handrail.core import file_kinds

        likely = git.tracked(repo, *file_kinds.TEST_PATHSPECS)
        known = {"stamp": stamp, "answer": any(map(_is_test, likely))}
        state.save_cache(cache, known)
    return bool(known.get("answer"))


def _signs(event: Event, turn: TurnSummary) -> str:
    """The signs, in this turn's change, that a check was bent to pass."""
    from handrail.core import time_limit
    from handrail.proof import contents, judge
    from handrail.review import turn_line

    change = contents.Contents(event.repo, turn.before, turn.after, turn.env)
    try:
        with time_limit.within(min(_READING_SECONDS, event.deadline - time.monotonic())):
            changes = change.changes(judge.matters, turn.differences)
            return turn_line.findings(judge.judge(changes, (), change.tests_holding).findings)
    except time_limit.TimeIsUp:
        return "the change took too long to read for weakened tests (`handrail check` reads it)"
    finally:
        change.close()
