"""A change that is put up for review, and the base whose settings judge it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

from handrail.core import config, files, git
from handrail.core.errors import HandrailError, Refused
from handrail.core.paths import CONFIG, LOCAL_CONFIG, LOCK, PACKS, RULES
from handrail.core.repo import Repo
from handrail.edits.changes import Plan
from handrail.rules import catalogue
from handrail.rules.catalogue import Catalogue
from handrail.rules.change import Change

SETTINGS_FILES = (CONFIG, LOCAL_CONFIG)
RULE_FILES = (*SETTINGS_FILES, LOCK, PACKS, RULES)


class Proposal:
    """The working files against the commit where they fork from the base.

    The judge is the base's tip, so that forking from an old commit escapes no newer rule.
    """

    def __init__(self, repo: Repo, base: str) -> None:
        self.repo, self.base = repo, base
        self.change = Change(repo, base)
        self.fork = self.change.since
        self.tip = git.commit(repo, base) or self.fork
        self.touched = self.change.touched
        """Taken now, since a check may write files later."""
        self.revisions = ["HEAD", "--not", self.tip]
        """They select the change's own commits."""
        shallow = files.read_if_small(f"{repo.common_dir}/shallow").split()
        if shallow and set(shallow) & set(git.text(repo, "rev-list", *self.revisions).split()):
            raise Refused(
                "shallow-clone",
                f"This clone lacks some of the commits since `{base}`.",
                hint="Run `git fetch --unshallow`; in GitHub Actions, set `fetch-depth: 0`.",
            )

    def settings_at(self, commit: str) -> dict[str, str]:
        blobs = {name: git.blob(self.repo, f"{commit}:{name}") for name in SETTINGS_FILES}
        return {
            name: data.decode(errors="replace") for name, data in blobs.items() if data is not None
        }

    @cached_property
    def own_settings(self) -> dict[str, str]:
        """A personal file that git does not track is no part of the change."""
        names = [CONFIG, *git.tracked(self.repo, LOCAL_CONFIG)]
        texts = {name: files.read_bytes(self.repo.path(name)) for name in names}
        return {
            name: data.decode(errors="replace") for name, data in texts.items() if data is not None
        }

    @cached_property
    def base_fault(self) -> str:
        """Why the base's settings cannot judge, so that the change's own have to; else empty."""
        if not (texts := self.settings_at(self.tip)):
            return f"{self.base} has no {CONFIG}"
        try:
            config.parse(texts)
        except HandrailError as error:
            return f"The settings of {self.base} cannot be read ({error.message.rstrip('.')})"
        return ""

    @cached_property
    def judge(self) -> Repo:
        """The checkout, with the base's settings in force."""
        return self.under(self.own_settings if self.base_fault else self.settings_at(self.tip))

    def under(self, settings: dict[str, str]) -> Repo:
        repo = Repo(self.repo.root, self.repo.git_dir, self.repo.common_dir)
        repo.planned_config = settings
        return repo

    def rules_at(self, commit: str) -> Catalogue | None:
        """None where that commit's settings cannot be read."""
        with self._files_at(commit) as folder:
            try:
                return catalogue.load(Plan(folder, "ci"))
            except HandrailError:
                return None

    @contextmanager
    def _files_at(self, commit: str) -> Iterator[Repo]:
        change = Change(self.repo)
        change.since = commit
        # The files at the top tell the project's stacks where no lock file does.
        with change.earlier([*RULE_FILES, ":(glob)*"]) as folder:
            yield folder
