"""`./dev run python -m tests.compat.freeze VERSION` keeps what a release offers and stores.

It adds a folder to `released/`. Never change one that is there: it stands for users' data.
"""

import base64
import json
import os
import re
import socket
import sys
import tempfile
from pathlib import Path

from handrail.bench import results
from handrail.ledger import outbox
from handrail.memory.lessons import candidates
from tests.bench import history
from tests.compat import surface
from tests.goals.goals import CHECK, FIX, OWNER, PRICE, Shop
from tests.memory.chat.transcripts import ClaudeTranscript
from tests.support import BIN, clean_environment

RELEASED = Path(__file__).with_name("released")
DRAFT = "Never committed.\n"
PLACE = "/{PLACE}"
"""Stands for the folder that holds the project and the home folder."""
PROGRAMS = "/{PROGRAMS}"
"""Stands for the folder in which Handrail is installed."""

READS = {
    "goal status g": ["needs_review", "The price is right"],
    "goal list": ["warm-up"],
    "goal recheck warm-up": ['"ok":true'],
    "show": ["integer cents", "invalidated"],
    "trace price.txt": ["cents"],
    "coverage": [],
    "digest --level team": ["integer cents"],
    "work status": ["Invoice export"],
    "work audit --all": [],
    "chat sessions": ["Make the price right"],
    "recall streamed": ["Streaming writer"],
    "resume": ["Add the endpoint"],
    "why price.txt:1": ['"recorded"', "Make the price right"],
    "brief price": ["price.txt"],
    "map --task price": ["price.txt"],
    "plan status": [],
    "plan next": ["Coupon codes"],
    "recall zero": ["Guard the divisor"],
    "evidence": ['"cmd":"sh tests/t.sh"'],
    "lease": ["billing/**"],
    "allow": [],
    "rules list": ["money", "tabs"],
    "pack list": ["house"],
    "check": [],
    "secrets": [],
    "bench report": ["current", "stand-in"],
    "undo": ["0001-discounts"],
    "status": [],
}
"""Commands that read it all back, and words that their JSON must hold."""

LATER_READS = {
    "0.2.0": {
        "remember": ["never add runtime dependencies"],
        "recall rounded": ["Round the prices"],
        "recall --since 36500d": ["Tidy up", '"takenBack":["attempt.md"]'],
        "rewind": ["draft.md"],
        "rewind last": ["price.txt"],
        "hooks status": ["tidy"],
    },
}
"""The same for what a later release began to store."""

_DISPOSABLE = re.compile(r"/index/|[./]lock$|goal\.schema\.json|^home/\.claude/projects/")
_OF_GITS = ("shop/.git/handrail/", "shop/.git/info/", "shop/.git/objects/", "shop/.git/refs/")
_EXPIRING = re.compile(r"/(leases|allowed)\.json$")
_SETTINGS = """workspace = "shop"
chat.max_age_days = 36500
turns.keep = "36500d"
gates.pre_push = ["tidy"]
gates.commands.tidy = "test ! -e untidy"
"""


def use(shop):
    """Leave one of everything that Handrail stores."""
    rule = "---\npriority: hard\n---\n# Money\n\n- Amounts are integer cents.\n"
    task = history.mined(shop, "tea")[0]
    trials = results.Results()
    setup = results.Setup(id="s", arm="current", harness="claude", model="stand-in", scripted=True)
    trials.add(setup, results.Trial(task=task, setup="s", outcome="resolved", tokens=1000))
    shop.write({".handrail/bench/results.json": trials.dumps()})
    shop.commit({"price.txt": "wrong\n", "tests/t.sh": CHECK, ".handrail/rules/money.md": rule})
    shop.write({"handrail.toml": _SETTINGS})
    shop.run("init", "--harness", "all", "--mcp", "--yes")
    shop.run("pack", "new", "house", "--yes")
    shop.write({"house/rules/tabs.md": "# Tabs\n\n- Indent with spaces.\n"})
    shop.run("pack", "add", "./house", "--yes")
    plain = {"PATH": "/usr/bin:/bin"}  # a run keeps its owner's PATH
    shop.run("goal", "new", "warm up", "--check", "true", "--start", "--force", env=plain)
    shop.run("goal", "verify")
    shop.run("work", "new", "Invoice export", "--objective", "Export a year of invoices.")
    shop.run(
        "work",
        "entry",
        "--title",
        "Streaming writer",
        stdin="Rows are streamed.\n## Next Steps\n1. Add the endpoint.\n",
    )
    shop.run(
        "record",
        "--kind",
        "decision",
        "--id",
        "cents",
        "--subject",
        "price.txt",
        "--question",
        "Unit?",
        "--chosen",
        "integer cents",
    )
    shop.run("record", "--kind", "finding", "--id", "floats", "--claim", "Floats are exact")
    shop.run("invalidate", "floats", "--reason", "They are not")
    shop.run("decide", "Totals are integer cents", "--affects", "price.txt", "--yes")
    candidate = candidates.review_block(shop.ledger(), "Divides by zero", ["price.txt"])
    shop.run("lessons", "review", candidate.id, "--note", "Guard the divisor.", "--yes")
    (lesson,) = shop.root.glob("docs/lessons/*.md")
    lesson.write_text(re.sub("expires: .*", "expires: 2100-01-01", lesson.read_text()))
    shop.run("lease", "billing/**", "--yes")
    shop.run("allow", "push")
    shop.run("plan", "new", "Discounts", "--slice", "Coupon codes", "--yes")
    shop.run("remember", "never add runtime dependencies")
    earlier = ClaudeTranscript(shop.root, "earlier", days_ago=1)
    earlier.prompt("Round the prices").edit("price.txt").say("Rounded.").save()
    shop.run("import", "--sessions", "--yes")
    shop.run("init", "--global", "--harness", "claude", "--yes")
    shop.write({"draft.md": DRAFT})
    shop.prompt("Tidy up", session="s0")
    (shop.root / "draft.md").unlink()
    shop.stop("Done.", session="s0")
    shop.prompt("Try another way", session="s2")
    shop.write({"attempt.md": "No good.\n"})
    shop.stop("Done.", session="s2")
    shop.run("rewind", "last", "--yes")
    shop.draft(PRICE, OWNER, protect=["tests/"])
    shop.run("goal", "start", "g", env=plain)
    shop.start()
    shop.prompt("Make the price right")
    shop.work(FIX)
    shop.stop("journal: not needed")
    outbox.put_request(
        shop.repo, "goal", "s1", {"goal": "g", "type": "progress", "note": "Queued", "done": False}
    )


def stored(place):
    """The texts, and in base64 the other files, each by its path."""

    def neutral(text):
        text = text.replace(str(place), PLACE).replace(str(BIN), PROGRAMS)
        return text.replace(socket.gethostname(), "laptop")

    texts, others = {}, {}
    for path in sorted(path for path in place.rglob("*") if path.is_file()):
        name, data = str(path.relative_to(place)), path.read_bytes()
        is_gits = name.startswith("shop/.git/") and not name.startswith(_OF_GITS)
        if is_gits or _DISPOSABLE.search(name):
            continue
        try:
            text = neutral(data.decode())
        except UnicodeDecodeError:
            others[name] = base64.b64encode(data).decode()
            continue
        if name.endswith("/dependencies.json"):  # less the packages of the machine that ran this
            text = json.dumps(json.loads(text) | {"python": {}})
        texts[neutral(name)] = _lasting(text) if _EXPIRING.search(name) else text
    return texts, others


def _lasting(text):
    """With every expiry in the year 2100, and none tied to the machine's uptime."""
    document = json.loads(re.sub(r"\b1\d{12}\b", "4102444800000", text))
    return json.dumps({key: value for key, value in document.items() if key != "terms"})


def restore(release, place):
    shop = Shop.create(place / "shop", commit=False)
    files = json.loads((release / "stored.json").read_text("utf-8"))
    for name, text in files.items():
        shop.write({f"../{name}": text.replace(PLACE, str(place)).replace(PROGRAMS, str(BIN))})
    if (binary := release / "binary.json").exists():
        shop.write(
            {f"../{k}": base64.b64decode(v) for k, v in json.loads(binary.read_text()).items()}
        )
    for name in (name for name, text in files.items() if text.startswith("#!")):
        (place / name).chmod(0o755)
    shop.commit()
    return shop


def reads(release):
    """`READS`, and those of each later release up to this one."""

    def number(version):
        return [int(part) for part in version.split(".")]

    later = (own for since, own in LATER_READS.items() if number(since) <= number(release.name))
    return READS | {line: words for own in later for line, words in own.items()}


def answers(shop, release):
    return {line: shop.run("--json", *line.split(), code=None).out for line in reads(release)}


def interface(replies):
    shapes = [
        f"{line} --json {key}"
        for line, reply in replies.items()
        for key in surface.keys(json.loads(reply))
    ]
    return sorted({*surface.commands(), *surface.mcp_tools(), *surface.settings(), *shapes})


def enter(place):
    (place / "home").mkdir()
    os.environ.clear()
    os.environ.update(clean_environment(place / "home"))


def main(version):
    (release := RELEASED / version).mkdir(parents=True)
    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        enter(Path(first))
        use(Shop.create(Path(first, "shop"), commit=False))
        for name, files in zip(("stored.json", "binary.json"), stored(Path(first)), strict=True):
            (release / name).write_text(json.dumps(files, indent=1) + "\n")
        enter(Path(second))
        facts = interface(answers(restore(release, Path(second)), release))
        (release / "interface.txt").write_text("\n".join(facts) + "\n")


if __name__ == "__main__":
    main(sys.argv[1])
