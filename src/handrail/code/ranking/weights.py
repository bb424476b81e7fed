"""How much each signal counts. A score is a log of odds: one point more is e times as likely."""

# Fitted by benchmarks/fit_ranking.py.
FITTED = {
    "beside_leader": 1.25,
    "body_words": 1.69,
    "changes_ever": -0.77,
    "changes_lately": 0.69,
    "changes_this_week": 0.68,
    "commits": 0.74,
    "defines_prose": 1.02,
    "defines_title": 2.01,
    "defines_type": 1.03,
    "density_title": 1.21,
    "folder_is_scope": 1.01,
    "frame": 0.83,
    "function_title": 2.26,
    "imported_by_leader": 0.9,
    "its_test": 0.78,
    "messages_scope": 0.74,
    "messages_title": 0.99,
    "names_title": 0.89,
    "path_in_text": 0.87,
    "place_scope": 2.17,
    "place_words": 1.2,
    "quoted": 1.04,
    "size": 0.53,
}

# Set by judgement. Tasks mined from history all change source code and have no ledger, so a fit
# would bury every other kind of file and ignore what Handrail itself has seen. Nor do they name
# their file in a sentence, which is `said`, or `named` for a module.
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
OWN = {"said": 4.0, "named": 0.5, "remembered": 3.0, "edited": 0.5, "meaning": 2.0}

CIRCUMSTANTIAL = (
    *("size", "changes_ever", "changes_lately", "changes_this_week", "edited"),
    *("beside_leader", "imported_by_leader"),
)
"""These help to order the files, but do not show that a task is about any of them."""
