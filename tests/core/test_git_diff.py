"""The one diff reader, and that everything built on it sees the same added line."""

import pytest

from handrail.core import git_diff
from handrail.core.git_diff import Line

RULE = "# Quiet\n\n- No prints. <!-- handrail-check: forbid-regex print\\( -->\n"
TOKEN = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"
OLD = "".join(f"a{n} = {n}\n\n" for n in range(9))


def read(project, comparison, **options):
    return git_diff.parse(git_diff.patch(project.repo, comparison, **options))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("files", "config", "env"),
    [
        pytest.param({".gitattributes": "*.py -diff\n"}, {}, {}, id="attribute"),
        pytest.param({".gitattributes": "*.py binary\n"}, {}, {}, id="binary-attribute"),
        pytest.param({}, {}, {"GIT_DIFF_OPTS": "-u3"}, id="variable"),
        pytest.param({}, {"core.bigFileThreshold": "1"}, {}, id="threshold"),
        pytest.param({}, {"diff.noprefix": "true", "color.ui": "always"}, {}, id="looks"),
        pytest.param({}, {"diff.external": "true", "diff.context": "9"}, {}, id="external"),
        pytest.param({}, {"diff.suppressBlankEmpty": "true"}, {}, id="blank-lines"),
        pytest.param(
            {".gitattributes": "*.py diff=x\n"}, {"diff.x.textconv": "true"}, {}, id="textconv"
        ),
    ],
)
def test_check_secrets_and_review_name_the_same_line_whatever_git_is_told(
    project, files, config, env
):
    project.commit({"a é.py": OLD, ".handrail/rules/quiet.md": RULE, "handrail.toml": ""} | files)
    for key, value in config.items():
        project.git("config", key, value)
    added = f'print("{TOKEN}")\n<<<<<<< ours\n>>>>>>> theirs\n'
    project.write({"a é.py": OLD.replace("a5", added + "a5")})
    project.git("add", "-A")

    checked = project.json("check", env=env, code=1)["findings"]
    secrets = project.json("secrets", env=env, code=1)["findings"]
    defects = project.json("review", env=env)["defects"]

    assert [(f["file"], f["line"]) for f in checked if f["line"]] == [("a é.py", 11)]
    assert [(f["file"], f["line"]) for f in secrets] == [("a é.py", 11)]
    assert {d["kind"]: d["line"] for d in defects} == {"secret": 11, "rule": 11, "conflict": 12}


def test_content_may_look_like_a_header(project):
    project.commit({"a": "one\n-- a\ntwo"})
    project.write({"a": "one\n++ b\n@@ -1 +1 @@\ndiff --git a/b b/b\ntwo"})

    (file,) = read(project, git_diff.working("HEAD"), context=1)

    assert file.lines() == [
        Line(" ", 1, 1, b"one"),
        Line("-", 2, 2, b"-- a"),
        Line("+", 3, 2, b"++ b"),
        Line("+", 3, 3, b"@@ -1 +1 @@"),
        Line("+", 3, 4, b"diff --git a/b b/b"),
        Line(" ", 3, 5, b"two"),
    ]


@pytest.mark.parametrize(
    "name", ["plain", "a b/c", 'quo"te', "tab\there", "é\\n", " b/x", ":(glob)*"]
)
def test_any_name_survives_being_added_renamed_and_deleted(project, name):
    project.commit({name: OLD})
    (project.root / name).rename(project.root / f"{name}2")
    project.commit()
    (project.root / f"{name}2").unlink()
    project.commit()
    history = git_diff.commits(["HEAD~3..HEAD"])

    assert [(f.old_path, f.path, f.deleted) for f in read(project, history)] == [
        (f"{name}2", f"{name}2", True),
        (name, f"{name}2", False),
        (name, name, False),
    ]
    assert [(f.path, f.status) for f in git_diff.statuses(project.repo, history)] == [
        (f"{name}2", "deleted"),
        (f"{name}2", "renamed"),
        (name, "added"),
    ]
    assert git_diff.names(project.repo, history, [name]) == [name]


def test_a_binary_file_is_known_by_its_content(project):
    project.write({"logo.png": b"\x89PNG\0\0\n", "text.png": "words\n"})
    project.git("add", "-A")

    assert {f.path: f.is_binary for f in read(project, git_diff.staged())} == {
        "logo.png": True,
        "text.png": False,
    }
