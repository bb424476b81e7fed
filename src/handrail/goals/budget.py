"""How much of its budget a run has used. No I/O."""

from __future__ import annotations

from typing import Any

from handrail.core import clock
from handrail.goals.run import DEFAULT_TURNS, Run, Spent


def added(total: Spent, more: Spent) -> Spent:
    return Spent(
        total.tokens if more.tokens is None else (total.tokens or 0) + more.tokens,
        total.cost if more.cost is None else (total.cost or 0) + more.cost,
    )


def since(earlier: Spent, reading: Spent) -> Spent:
    """What was spent between two readings. A total that fell has started again from nothing."""

    def rise(before: Any, now: Any) -> Any:
        return now if now is None or before is None or now < before else now - before

    return Spent(rise(earlier.tokens, reading.tokens), rise(earlier.cost, reading.cost))


def parts(run: Run, now: int) -> list[dict[str, Any]]:
    """Each limit that is set. `used` is None where the harness gives no figure."""
    limits, total = run.contract.budget, added(run.usage, run.verifier_usage)
    wall = run.active_ms + (max(0, now - run.active_since) if run.active_since is not None else 0)
    rows = (
        ("turns", run.turn, limits.turns),
        ("wall", wall, limits.wall_ms),
        ("tokens", None if run.usage.tokens is None else total.tokens, limits.tokens),
        ("cost", None if run.usage.cost is None else round(total.cost or 0, 6), limits.cost),
    )
    return [{"name": name, "used": used, "limit": limit} for name, used, limit in rows if limit]


def summary(run: Run, now: int) -> dict[str, Any]:
    found = parts(run, now)
    ratios = [part["used"] / part["limit"] for part in found if part["used"] is not None]
    return {"ratio": max(ratios, default=0), "parts": found}


def exhausted(run: Run, now: int) -> str:
    """The limit that has been reached, in words; empty when there is none."""
    found = parts(run, now)
    if not run.contract.budget.turns:
        found.append({"name": "turns", "used": run.turn, "limit": DEFAULT_TURNS})
    return next((describe(p) for p in found if (p["used"] or 0) >= p["limit"]), "")


def describe(part: dict[str, Any]) -> str:
    def amount(value: float) -> str:
        if part["name"] == "wall":
            minutes = int(value // 60_000)
            return f"{minutes}m" if minutes else clock.span(value / 1000)
        return f"${value:.2f}" if part["name"] == "cost" else f"{value:,.0f}"

    if part["used"] is None:
        return f"{part['name']} not measured (limit {amount(part['limit'])})"
    return f"{part['name']} {amount(part['used'])} of {amount(part['limit'])}"
