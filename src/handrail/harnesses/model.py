"""All that Handrail knows of a harness, as the one value in its `config.py`."""

from __future__ import annotations

import glob
import os
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Literal, NamedTuple

from handrail.core.errors import HandrailError
from handrail.core.repo import Repo
from handrail.harnesses.hook_config import HookConfig
from handrail.harnesses.readers import DenyList, IgnoreFile, Reader
from handrail.harnesses.trust import Trust
from handrail.harnesses.usage import Usage

if TYPE_CHECKING:
    from handrail.harnesses.adapter import Payload

SHARED_SKILLS = ".agents/skills"


class Loader(NamedTuple):
    """How a harness finds skills and agents."""

    skills: tuple[str, ...]
    """The project's folders of skills that it reads, its own first."""
    user_skills: tuple[str, ...]
    """The same, from the home folder."""
    agent: str = ""
    """An agent's file, with `{}` for the name."""
    describes: bool = True
    """Its list of skills has their descriptions, and not only names and paths."""
    merges: bool = False
    """It lists a skill once, however many folders hold one of that name."""


class McpConfig(NamedTuple):
    """Where a harness reads a project's MCP servers, and our entry there."""

    files: tuple[str, ...]
    """The first that exists is used, else the last."""
    key: str = "mcpServers"
    entry: Mapping[str, str | int | list[str]] = {"command": "handrail", "args": ["mcp"]}


class CommandFile(NamedTuple):
    """The file that gives a harness the `/handrail` command."""

    folder: str
    """The harness's own folder in a project."""
    path: str
    """From there."""
    arguments: str = "$ARGUMENTS"
    """What the harness replaces with the words after the command."""
    is_skill: bool = False
    """The model could invoke it too, unless the file forbids that."""
    also_reads: str = ""
    """Another harness, whose file serves this one as well."""


ContentKind = Literal[
    "instructions and context", "prompts", "replies", "thinking", "tool calls", "tool results"
]
Content = tuple[ContentKind, object]
"""A part of a transcript's record: text, other JSON, or None where the record has no such part."""


class Transcripts(NamedTuple):
    """Where a harness keeps its sessions, and how they read."""

    folder: str
    """From the home folder."""
    pattern: str
    """A glob below it, with `{id}` for the session's id or `{short}` for its first 8 characters."""
    contents: Callable[[Payload], Iterator[Content]]
    usage: Callable[[str], Usage]
    """What the session in this file has spent."""
    is_header: Callable[[Payload], bool] | None = None
    """Whether a file's first record is this harness's; None when it writes no header."""

    def find(self, reader: Reader, session: str) -> str | None:
        """The newest file of a session."""
        name = self.pattern.format(id=glob.escape(session), short=glob.escape(session[:8]))
        folder = glob.escape(reader.user_path(self.folder))
        return max(glob.glob(os.path.join(folder, name)), default=None)


def blocks(content: object) -> list[Payload]:
    """A message's content, which is one text or a list of blocks."""
    if isinstance(content, str):
        return [{"text": content}]
    return [one for one in content if isinstance(one, dict)] if isinstance(content, list) else []


def user_content(said: object) -> Content:
    """Harnesses put context of their own in the user's turn, inside a tag or under a heading."""
    is_context = str(said).startswith(("<", "# AGENTS.md"))
    return "instructions and context" if is_context else "prompts", said


class Harness(NamedTuple):
    """What is left out, the harness does not have or Handrail does not serve."""

    id: str
    title: str

    programs: tuple[str, ...] = ()
    """Its names on PATH. An unattended run starts the first."""
    marks: tuple[str, ...] = ()
    """Paths in a repository that show it is used there."""
    user_marks: tuple[str, ...] = ()
    """Paths in the home folder that show it is set up. No project may lie in one."""
    other_user_folders: tuple[str, ...] = ()
    """More folders of its own in the home folder, in which no project may lie."""
    tested_versions: tuple[str, ...] = ()
    """What the tests run of each major line; none when all this is from its documents."""

    hooks: HookConfig | None = None
    user_hooks: str = ""
    """The file or folder, from the home folder, whose hooks it runs in every project."""
    read_trust: Callable[[Repo], Trust] | None = None
    """Whether it will run a repository's hooks, from its settings."""
    read_user_trust: Callable[[Repo], Trust] | None = None
    """The same for the user-level hooks."""
    plugin_setting: Callable[[Repo], str] | None = None
    """The settings file that turns Handrail's plugin on; empty when it is off."""
    instructions: Reader | None = None
    ignore_file: IgnoreFile | None = None
    deny_list: DenyList | None = None
    skills: Loader | None = None
    mcp: McpConfig | None = None
    command_file: CommandFile | None = None
    status_line_file: str = ""
    """The project's personal settings, if they can hold a command for the status line."""
    transcripts: Transcripts | None = None

    headless: bool = False
    """Its folder has a `headless.py`."""
    measures_cost: Literal["never", "headless", "always"] = "never"
    variables: tuple[str, ...] = ()
    """What it sets for hooks and shells, beside those in the registry. No run inherits them."""

    def user_path(self, name: str) -> str:
        """Where a file that is named from the home folder really is: a variable may move it."""
        return (self.instructions or Reader(self.id)).user_path(name)

    def trust(self, repo: Repo, *, user_level: bool = False) -> Trust:
        read = self.read_user_trust if user_level else self.read_trust
        try:
            return read(repo) if read else Trust(None)
        except (HandrailError, OSError, ValueError, AttributeError, TypeError) as error:
            return Trust(None, f"its settings cannot be read ({error})")
