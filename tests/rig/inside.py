"""The part of a run inside the namespaces: start the scripted models, then one command.

Takes the path of a JSON file that `Rig` wrote.
"""

import contextlib
import json
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

from mock_model import MockModel

KEY = "dummy-key"
CLINE_HOOK = "/hooks/Task"


def write(home, name, content):
    path = home / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content, indent=2))


def claude(job, home, url):
    return {
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": KEY,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_MAX_RETRIES": "1",
        "DISABLE_AUTOUPDATER": "1",
        "DISABLE_TELEMETRY": "1",
    }


def codex(job, home, url):
    config = [
        'model_provider = "mock"',
        "check_for_update_on_startup = false",
        "analytics.enabled = false",
        "feedback.enabled = false",
        "features.plugins = false",
        # The temporary folder is writable by default, and a test's home is inside it.
        "sandbox_workspace_write.exclude_slash_tmp = true",
        "[model_providers.mock]",
        'name = "mock"',
        f'base_url = "{url}/v1"',
        'env_key = "MOCK_API_KEY"',
        'wire_api = "responses"',
        "request_max_retries = 0",
        "stream_max_retries = 0",
    ]
    for folder in job["trusted"]:
        config += [f"[projects.{json.dumps(folder)}]", 'trust_level = "trusted"']
    for key, digest in job["approved"].items():
        config += [f"[hooks.state.{json.dumps(key)}]", f'trusted_hash = "{digest}"']
    extra = home / ".codex/extra.toml"
    config += [extra.read_text()] if extra.exists() else []
    write(home, ".codex/config.toml", "\n".join(config) + "\n")
    return {"MOCK_API_KEY": KEY}


def gemini(job, home, url):
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "general": {
            "enableAutoUpdate": False,
            "enableAutoUpdateNotification": False,
            "maxAttempts": 1,
        },
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
    }
    path = home / ".gemini/settings.json"  # it may hold user-level hooks
    write(home, path, (json.loads(path.read_text()) if path.exists() else {}) | settings)
    write(home, ".gemini/trustedFolders.json", dict.fromkeys(job["trusted"], "TRUST_FOLDER"))
    return {
        "GEMINI_API_KEY": KEY,
        "GOOGLE_GEMINI_BASE_URL": url,
        "GEMINI_MODEL": "gemini-2.5-pro",
        "GEMINI_CLI_NO_RELAUNCH": "true",  # it would start twice, only to get a larger heap
    }


def opencode2(job, home, url):
    model = job["models"].get("opencode", "mock-model")
    price = {"input": 3, "output": 15}
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{url}/v1", "apiKey": KEY},
        "models": {model: {"limit": {"context": 200_000, "output": 8000}, "cost": price}},
    }
    config = {"autoupdate": False, "share": "disabled", "model": f"mock/{model}"}
    write(home, ".config/opencode/opencode.json", config | {"provider": {"mock": provider}})
    return {"OPENCODE_DISABLE_AUTOUPDATE": "1", "OPENCODE_DISABLE_MODELS_FETCH": "1"}


def opencode(job, home, url):
    shared = opencode2(job, home, url)
    # It tries to install this package at each start, and a try that is cut short leaves a lock
    # for which the next start waits a minute.
    lock = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
    for folder in (home / ".config/opencode", Path(job["env"]["PWD"], ".opencode")):
        if folder.is_dir():
            (folder / "node_modules").mkdir(exist_ok=True)
            write(folder, "package-lock.json", lock)
            write(folder, ".gitignore", "node_modules\npackage-lock.json\n.gitignore\n")
    return shared | {
        "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
        "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
        "npm_config_offline": "true",
    }


def copilot(job, home, url):
    model = job["models"].get("copilot", "claude-sonnet-4.5")
    write(home, ".copilot/config.json", {"trustedFolders": job["trusted"]})
    return {
        "COPILOT_OFFLINE": "true",
        "COPILOT_AUTO_UPDATE": "false",
        "COPILOT_PROVIDER_BASE_URL": f"{url}/v1",
        "COPILOT_PROVIDER_API_KEY": KEY,
        "COPILOT_PROVIDER_WIRE_API": "responses" if model.startswith("gpt-") else "completions",
        "COPILOT_MODEL": model,
    }


def cline(job, home, url):
    name = "openai-compatible"
    settings = {"provider": name, "apiKey": KEY, "model": "mock-model", "baseUrl": f"{url}/v1"}
    entry = {"settings": settings, "updatedAt": "2026-01-01T00:00:00.000Z", "tokenSource": "manual"}
    providers = {"version": 1, "lastUsedProvider": name, "providers": {name: entry}}
    write(home, ".cline/data/settings/providers.json", providers)
    quiet = {"telemetryOptOut": True, "autoUpdateEnabled": False}
    write(home, ".cline/data/settings/global-settings.json", quiet)
    return {"CLINE_NO_AUTO_UPDATE": "1"}


SET_UP = {
    step.__name__: step for step in (claude, codex, gemini, opencode, opencode2, copilot, cline)
}


def survivors():
    """The command lines of what still runs in this namespace, but for the rig itself."""
    lines = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            lines.append(path.read_text(errors="replace"))
    return [line for line in lines if line and "inside.py" not in line]


def let_hooks_end():
    """Cline leaves some hooks running when it exits, and the namespace's end would kill them."""
    deadline = time.monotonic() + 30
    while time.monotonic() < deadline and any(CLINE_HOOK in line for line in survivors()):
        time.sleep(0.1)


def main(job_file):
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("refusing to start: a network interface other than loopback is present")
    job, out, env = json.loads(job_file.read_text()), job_file.parent, {}
    for harness, steps in job["scripts"].items():
        model = MockModel(harness, Path(job["paths_from"]), steps, out / f"{harness}.jsonl")
        threading.Thread(target=model.serve_forever, daemon=True).start()
        env |= SET_UP[harness](job, Path(job["env"]["HOME"]), model.url)
    with (out / "stdout.txt").open("w") as stdout, (out / "stderr.txt").open("w") as stderr:
        try:
            return subprocess.run(
                job["argv"],
                cwd=job["env"]["PWD"],
                env=env | job["env"],
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                timeout=job["timeout"],
                check=False,
            ).returncode
        except subprocess.TimeoutExpired:
            return 124
        finally:
            let_hooks_end()
            write(out, "left.json", survivors())


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
