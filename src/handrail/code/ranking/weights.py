"""How much each signal counts. A score is a log of odds: one point more is e times as likely."""

# Fitted by benchmarks/fit_ranking.py.
FIRST = {
    "body_words": 3.02,
    "commits": 2.22,
    "defines_prose": 1.28,
    "defines_title": 2.7,
    "defines_type": 0.99,
    "frame": 1.5,
    "names_title": 1.84,
    "place_scope": 3.64,
    "place_words": 1.23,
    "size": 1.72,
}
"""Chooses the leaders among all candidates, by what the index alone says."""
FITTED = {
    "body_words": 0.36,
    "branches": 1.24,
    "changed_with_leader": 1.77,
    "changed_with_test": 0.69,
    "changes_by_length": -0.4,
    "changes_ever": -0.31,
    "changes_last": 1.19,
    "changes_this_week": 0.52,
    "cited": 1.5,
    "commits": 1.67,
    "defines_prose": 0.62,
    "defines_title": 1.85,
    "defines_type": 0.85,
    "density_title": 1.51,
    "density_words": 1.49,
    "folder_words": 0.8,
    "frame": 1.08,
    "function_words": 1.43,
    "imported_by_leader": 0.95,
    "its_test": 0.3,
    "messages_scope": 0.67,
    "names_title": 0.99,
    "names_whole": 0.54,
    "place_holds_scope": 1.94,
    "place_scope": 0.33,
    "place_words": 0.98,
    "quoted": 1.03,
    "size": -0.58,
}
"""Orders the leaders."""

# Set by judgement. Tasks mined from history all change source code and have no ledger, so a fit
# would bury every other kind of file and ignore what Handrail itself has seen. Nor do they name
# their file in a sentence (`said`, or `named` for a module) or in a link (`path_in_text`).
ROLES = {
    "source": 0.0,
    "test": -5.0,
    "doc": -4.0,
    "example": -4.0,
    "other": -3.5,
    "generated": -7.0,
}
ASKED_FOR = 2.5
"""Replaces a role's penalty when the task says that it is about such files."""
OWN = {
    "said": 5.0,
    "named": 0.5,
    "path_in_text": 0.9,
    "remembered": 3.0,
    "edited": 0.5,
    "meaning": 2.0,
}

CIRCUMSTANTIAL = (
    *("size", "changes_ever", "changes_by_length", "changes_last", "changes_this_week"),
    *("branches", "edited", "changed_with_leader", "imported_by_leader"),
)
"""These help to order the files, but do not show that a task is about any of them."""
