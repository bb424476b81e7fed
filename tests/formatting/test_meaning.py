"""What counts as the same but for layout."""

import pytest

from handrail.formatting import meaning

LAYOUT = [
    ("a.py", "x = f('a', b)\n", 'x = f(\n    "a",\n    b,\n)\n'),
    ("a.py", "if a and b: return a, b #why\n", "if (\n  a\n  and b\n):\n  return (a, b)  # why\n"),
    ("a.py", "x = 'it\\'s' ' so'\ny = 0XFF + 1.\n", 'x = "it\'s so"\ny = 0xff + 1.0\n'),
    ("a.py", 'class A():\n  """ Hi.\n\n  Two. """\n', 'class A:\n    """Hi.\n\n    Two."""\n'),
    ("a.py", "from a import b, c\nz = 1 + \\\n 2\n", "from a import (\n b,\n c,\n)\nz = 1 + 2\n"),
    (
        "a.js",
        "const f = x => ({'a': new B, c: .50})",
        "const f = (x) => ({ a: new B(), c: 0.5, });",
    ),
    ("a.js", "if (a) b(); else c()", "if (a) {\n  b();\n} else {\n  c();\n}"),
    ("a.js", "a();\n[1, 2].map(f);\n", "a()\n;[\n1,\n2,\n].map(f)\n"),
    ("a.js", "it.each`\na|b\n${1}|${2}`('x', f)", "it.each`\n  a    | b\n  ${1} | ${2}`('x', f)"),
    ("a.ts", "type A = 'x' | 'y'; f((x) => 1)", 'type A =\n  | "x"\n  | "y";\nf(x => 1);'),
    ("a.tsx", "x = <p>a b <i>c</i></p>", 'x = (\n<p>\n  a\n  b{" "}\n  <i>c</i>\n</p>\n);'),
    (
        "a.go",
        'package a\nimport ("b"; "a")\nfunc f(){g(1,2)}',
        'package a\n\nimport (\n\t"a"\n\t"b"\n)\n\nfunc f() {\n\tg(1, 2)\n}\n',
    ),
    ("a.rs", "fn f(){assert_eq!(a,b);}", "fn f() {\n    assert_eq!(\n a,\n b,\n );\n}\n"),
    ("A.java", "class A{int f(){return 1;}}", "class A {\n  int f() {\n    return 1;\n  }\n}\n"),
    ("a.json", '{"a": [1, 2]}', '{\n\t"a": [\n1,\n2\n]\n}\n'),
    ("a.jsonc", '{"a": 1 // one\n}', '{\n  "a": 1, // one\n}\n'),
    ("a.yaml", 'a: "x y" # c\nb: [1, 2]\n', "a: 'x\n  y' #c\nb:\n    - 1\n    - 2\n"),
    ("a.toml", "a=[1,2]\n", "a = [\n  1,\n  2,\n]\n"),
    (
        "a.md",
        "T\n=\n* *a* b\n* c_d\n\n|a|\n|-|\n|b|",
        "# T\n\n- _a_\n  b\n\n- c\\_d\n\n| a   |\n| --- |\n| b   |\n",
    ),
    ("a.md", '---\na: "b"\n---\n```js\nf("a")\n```', "---\na: 'b'\n---\n\n~~~js\nf('a');\n~~~\n"),
    ("a.css", "a{color:red}", "a {\n  color: red;\n}\n"),
    ("a.rb", "a  \r\nb\n\n\n", "a\nb"),
]
MEANING = [
    ("a.py", "if a:\n    b()\n    c()\n", "if a:\n    b()\nc()\n"),
    ("a.py", "x = (a,)", "x = (a)"),
    ("a.py", "(a,) = x", "(a) = x"),
    ("a.py", "x[a,]", "x[a]"),
    ("a.py", "assert a, b", "assert (a, b)"),
    ("a.py", "x = (a + b) * c", "x = a + b * c"),
    ("a.py", "x = 'a b'", "x = 'a  b'"),
    ("a.py", "x = ['a', 'b']", "x = ['a' 'b']"),
    ("a.py", "x = '\\n'", "x = r'\\n'"),
    ("a.py", "x = f'{a}'", "x = '{a}'"),
    ("a.py", "x = b'a'", "x = 'a'"),
    ("a.py", "x = 1", "x = 1.0"),
    ("a.py", "f()\ng()", "f()\n# g()"),
    ("a.py", "f()  # noqa\ng()", "f()\ng()  # noqa"),
    ("a.py", "def f(:\n  a", "def f(:\n    a"),
    ("a.js", "function f() { return a }", "function f() { return\na }"),
    ("a.js", "if (a) b()", "if (a); b()"),
    ("a.js", "if (a) { b(); c() }", "if (a) b(); c()"),
    ("a.js", "if (a) { if (b) c() } else d()", "if (a) if (b) c(); else d()"),
    ("a.js", "for (;a;) {}", "for (;;a) {}"),
    ("a.js", "x = [a, , b]", "x = [a, b]"),
    ("a.js", "x = (a?.b).c", "x = a?.b.c"),
    ("a.js", "x = `a\n b`", "x = `a\nb`"),
    ("a.js", "x = 'a'", "x = a"),
    ("a.ts", "f()", "// @ts-expect-error\nf()"),
    ("a.tsx", "x = <p>a <i/></p>", "x = <p>a\n<i/></p>"),
    ("a.go", "//go:build x\npackage a", "// go:build x\npackage a"),
    ("a.rs", "fn f() { a }", "fn f() { a; }"),
    ("a.json", '{"a": 1}', '{"a": "1"}'),
    ("a.yaml", "a:\n  b: 1\n  c: 2", "a:\n  b: 1\nc: 2"),
    ("a.yaml", "a: |\n  x\n  y", "a: |\n  x\n   y"),
    ("a.yaml", "a: 1", "a: '1'"),
    ("a.yaml", "a: 1", "a: 1 # mine"),
    ("a.md", "```\na\n b\n```", "```\na\nb\n```"),
    ("a.md", "```python\nif a:\n b\n c\n```", "```python\nif a:\n b\nc\n```"),
    ("a.md", "- a\n  - b", "- a\n- b"),
    ("a.md", "Run `a  b`.", "Run `a b`."),
    ("a.md", "[a](b)", "[a](c)"),
    ("a.md", "a\n\nb", "a b"),
    ("a.css", "a b{}", "ab{}"),
    ("a.sh", "a \\\nb", "a \\ \nb"),
    ("tests/expected.txt", "a", "a\n"),
    ("tests/fixtures/input.js", "a( )", "a()"),
]


@pytest.mark.parametrize(("path", "one", "other"), LAYOUT)
def test_layout_makes_no_difference(path, one, other):
    assert meaning.same(path, one, other)


@pytest.mark.parametrize(("path", "one", "other"), MEANING)
def test_meaning_does(path, one, other):
    assert not meaning.same(path, one, other)


def test_comments_can_be_left_out_but_a_compilers_directives_cannot():
    assert meaning.same("a.py", "f()", "# Why.\nf()  # and how", comments=False)
    assert not meaning.same("a.go", "package a", "//go:build x\npackage a", comments=False)


def test_what_cannot_be_read_is_compared_by_its_bytes():
    deep = "x = " + "[" * 3000 + "]" * 3000

    assert not meaning.same("a.py", deep, deep.replace("x", "y"))
    assert not meaning.same("a.py", b"\xff ", b"\xff")


@pytest.mark.parametrize(
    ("path", "text", "start"),
    [
        ("a.md", "# T\n\n- _a_ `b` [c](d)\n\n```js\nf(1);\n```\n", "b07d57fc"),
        ("a.yaml", "a: [1, b] # c\n", "20ad430e"),
        ("a.py", "def f(a):\n    return a + 1\n", "0d27ca9f"),
    ],
)
def test_digests_stay_as_locks_receipts_and_decisions_have_stored_them(path, text, start):
    assert meaning.digest(path, text).startswith(start)
