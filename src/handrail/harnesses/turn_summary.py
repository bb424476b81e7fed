"""What one handler of a stop tells the later ones about the turn."""

from handrail.core.snapshots import Difference


class TurnSummary:
    """What has changed since the owner's prompt, less what a pull or another session did."""

    def __init__(self, id: str, before: str, after: str, env: dict[str, str]) -> None:
        self.id = id
        """As `handrail rewind` knows it."""
        self.before, self.after = before, after
        """The snapshots at the prompt and now, which git reads under `env`."""
        self.env = env
        self.paths: list[str] = []
        """Every file, however many."""
        self.differences: list[Difference] = []
        self.moved_head = False
        self.deleted: list[str] = []
        """A file that was moved unchanged is not among these."""
        self.emptied: list[str] = []
        self.unkept: list[str] = []
        """Ignored files and folders that it changed or deleted, of which there is no copy."""
