"""Result files with outcomes that a test chooses."""

from handrail.bench.results import Results, Setup, Trial

_OUTCOMES = {"1": "resolved", "0": "unresolved", "E": "error"}


def add(results, arm, outcomes, *, cost=0.1, at="2026-01-01", repeat=1, id=None, **setup):
    """`outcomes` has a character for each task: 1, 0, E for an error, or a space for no trial."""
    made = Setup(id=id or f"{arm}-{setup.get('model')}", arm=arm, harness="claude", **setup)
    for number, mark in enumerate(outcomes):
        if mark != " ":
            trial = Trial(
                task=f"t{number:02}",
                setup=made.id,
                repeat=repeat,
                outcome=_OUTCOMES[mark],
                quality=None if mark == "E" else float(mark),
                cost_usd=cost[number] if isinstance(cost, list) else cost,
                tokens=1000,
                turns=1,
                at=at,
            )
            results.add(made, trial)
    return made


def results_of(**arms):
    results = Results()
    for arm, outcomes in arms.items():
        add(results, arm, outcomes)
    return results
