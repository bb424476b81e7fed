"""Messages of a session as an item, with what the checks showed when they were written."""

from __future__ import annotations

import os
import shlex
from bisect import bisect_right
from collections.abc import Sequence

from handrail.core import strings
from handrail.core.search.query import Query
from handrail.gates import stages
from handrail.ledger import activity
from handrail.ledger.kinds import check_runs, turn_changes
from handrail.ledger.records import Records
from handrail.memory.chat import exchanges
from handrail.memory.chat.search import EDITED, ChatIndex, Source
from handrail.orient.recall import items
from handrail.orient.recall.items import Check, Item, Message
from handrail.secrets.redaction import redact

_FURTHER_CHARS = 200
_READ = "handrail chat read --all --session "


class PastSession:
    def __init__(self, source: Source, chat: ChatIndex, records: Records) -> None:
        self._records = records
        logged = exchanges.records_in(activity.lines(os.fsdecode(source.path)))
        self._source, self.said = source, chat.messages(source, logged)
        self._exchanges = exchanges.of_records(logged, None)
        if self._exchanges:
            exchanges.add_observed(self._exchanges, records)
        self._runs = check_runs.find(records, session=source.session)
        turns = turn_changes.find(records, session=source.session) if self._runs else []
        seen = [*((t.time, t.after) for t in turns), *((r.time, r.tree) for r in self._runs)]
        self._trees = sorted((time, tree) for time, tree in seen if tree)

    def item(self, numbers: Sequence[int], query: Query, *, span: bool = False) -> Item:
        """The files and checks are of the first message's exchange; with `span`, up to the last."""
        first, last = numbers[0], numbers[-1] if span else numbers[0]
        during = self._exchanges[self._exchange_of(first) : self._exchange_of(last) + 1]
        messages = [
            self._message(n, query, items.DETAIL_CHARS if n == first else _FURTHER_CHARS)
            for n in numbers
            if n == first or not self._repeats_files(n, first, last)
        ]
        changes = ((self._source.session, one.time, path) for one in during for path in one.files)
        item = items.event(
            "chat",
            self._source.session,
            line(messages[0]),
            _READ + shlex.quote(self._source.session),
            messages[0]["time"],
            items.work(self._records, changes, self._checks(self.answer_to(last))),
        )
        item["harness"], item["messages"] = self._source.harness, messages
        item["branch"] = next((exchange.branch for exchange in during if exchange.branch), None)
        return item

    def answer_to(self, number: int) -> int:
        """A reply itself, or the last one before the next prompt; the message if there is none."""
        answer = number
        for later in range(number + 1, len(self.said)) if self._role(number) != "agent" else ():
            if self._role(later) == "user":
                break
            if self._role(later) == "agent":
                answer = later
        return answer

    def _repeats_files(self, number: int, first: int, last: int) -> bool:
        """Whether a message only names files that the item lists as changed."""
        among = self._exchange_of(first) <= self._exchange_of(number) <= self._exchange_of(last)
        return among and self._role(number) == EDITED

    def _role(self, number: int) -> str:
        return self.said[number]["role"]

    def _exchange_of(self, number: int) -> int:
        time = self.said[number]["time"]
        return max(0, bisect_right(self._exchanges, time, key=lambda one: one.time) - 1)

    def _message(self, number: int, query: Query, limit: int) -> Message:
        said = self.said[number]
        text = redact(said["text"], secrets_only=True) if said["is_unchecked"] else said["text"]
        return {
            "role": said["role"],
            "time": said["time"],
            "text": query.excerpt(text, limit),
            "falseClaim": self._false_claim(number) if said["role"] == "agent" else None,
        }

    def _checks(self, number: int) -> list[Check]:
        return self._imported_checks(number) or items.checks(self._runs_at(number))

    def _imported_checks(self, number: int) -> list[Check]:
        """A transcript tells only how an exchange's runs ended, so an earlier reply has none."""
        at = self._exchange_of(number)
        if not (self._exchanges and self._exchanges[at].imported):
            return []
        later = range(number + 1, len(self.said))
        reply = next((other for other in later if self._role(other) == "agent"), None)
        if reply is not None and self._exchange_of(reply) == at:
            return []
        return [
            Check(cmd=c.cmd, passed=c.passed, tests=c.tests) for c in self._exchanges[at].checks
        ]

    def _runs_at(self, number: int) -> list[check_runs.CheckRun]:
        """The runs on the content that a reply was about. A goal's may end just after the reply."""
        before = bisect_right(self._trees, self.said[number]["time"], key=lambda seen: seen[0])
        if not before or self._role(number) != "agent":
            return []
        tree = self._trees[before - 1][1]
        spoken = (
            one["time"] for one in self.said[number + 1 :] if one["role"] in ("user", "agent")
        )
        until = next(spoken, None)
        return [r for r in self._runs if r.tree == tree and (until is None or r.time < until)]

    def _false_claim(self, number: int) -> str | None:
        text, imported = self.said[number]["text"], self._imported_checks(number)
        deciding = imported[-1:] or items.checks(self._runs_at(number))
        if all(check["passed"] for check in deciding) or not stages.may_claim(text):
            return None
        from handrail.gates import wording  # its patterns are slow to compile

        if not (made := wording.claims(text)):
            return None
        if imported:
            claim = next((claim for claim in made if claim.scope == "all"), None)
        else:
            from handrail.gates import claims
            from handrail.testing import standing

            claim = claims.contradicted(text, standing.of(self._runs_at(number)))
        return strings.one_line(claim.words, 60) if claim else None


def line(message: Message) -> str:
    claim = message["falseClaim"]
    mark = f' [it says "{claim}", but the tests had failed]' if claim else ""
    return f"{strings.one_line(message['role'], 20)}: {message['text']}{mark}"
