"""The files of a project's plans and reviews."""

from __future__ import annotations

import os

from handrail.core.config_schema import Plans
from handrail.core.problems import Problem
from handrail.core.repo import Repo
from handrail.documents import document
from handrail.documents.document import Document


def read(repo: Repo, config: Plans) -> tuple[list[Document], list[Problem]]:
    """The plans and reviews, and the files and folders that are refused."""
    readable, refused = [], []
    folders = (config.folder, config.reviews, *config.more_folders)
    for folder in dict.fromkeys(map(os.path.normpath, folders)):
        paths, problems = document.listed(repo, folder)
        refused += problems
        for file in (document.read(repo, path, document.MAX_WORKING_BYTES) for path in paths):
            # A plan's front matter is its author's own, and a first `---` may be only a rule.
            if file.problem and file.problem.code != document.BAD_FRONT_MATTER:
                refused.append(file.problem)
            else:
                readable.append(file)
    return readable, refused
