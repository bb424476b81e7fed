"""What a goal keeps of its start, so that the final work can be compared with it."""

from handrail.core import git, snapshots, state, strings, tree
from handrail.core.errors import HandrailError
from handrail.core.repo import Repo
from handrail.core.snapshots import Snapshot
from handrail.goals import environment, outcomes, protect, store
from handrail.goals.model import Run, StartingPoint, essential_commands
from handrail.proof import dependencies
from handrail.testing import config_files
from handrail.testing.report import TestReport


def commands_of(run: Run) -> list[str]:
    return [check["run"] for check in essential_commands(run["contract"]).values()]


def take(repo: Repo, run: Run, reports: dict[str, TestReport | None]) -> list[str]:
    """`reports` are the rehearsal's, by criterion. Returns what is not covered, in words."""
    commands, folder = commands_of(run), store.start_folder(repo, run)
    point: StartingPoint = {
        "tests": {
            check["run"]: outcomes.keep(found)
            for id, check in essential_commands(run["contract"]).items()
            if (found := reports.get(id))
        },
        "config": config_files.configuration(repo, commands, [], []),
        "waived": [],
        "gap": "",
    }
    also = [*point["config"], *protect.patterns_of(run["contract"])]
    try:
        snapshots.save(snapshots.take(repo, folder, also))
        if commands:
            dependencies.record(repo, folder, environment.for_checks(repo)["PATH"])
    except HandrailError as error:
        point["gap"] = f"The files at the start could not be kept. {error.message}"
    store.save_starting_point(repo, run, point)
    gaps = [point["gap"]] if point["gap"] else []
    if unknown := config_files.unknown(repo, commands):
        names = strings.some([strings.code(name) for name in unknown])
        gaps.append(f"Handrail does not know what configures {names}, so that is not covered.")
    return gaps


def load(repo: Repo, run: Run) -> tuple[StartingPoint, Snapshot | None]:
    """Without a snapshot, the point's `gap` says why."""
    folder = store.start_folder(repo, run)
    if "startedOn" in run:
        point = store.starting_point(repo, run)
        snapshot = None if point["gap"] else snapshots.load(folder)
        if snapshot is None and not point["gap"]:
            raise state.Damaged(folder, "the snapshot of the goal's start is missing")
        return point, snapshot
    point = {"tests": {}, "config": [], "waived": [], "gap": ""}
    base = run["base"]["commit"]
    if base and _began_at(repo, run, base):
        return point, snapshots.of_commit(repo, folder, base)
    point["gap"] = (
        "The files at this goal's start are not known, so its tests were not tried again."
    )
    return point, None


def base_commit(repo: Repo, run: Run) -> Snapshot | None:
    """The commit on which the goal began, without what was uncommitted then."""
    if (base := run["base"]["commit"]) and git.commit(repo, base):
        return snapshots.of_commit(repo, store.start_folder(repo, run), base)
    return None


def _began_at(repo: Repo, run: Run, commit: str) -> bool:
    """For a run with no starting point: whether nothing was uncommitted or waived since."""
    if any(amendment["change"] == "the baseline" for amendment in run["amendments"]):
        return False
    try:
        return run["trees"][0] == tree.of_commit(repo, commit)
    except HandrailError:  # the commit is gone
        return False


def cover(repo: Repo, run: Run, commands: list[str]) -> None:
    """After an amendment: the configuration of these commands counts from now on too."""
    if "startedOn" in run and (added := [c for c in commands if c not in commands_of(run)]):
        point = store.starting_point(repo, run)
        point["config"] += config_files.configuration(repo, added, [], [])
        store.save_starting_point(repo, run, point)


def waive(repo: Repo, run: Run, paths: tuple[str, ...]) -> None:
    """The owner accepts these protected paths as they are. A damaged point is taken afresh."""
    if "startedOn" not in run:
        return
    try:
        point = load(repo, run)[0]
    except state.Damaged:
        store.drop_starting_point(repo, run)
        take(repo, run, {})
        return
    if paths:  # which may have renamed or removed any test
        point["tests"], point["waived"] = {}, [*point["waived"], *paths]
        store.save_starting_point(repo, run, point)
