import json

import msgspec
import pytest

from handrail.core import config, settings
from handrail.core.errors import HandrailError
from handrail.edits import tomledit
from handrail.edits.changes import Plan


@pytest.mark.parametrize(
    ("text", "message", "hint"),
    [
        ("\n[polices]\n", "handrail.toml:2: polices: no such key.", "Did you mean `policies`?"),
        (
            '# no_verify\n[policies]\npush = "ask"\nno_verify = "off"\n',
            "handrail.toml:4: policies.no_verify: no such key.",
            "Did you mean `no-verify`?",
        ),
        (
            '[policies]\npush = "allow"\n',
            "handrail.toml:2: policies.push: ",
            '"ask", "default-branch", "deny", "off"',
        ),
        (
            "[policies]\npush = deny\n",
            "not valid TOML: Invalid value (at line 2",
            "straight quotes",
        ),
        ('requires = "99.1"\nnew_key = 1\n', "requires Handrail 99.1", "Upgrade"),
        ("version = 2\n", "format version 2", "Upgrade"),
        ('workspace = "../x"\n', "handrail.toml:1: workspace: ", "delete the key"),
    ],
)
def test_a_mistake_is_named(text, message, hint):
    with pytest.raises(HandrailError) as caught:
        config.parse({"handrail.toml": text})
    assert message in caught.value.message
    assert hint in caught.value.hint


def test_the_local_file_overrides_key_by_key_and_edits_apply_at_once(project):
    project.write({"handrail.toml": '\ufeff[policies]\r\npush = "deny"\r\nrewrite = "deny"\r\n'})
    assert settings.current(project.repo).policies.push == "deny"
    project.write({"handrail.local.toml": '[policies]\npush = "off"\n'})
    policies = settings.current(project.repo).policies
    assert (policies.push, policies.rewrite, policies.self) == ("off", "deny", "deny")


def test_hooks_keep_the_last_good_settings_and_say_so(project):
    project.write({"handrail.toml": '[policies]\npush = "deny"\n'})
    project.start()
    project.write({"handrail.toml": "[policies\n"})
    assert settings.last_good(project.repo)[0].policies.push == "deny"
    assert "last good settings" in project.start().notice
    assert project.json("status", code=3)["code"] == "config-syntax"


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_an_edit_keeps_comments_with_their_tables(project, newline):
    text = '# Mine\ntest = "x"\n\n# About policies\n[policies]\npush = "off"  # really\n'
    project.write({"handrail.toml": text.replace("\n", newline)})
    plan = Plan(project.repo, "test")
    tomledit.put(plan, ["workspace"], "w")
    tomledit.put(plan, ["chat", "enabled"], False)
    expected = text.replace('"x"\n', '"x"\nworkspace = "w"\n') + "\n[chat]\nenabled = false\n"
    assert plan.read("handrail.toml") == expected.replace("\n", newline)


def test_the_cached_settings_read_exactly_as_the_schema_does(project):
    text = """federation = {a-b = [1979-05-27]}
[policies]
no-verify = "ask"
[gates.commands]
a-line = "true"
a-table = {run = "true", paths = ["src"]}
[packs.my-pack]
source = "s"
version = "1"
digest = "d"
"""
    project.write({"handrail.toml": 'workspace = "shop"\n' + text})

    def same(cached, parsed):
        if isinstance(parsed, msgspec.Struct):
            return all(
                same(getattr(cached, f), getattr(parsed, f)) for f in parsed.__struct_fields__
            )
        if isinstance(parsed, dict):
            return cached.keys() == parsed.keys() and all(
                same(cached[k], parsed[k]) for k in parsed
            )
        return cached == msgspec.to_builtins(parsed)

    for _ in ("built", "cached"):
        assert same(settings.current(project.repo), config.load(project.repo))


def test_the_last_good_settings_may_have_been_cached_by_an_earlier_version(project):
    values = {"workspace": "shop", "provisional": "local-1", "policies": {"no-verify": "off"}}
    cache = json.dumps({"version": 1, "stamp": ["0.0.1"], "values": values})
    project.write({".git/handrail/worktree/settings.json": cache, "handrail.toml": "[oops"})

    found, problem = settings.last_good(project.repo)

    assert problem.code == "config-syntax"
    assert (found.workspace, found.policies.no_verify, found.chat.enabled) == ("shop", "off", True)
