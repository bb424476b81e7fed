"""How much each signal counts. A score is a log of odds: one point more is e times as likely."""

# Fitted by benchmarks/fit_ranking.py.
FITTED = {
    "body_phrases": 0.91,
    "body_title": 0.99,
    "body_words": 1.96,
    "commits": 1.19,
    "defines_prose": 0.79,
    "defines_title": 1.82,
    "defines_type": 1.24,
    "defines_type_in_prose": 0.23,
    "folder_in_title": 0.55,
    "frame": 0.9,
    "latest_changes": 0.32,
    "named": 0.38,
    "names_phrases": 0.36,
    "names_scope": 0.37,
    "names_title": 0.49,
    "names_words": 0.59,
    "place_scope": 2.79,
    "place_words": 1.29,
    "quoted": 1.11,
    "recent_changes": 0.66,
}

# Set by judgement. Tasks mined from history all change source code and have no ledger, so a fit
# would bury every other kind of file and ignore what Handrail itself has seen. Nor do they name
# their file in a sentence, which is `said`.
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
