"""How much each signal counts. A score is a log of odds: one point more is e times as likely."""

# Fitted by benchmarks/fit_ranking.py.
FITTED = {
    "body_title": 1.0,
    "body_words": 3.0,
    "body_phrases": 1,
    "names_title": 0.5,
    "names_words": 1,
    "place_title": 1.5,
    "place_words": 0.5,
    "defines_title": 2,
    "defines_prose": 1,
    "named": 2,
    "frame": 2,
    "commits_title": 0.7,
    "commits_words": 0.7,
    "name_in_title": 0.5,
    "changes": 1,
    "name_in_scope": 1,
}

# Set by judgement. Tasks mined from history all change source code and have no ledger, so a fit
# would bury every other kind of file and ignore what Handrail itself has seen.
ROLES = {
    "source": 0.0,
    "test": -5.0,
    "doc": -4.0,
    "example": -4.0,
    "other": -3.5,
    "generated": -7.0,
}
ASKED_FOR = 1.5
"""Replaces a role's penalty when the task says that it is about such files."""
OWN = {"remembered": 3.0, "edited": 0.5, "meaning": 2.0}
