"""Where Handrail keeps things in a project, from its root: every list of our paths. Hot path."""

CONFIG = "handrail.toml"
LOCAL_CONFIG = "handrail.local.toml"

HOME = ".handrail"
BENCH = f"{HOME}/bench"
IGNORE_LIST = f"{HOME}/ignore"
LOCAL = f"{HOME}/local"
OUTBOX = f"{LOCAL}/outbox"
OWN_REPORT = f"{LOCAL}/report-mine.html"
LOCK = f"{HOME}/lock.json"
PACKS = f"{HOME}/packs"
RULES = f"{HOME}/rules"
SKILLS = f"{HOME}/skills"

LEASES = "leases.json"
"""In a worktree's state. Every edit looks for it."""

LAUNCHER = "git-hook"
"""In a clone's state. Git's hooks call it, and it is there once the clone has been set up."""

GOALS = f"{HOME}/goals"
GOALS_ARCHIVE = f"{HOME}/goals-archive"
EARLIER_GOALS = (".opencode/goals", ".cleo/goals")
"""Where the earlier tool kept contracts. They are read and run from there."""
CONTRACT_FOLDERS = (*EARLIER_GOALS, GOALS)
GOAL_FOLDERS = (*CONTRACT_FOLDERS, *(f"{folder}-archive" for folder in CONTRACT_FOLDERS))

JOURNAL = ".journal"
WORK_FILE = "work.md"
CHAT_LOG = ".agent-chat-history"
DECISIONS = "docs/decisions"
LESSONS = "docs/lessons"
PLANS = "docs/plans"
REVIEWS = "docs/reviews"
DOCUMENT_ENDINGS = (".md", ".mdx", ".markdown", ".adoc", ".rst", ".txt")
ADR_POINTER = ".adr-dir"
ADR_FOLDERS = (
    DECISIONS,
    "docs/adr",
    "docs/adrs",
    "doc/adr",
    "docs/architecture/decisions",
    "doc/architecture/decisions",
    "adr",
)

RECORDS = (
    *(CHAT_LOG, f"{CHAT_LOG}.bak", f"{CHAT_LOG}.session", f"agents/{CHAT_LOG}"),
    *(*GOAL_FOLDERS, LOCAL, JOURNAL, DECISIONS, LESSONS, PLANS, REVIEWS),
)
"""Writing these is no change to the project. `record_places` adds the configured ones."""

QUOTING = (HOME, ".simt", *GOAL_FOLDERS, JOURNAL, DECISIONS, LESSONS, CONFIG)
"""Rules, records and settings, which quote what the rules forbid."""

CACHES = (
    ".DS_Store",
    ".coverage",
    ".eslintcache",
    ".gradle",
    ".hypothesis",
    ".mypy_cache",
    ".nox",
    ".nyc_output",
    ".pytest_cache",
    ".ruff_cache",
    ".tox",
    ".turbo",
    ".venv",
    "__pycache__",
    "node_modules",
)
"""Names, at any depth, of what tools write for themselves."""


def is_within(path: str, *folders: str) -> bool:
    """Whether `path` is one of the folders or lies below one. Links are not followed."""
    return any(f"{path}/".startswith(f"{folder.rstrip('/')}/") for folder in folders if folder)


def folded(text: str) -> str:
    """The same for all spellings that the usual file system on macOS takes for one name."""
    return composed(text).lower()


def composed(text: str) -> str:
    """With each accent joined to its letter (NFC), as git gives names on macOS."""
    if text.isascii():
        return text
    import unicodedata

    return unicodedata.normalize("NFC", text)


def is_cache(path: str) -> bool:
    return any(name in CACHES for name in path.split("/"))
