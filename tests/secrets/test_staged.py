import pytest

from handrail.gates import secret_scan
from tests.gates.support import TOKEN


def found(project, **options):
    reply = project.json("secrets", code=None, **options)
    return [(finding["file"], finding["line"]) for finding in reply["findings"]]


def test_only_added_staged_lines_count(project):
    project.commit({"a": f"one\n{TOKEN}\nthree\n{TOKEN}x\nfive\n", "moved": f"{TOKEN}\n" * 3})
    project.write({"a": f"new\none\n{TOKEN}\n++ b/x\nthree\nfive\nkey: {TOKEN}"})
    project.git("mv", "moved", "here")
    project.git("add", "a")
    project.write({"a": "clean again\n", "untracked": TOKEN})

    reply = project.json("secrets", code=1)

    assert reply["findings"] == [
        {"pattern": "github-token", "file": "a", "line": 7, "prefix": "ghp_"}
    ]


def test_no_output_shows_more_than_four_characters(project):
    project.write({f"{TOKEN}.txt": TOKEN, "handrail.toml": '[gates]\npre_commit = ["secret-scan"]'})
    project.git("add", "-A")
    project.run("hooks", "install", "--yes")

    runs = [project.run(*argv, code=1) for argv in (["secrets"], ["hooks", "run", "--json"])]
    everything = str([runs, project.records()])

    assert "github-token" in everything
    assert not any(TOKEN[at : at + 5] in everything for at in range(len(TOKEN) - 4))


def test_markers_and_globs_allow(project):
    config = '[gates.secret_scan]\nignore = ["tests/**"]'
    text = f"{TOKEN}  # handrail:allow-secret\n{TOKEN} // simt:allow-secret\n{TOKEN}\n"
    project.write({"handrail.toml": config, "tests/a": TOKEN, "b": text})
    project.git("add", "-A")

    assert found(project) == [("b", 3)]


def test_names_line_ends_and_git_settings_hide_nothing(project):
    names = ['dir/a "b".txt', "dir/café au lait", "dir/tab\there"]
    project.write(dict.fromkeys(names, b"\xef\xbb\xbfcaf\xe9\x0c\r\n" + TOKEN.encode() + b"\r\n"))
    project.write({".gitattributes": "* -diff\n", "other/x": ""})
    project.git("add", "-A")
    for setting in ("diff.noprefix", "diff.relative", "diff.mnemonicPrefix", "color.ui"):
        project.git("config", setting, "true")

    assert found(project, cwd="other", env={"LC_ALL": "C"}) == [(name, 2) for name in names]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_wide_text_is_read_and_only_its_new_lines_count(project, encoding):
    old = f"# settings\r\nold={TOKEN}\r\n"
    project.commit({"wide.env": old.encode(encoding)})
    project.write({"wide.env": f"{old}new={TOKEN}\r\n".encode(encoding)})
    project.git("add", "-A")

    assert found(project) == [("wide.env", 3)]


def test_a_binary_file_is_searched_for_tokens_and_never_passes(project):
    project.write({"handrail.toml": 'gates.pre_commit = ["secret-scan"]', "a.png": b"\x89PNG\0\1"})
    project.git("add", "-A")
    project.run("hooks", "install", "--yes")
    (gate,) = project.json("hooks", "run")["gates"]
    assert (gate["status"], "a.png" in gate["detail"]) == ("warned", True)

    project.write({"a.db": b"\0\1" + TOKEN.encode() + b"\0"})
    project.git("add", "-A")
    assert found(project) == [("a.db", 1)]


def test_of_a_merge_only_the_resolution_is_new(project):
    project.commit({"a": "start\n"})
    project.git("switch", "-qc", "side")
    project.commit({"a": f"theirs {TOKEN}\n", "b": TOKEN})
    project.git("switch", "-q", "main")
    project.commit({"a": f"ours {TOKEN}\n"})
    project.execute("git", "merge", "side", code=1)
    project.write({"a": f"ours {TOKEN}\ntheirs {TOKEN}\nboth {TOKEN}\n"})
    project.git("add", "a")
    assert found(project) == [("a", 3)]

    project.git("commit", "-qm", "Merge")
    pushed = secret_scan.in_commits(project.repo, ["HEAD", "--not", "HEAD^1", "HEAD^2"], bool)
    assert [(secret.file, secret.line) for secret in pushed.findings] == [("a", 3)]


def test_the_scan_fails_when_git_cannot_answer(project):
    project.write({".git/index": "damaged"})

    assert project.json("secrets", code=1)["code"] == "git-failed"
