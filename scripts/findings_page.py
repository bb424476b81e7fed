"""Keeps the table of codes in docs/reference/findings.md the same as what `explain` says."""

from pathlib import Path

from handrail.rules.findings import Code

PAGE = Path(__file__).parent.parent / "docs/reference/findings.md"
BEGIN = "<!-- The table is written by `./dev docs`. -->\n"
END = "<!-- The table ends here. -->\n"


def render() -> str:
    """The page as it stands, with a fresh table between its two markers."""
    before, rest = PAGE.read_text("utf-8").split(BEGIN)
    _, after = rest.split(END)
    rows = [f"| `{code.label}` | {code.meaning} | {code.fix} |\n" for code in Code]
    return "".join(
        [before, BEGIN, "\n| Code | Meaning | Fix |\n|---|---|---|\n", *rows, "\n", END, after]
    )
