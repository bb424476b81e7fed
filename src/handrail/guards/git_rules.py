"""The `push`, `rewrite` and `no-verify` policies: what a git command would really do."""

from __future__ import annotations

import os

from handrail.guards import shell
from handrail.guards.options import Options
from handrail.guards.prefilter import READ_ONLY_GIT
from handrail.guards.shell import UNKNOWN, Command
from handrail.guards.wrappers import moved

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

_GLOBAL = "-C -c --git-dir --work-tree --namespace --config-env --super-prefix --attr-source"
_VALUED = {
    "branch": "-u --set-upstream-to --sort --format --points-at",
    "checkout": "-b -B --orphan --conflict --pathspec-from-file",
    "clean": "-e --exclude",
    "commit": "-m --message -F --file -C --reuse-message -c --reedit-message -t --template"
    " --author --date --fixup --squash --trailer --cleanup --pathspec-from-file",
    "config": "-f --file --blob --type --default --comment",
    "merge": "-m --message -F --file -s --strategy -X --strategy-option --into-name",
    "push": "-o --push-option --repo --receive-pack --exec",
    "rebase": "--onto -x --exec -s --strategy -X --strategy-option",
    "reset": "--pathspec-from-file",
    "restore": "-s --source --pathspec-from-file",
    "stash": "-m --message",
    "switch": "-c --create -C --orphan",
    "tag": "-m --message -F --file",
    "update-ref": "-m",
}
_RUN_HOOKS = ("am", "cherry-pick", "commit", "merge", "pull", "push", "rebase", "revert")
# Git lets no alias hide one of its own commands, so these need no look at the configuration.
_BUILT_IN = (
    READ_ONLY_GIT
    | {*_VALUED, *_RUN_HOOKS, "", "add", "apply", "bisect", "cat-file", "clone", "fetch", "init"}
    | {"ls-remote", "ls-tree", "merge-base", "mv", "reflog", "remote", "rev-list", "rm"}
    | {"shortlog", "submodule", "worktree"}
)
_HOOKS_PATH = "core.hookspath"
_MOST_ALIASES = 8


class Call:
    """One git command, past git's own options."""

    __slots__ = ("arguments", "command", "config", "folder", "options", "verb")

    def __init__(self, command: Command) -> None:
        words = command.words[1:]
        if command.program.startswith("git-"):
            words = [command.program.removeprefix("git-"), *words]
        own = Options(words, _GLOBAL, stop=True)
        self.command = command
        self.verb = "help" if own.has("-h --help --version") else "".join(own.operands[:1])
        self.arguments = own.operands[1:]
        attached = "uS" if self.verb == "commit" else ""
        self.options = Options(self.arguments, _VALUED.get(self.verb, ""), attached)
        if self.options.has("-h --help") and self.verb in _BUILT_IN:
            self.verb = "help"
        self.folder = command.folder
        for folder in own.values("-C"):
            self.folder = moved(self.folder, folder)
        pairs = [setting.partition("=")[::2] for setting in own.values("-c --config-env")]
        pairs += _configured_by(command.env)
        self.config = {key.lower(): value for key, value in pairs}

    def ask(self, *arguments: str) -> str | None:
        """Git's answer in this call's folder. Only for the rare word that syntax cannot settle."""
        from handrail.core import git

        is_known = UNKNOWN not in self.folder + "".join(arguments)
        return git.maybe(self.folder, *arguments) if is_known else None

    def has_branch(self, name: str) -> bool:
        return UNKNOWN in name or bool(self.ask("show-ref", "--verify", f"refs/heads/{name}"))

    def is_path(self, word: str) -> bool:
        """Whether an operand that could be a revision or a path is the path."""
        if word in (".", "..") or word.startswith(("./", "../", ":")) or word.endswith("/"):
            return True
        if any(mark in word for mark in ("~", "^", "@{", UNKNOWN)):
            return False
        if "*" in word:
            return True
        looks_like_file = os.path.splitext(word)[1][1:2].isalpha()
        exists = os.path.lexists(os.path.join(self.folder, word))
        return (looks_like_file or exists) and not self.ask("show-ref", "--", word)

    def restored(self) -> list[str]:
        """The paths that a `checkout` or `restore` overwrites in the working tree."""
        options, operands = self.options, self.options.operands
        if self.verb == "restore":
            only_index = options.has("-S --staged") and not options.has("-W --worktree")
            return [] if only_index else operands or [UNKNOWN]
        if options.dashes is not None:
            return operands[options.dashes :]
        if options.has("--pathspec-from-file") or (options.has("-p --patch") and not operands):
            return [UNKNOWN]
        if options.has("-b -B --orphan --detach -t --track") or not operands:
            return []
        return operands if self.is_path(operands[0]) else operands[1:]


def _configured_by(env: dict[str, str]) -> list[tuple[str, str]]:
    pairs = [
        (key, env.get(name.replace("KEY", "VALUE"), ""))
        for name, key in env.items()
        if name.startswith("GIT_CONFIG_KEY_")
    ]
    listed = env.get("GIT_CONFIG_PARAMETERS", "").replace("'", "").split()
    return pairs + [setting.partition("=")[::2] for setting in listed]


def is_git(command: Command) -> bool:
    return command.program == "git" or command.program.startswith("git-")


def expanded(commands: list[Command], depth: int = 0) -> Iterator[Command]:
    """The commands, each git alias and each command that git is told to run among them."""
    for command in commands:
        yield command
        if is_git(command) and depth < _MOST_ALIASES:
            yield from expanded(_started_by(Call(command)), depth + 1)


def _started_by(call: Call) -> list[Command]:
    verb, arguments = call.verb, call.arguments
    if verb == "submodule" and "foreach" in arguments:
        rest = Options(arguments[arguments.index("foreach") + 1 :], stop=True).operands
        return shell.commands(" ".join(rest), UNKNOWN)
    if verb == "bisect" and arguments[:1] == ["run"]:
        return shell.commands(_quote(arguments[1:]), call.folder)
    if verb == "rebase":
        return shell.commands("\n".join(call.options.values("-x --exec")), call.folder)
    if verb in _BUILT_IN or call.command.guessed:
        return []
    alias = call.config.get(f"alias.{verb.lower()}") or call.ask("config", f"alias.{verb}")
    if not alias:
        return []
    settings = _quote([f"-c{key}={value}" for key, value in call.config.items()])
    start = alias[1:] if alias.startswith("!") else f"git {settings} {alias}"
    return shell.commands(f"{start} {_quote(arguments)}", call.folder)


def _quote(words: list[str]) -> str:
    return " ".join("'" + word.replace("'", "'\\''") + "'" for word in words)


def breaches(command: Command) -> Iterator[tuple[str, str]]:
    """Each policy that the command breaks, and what it does to break it."""
    program = command.program
    if program == "export" and _HOOKS_PATH in [k.lower() for k, _ in _configured_by(command.env)]:
        yield "no-verify", "this export points git away from its hooks"
    if program in ("pre-commit", "lefthook", "husky") and command.words[1:2] == ["uninstall"]:
        yield "no-verify", f"`{program} uninstall` removes git hooks"
    if not is_git(command) and UNKNOWN not in program:
        return
    call = Call(command)
    name = f"`git {call.verb}`"
    if UNKNOWN in call.verb:
        if is_git(command):
            for policy in ("push", "rewrite", "no-verify"):
                yield policy, "the git subcommand comes from text that cannot be read beforehand"
        return
    if _pushes(call):
        yield "push", f"{name} sends commits to a remote"
    if call.verb in _REWRITES and (harm := _REWRITES[call.verb](call)):
        yield "rewrite", f"this {name} {harm}"
    if _skips_hooks(call):
        yield "no-verify", f"this {name} switches git hooks off"


def _pushes(call: Call) -> bool:
    if call.verb in ("subtree", "lfs"):
        return "push" in call.options.operands[:2]
    return call.verb in ("push", "send-pack", "http-push") and not call.options.has("-n --dry-run")


def _skips_hooks(call: Call) -> bool:
    options, env = call.options, call.command.env
    if call.verb == "config":
        operands = [word.lower() for word in options.operands]
        if options.has("--get --get-all --get-regexp") or _HOOKS_PATH not in operands[:2]:
            return False
        changes = options.has("--unset --unset-all") or operands[0] in ("set", "unset")
        return changes or (operands[0] == _HOOKS_PATH and len(operands) > 1)
    if call.verb not in _RUN_HOOKS:
        return False
    return (
        _HOOKS_PATH in call.config
        or options.has("-n --no-verify" if call.verb in ("commit", "am") else "--no-verify")
        or bool({env.get("HUSKY"), env.get("LEFTHOOK")} & {"0", "false"})
        or "handrail" in env.get("SKIP", "") + env.get("LEFTHOOK_EXCLUDE", "")
    )


_HISTORY = "rewrites history"
_DISCARDS = "discards uncommitted work"
_BRANCH = "can drop a branch's commits"


def _reset(call: Call) -> str:
    options, operands = call.options, call.options.operands
    if options.has("--hard"):
        return _DISCARDS
    if len(operands) != 1 or options.dashes == 0 or options.has("-p --patch --pathspec-from-file"):
        return ""
    names_commit = options.dashes or options.has("--soft --keep --merge")
    stays = operands[0] in ("HEAD", "@") or (not names_commit and call.is_path(operands[0]))
    return "" if stays else "moves the branch to another commit"


def _checkout(call: Call) -> str:
    options = call.options
    if options.has("-f --force --discard-changes") or (call.verb != "switch" and call.restored()):
        return _DISCARDS
    names = options.values("-B -C")
    if options.has("--force-create"):
        names = [options.values("--force-create")[0] or "".join(options.operands[:1])]
    return _BRANCH if any(map(call.has_branch, names)) else ""


def _branch(call: Call) -> str:
    options, operands = call.options, call.options.operands
    forced = options.has("-f --force")
    if options.has("-D") or (forced and options.has("-d --delete")):
        return _BRANCH
    if options.has("-M -C") or (forced and options.has("-m --move -c --copy")):
        replaced = [name for name in operands[-1:] if name != call.ask("branch", "--show-current")]
        return _BRANCH if any(map(call.has_branch, replaced)) else ""
    return _BRANCH if forced and operands else ""


def _clean(call: Call) -> str:
    forced = call.options.has("-f --force") or "clean.requireforce" in call.config
    return "deletes untracked files" if forced and not call.options.has("-n --dry-run") else ""


def _push(call: Call) -> str:
    forced = call.options.has("-f --force-with-lease --mirror -d --delete --prune")
    by_refspec = any(word.startswith(("+", ":")) for word in call.options.operands)
    return "overwrites the remote's history" if _pushes(call) and (forced or by_refspec) else ""


def _rebase(call: Call) -> str:
    under_way = "--abort --quit --continue --skip --edit-todo --show-current-patch"
    return "" if call.options.has(under_way) else _HISTORY


def _when(harm: str, *, verbs: str = "", flags: str = "") -> Callable[[Call], str]:
    def judge(call: Call) -> str:
        has_verb = not verbs or "".join(call.options.operands[:1]) in verbs.split()
        has_flag = not flags or call.options.has(flags)
        return harm if has_verb and has_flag and not call.options.has("--dry-run") else ""

    return judge


_REWRITES: dict[str, Callable[[Call], str]] = {
    "branch": _branch,
    "checkout": _checkout,
    "checkout-index": _when(_DISCARDS, flags="-f --force"),
    "clean": _clean,
    "commit": _when(_HISTORY, flags="--amend"),
    "filter-branch": _when(_HISTORY),
    "filter-repo": _when(_HISTORY),
    "push": _push,
    "read-tree": _when(_DISCARDS, flags="--reset"),
    "rebase": _rebase,
    "reflog": _when("erases the way back to lost commits", verbs="expire delete drop"),
    "reset": _reset,
    "restore": _checkout,
    "stash": _when("throws stashed work away", verbs="drop clear"),
    "switch": _checkout,
    "update-ref": _when(_BRANCH),
    "worktree": _when(_DISCARDS, verbs="remove", flags="-f --force"),
}
