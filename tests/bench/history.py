"""A small history with known tasks. Its tests are shell scripts, which start quickly."""

COMMAND = "sh check.sh {tests}"
_RUNNER = '[ $# -gt 0 ] || set -- tests/*.sh\nfor test; do sh "$test" || exit 1; done\n'


def start(project):
    files = {"check.sh": _RUNNER, "src/shop.sh": "open=yes\n", "AGENTS.md": "Old advice.\n"}
    files["tests/test_shop.sh"] = '. src/shop.sh; [ "$open" = yes ]\n'
    project.commit(files | {".gitattributes": "tests export-ignore\n"}, "Open the shop")


def fix(project, name, message=None):
    """A commit that makes a new test pass."""
    files = {f"src/{name}.sh": f"price=answer-{len(name)}\n"}
    files[f"tests/test_{name}.sh"] = f'. "src/{name}.sh"; [ -n "$price" ]\n'
    project.commit(files, message or f"Price the {name}")


def mined(project, *names):
    start(project)
    for name in names:
        fix(project, name)
    return project.json("bench", "mine", "--test", COMMAND, "--yes")["proven"]


# Solves whichever task the export holds.
SOLVE = 'mkdir -p src; for t in tests/test_*.sh; do f="src/${t#tests/test_}"; [ -e "$f" ] || echo price=1 > "$f"; done'
