"""How much each signal counts. A score is a log of odds: one point more is e times as likely."""

# Fitted by benchmarks/fit_ranking.py.
FITTED = {
    "body_phrases": 0.88,
    "body_title": 0.9,
    "body_words": 2,
    "commits": 1.1,
    "defines_prose": 0.7,
    "defines_title": 1.7,
    "defines_type": 1.19,
    "defines_type_in_prose": 0.27,
    "folder_in_title": 0.39,
    "frame": 0.87,
    "latest_changes": 0.27,
    "named": 0.42,
    "names_phrases": 0.47,
    "names_scope": 0.33,
    "names_title": 0.39,
    "names_words": 0.45,
    "place_scope": 2.51,
    "place_words": 1.14,
    "quoted": 0.94,
    "recent_changes": 0.35,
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
OWN = {"said": 4.0, "remembered": 3.0, "edited": 0.5, "meaning": 2.0}
