"""Plays a story through the command line and the hook, and writes down what they answered."""

import json
import os
import re
import shlex
import shutil
import socket
from datetime import date
from pathlib import Path
from unittest import mock

from tests.goals.goals import Shop
from tests.support import BIN, clean_environment

# All that a story finds on its PATH, so that no other program on the machine changes an answer.
_PROGRAMS = ("git", "sh", "env", "cat", "grep", "mkdir", "dirname", "basename", "true", "false")

_CANDIDATE = (r"\bc-[0-9a-f]{6}\b", "c-<hash>")
_VARYING = [
    (r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", "<uuid>"),
    (r"\d{4}-\d\d-\d\d[T ]\d\d[:-]\d\d([:-]\d\d(\.\d+)?)?(Z|\+00:00)?", "<time>"),
    (r"\d{4}-\d\d-\d\d", "<date>"),
    (r"127\.0\.0\.1:\d+", "127.0.0.1:<port>"),
    (r"\b\d\d:\d\d(:\d\d)?\b", "<clock>"),
    _CANDIDATE,
    (r"\b[0-9a-f]{7,64}\b", "<hash>"),
    (r"  \(\d+\.\d s\)", ""),  # a gate shows its time only when it was slow
    (r"(?<![\w.])(\d+(\.\d+)?( ?ms| ?s|m|h))+\b", "<span>"),
    ("just now", "<span> ago"),
    (r"handrail-demo-\w+", "handrail-demo-<random>"),
]
_OF_ANY_WIDTH = re.compile("<(span|place|bin|host|port)>")
_TYPES = {dict: "object", list: "array", str: "string", bool: "boolean", type(None): "null"}


def shape(value, path=""):
    """Each key path in a JSON value, paired with the type of each value found there."""
    yield path or ".", _TYPES.get(type(value), "number")
    if isinstance(value, dict):
        for key, item in value.items():
            yield from shape(item, f"{path}.{key}")
    elif isinstance(value, list):
        for item in value:
            yield from shape(item, f"{path}[]")


def _quoted(label, text):
    lines = text.removesuffix("\n").split("\n") if text else []
    ending = [f"{label}\\ no newline at the end"] if text and text[-1] != "\n" else []
    return [f"{label}| {line}" if line else f"{label}|" for line in lines] + ending


class Stage:
    """One playing of a story. Calling it runs a command line and holds the answer."""

    def __init__(self, place, as_json):
        self.place, self.as_json = place, as_json
        self.steps = []
        """For each step that is held, its heading and its lines."""
        self.here = self.repository("shop")

    def repository(self, name):
        return Shop.create(self.place / name, commit=False)

    def go(self, folder):
        self.here = Shop(self.place / folder)
        self.here.root.mkdir(parents=True, exist_ok=True)

    def program(self, name, script):
        (path := self.place / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)

    def prepare(self, line, **options):
        """Run a command whose answer is not held, and return its JSON."""
        return self.here.json(*shlex.split(line), **options)

    def __call__(self, line, code=0, *, stdin="", text=True):
        """`text=False` holds only the exit status and the JSON's shape."""
        words = ["--json"] * self.as_json + shlex.split(line)
        done = self.here.run(*words, code=None, stdin=stdin)
        assert done.code == code, f"{shlex.join(words)}: {done.code}\n{done.out}\n{done.err}"
        if self.as_json:
            lines = self._shape(done.out) + self._text("json err", done.err if text else "")
        elif text:
            lines = [f"exit {code}", *self._text("out", done.out), *self._text("err", done.err)]
        else:
            lines = [f"exit {code}", "(the text is not held)"]
        self.steps.append((f"$ handrail {re.sub(*_CANDIDATE, line)}".rstrip(), lines))

    def hook(self, title, event, harness="claude", session="s1", **payload):
        """Hold the hook's whole reply."""
        payload = {"session_id": session, "cwd": str(self.here.root)} | payload
        words = ("agent-hook", event, "--harness", harness)
        done = self.here.run(*words, stdin=json.dumps(payload), code=None)
        lines = [f"exit {done.code}", *self._fields(json.loads(done.out or "{}"))]
        lines += self._text("err", done.err)
        self.steps.append(
            (f"$ handrail {' '.join(words)}  # {title}", [] if self.as_json else lines)
        )

    def neutral(self, text):
        text = text.replace(str(self.place), "<place>").replace(str(BIN), "<bin>")
        text = re.sub(rf"(?<=/){re.escape(socket.gethostname())}(?=/)", "<host>", text)
        for pattern, mark in _VARYING:
            text = re.sub(pattern, mark, text)
        if _OF_ANY_WIDTH.search(text):  # a table's padding depends on what was replaced
            text = re.sub(r"(?<=\S) {2,}", "  ", text)
        return text

    def _text(self, label, text):
        return _quoted(label, self.neutral(text))

    def _fields(self, reply, path=""):
        for key, value in reply.items():
            if isinstance(value, dict):
                yield from self._fields(value, f"{path}.{key}")
            elif isinstance(value, str):
                yield f"reply {path}.{key}:"
                yield from self._text("  ", value + "\n")
            else:
                yield f"reply {path}.{key}: {json.dumps(value)}"

    def _shape(self, output):
        try:
            value = json.loads(output)
        except ValueError:
            return ["json (not one JSON value)", *self._text("json out", output)]
        types = {}
        for path, kind in shape(value):
            types.setdefault(self.neutral(path), set()).add(kind)
        return [f"json {path}: {' | '.join(sorted(types[path]))}" for path in sorted(types)]


def _play(story, place, as_json):
    for folder in ("home", "bin", "tmp"):
        (place / folder).mkdir(parents=True)
    for name in _PROGRAMS:
        (place / "bin" / name).symlink_to(shutil.which(name))
    for name in ("handrail", "handrail-hook"):
        (place / "bin" / name).symlink_to(BIN / name)
    own = {"PATH": str(place / "bin"), "TMPDIR": str(place / "tmp"), "LOGNAME": "test"}
    with mock.patch.dict(os.environ, clean_environment(place / "home") | own):
        story(stage := Stage(place, as_json))
    return stage.steps


def of(story, folder):
    """The story is played twice, plainly and with --json, since most steps cannot be repeated."""
    today = date.today()
    place = Path(folder, today.isoformat()).resolve()
    both = zip(_play(story, place / "text", False), _play(story, place / "json", True), strict=True)
    if date.today() != today:  # names in the work journal are numbered within their day
        return of(story, folder)
    return "\n".join("\n".join([head, *text, *shapes, ""]) for (head, text), (_, shapes) in both)
