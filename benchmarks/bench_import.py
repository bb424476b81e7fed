"""Importing earlier sessions, and searching them.

BENCH_IMPORT_MB sets the size (default 1000). The transcripts are generated in the proportions of
273 published Claude Code sessions: for each megabyte, 275 lines, 5 prompts, 11 kB of prompts and
final replies, 11 edits and 4 test runs, with most bytes in tool results and progress records.
"""

import itertools
import os
import random
import shutil
import sys
from pathlib import Path

from benchmarks.measure import BASELINE, Call, Figure, interleaved
from tests.memory.chat.transcripts import ClaudeTranscript
from tests.support import BIN, Project

_DECODE = (
    "import glob, json, sys\n"
    "for path in glob.glob(sys.argv[1]):\n"
    "    for line in open(path, 'rb'):\n"
    "        json.loads(line)"
)
_COMMON = [
    "the",
    "a",
    "to",
    "of",
    "and",
    "in",
    "is",
    "test",
    "file",
    "error",
    "fix",
    "session",
    "key",
    "token",
    "commit",
    "branch",
]
_MISE = '[tasks.test]\nrun = "go test ./..."\n[tasks.lint]\nrun = "golangci-lint run"\n'
_USAGE = {"input_tokens": 3, "output_tokens": 90, "cache_creation": {"ephemeral_5m": 0, "1h": 512}}


class _Author:
    def __init__(self):
        self.random = random.Random(0)
        made = ("".join(self.random.choices("etaoinshrdlcum", k=3 + n % 7)) for n in range(30_000))
        self.words = [*_COMMON, *made]
        self.weights = list(itertools.accumulate(1 / n for n in range(1, len(self.words) + 1)))
        lines = (
            f'\tif err := {self.prose(2)}("{self.prose(2)}"); err != nil {{' for _ in range(9000)
        )
        self.source = "\n".join(lines)

    def prose(self, words):
        return " ".join(self.random.choices(self.words, cum_weights=self.weights, k=words))

    def code(self, size):
        start = self.random.randrange(len(self.source) - size)
        return self.source[start : start + size]

    def turn(self, transcript):
        transcript.prompt(self.prose(self.random.choice((8, 15, 40, 600))))
        for _ in range(4):
            self.aside(transcript)
            shown = self.code(4500)
            transcript.tool("Read", {"file_path": "a.go"}, shown, details={"content": shown})
        for _ in range(2):
            self.aside(transcript)
            path = f"{transcript.cwd}/cmd/{self.prose(1)}.go"
            edit = {"file_path": path, "old_string": self.code(400), "new_string": self.code(700)}
            transcript.tool("Edit", edit, self.code(500), details={"original": self.code(30_000)})
        for command in ("git status", f"git diff cmd/{self.prose(1)}.go", self.test_command()):
            self.aside(transcript)
            transcript.shell(command, f"ok  \tshop/cmd/{self.prose(1)}\t0.4s\n" * 12)
        transcript.say(self.prose(150))

    def test_command(self):
        one = f"go test ./cmd/... -run Test{self.prose(1)} 2>&1 | tail -30"
        return self.random.choice(
            (one, one, "mise run test", "mise run lint && mise run test", "ls")
        )

    def aside(self, transcript):
        thought = {"type": "thinking", "thinking": self.prose(20), "signature": self.code(900)}
        transcript.add("assistant", [thought], usage=_USAGE).say(self.prose(12))
        for _ in range(2):
            transcript.add("progress", [], data={"output": self.code(1800), "usage": _USAGE})


def run(scratch):
    project, author = Project.create(scratch / "shop"), _Author()
    project.commit({"mise.toml": _MISE, "go.mod": "module shop\n"})
    project.run("init", "--harness", "claude", "--yes")
    megabytes, size, sessions = int(os.environ.get("BENCH_IMPORT_MB", "1000")), 0, 0
    while size < megabytes * 1e6:
        transcript = ClaudeTranscript(project.root, f"s{sessions}", author.random.uniform(1, 80))
        for _ in range(author.random.choice((1, 2, 3, 6, 20))):
            author.turn(transcript)
        path = transcript.save()
        size, sessions = size + path.stat().st_size, sessions + 1

    def forget():
        shutil.rmtree(Path.home() / ".agents", ignore_errors=True)

    def handrail(*args, **options):
        return Call([BIN / "handrail", *args], project.root, **options)

    calls = {
        "decode": Call([sys.executable, "-c", _DECODE, path.parent / "*"]),
        "import": handrail("import", "--sessions", "--yes", prepare=forget),
    }
    costs = interleaved(calls, rounds=1)
    assert len(project.json("chat", "sessions", "--limit", "9999")["sessions"]) == sessions
    name = f"Importing {megabytes} MB of transcripts"
    yield Figure(f"{name}, over decoding them", costs["import"].cpu / costs["decode"].cpu, "x", 3)
    yield Figure(f"{name}: memory", costs["import"].megabytes, " MB", 200)
    queries = {
        "rare words": author.words[900:903],
        "common words": ["fix", "the", "session", "error"],
    }
    calls = {name: handrail("recall", *words) for name, words in queries.items()}
    costs = interleaved(calls, rounds=8)
    for name in queries:
        yield Figure(f"`recall` of {name} in them", costs[name].cpu / costs[BASELINE].cpu, "x", 12)
