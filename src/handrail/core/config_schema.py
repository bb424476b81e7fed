"""The keys of `handrail.toml`. The text under each key becomes the configuration reference."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from handrail.core import paths

FORMAT = 1


class Section(msgspec.Struct, forbid_unknown_fields=True, kw_only=True):
    pass


Mode = Literal["deny", "ask", "off"]


class Policies(Section, rename="kebab"):
    """What an agent may do. Where a harness cannot ask, `ask` denies."""

    push: Literal["deny", "ask", "default-branch", "off"] = "ask"
    """Any `git push` but a dry run. `default-branch` asks only for that branch, tags and force."""
    rewrite: Mode = "ask"
    """Git commands that rewrite history or discard work, such as a rebase or a hard reset."""
    destroy: Mode = "ask"
    """Recursive deletion of home, `.git`, the project, or a lasting folder outside it."""
    no_verify: Mode = "deny"
    """Skipping git hooks, by `--no-verify`, `core.hooksPath` or a hook manager's switch."""
    generated: Mode = "deny"
    """Editing a region that Handrail generates. The rest of such a file is free."""
    lease: Mode = "deny"
    """Editing a path that another session has leased."""
    protect: Mode = "deny"
    """Changing a path that the running goal protects."""
    self: Mode = "deny"
    """Changing Handrail's configuration, state or hook entries, and owner-only commands."""


class Goals(Section):
    """The goal loop."""

    verifier: str = ""
    """The harness that acts as verifier. Default: the one that holds the goal."""
    verifier_timeout: Annotated[float, Meta(gt=0)] = 240
    """Seconds after which a silent verifier has failed."""
    stop_wait: Annotated[float, Meta(ge=0)] = 0
    """Seconds that a stop waits for the checks. With 0, as long as the harness allows."""
    silence_timeout: Annotated[float, Meta(gt=0)] = 1800
    """Seconds after which an agent that does nothing under `goal run` has failed."""
    rate_limit_wait: Annotated[float, Meta(ge=0)] = 21_600
    """Seconds for which `goal run` waits out one rate limit before it gives that harness up."""


class Turns(Section):
    """Each turn of an agent, with or without a goal."""

    verify: Literal["off", "report", "run"] = "report"
    """`report` tells you how the tests stand after each turn that changed files, and sends back a
    claim that they pass when they failed. `run` also runs them, in a clone where you ran `init`."""
    keep: Annotated[str, Meta(pattern=r"^(0|(\d{1,6}(\.\d+)?[dhms])+)$")] = "7d"
    """How long `rewind` can take a turn back, such as `36h`. Past 1 GB, the oldest go sooner."""


class Notify(Section):
    """Telling the owner that a goal has stopped."""

    command: str = ""
    """A shell line, run when a goal completes, blocks, needs review or runs out of budget. It
    finds `HANDRAIL_GOAL`, `HANDRAIL_GOAL_STATUS`, `HANDRAIL_GOAL_TITLE` and `HANDRAIL_GOAL_REASON`
    set."""


Seconds = Annotated[float, Meta(gt=0, le=86_400)]


class Gate(Section):
    """One gate in full. With none of `run`, `staged`, `script` and `builtin`, its name decides."""

    run: str = ""
    """A shell line."""
    staged: str = ""
    """A shell line that is given the changed files as arguments, such as `ruff format --check`."""
    script: str = ""
    """The name of a script in `package.json`."""
    builtin: str = ""
    """A check inside Handrail: `secret-scan` or `conventional-commit`."""
    paths: list[str] = []
    """Run only when a changed file matches one of these globs, taken from the repository's root."""
    cwd: str = ""
    """The folder to run in. Without `paths`, the gate runs only when something in it changed."""
    timeout: Seconds | None = None
    """Seconds after which this gate fails. Default: `gates.timeout`."""


class SecretScan(Section):
    """The `secret-scan` gate and `handrail secrets`."""

    ignore: list[str] = []
    """Globs of files that are not scanned, taken from the repository's root."""


class Gates(Section):
    """What must pass before a commit or a push."""

    pre_commit: list[str] = []
    """The gates that run before a commit."""
    commit_msg: list[str] = []
    """The gates that judge a commit's message. A command finds the message's file in `$1`."""
    pre_push: list[str] = []
    """The gates that run before a push."""
    evidence: Literal["warn", "block"] = "warn"
    """What happens to a commit message that claims a passing run with no record of one."""
    timeout: Seconds = 600
    """Seconds after which a gate fails."""
    commands: dict[str, str | Gate] = {}
    """Each gate by name: a shell line, or a table. An entry overrides a built-in gate's name."""
    secret_scan: SecretScan = msgspec.field(default_factory=SecretScan)


Count = Annotated[int, Meta(ge=0)]


class Rules(Section):
    """How rules are projected into the files that agents read."""

    mode: Literal["full", "kernel"] = "full"
    """`kernel` projects only `hard` and `command` rules, and lists the others by id."""
    budget: Count = 30_000
    """Bytes of rules in one `AGENTS.md`. Past it, `style` and `convention` rules are listed."""
    enable: list[str] = []
    """Ids of rules to project whatever their `applies` says, such as the built-in `file-size`."""
    disable: list[str] = []
    """Ids of rules that are neither projected nor checked."""
    shared: list[str] = []
    """Ids of rules that agents load from user level. They are checked here, and not projected."""
    surfaces: list[Literal["antigravity"]] = []
    """Programs that get rules although Handrail has no hooks for them."""
    baselines: bool | None = None
    """Whether `.editorconfig` and `.gitattributes` start with a region of defaults. Default: only
    where they have one, and `.gitattributes` where there are packs."""
    substitutions: dict[str, str] = {}
    """The text that replaces each `{{name}}` in a rule."""


class FileLines(Section):
    """The `max-file-lines` checker."""

    warn: Count = 400
    """A file with more lines than this gets a warning."""
    error: Count = 1000
    """A file with more lines than this fails the check."""
    generated: list[str] = []
    """Globs of the files that are exempt, such as generated ones."""


class Limits(Section):
    """Thresholds for `handrail check`."""

    file_lines: FileLines = msgspec.field(default_factory=FileLines)


class Pack(Section):
    """A vendored pack, pinned by `handrail pack add`."""

    source: str
    """Where the pack came from."""
    version: str
    """The pack's own version."""
    digest: str
    """The digest of its files."""


class Journal(Section):
    """The work journal."""

    closure: Literal["always", "on-change", "off"] = "on-change"
    """When a reply must end with a closure marker."""
    visibility: Literal["local_only", "private_synced", "team_shared"] = "local_only"
    """What a new work item starts as. Git ignores all but `team_shared` items."""


class Chat(Section):
    """Previews of each session, kept in the private ledger."""

    enabled: bool = True
    """Whether hooks log redacted previews."""
    cross_harness: bool = True
    """Whether `resume` gives previews to an agent in another harness."""
    frequency: Literal["per_turn", "per_phase", "per_tool"] | None = None
    """`per_turn` logs prompts and replies, `per_phase` adds compactions, and `per_tool` adds
    commands and edits. Default: as in `.agent-settings.yml`, else `per_phase`."""
    preview_chars: Annotated[int, Meta(ge=40, le=20_000)] | None = None
    """The most characters of a message that are kept and shown: its start and its end. Default:
    20,000 are kept for `recall`, and 600 are shown."""
    max_size_kb: Annotated[int, Meta(ge=1)] | None = None
    """The most that one session's messages may take. The oldest go, except the first prompt.
    Default: 2048, and 256 for `.agent-chat-history`."""
    max_sessions: Annotated[int, Meta(ge=1)] = 2000
    """How many of the latest sessions keep their previews."""
    max_age_days: Annotated[int, Meta(ge=1, le=36_500)] = 90
    """How long a preview is kept."""


class Team(Section):
    """Sharing decisions through the team's remote."""

    remote: str = "origin"
    """The name of the git remote that `team push` and `team pull` use."""
    ref: Annotated[str, Meta(pattern=r"^refs/(heads/)?handrail[/-][\w-]+$")] = "refs/handrail/team"
    """The ref that holds the entries. On a host that takes only branches, use
    `refs/heads/handrail-team`."""
    provenance: bool = False
    """Whether `team push` also shares which goal and checks stand behind a committed line, for
    colleagues' `why`. It never shares a prompt."""


class Brief(Section):
    """The packet that orients an agent."""

    budget: Annotated[int, Meta(ge=256, le=65536)] = 2048
    """The most bytes that a brief takes."""
    on_prompt: bool = True
    """Give each session the brief for its first substantial prompt."""


State = Literal["Queued", "In progress", "Complete", "Accepted"]
Column = Literal["id", "state", "dependencies", "title", "evidence"]


class Plans(Section):
    """Plan trackers."""

    folder: str = paths.PLANS
    """Where plans are kept."""
    reviews: str = paths.REVIEWS
    """Where reviews are kept. A review may have a tracker too."""
    more_folders: list[str] = []
    """Other folders whose documents have trackers."""
    id_pattern: str = ""
    """A regular expression for slice ids that have no digit. `S1` and `W1-01` need none."""
    columns: dict[Column, list[str]] = {}
    """More headers for a column, tried before the usual ones: `{ state = ["Estado"] }`."""
    states: dict[State, list[str]] = {}
    """More words for a state: `{ Complete = ["shipped"] }`. The first is what gets written."""
    unblocks: list[State] = msgspec.field(default_factory=lambda: ["Complete"])
    """The states in which a slice lets those that depend on it start."""


class Local(Section):
    """Local models. Off until one is named."""

    endpoint: str = ""
    """An OpenAI-compatible server, such as `http://localhost:11434/v1`."""
    model: str = ""
    """The chat model for `review --local` and `distill`."""
    embed_model: str = ""
    """The embedding model for `index --embed`."""
    embed_endpoint: str = ""
    """The server of `embed_model`, where that is not `endpoint`."""
    query_prefix: str = ""
    """Put before a task, for embedding models that expect it: `"search_query: "`."""
    document_prefix: str = ""
    """Put before a file's text, likewise: `"search_document: "`."""
    context_tokens: Annotated[int, Meta(ge=1024, le=1_000_000)] = 4096
    """The chat model's context, as it is served. Longer input is sent in parts."""
    timeout: Annotated[int, Meta(ge=1, le=3600)] = 120
    """Seconds to wait for a server to answer."""
    query_timeout: Annotated[int, Meta(ge=1, le=3600)] = 3
    """Seconds that a ranking waits for a task's embedding, before it goes on without."""


class Config(Section):
    version: int = FORMAT
    """The format of this file."""
    workspace: Annotated[str, Meta(pattern=r"^(\w[\w.-]*)?$")] = ""
    """Names this project's ledger in every clone. `init` writes a random id."""
    requires: Annotated[str, Meta(pattern=r"^((>=\s*)?\d+(\.\d+)*)?$")] = ""
    """The oldest Handrail version that may be used here."""
    harnesses: list[str] = []
    """The harnesses that `init` set up, which `sync` and `doctor` serve."""
    packages: list[str] = []
    """Subfolders in which agents are started, as given to `init --package`."""
    stack: list[str] = []
    """The project's stacks, such as `python` or `node`. Detected when empty."""
    test: str = ""
    """The command that runs the tests. Detected when empty."""
    setup: str = ""
    """The command that makes a fresh checkout able to run its checks, in a new worktree and in CI.
    Detected from the lock files when empty."""
    federation: Any = None
    """Kept by `import` and not used."""
    policies: Policies = msgspec.field(default_factory=Policies)
    goals: Goals = msgspec.field(default_factory=Goals)
    turns: Turns = msgspec.field(default_factory=Turns)
    notify: Notify = msgspec.field(default_factory=Notify)
    gates: Gates = msgspec.field(default_factory=Gates)
    rules: Rules = msgspec.field(default_factory=Rules)
    limits: Limits = msgspec.field(default_factory=Limits)
    packs: dict[str, Pack] = {}
    journal: Journal = msgspec.field(default_factory=Journal)
    chat: Chat = msgspec.field(default_factory=Chat)
    team: Team = msgspec.field(default_factory=Team)
    brief: Brief = msgspec.field(default_factory=Brief)
    plans: Plans = msgspec.field(default_factory=Plans)
    local: Local = msgspec.field(default_factory=Local)
