"""How much each signal counts. A score is a log of odds: one point more is e times as likely."""

# Fitted by benchmarks/fit_ranking.py.
FITTED = {
    "body_phrases": 0.87,
    "body_title": 0.67,
    "body_words": 1.5,
    "changes_with_source": 0.26,
    "changes_with_test": 0.59,
    "commits_title": 0.5,
    "commits_words": 0.67,
    "defines_prose": 0.58,
    "defines_title": 1.31,
    "dwells_title": 0.41,
    "dwells_words": 0.48,
    "folder_in_scope": 0.43,
    "folder_in_title": 0.36,
    "frame": 0.44,
    "imported_by_source": 0.75,
    "named": 0.46,
    "names_phrases": 0.47,
    "names_scope": 0.35,
    "names_title": 0.37,
    "names_words": 0.59,
    "passage_title": 0.12,
    "passage_words": 0.27,
    "place_scope": 1.59,
    "place_words": 1.14,
    "quoted": 0.96,
    "recent_changes": 0.5,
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
