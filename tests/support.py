"""A real repository, driven through the installed commands."""

import atexit
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from dataclasses import dataclass
from pathlib import Path

from handrail.core import repo
from handrail.harnesses import registry
from handrail.ledger.records import Records
from handrail.ledger.writer import Actor, Ledger
from tests import fork_server

BIN = Path(sys.executable).parent
CACHE = Path(os.environ.get("HANDRAIL_TEST_CACHE", Path.home() / ".cache/handrail-dev"))
_READ_AT_START = ("LANG", "LC_", "PYTHON", "TZ")
"""How the variables begin that a running Python no longer looks at."""


def without_agents(folder):
    """`doctor` starts each coding agent that it finds, and must never find the developer's own."""
    agents = {name for harness in registry.configs() for name in harness.programs}
    if not any(os.path.lexists(f"{folder}/{name}") for name in agents):
        return str(folder)
    links = tempfile.mkdtemp(prefix="handrail-path-")
    atexit.register(shutil.rmtree, links, ignore_errors=True)
    for name in set(os.listdir(folder)) - agents:
        os.symlink(f"{folder}/{name}", f"{links}/{name}")
    return links


_FOLDERS = (BIN, Path(shutil.which("git")).parent, "/usr/bin", "/bin")
_PATH = os.pathsep.join(map(without_agents, _FOLDERS))


def clean_environment(home):
    return {
        "HOME": str(home),
        "PATH": _PATH,
        "LANG": "C.UTF-8",
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_AUTHOR_NAME": "Test",
        "GIT_AUTHOR_EMAIL": "test@example.com",
        "GIT_COMMITTER_NAME": "Test",
        "GIT_COMMITTER_EMAIL": "test@example.com",
    }


@dataclass
class Done:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@dataclass
class HookReply:
    """A reply in Claude Code's encoding. Each field is empty when the hook had no such opinion."""

    deny: str
    ask: str
    block: str
    context: str
    notice: str

    @classmethod
    def decode(cls, reply):
        specific = reply.get("hookSpecificOutput", {})
        reasons = {specific.get("permissionDecision"): specific.get("permissionDecisionReason")}
        return cls(
            deny=reasons.get("deny", ""),
            ask=reasons.get("ask", ""),
            block=reply.get("reason", ""),
            context=specific.get("additionalContext", ""),
            notice=reply.get("systemMessage", ""),
        )


class Project:
    may_fork = False
    """`run` and `hook` may use a fork in place of the installed program."""

    def __init__(self, root):
        self.root = Path(root)

    @classmethod
    def create(cls, root, *, commit=True):
        project = cls(root)
        project.root.mkdir(parents=True, exist_ok=True)
        project.git("init", "-q", "-b", "main", "--template=")
        if commit:
            project.commit({"README.md": "# Shop\n"}, "Start")
        return project

    @property
    def repo(self):
        return repo.require(str(self.root))

    def ledger(self, session="s1"):
        return Ledger.of(self.repo, Actor(session))

    def records(self, *kinds):
        """The ledger's records, oldest first."""
        with Records(self.ledger()) as records:
            return records.find(*kinds)[::-1]

    def write(self, files):
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def read(self, name):
        return (self.root / name).read_bytes().decode()

    def files(self):
        """Every file outside `.git`, with its bytes."""
        paths = (path for path in self.root.rglob("*") if path.is_file())
        named = {str(path.relative_to(self.root)): path for path in paths}
        return {name: p.read_bytes() for name, p in named.items() if name.split("/")[0] != ".git"}

    def commit(self, files=None, message="Change"):
        self.write(files or {})
        self.git("add", "-A")
        self.git("-c", "maintenance.auto=false", "commit", "-q", "--allow-empty", "-m", message)

    def execute(self, *argv, code=0, stdin="", env=None, cwd="."):
        """Run a program here, and require exit status `code` unless that is None."""
        done = subprocess.run(
            list(map(str, argv)),
            cwd=self.root / cwd,
            input=stdin,
            env=os.environ | (env or {}),
            capture_output=True,
            encoding="utf-8",
            timeout=300,
            check=False,
        )
        assert code in (None, done.returncode), f"{done.returncode}\n{done.stdout}\n{done.stderr}"
        return Done(done.returncode, done.stdout, done.stderr)

    def _handrail(self, program, args, *, code=0, stdin="", env=None, cwd="."):
        environment = os.environ | (env or {})
        at_start = {k: v for k, v in environment.items() if k.startswith(_READ_AT_START)}
        is_main_thread = threading.current_thread() is threading.main_thread()
        if not (self.may_fork and is_main_thread and at_start == {"LANG": "C.UTF-8"}):
            return self.execute(BIN / program, *args, code=code, stdin=stdin, env=env, cwd=cwd)
        argv = [BIN / "handrail", *["agent-hook"] * (program == "handrail-hook"), *args]
        done = Done(*fork_server.run(self.root / cwd, list(map(str, argv)), stdin, environment))
        assert code in (None, done.code), f"{done.code}\n{done.out}\n{done.err}"
        return done

    def git(self, *args, **options):
        return self.execute("git", *args, **options).out.strip()

    def run(self, *args, env=None, **options):
        """Run `handrail`. An exception that it did not expect fails the test."""
        environment = {"HANDRAIL_DEBUG": "1"} | (env or {})
        done = self._handrail("handrail", args, env=environment, **options)
        assert "Traceback (most recent call last)" not in done.err, done.err
        return done

    def json(self, *args, **options):
        return self.run("--json", *args, **options).json

    def hook(self, event, *, session="s1", env=None, **payload):
        """Call the hook as Claude Code does. A handler that failed fails the test."""
        payload = {"session_id": session, "cwd": str(self.root)} | payload
        args = (event, "--harness", "claude")
        done = self._handrail("handrail-hook", args, stdin=json.dumps(payload), env=env)
        assert done.err == ""
        return HookReply.decode(json.loads(done.out or "{}"))

    def start(self, source="startup", **options):
        return self.hook("session-start", source=source, **options)

    def prompt(self, text, **options):
        return self.hook("prompt-submit", prompt=text, **options)

    def stop(self, message="Done.", after_block=False, **options):
        fields = {"last_assistant_message": message, "stop_hook_active": after_block}
        return self.hook("stop", **fields, **options)

    def before_shell(self, command, **options):
        arguments = {"command": command}
        return self.hook("pre-tool-use", tool_name="Bash", tool_input=arguments, **options)

    def after_shell(self, command, exit_code=0, output="", **options):
        options |= {"tool_name": "Bash", "tool_input": {"command": command}}
        if exit_code:
            error = f"Exit code {exit_code}\n{output}"
            return self.hook("post-tool-failure", error=error, **options)
        response = {"stdout": output, "stderr": "", "interrupted": False}
        return self.hook("post-tool-use", tool_response=response, **options)

    def before_write(self, path, content="", **options):
        arguments = {"file_path": str(self.root / path), "content": content}
        return self.hook("pre-tool-use", tool_name="Write", tool_input=arguments, **options)

    def before_edit(self, path, old, new, **options):
        arguments = {"file_path": str(self.root / path), "old_string": old, "new_string": new}
        return self.hook("pre-tool-use", tool_name="Edit", tool_input=arguments, **options)
