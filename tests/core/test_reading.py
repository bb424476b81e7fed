import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handrail.core import clock, fastjson, files, patterns, strings, yamlio
from handrail.core.errors import Refused

documents = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=10,
)


@given(documents)
def test_fastjson_agrees_with_json(value):
    assert fastjson.loads(json.dumps(value, indent=1)) == value
    assert fastjson.dumps(value) == json.dumps(value, separators=(",", ":"))


@pytest.mark.parametrize("text", ["", "{", '{"a":1} x', '{"a":}', "[" * 200_000], ids=range(5))
def test_fastjson_refuses_what_json_refuses(text):
    with pytest.raises(ValueError):
        fastjson.loads(text)


def test_yaml_scalars_mean_what_they_say():
    document = yamlio.load("a: on\nb: 1:30\nc: 12e3456\nd:\ne: 'null'\nf:\n  - x\n", "f")
    assert document.value == {
        "a": "on",
        "b": "1:30",
        "c": "12e3456",
        "d": None,
        "e": "null",
        "f": ["x"],
    }
    assert document.line(("f", 0, "missing")) == 7


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 12))


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        pytest.param("a: 1\na: 2\n", "f:2: `a` appears twice", id="duplicate"),
        pytest.param("a: 1\nb: fix: it\n", "f:2: invalid YAML", id="unquoted-colon"),
        pytest.param("[" * 40 + "]" * 40, "nested more than 32 deep", id="deep"),
        pytest.param("[" * 100_000, "nest", id="very-deep"),
        pytest.param(BOMB, "aliases expand past", id="alias-bomb"),
        pytest.param("a: &a [*a]\n", "aliases expand past", id="alias-loop"),
        pytest.param("#" * 2_000_000, "larger than 1024 KiB", id="large"),
    ],
)
def test_bad_yaml_is_refused(text, problem):
    with pytest.raises(yamlio.BadYaml, match=problem):
        yamlio.load(text, "f")


def test_front_matter_as_saved_on_windows(tmp_path):
    (path := tmp_path / "a.md").write_bytes("\ufeff---\r\ntitle: Café\r\n--- \r\nBody\r\n".encode())
    document, body = yamlio.split_front_matter(files.read_text(path), "a.md")
    assert (document.value, document.line(("title",)), body) == ({"title": "Café"}, 2, "Body\n")


def test_another_encoding_is_named(tmp_path):
    (path := tmp_path / "a.md").write_bytes("one\nCafé\n".encode("cp1252"))
    with pytest.raises(Refused, match=r"a\.md:2 is not UTF-8"):
        files.read_text(path)


def test_a_users_regex_cannot_hang():
    assert patterns.compile_user("(a+)+$").search("a" * 5000 + "!") is None
    with pytest.raises(Refused, match="not a usable regular expression"):
        patterns.compile_user("(?=a)")


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("1h30m", 5400),
        ("1.5d", 129600),
        ("90", 5400),
        ("10 M", 600),
        ("h", None),
        ("", None),
        ("-1m", None),
    ],
)
def test_durations(text, seconds):
    assert clock.parse_span(text) == seconds


@given(st.text(st.sampled_from([*"#-+=*_`[]()<>!|~&\\1. ab\n"]), max_size=12))
def test_markdown_shows_text_as_it_is(text):
    from markdown_it import MarkdownIt

    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(strings.markdown(text))
    shown = [(child.type, child.content) for token in tokens for child in token.children or ()]
    assert shown == ([("text", strings.one_line(text))] if text.strip() else [])


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("a:\n\tb: 1\n", 2, "with a tab"),
        ("a:\n\xa0\xa0b: 1\n", 2, "no-break space"),
        ("a: 1\nb:\xa02\nc: 3\n", 2, "no-break space"),
        ('a: "x"\xa0\nb: 1\n', 1, "no-break space"),
        ("a:\n  -\xa0x\n", 2, "no-break space"),
        ("```yaml\na: 1\n```\n", 1, "Markdown code fence"),
        ("a: 1\n<<<<<<< HEAD\nb: 2\n", 2, "conflict markers"),
        ("a: \u201cx: y\u201d\n", 1, "quotation mark"),
    ],
)
def test_bad_yaml_is_blamed_on_its_true_cause(text, line, cause):
    with pytest.raises(yamlio.BadYaml) as caught:
        yamlio.load(text, "f")
    assert caught.value.line == line and cause in caught.value.hint


def test_a_no_break_space_in_text_is_only_text():
    value = yamlio.load("a: 5\xa0km\nb: |\n  \xa0x\n", "f").value
    assert value == {"a": "5\xa0km", "b": "\xa0x\n"}


def test_a_path_is_resolved_as_the_system_resolves_it(tmp_path):
    (tmp_path / "real/inner").mkdir(parents=True)
    (tmp_path / "link").symlink_to("real/inner")
    ends = ("real/inner", "link", "link/new/file", "link/..", "real//inner", "real/", "real/./x")
    for path in ("/", "relative", f"/{tmp_path}", *(f"{tmp_path}/{end}" for end in ends)):
        assert files.resolved(path) == os.path.realpath(path)
        assert files.resolved(path, near=f"{tmp_path.resolve()}/linked") == os.path.realpath(path)
