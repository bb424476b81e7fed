"""Whether a complete goal's proof is still about the files as they are."""

from handrail.core.repo import Repo
from handrail.goals.model import Run


def words(repo: Repo, run: Run) -> str:
    """For a goal that `has_changed`."""
    from handrail.core import git, tree
    from handrail.ledger.records import Records
    from handrail.ledger.writer import Ledger
    from handrail.testing import reformatted

    with Records(Ledger.of(repo)) as records:
        earlier = reformatted.passes_before(repo, records, "HEAD") if git.commit(repo) else []
    is_proven = earlier and run["verdict"] and earlier[0].tree == run["verdict"]["tree"]
    if is_proven and tree.content(repo) == tree.content_of_commit(repo):
        return "The files have been re-formatted since the goal was proven; only layout changed."
    return "The files have changed since the goal was proven."


def has_changed(repo: Repo, run: Run, content: str = "") -> bool:
    """`content` is what `tree.content` gave just now, for a caller with many runs."""
    verdict = run["verdict"]
    if run["status"] != "complete" or verdict is None:
        return False
    from handrail.core import tree  # every session start loads this module, goal or none

    if "content" in verdict:
        return (content or tree.content(repo)) != verdict["content"]
    return tree.current(repo) != verdict["tree"]
