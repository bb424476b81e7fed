"""How much of its budget a run has used. What was not measured is None, never zero."""

from handrail.core import clock
from handrail.goals.model import Budget, Meter, Run, RunBase, Spending
from handrail.ledger.kinds.goal_events import BudgetPart, BudgetReport

TURNS_WITHOUT_BUDGET = 200


def report(run: RunBase, limits: Budget, now: int | None = None) -> BudgetReport:
    running = max(0, now - run["activeSince"]) if now and run["activeSince"] else 0
    used = {
        "turns": run["turn"],
        "wall": run["activeMs"] + running,
        "tokens": run["usage"]["tokens"],
        "cost": run["usage"]["cost"],
    }
    parts: list[BudgetPart] = [
        {"name": name, "used": used[name], "limit": limit} for name, limit in limits.items()
    ]
    ratios = [part["used"] / part["limit"] for part in parts if part["used"] is not None]
    return {"ratio": max(ratios, default=0), "parts": parts}


def exhausted(run: Run) -> str | None:
    """The name of a limit that has been reached."""
    limits: Budget = {"turns": TURNS_WITHOUT_BUDGET, **run["contract"]["budget"]}
    parts = report(run, limits)["parts"]
    return next((p["name"] for p in parts if (p["used"] or 0) >= p["limit"]), None)


def read_meter(run: Run, meter: Meter) -> None:
    """Count what the session's totals have grown by since they were last read."""
    # Without a first reading, what the session spent before it took the goal is unknown.
    is_first = "unread" in run["meter"]
    for name in ("tokens", "cost"):
        if name in meter and (total := meter[name]) is not None:
            last = run["meter"].setdefault(name, None)
            add_usage(run, {name: 0 if is_first else max(0, total - (last or 0))})
            run["meter"][name] = total
            run["meter"].pop("unread", None)


def add_usage(run: Run, spent: Spending) -> None:
    for name, value in spent.items():
        if value is not None:
            run["usage"][name] = (run["usage"][name] or 0) + value


def describe(parts: list[BudgetPart]) -> str:
    def amount(name: str, value: float) -> str:
        if name == "wall":
            return f"{value / 60_000:.0f}m" if value >= 60_000 else clock.span(value / 1000)
        return f"${value:.2f}" if name == "cost" else f"{value:,.0f}"

    return ", ".join(
        f"{p['name']} {'not measured' if p['used'] is None else amount(p['name'], p['used'])}"
        f" of {amount(p['name'], p['limit'])}"
        for p in parts
    )
