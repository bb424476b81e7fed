"""Whether chat is logged, and how often.

Three places can turn it off: `chat off`, `[chat]` in the configuration, and `.agent-settings.yml`.
Hot path.
"""

from __future__ import annotations

import os

from handrail.core import clock, files, state, user_settings
from handrail.core.errors import HandrailError
from handrail.core.paths import CONFIG, LOCAL_CONFIG

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal, TypedDict

    from handrail.core.config_schema import Chat
    from handrail.core.repo import Repo

    Frequency = Literal["per_turn", "per_phase", "per_tool"]

    class AgentSettings(TypedDict):
        """The `chat_history` section of `.agent-settings.yml`. What it leaves out is empty."""

        exists: bool
        problem: str
        """Why the file cannot be read."""
        enabled: bool | None
        heartbeat: bool | None
        frequency: str
        platform: str
        max_size_kb: int
        on_overflow: str


AGENT_SETTINGS = ".agent-settings.yml"
FREQUENCIES: tuple[Frequency, ...] = ("per_turn", "per_phase", "per_tool")
_SWITCH = "chat-off"
_SET_OFF = "chat-set-off.json"
_CACHE = "agent-settings.json"
_BOOLEANS = {
    **dict.fromkeys(("true", "yes", "on", "1"), True),
    **dict.fromkeys(("false", "no", "off", "0"), False),
}


def agent_settings(repo: Repo, path: str | None = None) -> AgentSettings:
    path = path or repo.path(AGENT_SETTINGS)
    if not os.path.exists(path):
        return _settings({}, exists=False)
    if not repo.git_dir:
        return _parse(path)
    return state.cached(repo.worktree_state(_CACHE), [path], lambda: _parse(path))


def _parse(path: str) -> AgentSettings:
    from handrail.core import yamlio

    try:
        text = files.read_text(path).replace("\u00a0", " ")  # as pasted from a web page
        document = yamlio.load(text, os.path.basename(path)).value
    except (HandrailError, OSError) as error:
        return _settings({}, problem=str(error))
    section = document.get("chat_history") if isinstance(document, dict) else None
    if section is None:
        return _settings({})
    if not isinstance(section, dict):
        return _settings({}, problem="`chat_history` must hold `key: value` lines")
    values = {key: str(value).strip().lower() for key, value in section.items() if value}
    if values.get("enabled", "true") not in _BOOLEANS:
        return _settings({}, problem="`chat_history.enabled` must be true or false")
    return _settings(values)


def _settings(values: dict[str, str], *, exists: bool = True, problem: str = "") -> AgentSettings:
    size = values.get("max_size_kb", "")
    return {
        "exists": exists,
        "problem": problem,
        "enabled": _BOOLEANS.get(values.get("enabled", "")),
        "heartbeat": _BOOLEANS.get(values.get("heartbeat", "")),
        "frequency": values.get("frequency", ""),
        "platform": values.get("platform") or values.get("path", ""),
        "max_size_kb": int(size) if size.isdecimal() else 0,
        "on_overflow": values.get("on_overflow", ""),
    }


def why_off(repo: Repo, chat: Chat, settings_path: str | None = None) -> str:
    """What has turned logging off; empty when it is on. `chat` is that table of the settings."""
    if os.path.exists(repo.clone_state(_SWITCH)):
        return "`handrail chat off` was run in this clone"
    return _why_set_off(repo, chat, settings_path)


def _why_set_off(repo: Repo, chat: Chat, settings_path: str | None = None) -> str:
    if not chat.enabled:
        return "`enabled` is false under [chat] in the configuration"
    given = agent_settings(repo, settings_path)
    if given["problem"]:  # it may well say no, so privacy gets the benefit of the doubt
        return f"{AGENT_SETTINGS} cannot be read ({given['problem']})"
    if given["enabled"] is False:
        return f"`chat_history.enabled` is false in {AGENT_SETTINGS}"
    return ""


def switch(repo: Repo, *, on: bool) -> None:
    if on:
        files.remove(repo.clone_state(_SWITCH))
    elif off_since(repo) is None:
        state.save(repo.clone_state(_SWITCH), {})


def off_since(repo: Repo) -> int | None:
    """When `chat off` was run, if it is in force."""
    path = repo.clone_state(_SWITCH)
    return os.stat(path).st_mtime_ns // 1_000_000 if os.path.exists(path) else None


def note_if_set_off(repo: Repo, chat: Chat) -> bool:
    """Whether this worktree's settings turn logging off. If so, it keeps since when."""
    if not _why_set_off(repo, chat):
        return False
    if repo.git_dir and set_off_since(repo) is None:
        sources = [*map(repo.path, (CONFIG, LOCAL_CONFIG, AGENT_SETTINGS)), user_settings.file()]
        texts = {path: files.read_bytes(path) or b"" for path in sources}
        causes = [path for path, text in texts.items() if b"chat" in text and b"enabled" in text]
        written = [os.stat(path).st_mtime_ns // 1_000_000 for path in causes]
        state.save_cache(repo.worktree_state(_SET_OFF), {"since": min([*written, clock.now_ms()])})
    return True


def set_off_since(repo: Repo) -> int | None:
    """What `note_if_set_off` kept. The settings may have changed since."""
    return state.load_cache(repo.worktree_state(_SET_OFF), since=int).get("since")


def forget_set_off(repo: Repo) -> None:
    files.remove(repo.worktree_state(_SET_OFF))


def frequency(repo: Repo, chat: Chat, settings_path: str | None = None) -> Frequency:
    chosen = chat.frequency or agent_settings(repo, settings_path)["frequency"]
    return next((name for name in FREQUENCIES if name == chosen), "per_phase")
