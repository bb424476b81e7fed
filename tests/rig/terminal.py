"""The interactive harnesses, in tmux, inside the rig.

    with terminals(project, {"claude": [{"say": "Hello."}]}) as (first, second):
        first.launch("claude")
        first.say("hi")
        assert "hi" in first.wait_for("Hello.")

The tmux server lives in the rig's namespaces, and is driven from outside through its socket file.
Use a `hang` step to have something to interrupt: Codex moves a long command to the background.
"""

import json
import re
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from tests.rig import Rig

_NAMES = ("first", "second")
_READY = {
    "claude": r"accept edits on|plan mode on",
    "codex": r"Ask Codex.*GPT-.*for shortcuts",
    "gemini": r"Type your message",
    "copilot": r"(?:instructions|skills?|hooks?)\b.*/help show help|/ commands",
    "opencode": r"Ask anything",
}
_SERVE = """for name in {names}; do
    tmux -u -S "$0" -f /dev/null new-session -d -s $name -x 130 -y 60 'bash --noprofile --norc'
done
tmux -S "$0" set -s escape-time 0 \\; set -g status off \\; wait-for the-end
"""


class Terminal:
    def __init__(self, socket, name):
        self._socket, self._target = socket, f"{name}:"

    def _tmux(self, command, *args):
        argv = ["tmux", "-u", "-S", self._socket, command, "-t", self._target, *args]
        return subprocess.run(argv, capture_output=True, encoding="utf-8", check=False).stdout

    @property
    def screen(self):
        """All that is shown or has scrolled off, without empty lines."""
        lines = self._tmux("capture-pane", "-p", "-J", "-S", "-").splitlines()
        return "\n".join(line.rstrip() for line in lines if line.strip())

    @property
    def words(self):
        """The screen on one line, since the programs wrap their text themselves."""
        return " ".join(self.screen.split())

    @property
    def shell_id(self):
        """The process id of this terminal's shell, as other terminals see it."""
        return self._tmux("display-message", "-p", "#{pane_pid}").strip()

    @property
    def footer(self):
        return " ".join(self.screen.splitlines()[-3:])

    def wait_for_footer(self, pattern, seconds=30):
        until = time.monotonic() + seconds
        while not re.search(pattern, self.footer):
            assert time.monotonic() < until, f"Never saw {pattern!r} at the foot of:\n{self.screen}"
            time.sleep(0.3)

    def press(self, *keys):
        self._tmux("send-keys", *keys)

    def say(self, text):
        self.press("-l", "--", text)
        time.sleep(0.8)  # or Enter is taken for part of a paste
        self.press("Enter")

    def wait_for(self, pattern, seconds=90):
        until = time.monotonic() + seconds
        while not re.search(pattern, words := self.words):
            assert time.monotonic() < until, f"Never saw {pattern!r} in:\n{self.screen}"
            time.sleep(0.3)
        return words

    def launch(self, harness, arguments=""):
        self.say(f"clear; {harness} {arguments}; echo exited $?")
        self.wait_for(_READY[harness])
        time.sleep(1)  # keys that come with the first frame are lost

    def switch_mode(self, *, to_plan):
        """Go round the modes until the last lines say, or no longer say, that it is planning."""
        for _ in range(6):
            footer = " ".join(self.screen.splitlines()[-2:]).lower()
            if ("plan mode" in footer) == to_plan and "auto mode" not in footer:
                return
            self.press("BTab")
            time.sleep(1)
        raise AssertionError(self.screen)


def _answer_first_run_questions(home, root):
    known = {
        "hasCompletedOnboarding": True,
        "theme": "dark",
        "hasSeenAutoDefaultNudge": True,
        "customApiKeyResponses": {"approved": ["dummy-key"], "rejected": []},
        "projects": {str(root): {"hasTrustDialogAccepted": True}},
    }
    (home / ".claude.json").write_text(json.dumps(known))
    # The default mode asks the maker's server about each command.
    permissions = {"defaultMode": "acceptEdits", "allow": ["Bash"]}
    settings = {"promptSuggestionEnabled": False, "permissions": permissions}
    (home / ".claude").mkdir(exist_ok=True)
    path = home / ".claude/settings.json"
    path.write_text(json.dumps(settings | json.loads(path.read_text() if path.exists() else "{}")))


@contextmanager
def terminals(project, scripts):
    """Two shells in the project. Each screen is printed at the end, for `pytest -s` to show."""
    rig = Rig(project)
    _answer_first_run_questions(rig.home, project.root)
    # A socket's path must be short, and a test's own folder is not.
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(1) as pool:
        socket = str(Path(folder, "tmux"))
        argv = ["sh", "-c", _SERVE.format(names=" ".join(_NAMES)), socket]
        run = pool.submit(rig.command, argv, scripts, env={"TERM": "xterm-256color"}, timeout=600)
        opened = [Terminal(socket, name) for name in _NAMES]
        try:
            while not opened[-1].screen:
                assert not run.done(), run.result()
                time.sleep(0.1)
            yield opened
        finally:
            print(*(terminal.screen for terminal in opened), sep="\n\n")
            subprocess.run(["tmux", "-S", socket, "kill-server"], check=False)
