"""A line keeps its history when a formatter splits, joins or re-quotes it."""

import pytest

from handrail.ledger.kinds.turn_changes import ChangedFile
from handrail.orient.why.rewrapped import Rewrapped
from handrail.turns import line_hashes, words
from tests.orient.test_why import turn, why

TYPED = "def label(order):\n    return join('Total', (order.net + order.tax) * rate, sep=', ')\n"
FORMATTED = """\
def label(order):
    return join(
        "Total",  # as printed
        (order.net + order.tax)
        * rate,
        sep=", ",
    )
"""


def recognised(path, typed, now):
    """The numbers of the lines that are found to be among the typed ones."""
    lines = typed.encode().splitlines()
    hunk = " ".join(map(line_hashes.fingerprint, lines))
    runs = " ".join(words.fingerprint(path, line) for line in lines)
    file = ChangedFile(path, "", False, "", [(1, hunk)], "", "", runs)
    present = now.encode().splitlines()
    return [at + 1 for at in range(len(present)) if any(Rewrapped(path, present, at).matches(file))]


@pytest.mark.parametrize(
    ("path", "typed", "now", "found"),
    [
        ("a.py", TYPED, FORMATTED, [1, 2, 3, 4, 5, 6, 7]),
        ("a.py", "total = add(\n  first,\n  second,\n)", "total = add(first, second)", [1]),
        (
            "a.ts",
            "items.map(x => x.price).filter(ok)",
            "items\n  .map((x) => x.price)\n  .filter(ok); // why",
            [1, 2, 3],
        ),
        (
            "a.go",
            "if err != nil { return wrap(err) }",
            "if err != nil {\n\treturn wrap(err)\n}",
            [1, 2, 3],
        ),
        (
            "a.md",
            "* Prices are *integer* cents and\n  never floats.",
            "- Prices are _integer_\n  cents and never floats.",
            [1, 2],
        ),
        ("a.py", TYPED, FORMATTED.replace("tax", "fee"), [1]),
        ("a.py", "total = (net + tax) * rate", "total = net + tax * rate", []),
        ("a.py", "total = first // second", "total = first // third", []),
        ("a.py", "colour = mix('red #1')", "colour = mix('red #2')", []),
        ("a.py", "total = add(first, second)", "total = add(first, second) + 1", []),
        ("a.py", "total = add(first, second)", "# total = add(first, second)", []),
        ("a.py", "# one two three four five", "# one two\n# three four five", [1, 2]),
        ("a.py", "f('a')", 'f("a")', []),
    ],
)
def test_which_lines_are_recognised(path, typed, now, found):
    assert recognised(path, typed, now) == found


def test_a_line_and_its_pass_are_found_after_the_commit_hook_formats_it(shop):
    turn(shop, "Label the order", {"label.py": TYPED})
    shop.run("evidence", "run", "--", "true")
    shop.commit({"label.py": FORMATTED})

    text = shop.run("why", "label.py:4").out

    assert "“Label the order”" in text and "and re-formatted since" in text
    assert "`true` passed  (exit status only; before the code was re-formatted;" in text


@pytest.mark.parametrize(("committed", "is_told"), [("x = 'a'\n", True), ("x = 'b'\n", False)])
def test_a_pass_before_the_agents_own_commit_is_told_if_only_layout_changed(
    shop, committed, is_told
):
    shop.prompt("Add x")
    shop.write({"x.py": 'x="a"\n'})
    shop.run("evidence", "run", "--", "true")
    shop.git("add", "-A")
    shop.commit({"x.py": committed})
    shop.stop()

    found = why(shop, "x.py:1")

    assert found["line"]["status"] == "recorded"
    assert found.get("check", {}).get("beforeFormatting", False) is is_told


def test_a_turn_that_only_formats_a_line_did_not_write_it(shop):
    turn(shop, "Label the order", {"label.py": TYPED + "\n" * 6 + "both = a and b or c\n"})
    turn(
        shop,
        "Format it",
        {"label.py": FORMATTED + "\n" * 6 + "both = a and b or c\nmore = 12345678\n"},
    )
    assert why(shop, "label.py:4")["prompt"]["detail"] == "Label the order"
    assert why(shop, "label.py:15")["prompt"]["detail"] == "Format it"

    turn(shop, "Group it", {"label.py": shop.read("label.py").replace("b or c", "(b or c)")})
    assert why(shop, "label.py:14")["prompt"]["detail"] == "Group it"
