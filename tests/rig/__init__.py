"""Real harnesses against scripted models, with loopback as their only network.

    rig = Rig(project)
    run = rig.agent("codex", [{"shell": "pytest -q"}, {"say": "Done."}])
    assert "1 failed" in run.sent()
    run = rig.command(["handrail", "goal", "run", "g", "--harness", "claude"], {"claude": steps})

`mock_model.py` lists the steps. Every run gets an empty environment and the test's own home, so
runs, harnesses and `project.run` all share one ledger. Nothing outlives a run: it has network and
process namespaces of its own. The file system is not isolated.
"""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from handrail.harnesses.codex.config import approval_hashes
from tests.support import BIN, CACHE, clean_environment

PREFIX = CACHE / "harnesses"
HARNESSES = ("claude", "codex", "gemini", "opencode", "copilot")
"""Those that every scenario runs on. The main ones run on "opencode2" and "cline" too."""
CALL = 1250
"""The tokens that the scripted model reports for one request, cache reads included."""

# How a user starts each one unattended. The prompt comes last.
_ARGUMENTS = {
    "claude": "--allowedTools Bash --permission-mode acceptEdits --output-format stream-json "
    "--verbose {} -p",
    "codex": "exec --json --sandbox workspace-write {}",
    "gemini": "-o stream-json --approval-mode yolo {} -p",
    "opencode": "run --format json {}",
    "opencode2": "run --format json {}",
    "copilot": "--output-format json --allow-all-tools {} -p",
    "cline": "--json {}",
}


def id_of(harness):
    """Handrail's name for it, which is its program's too. Only the rig tells OpenCode 2 apart."""
    return harness.removesuffix("2")


@dataclass(repr=False)
class Run:
    code: int
    """The command's exit status; 124 when it ran out of time."""
    out: str
    err: str
    folder: Path

    def __repr__(self):
        return f"<Run in {self.folder}: {self.code}\n{self.out[-1500:]}\n{self.err[-1500:]}>"

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def left(self):
        """The processes that were still running when the command had ended."""
        return json.loads((self.folder / "left.json").read_text())

    def requests(self, harness="*"):
        """The body of each request that took a script step, as JSON text."""
        logs = sorted(self.folder.glob(f"{harness}.jsonl"))
        entries = [json.loads(line) for log in logs for line in log.read_text().splitlines()]
        return [json.dumps(entry["body"]) for entry in entries if not entry["side"]]

    def sent(self, harness="*"):
        """Everything that the model was sent."""
        return "\n".join(self.requests(harness))


class Rig:
    def __init__(self, project, home=None):
        self.project = project
        self.home = Path(home or os.environ["HOME"])

    def agent(self, harness, steps, prompt="Do the task.", *, args=(), killed=False, **options):
        """Run one harness headless. `args` go to it, for example `["--resume", session]`.

        With `killed` it dies by SIGKILL after the last step, so no closing hook runs.
        """
        words = shlex.split(_ARGUMENTS[harness].format(shlex.join(args)))
        argv = [id_of(harness), *words, prompt]
        if killed:  # the end of the namespace kills what is left in it
            steps = [*steps, {"shell": 'touch "$TMPDIR/now"; sleep 60'}]
            argv = [
                "sh",
                "-c",
                '"$@" & until [ -e "$TMPDIR/now" ]; do sleep 0.1; done',
                "sh",
                *argv,
            ]
        return self.command(argv, {harness: steps}, **options)

    def command(
        self,
        argv,
        scripts,
        *,
        cwd=".",
        paths_from=".",
        env=None,
        models=None,
        trusted=True,
        timeout=240,
    ):
        """Run any command, with each harness named in `scripts` on PATH and set up.

        All runs of one harness, subagents included, draw from its one script. A step's path is
        taken from `paths_from`. With `trusted` the owner has trusted the folder and approved
        Handrail's entries. More settings for Codex go in `~/.codex/extra.toml`.
        """
        folder = Path(tempfile.mkdtemp(prefix="run-", dir=self.home.parent))
        (folder / "tmp").mkdir()
        root = self.project.root
        job = {
            "argv": list(map(str, argv)),
            "scripts": scripts,
            "models": models or {},
            "paths_from": str((root / paths_from).resolve()),
            "trusted": [str(root)] * trusted,
            "approved": approval_hashes(self.project.repo) if trusted else {},
            "timeout": timeout,
            "env": self._environment(scripts, folder, (root / cwd).resolve()) | (env or {}),
        }
        (folder / "job.json").write_text(json.dumps(job))
        user = ["--map-root-user"] * (os.geteuid() != 0)
        unshare = ["unshare", *user, "--net", "--pid", "--mount-proc", "--kill-child"]
        shell = ["sh", "-c", 'ip link set lo up && "$@"', "sh"]
        inside = [sys.executable, "-B", Path(__file__).with_name("inside.py"), folder / "job.json"]
        done = subprocess.run(
            [*unshare, *shell, *inside],
            env={"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"},
            capture_output=True,
            text=True,
            check=False,
        )
        assert (folder / "stdout.txt").exists(), f"The rig did not start: {done.stderr}"
        out, err = ((folder / name).read_text() for name in ("stdout.txt", "stderr.txt"))
        return Run(done.returncode, out, err, folder)

    def _environment(self, harnesses, folder, cwd):
        programs = [PREFIX / harness / "node_modules/.bin" for harness in harnesses]
        assert all(map(Path.exists, programs)), "Run `./dev test-harnesses` to install them."
        base = clean_environment(self.home)
        path = os.pathsep.join(map(str, [BIN, *programs, PREFIX / "node/bin", base["PATH"]]))
        # Codex runs commands in a login shell, whose system profile resets PATH.
        (self.home / ".profile").write_text(f"export PATH={shlex.quote(path)}\n")
        return base | {
            "PATH": path,
            "PWD": str(cwd),
            "SHELL": "/bin/bash",
            "TMPDIR": str(folder / "tmp"),
            # Unpacked program files and compiled code are shared between runs to save time.
            "XDG_CACHE_HOME": str(PREFIX / "cache"),
            "NODE_COMPILE_CACHE": str(PREFIX / "cache/node"),
        }
