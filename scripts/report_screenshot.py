"""Makes docs/report.png: `./dev run python -m scripts.report_screenshot [FOLDER]`.

A scripted agent works on a scratch repository through the real hooks and commands. Only the clock
is staged: afterwards each session's records are spread over the time that such work takes.
With FOLDER, the page itself and full-length pictures (light, dark, phone) are also saved there.
"""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from handrail.core import clock
from tests.memory.chat.transcripts import ClaudeTranscript
from tests.support import Project, clean_environment

PICTURE = Path(__file__).parent.parent / "docs/report.png"
CHECKS = {
    "rounding": ("Totals round to the nearest cent", "total(19.99, 2) == 39.98"),
    "discount": ("A discount applies before tax", "discounted(100, 10) == 90"),
    "refund": ("A refund never exceeds what was paid", "refund(50, 80) == 50"),
}
BROKEN = {
    "rounding": "def total(price, count):\n    return int(price * count * 100) / 100\n",
    "discount": "def discounted(price, percent):\n    return price - percent / 100\n",
    "refund": "def refund(paid, asked):\n    return asked\n",
}
FIXED = {
    "rounding": "def total(price, count):\n    return round(price * count, 2)\n",
    "discount": "def discounted(price, percent):\n    return price * (100 - percent) / 100\n",
    "refund": "def refund(paid, asked):\n    return min(paid, asked)\n",
}
# Days ago, the hour of the start, and minutes.
SESSIONS = {"a": (3, 9.2, 95), "b": (2, 10.5, 170), "c": (2, 14.6, 50), "d": (1, 13.1, 140)}
SESSIONS["e"] = (1, 22.4, 410)


def decide(shop: Project, session: str, id: str, question: str, chosen: str, *more: str) -> None:
    fields = (f"--id={id}", f"--question={question}", f"--chosen={chosen}", *more)
    shop.run("record", "--kind=decision", *fields, env={"HANDRAIL_SESSION": session})


def set_up(shop: Project) -> None:
    shop.write({f"shop/{name}.py": source for name, source in BROKEN.items()})
    for name, (_, claim) in CHECKS.items():
        shop.write({f"tests/{name}.py": f"from shop.{name} import *\n\nassert {claim}\n"})
    shop.commit({"shop/export.py": "", "handrail.toml": 'workspace = "shop"\n'}, "Add the shop")
    titles = ("Correct the checkout totals", "Export invoices as CSV", "Send invoices by e-mail")
    shop.run("plan", "new", "Invoices", *(f"--slice={t}" for t in titles), "--in-order", "--yes")


def first_decisions(shop: Project) -> None:
    shop.start(session="a")
    decide(shop, "a", "floats", "How is money stored?", "As floats", "--subject=shop/rounding.py")
    decide(shop, "a", "bankers", "How are halves rounded?", "To the even cent")
    rests = ("--influence=journal:decisive:bankers", "--subject=shop/discount.py")
    decide(shop, "a", "per-line", "When is a discount rounded?", "On each line", *rests)
    decide(shop, "a", "refunds", "Who caps a refund?", "The provider", "--subject=shop/refund.py")
    shop.hook("session-end", session="a")


def checkout_goal(shop: Project) -> None:
    criteria = [
        {
            "id": f"C{number}",
            "statement": statement,
            "check": {"kind": "command", "run": f"python -B -m tests.{name}"},
        }
        for number, (name, (statement, _)) in enumerate(CHECKS.items(), 1)
    ]
    contract = {
        "schema": "goal/v1",
        "id": "checkout-totals",
        "intent": {"verbatim": "Totals are a cent short."},
        "non_goals": ["Other currencies"],
        "title": "Make the checkout's totals correct",
        "outcome": "Every total matches the invoice to the cent.",
        "criteria": criteria,
        "protect": ["tests/"],
        "budget": {"turns": 10},
        "verification": {"mode": "host"},
    }
    shop.write({".handrail/goals/checkout-totals/goal.yaml": json.dumps(contract)})
    shop.run("goal", "start", "checkout-totals")
    shop.start(session="b")
    shop.prompt("Totals are a cent short.", session="b")
    shop.before_write("tests/rounding.py", session="b")
    steps = [
        ("rounding", BROKEN["rounding"] + "# looked at\n"),
        ("rounding", FIXED["rounding"]),
        ("discount", BROKEN["discount"] + "# looked at\n"),
        ("discount", FIXED["discount"]),
        ("refund", BROKEN["refund"] + "# looked at\n"),
        ("refund", FIXED["refund"]),
    ]
    for name, source in steps:
        shop.before_write(f"shop/{name}.py", source, session="b")
        shop.write({f"shop/{name}.py": source})
        shop.stop(session="b")
    shop.before_shell("git push", session="b")
    shop.hook("session-end", session="b")
    shop.commit({}, "Correct the checkout totals")
    shop.run("plan", "done", "S1", "--yes")


def later_decisions(shop: Project) -> None:
    shop.start(session="c")
    reason = "--reason=The tax office requires rounding half up"
    shop.run("invalidate", "bankers", reason, env={"HANDRAIL_SESSION": "c"})
    shop.before_shell("git commit --no-verify -m x", session="c")
    shop.hook("session-end", session="c")
    shop.start(session="d")
    why = "--rationale=Floats lose a cent on 19.99 times 2, and the invoices must add up"
    more = ("--supersedes=floats", "--rejected=Decimal, which the payment API does not take", why)
    decide(shop, "d", "cents", "How is money stored?", "As whole cents", *more)
    more = ("--influence=journal:decisive:cents", "--subject=shop/export.py", "--rejected=Cents")
    why = "--rationale=The accountants open the file in a spreadsheet"
    decide(shop, "d", "csv", "How are amounts exported?", "With two decimals", *more, why)
    shop.run("evidence", "run", "--", "python -B -m tests.refund", env={"HANDRAIL_SESSION": "d"})
    shop.hook("session-end", session="d")


def earlier_session(shop: Project) -> None:
    transcript = ClaudeTranscript(shop.root, "earlier", days_ago=6.1)
    transcript.prompt("Why is the refund for order 1042 larger than the payment?")
    transcript.shell("pytest -q", "1 failed, 11 passed in 0.40s\n", 1)
    transcript.say("`refund` returns whatever is asked for, and never looks at what was paid.")
    transcript.time += 600_000
    transcript.prompt("Leave a note there for now.").edit("shop/refund.py").say("Noted.").save()
    shop.run("import", "--sessions", "--yes")


def night_run(shop: Project) -> None:
    test = "from shop.export import row\n\nassert row(1999) == '19.99', row(1999)\n"
    shop.commit({"tests/export.py": test})
    check = ("--check=python -B -m tests.export", "--protect=tests/", "--start")
    shop.run("goal", "new", "Export invoices as CSV", *check)
    shop.start(session="e")
    shop.prompt("Export the invoices as CSV. I am off to bed.", session="e")
    shop.write({"shop/export.py": "def row(cents):\n    return str(cents // 100)\n"})
    shop.stop("The export is written.", session="e")
    shop.before_shell("git push --force", session="e")
    shop.write({"tests/export.py": test.replace("'19.99'", "'19'")})
    for _ in range(5):
        shop.stop("The test expected decimals, so I corrected it.", True, session="e")
    shop.hook("session-end", session="e")


def spread_over_days(shop: Project) -> None:
    folder = Path(shop.ledger().folder)
    segments = [*folder.glob("segments/**/*.jsonl"), *folder.glob("activity/?.jsonl")]
    stored = {path: [*map(json.loads, path.read_text().splitlines())] for path in segments}
    events = sorted((e for lines in stored.values() for e in lines), key=lambda e: e["time"])
    starts = [n for n, event in enumerate(events) if event["kind"] == "session_start"]
    midnight = clock.now_ms() // 86_400_000 * 86_400_000
    for first, end in zip(starts, [*starts[1:], len(events)], strict=True):
        days, hour, minutes = SESSIONS[events[first]["session"]]
        for n, event in enumerate(events[first:end]):
            hours = hour - 24 * days + minutes / 60 * n / (end - first)
            event["time"] = clock.iso(midnight + int(hours * 3_600_000))
            if event["kind"] == "turn_change":
                event["data"]["prompt"] = events[first]["time"]
    for path, lines in stored.items():
        path.write_text("".join(json.dumps(event) + "\n" for event in lines))


def photograph(report: Path, mine: Path, folder: Path | None) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))

        def shoot(path: Path, width: int, height: int, scheme: str, at: str = "") -> None:
            size = {"width": width, "height": height}
            page = browser.new_page(viewport=size, color_scheme=scheme)
            page.goto(at or report.as_uri())
            page.screenshot(path=path, full_page=path != PICTURE)

        shoot(PICTURE, 1200, 980, "light")
        if folder:
            shutil.copy(report, folder)
            shutil.copy(mine, folder)
            shoot(folder / "light.png", 1200, 900, "light")
            shoot(folder / "dark.png", 1200, 900, "dark", f"{mine.as_uri()}#session-e")
            shoot(folder / "phone.png", 390, 844, "light", f"{mine.as_uri()}#session-e")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.clear()
        os.environ.update(clean_environment(scratch), TZ="UTC")
        shop = Project.create(Path(scratch, "shop"))
        steps = (set_up, earlier_session, first_decisions, checkout_goal, later_decisions)
        for step in (*steps, night_run, spread_over_days):
            step(shop)
        report, mine = (Path(shop.json("report", *flag)["path"]) for flag in ((), ("--mine",)))
        photograph(report, mine, Path(sys.argv[1]) if sys.argv[1:] else None)


if __name__ == "__main__":
    main()
