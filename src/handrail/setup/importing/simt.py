"""Converting a repository that simt governed. Its own files stay where they are."""

from __future__ import annotations

import hashlib
import json
import os
import re
from typing import Any

from handrail.core import config, git, strings
from handrail.core.errors import BadConfig
from handrail.core.paths import CONFIG, IGNORE_LIST, PACKS, RULES
from handrail.documents import document, ignore_list, vendored_packs
from handrail.edits import regions, tomledit
from handrail.edits.changes import Plan
from handrail.guards import leases
from handrail.harnesses.catalogue import HOOKS, IGNORE_FILES, READERS
from handrail.harnesses.readers import AGENTS
from handrail.ledger.records import Records
from handrail.ledger.writer import Actor, Ledger, redacted
from handrail.rules import catalogue, drift, loading, lock, outputs, projection, rule
from handrail.setup.importing import simt_sections
from handrail.setup.importing.simt_sections import RESEARCH, table, texts

_KEYS = {
    "stack": "stack",
    "federation": "federation",
    "mode": "rules.mode",
    "budget.bytes": "rules.budget",
    "substitutions": "rules.substitutions",
    "shared.rules": "rules.shared",
    "limits.coverage": "rules.substitutions.coverage",
    "limits.fileLines.warn": "limits.file_lines.warn",
    "limits.fileLines.error": "limits.file_lines.error",
    "gates.preCommit": "gates.pre_commit",
    "gates.commitMsg": "gates.commit_msg",
    "gates.prePush": "gates.pre_push",
    "gates.evidence": "gates.evidence",
    "gates.secretScan.ignore": "gates.secret_scan.ignore",
}
_ABOUT_SIMT = ("$comment", "$schema", "id", "projection", "shared.level")
_CONVERTED = (
    *("gates.commands", "gates.cwd", "surfaces", "packs", "profiles", "plans", "local"),
    *(f"limits.fileLines.{key}" for key in ("generated", "exclude", "excludeTextFiles")),
)
_SURFACES = {"claude-md": "claude", "gemini-md": "gemini"}
_SPELLING = re.compile(r"^simt-(?=[a-z]+:)|(?<=<!--)(\s*)simt-(?=check:|variants:)", re.M)
_RUN_KEYS = ("cmd", "exit", "tree", "ms", "summary", "outputDigest", "errorLine", "signature")


class Conversion:
    def __init__(self, plan: Plan) -> None:
        self.plan, self.repo = plan, plan.repo
        self.manifest_name = self._first("simt.json", "simt-dev.json")
        self.state = self._first(".simt", ".simt-dev") or ".simt"
        self.is_present = bool(self.manifest_name or self._first(self.state, ".simtignore"))

    def convert(self) -> dict[str, int]:
        manifest = self._object(self.manifest_name)
        counts = {
            "settings": self._settings(manifest),
            "rules": self._profiles(),
            "packs": self._packs(manifest.get("packs")),
            "variant winners": self._winners(),
            "ignore patterns": self._ignore(),
            "regions": self._markers(),
            "leases": self._leases(),
            "ledger records": self._ledger(),
        }
        if "simt" in (git.maybe(self.repo, "config", "core.hooksPath") or ""):
            self.plan.note("simt's git hooks are still on: `git config --unset core.hooksPath`.")
        return counts

    def _first(self, *paths: str) -> str:
        here = (p for p in paths if os.path.exists(self.repo.path(p)) and self.repo.relative(p))
        return next(here, "")

    def _local(self, name: str) -> str:
        return self._first(f"{self.state}/local/{name}", f"{self.state}/{name}")

    def _object(self, path: str) -> dict[str, Any]:
        try:
            value = json.loads(self.plan.read(path) or "") if path else {}
        except (ValueError, RecursionError) as error:
            line, why = getattr(error, "lineno", 1), getattr(error, "msg", "nested too deeply")
            message = f"{path}:{line}: this is not JSON ({why})."
            raise BadConfig("simt-invalid", message, hint="Fix it, then import again.") from None
        if not isinstance(value, dict):
            raise BadConfig("simt-invalid", f"{path}:1: this is not an object.", hint="Fix it.")
        return value

    def _put(self, keys: list[str], value: Any) -> bool:
        """Set a key that handrail.toml does not set yet: a second import undoes no later edit."""
        if (
            value in (None, [], {})
            or _at(config.table_of(CONFIG, self.plan.read(CONFIG) or ""), keys) is not None
        ):
            return False
        try:
            tomledit.put(self.plan, keys, _without_nulls(value))
        except BadConfig as error:
            why = error.message.rpartition(": ")[2]
            message = f"{self.manifest_name}: the value for `{'.'.join(keys)}` is unusable: {why}"
            raise BadConfig("simt-invalid", message, hint="Fix it, then import again.") from None
        return True

    def _settings(self, manifest: dict[str, Any]) -> int:
        surfaces = [_SURFACES.get(name, name) for name in texts(manifest.get("surfaces"))]
        harnesses = [name for name in HOOKS if name in surfaces]
        done = [self._put(["harnesses"], harnesses), self._put(["packages"], self._packages())]
        for old, new in _KEYS.items():
            value = _at(manifest, old.split("."))
            if old == "substitutions" and isinstance(value, dict):
                value = {name: str(text) for name, text in value.items() if text is not None}
            done.append(
                self._put(new.split("."), str(value) if value and "cover" in old else value)
            )
        # simt's own rules always checked the length of files.
        built_in = {one.id for one in catalogue.built_in()}
        enable = ["file-size"] if _at(manifest, ["limits", "fileLines"]) else []
        enable += [name for name in texts(manifest.get("profiles")) if name in built_in]
        done.append(self._put(["rules", "enable"], enable))
        done.append(self._put(["rules", "surfaces"], [s for s in surfaces if s == "antigravity"]))
        commands, folders = (table(_at(manifest, ["gates", key])) for key in ("commands", "cwd"))
        for name in {**commands, **folders}:
            gate = {"run": commands.get(name), "cwd": folders.get(name)}
            done.append(
                self._put(["gates", "commands", name], gate if gate["cwd"] else gate["run"])
            )
        sections = simt_sections.convert(manifest, has_research=bool(self._first(RESEARCH)))
        done += [self._put(key.split("."), value) for key, value in sections.values.items()]
        if manifest.get("federation"):
            self.plan.note("`federation` is kept in handrail.toml, and is unused.")
        left = [*_unconverted(manifest), *sections.left]
        left += [f"surface {name}" for name in surfaces if name not in READERS]
        if left:
            self.plan.note(f"Not converted, and still in {self.manifest_name}: {', '.join(left)}.")
        if self.plan.read(CONFIG) is None:
            self.plan.write(CONFIG, "")
        return sum(done)

    def _packages(self) -> list[str]:
        paths = projection.nested_agents_files(self.repo)
        return sorted({os.path.dirname(path) for path in paths if self._markers_in(path)})

    def _copy(self, old: str, new: str, content: bytes) -> bool:
        if self.repo.relative(old) is None:
            self.plan.skip(old, "it leads out of the project")
        elif (there := self.plan.read_bytes(new)) is None:
            self.plan.write(new, content)
            return True
        elif there != content:
            self.plan.skip(new, f"it exists, and differs from {old}")
        return False

    def _profiles(self) -> int:
        count, folder = 0, f"{self.state}/profiles"
        for name in vendored_packs.contents(self.repo.path(folder)):
            if not name.endswith(".md"):
                continue
            file = document.read(self.repo, f"{folder}/{name}", rule.MAX_BYTES)
            try:
                rule.from_document(file)
            except rule.BadRule as error:
                self.plan.skip(file.path, f"line {error.line}: {error.problem}. {error.hint}")
                continue
            text = _SPELLING.sub(lambda at: "" if at[1] is None else f"{at[1]}handrail-", file.text)
            count += self._copy(file.path, f"{RULES}/{name}", text.encode())
        return count

    def _packs(self, pins: Any) -> int:
        count = 0
        for pin in pins if isinstance(pins, list) else ():
            name = str(table(pin).get("name"))
            folder = f"{self.state}/packs/{name}"
            if not re.fullmatch(r"\w[\w.-]*", name) or not self._first(folder):
                self.plan.skip(folder, "this pack is pinned but not vendored")
                continue
            for file in vendored_packs.contents(self.repo.path(folder)):
                content = self.plan.read_bytes(f"{folder}/{file}") or b""
                self._copy(f"{folder}/{file}", f"{PACKS}/{name}/{file}", content)
            # The old pin is carried over, so that a pack that was tampered with still fails.
            ours = {key: str(pin.get(key) or "") for key in ("source", "version", "digest")}
            ours["digest"] = ours["digest"] or vendored_packs.digest(self.repo.path(folder))
            count += self._put(["packs", name], ours)
        return count

    def _winners(self) -> int:
        stored = self._object(self._first("simt.lock.json", "simt-dev.lock.json"))
        known = lock.read_or_new(self.plan).variants
        new = {
            slot: won for slot, won in table(stored.get("variants")).items() if slot not in known
        }
        if new:
            lock.put_winners(self.plan, new)
        return len(new)

    def _ignore(self) -> int:
        if not self._first(".simtignore"):
            return 0
        patterns = ignore_list.patterns_in(text := self.plan.read(".simtignore") or "")
        if not self._copy(".simtignore", IGNORE_LIST, text.replace("\r\n", "\n").encode()):
            return 0
        for file in IGNORE_FILES:  # simt owned these whole; a line left there could never be lifted
            old = self.plan.read(file.path) or ""
            if "simt" in old.partition("\n")[0] and ignore_list.patterns_in(old) == patterns:
                self.plan.delete(file.path)
        return len(patterns)

    def _markers_in(self, path: str) -> regions.Markers | None:
        if not self.repo.relative(path) or not os.path.isfile(self.repo.path(path)):
            return None
        text = (self.plan.read_bytes(path) or b"").decode(errors="replace")
        return next(
            (marks for marks in drift.SIMT_MARKERS if regions.find(text, marks, path)), None
        )

    def _markers(self) -> int:
        """Hand each region over where it stands; the projection then fills it."""
        found = catalogue.load(self.plan)
        names = (AGENTS, "CLAUDE.md", "GEMINI.md")
        paths = [loading.join(folder, name) for folder in found.stacks for name in names]
        folders = dict.fromkeys(f for reader in READERS.values() for f in reader.rule_folders)
        scoped = [folder.file(one.id) for folder in folders for one in found.active]
        count = 0
        for path in (*paths, *outputs.BASELINES, *scoped):
            if not (marks := self._markers_in(path)):
                continue
            ours = outputs.markers(path)
            text = regions.remove(self.plan.read(path) or "", ours, path)
            start, end = regions.find(text, marks, path) or (0, 0)
            inner = text[start:end].strip().removeprefix(marks.begin).removesuffix(marks.end)
            if path in outputs.BASELINES:  # these settings are in use, so they become the user's
                kept = [line for line in inner.splitlines(True) if not line.startswith("#")]
                region = "".join(kept).strip()
            else:
                region = f"{ours.begin}{regions.newline_of(text)}{ours.end}"
            self.plan.write(path, text[:start] + region + text[end:])
            count += 1
        everything = (p for f in folders for p in loading.expand(self.repo, f.file("*")))
        if left := [path for path in everything if self._markers_in(path)]:
            self.plan.note(
                f"simt's own rules stay in {strings.some(left)}; delete what you can spare."
            )
        if count:
            self.plan.note("In the regions, Handrail's built-in rules take the place of simt's.")
        return count

    def _leases(self) -> int:
        if not (path := self._local("leases.json")):
            return 0
        held = {lease["path"] for lease in leases.live(self.repo)}
        new = [one for one in leases.read_simt(self.repo.path(path)) if one["path"] not in held]
        self.plan.then(lambda: leases.import_simt(self.repo, self.repo.path(path)))
        return len(new)

    def _ledger(self) -> int:
        """Runs count as observed: Handrail did not make them, so they prove no goal."""
        events, torn = {}, 0
        path = self._local("ledger.jsonl")
        for line in (self.plan.read_bytes(path) or b"").splitlines() if path else ():
            try:
                run = json.loads(line)
                data = {key: run[key] for key in _RUN_KEYS if key in run}
                data |= {"passed": run["exit"] == 0, "origin": "observed", "from": "simt"}
                stamp = re.sub(r"(:\d\d)Z$", r"\1.000Z", run["ts"])
                name = f"simt-{hashlib.sha256(line.strip()).hexdigest()[:32]}"
                events[name] = (str(run["tree"]), stamp, data | {"cmd": str(run["cmd"])})
            except (ValueError, TypeError, KeyError, RecursionError):
                torn += bool(line.strip())
        if torn:
            self.plan.note(f"{strings.count(torn, 'line')} of {path} could not be read.")
        if not events:
            return 0
        with Records(Ledger.of(self.repo)) as records:
            new = {name: event for name, event in events.items() if records.get(name) is None}

        def append() -> None:
            ledger = Ledger.of(self.repo, Actor("simt-import"))
            for name, (tree, stamp, data) in new.items():
                event = ledger.envelope("check_run", data, subject=tree, id=name)
                ledger.store(redacted(event | {"time": stamp}))

        self.plan.then(append)
        return len(new)


def _at(value: Any, keys: list[str]) -> Any:
    for key in keys:
        value = table(value).get(key)
    return value


def _without_nulls(value: Any) -> Any:
    """TOML has no null."""
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        return [_without_nulls(item) for item in value if item is not None]
    return value


def _unconverted(keys: dict[str, Any], above: str = "") -> list[str]:
    handled, left = (*_KEYS, *_ABOUT_SIMT, *_CONVERTED), []
    for key, value in keys.items():
        if any(name.startswith(f"{above}{key}.") for name in handled) and isinstance(value, dict):
            left += _unconverted(value, f"{above}{key}.")
        elif f"{above}{key}" not in handled and value not in (None, [], {}):
            left.append(f"{above}{key}")
    return left
