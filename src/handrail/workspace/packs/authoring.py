"""Starting a pack, and handing it on."""

from __future__ import annotations

import io
import os
import re
import shlex
import tarfile
import tempfile
from collections.abc import Mapping

from handrail.bench import results
from handrail.core import files, git
from handrail.core.errors import Refused
from handrail.core.repo import Repo, find, find_or_folder
from handrail.edits.changes import Plan
from handrail.formatting import json_text
from handrail.workspace.packs import content, npm, sources
from handrail.workspace.packs.content import BENCH, MANIFEST, Pack

_FIRST_VERSION = "0.1.0"
_RULE = """\
---
priority: convention
applies: always
---

# {name}

- Replace this line with something that agents get wrong without being told.
"""
_DESCRIBES = ("description", "license", "author", "homepage", "repository", "keywords")
"""What is taken from an author's own `package.json`. Scripts and dependencies never are."""


def _json_file(value: Mapping[str, object]) -> bytes:
    return json_text.document(value).encode()


def blank(name: str, source: str | None) -> dict[str, bytes]:
    """The files that every pack has."""
    manifest = {"schemaVersion": content.FORMAT, "name": content.require_name(name)}
    manifest |= {"version": _FIRST_VERSION} | ({"source": source} if source else {})
    return {MANIFEST: _json_file(manifest), BENCH: results.Results().dumps().encode()}


def plan_new(name: str, source: str | None, folder: str) -> Plan:
    new = blank(name, source) | {f"rules/{name}.md": _RULE.format(name=name).encode()}
    if source and sources.parse(source, folder).kind not in ("npm", "git"):
        hint = "Give npm:PACKAGE or git+URL. Leave it out for a pack that stays in a folder."
        raise Refused("pack-source", f"`{source}` is no place to publish to.", hint=hint)
    plan = Plan(find_or_folder(), "pack new", also=(folder,))
    for path, data in new.items():
        if os.path.lexists(target := os.path.join(folder, path)):
            hint = "Choose another name, or another folder with --dir."
            raise Refused("pack-exists", f"{os.path.relpath(target)} exists.", hint=hint)
        plan.write(target, data)
    return plan


def destination(pack: Pack, folder: str) -> sources.Source:
    source = sources.parse(str(pack.manifest.get("source") or "."), folder)
    if source.kind not in ("npm", "git"):
        raise Refused(
            "pack-source",
            f"{MANIFEST} names no place to publish to.",
            hint='Set "source" to "npm:PACKAGE" or "git+URL".',
        )
    return source


def git_commands(pack: Pack, folder: str, source: sources.Source) -> tuple[list[str], str]:
    """What the author would type, and the source that others can then add."""
    repo = _own_repository(folder, source.place)
    tops = sorted({path.partition("/")[0] for path in pack.files})
    inner = (repo.relative(folder) if repo else None) or "."
    tag = f"v{pack.version}" if inner == "." else f"{pack.name}-v{pack.version}"
    steps = [] if repo else [["init"]]
    changed = not repo or git.text(folder, "status", "--porcelain", "--", *tops)
    tagged = repo and git.commit(repo, f"refs/tags/{tag}")
    if tagged and (changed or git.call(folder, "diff", "--quiet", tagged, "--", *tops).returncode):
        message = f"The tag {tag} exists, and holds other files than these."
        raise Refused("pack-version", message, hint=f"Raise `version` in {MANIFEST}.")
    if changed:
        title = f"Release {pack.name} {pack.version}"
        steps += [["add", *tops], ["commit", "-m", title, "--", *tops]]
    steps += [] if tagged else [["tag", tag]]
    steps.append(["push", source.place, "HEAD", tag])
    here = [] if (at := os.path.relpath(folder)) == "." else ["-C", at]
    added = sources.Source("git", source.place, tag, "" if inner == "." else inner)
    return [shlex.join(["git", *here, *step]) for step in steps], added.written(folder)


def _own_repository(folder: str, url: str) -> Repo | None:
    """Not a project that the pack merely lies in: a push would publish that project's history."""

    def place(address: str) -> str:
        bare = re.sub(r"^(\w+://)?([^/]*@)?", "", address).replace(":", "/")
        return bare.rstrip("/").removesuffix(".git")

    if (repo := find(folder)) is None or repo.root == folder:
        return repo
    remotes = git.maybe(repo, "config", "--get-regexp", r"^remote\..*\.url$") or ""
    known = {place(line.partition(" ")[2]) for line in remotes.splitlines()}
    return repo if place(url) in known else None


class Upload:
    """A pack as an npm package: its own files, and a `package.json` without scripts."""

    def __init__(self, pack: Pack, folder: str, package: str) -> None:
        self.pack, self.folder = pack, folder
        typed = files.read_bytes(os.path.join(folder, "package.json"))
        own = content.json_object(typed, "package.json") if typed else {}
        described = {key: v for key, v in (pack.manifest | own).items() if key in _DESCRIBES}
        self.manifest = {"name": package, "version": pack.version} | described
        if own.get("private"):
            hint = "Take that key out if the pack is to be published."
            raise Refused("pack-private", "package.json says `private`.", hint=hint)
        settings = own.get("publishConfig")
        self.settings = settings if isinstance(settings, dict) else {}
        self.registry = str(self.settings.get("registry") or npm.registry(package, folder))

    def send(self) -> None:
        # The registry is named outright, so that it is the one that the preview showed.
        scope = self.manifest["name"].rpartition("/")[0]
        options = [
            f"--{scope}:registry={self.registry}" if scope else f"--registry={self.registry}"
        ]
        is_early = "-" in self.pack.version.partition("+")[0]
        settings = ({"tag": "next"} if is_early else {}) | self.settings
        options += [f"--{key}={settings[key]}" for key in ("access", "tag") if key in settings]
        with tempfile.TemporaryDirectory(prefix="handrail-") as scratch:
            with tarfile.open(path := f"{scratch}/pack.tgz", "w:gz") as archive:
                for name, data in {
                    "package.json": _json_file(self.manifest),
                    **self.pack.files,
                }.items():
                    member = tarfile.TarInfo(f"package/{name}")
                    member.size = len(data)
                    member.mode = 0o755 if name in self.pack.executable else 0o644
                    archive.addfile(member, io.BytesIO(data))
            npm.publish(path, self.folder, options)


def as_diff(pack: Pack) -> str:
    """Every line that would be published."""
    plan = Plan(Repo(top := os.path.join(os.devnull, pack.name)), "pack", also=(top,))
    for path, data in sorted(pack.files.items()):
        plan.write(path, data)
    return plan.diff()
