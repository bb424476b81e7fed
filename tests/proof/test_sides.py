"""Telling the test side of a change from its source, and putting either back."""

import json
import tomllib

import pytest

from handrail.core import snapshots
from handrail.proof import belonging, inline_tests, new_tests, sections, sides
from handrail.proof.change import FileChange

CONFIG = ["**/conftest.py", "pyproject.toml#tool.pytest", "package.json#scripts"]
PY = "from shop import price\n\ndef test_a():\n    assert price(1) == 2\n"
JS = "import { a } from './a';\ndescribe('a', () => {\n  it('one', () => { expect(a()).toBe(1); });\n%s});\n"
GO = 'package a\nimport (\n"testing"\n%s)\nfunc TestA(t *testing.T) {}\n%s'
JAVA = "package a;\nclass ATest {\n  @Test void a() {}\n%s}\n"
RUST = "pub fn a() -> u8 { %s }\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn one() { assert_eq!(super::a(), %s); }\n%s}\n"


@pytest.fixture
def split(project, tmp_path):
    def run(before, after):
        project.write(before)
        start = snapshots.take(project.repo, str(tmp_path / "start"), CONFIG)
        for path, text in after.items():
            (project.root / path).unlink() if text is None else project.write({path: text})
        return sides.split(project.repo, start, CONFIG)

    return run


def texts(overrides):
    return {path: file and file.data.decode() for path, file in overrides.items()}


def test_each_side_is_put_back_alone(split):
    found = split(
        {"shop.py": "old", "tests/test_a.py": PY, ".gitignore": "conftest.py"},
        {
            "shop.py": "new",
            "extra.py": "",
            "tests/test_a.py": None,
            "tests/test_b.py": PY,
            "conftest.py": "",
        },
    )
    assert texts(found.starting_tests) == {
        "tests/test_a.py": PY,
        "tests/test_b.py": None,
        "conftest.py": None,
    }
    assert texts(found.starting_source) == {"shop.py": "old", "extra.py": None}
    assert not found.only_new_tests


def test_a_shared_settings_file_is_split_by_section(split):
    text = '[project]\ndependencies = ["%s"]\n[tool.pytest.ini_options]\naddopts = "%s"\n'
    found = split({"pyproject.toml": text % ("a", "-x")}, {"pyproject.toml": text % ("b", "-k no")})
    for side, wanted in (
        (found.starting_tests, ("b", "-x")),
        (found.starting_source, ("a", "-k no")),
    ):
        assert tomllib.loads(texts(side)["pyproject.toml"]) == tomllib.loads(text % wanted)


def test_a_new_dependency_and_a_new_test_need_no_second_run(split):
    package = {"scripts": {"test": "jest"}}
    found = split(
        {"package.json": json.dumps(package), "src/lib.rs": RUST % (1, 2, "")},
        {
            "package.json": json.dumps(package | {"dependencies": {"a": "1"}}),
            "src/lib.rs": RUST % (2, 2, "#[test]\nfn two() { assert!(true); }\n"),
        },
    )
    assert found.only_new_tests
    assert list(found.starting_tests) == ["src/lib.rs"]
    reverted = texts(found.starting_source)["src/lib.rs"]
    assert "{ 1 }" in reverted and "fn two" in reverted


def test_what_cannot_be_put_back_is_named(split):
    found = split({"src/a.rs": RUST % (1, 2, "")}, {"src/a.rs": None})
    assert [each.file for each in found.unread] == ["src/a.rs"]


def test_a_helper_that_the_source_imports_is_source(split):
    before = {"shop.py": "from tests.rates import VAT", "tests/rates.py": "", "tests/util.py": ""}
    found = split(before, {"tests/rates.py": "VAT = 1", "tests/util.py": "x = 1"})
    assert (list(found.starting_tests), list(found.starting_source)) == (
        ["tests/util.py"],
        ["tests/rates.py"],
    )


@pytest.mark.parametrize(
    ("path", "others", "is_test"),
    [
        ("src/__snapshots__/a.test.js.snap", {}, True),
        ("src/__mocks__/fs.js", {}, True),
        ("pkg/a_test.go", {}, True),
        ("pkg/testdata/in.txt", {}, True),
        ("app/src/test/resources/a.json", {}, True),
        ("app/src/main/java/test/ATest.java", {}, False),
        ("tests/golden/out.txt", {}, True),
        ("jest.setup.js", {}, True),
        ("test/setup.ts", {"vitest.config.ts": "import './test/setup'"}, True),
        ("testing/clock.py", {"tests/test_clock.py": ""}, False),
        ("testing/helper.py", {"testing/test_clock.py": ""}, True),
        ("web/test/client.py", {"web/__init__.py": ""}, False),
        ("shop/test_mode.py", {"shop/app.py": "from . import test_mode"}, False),
        ("shop/test_app.py", {"shop/app.py": ""}, True),
        ("tests/rates.json", {"shop.py": "open('tests/rates.json')"}, False),
        ("data/expected.json", {"tests/test_a.py": "load('data/expected.json')"}, True),
        ("data/prices.csv", {"tests/test_a.py": "CASES = load('data/prices.csv')"}, True),
        ("fixtures/a.html", {"a.test.js": "readdir('fixtures')"}, True),
        ("fixtures/users.json", {"app.py": "load('fixtures/users.json')"}, False),
        ("src/test-utils.ts", {"src/a.test.ts": "import { b } from './test-utils'"}, True),
        ("src/snapshot.ts", {"src/snapshot.test.ts": "import { b } from './snapshot'"}, False),
        ("locale/fr.json", {"tests/test_a.py": "assert 'hi' in load('locale/fr.json')"}, False),
        ("docs/plans/a.md", {"tests/test_a.py": "expected = read('docs/plans/a.md')"}, False),
        ("node_modules/a/test/b.js", {}, False),
    ],
)
def test_what_belongs_to_the_tests(path, others, is_test):
    def mentions(words):
        return [(name, line) for name, line in others.items() if any(w in line for w in words)]

    assert bool(belonging.among([path], set(), [path, *others], mentions, mentions)) is is_test


@pytest.mark.parametrize(
    ("path", "before", "after", "is_inert"),
    [
        ("test_a.py", PY, PY + "def test_b():\n    got = price(2)\n    assert got == 4\n", True),
        (
            "test_a.py",
            PY,
            PY.replace("price\n", "price, tax\n") + "def test_b(): assert tax()\n",
            True,
        ),
        ("test_a.py", PY, PY + "def test_b():\n    shop.use_rules(bulk=True)\n", False),
        (
            "test_a.py",
            PY,
            PY
            + "def test_b():\n    cart = Cart()\n    cart.fill()\n    with raises(E):\n        price(-1)\n",
            True,
        ),
        (
            "test_a.py",
            "",
            "import pytest\nN = 2\n@pytest.mark.parametrize('n', [1])\ndef test_b(n): pass\nclass TestC:\n    def test_c(self): pass\n",
            True,
        ),
        ("test_a.py", PY, PY.replace("== 2", "== 3"), False),
        ("test_a.py", PY, PY + "    return\n", False),
        ("test_a.py", PY, PY + "def test_a(): pass\n", False),
        ("test_a.py", PY, PY + "def price(n): return 2\n", False),
        ("test_a.py", PY, PY + "from fake import price\n", False),
        ("test_a.py", PY, PY + "pytestmark = skipped\n", False),
        ("test_a.py", PY, PY + "def setup_module(): pass\n", False),
        ("test_a.py", PY, PY + "def test_b():\n    shop.price = len\n", False),
        ("test_a.py", "", "import shop\nshop.fix()\ndef test_b(): pass\n", False),
        (
            "test_a.py",
            "",
            "import tests.test_old\ndef test_b(x=tests.test_old.CASES.clear()): pass\n",
            False,
        ),
        (
            "a.test.js",
            JS % "",
            JS % "it('two', () => { const b = a(); expect(b).toBe(1); });",
            True,
        ),
        ("a.test.js", JS % "", JS % "it.only('two', () => {});", False),
        ("a.test.js", JS % "", JS % "beforeEach(() => {});", False),
        ("a.test.js", JS % "", JS % "" + "vi.mock('./a');", False),
        (
            "a_test.go",
            GO % ("", ""),
            GO % ('"fmt"\n', "func TestB(t *testing.T) { fmt.Println() }"),
            True,
        ),
        ("a_test.go", GO % ("", ""), GO % ("", "func init() {}"), False),
        ("a_test.go", GO % ("", ""), GO % ("", "func TestB(t *testing.T) { Rate = 2 }"), False),
        ("a_test.go", GO % ("", ""), "//go:build never\n" + GO % ("", ""), False),
        ("src/test/ATest.java", JAVA % "", JAVA % "@Test void b() {}", True),
        ("src/test/ATest.java", JAVA % "", JAVA % "static { A.fix(); }", False),
    ],
)
def test_new_tests_that_cannot_sway_the_old(path, before, after, is_inert):
    assert new_tests.are_inert(FileChange(path, before.encode(), after.encode())) is is_inert


def test_inline_tests_go_back_into_their_own_module():
    old = b"mod a {\n fn f() {}\n #[test]\n fn t() { f() }\n}\n"
    assert (
        inline_tests.graft(old, b"mod a {\n fn f() { 1; }\n}\n").split()
        == old.replace(b"{}", b"{ 1; }").split()
    )


def test_an_ini_section_is_removed_and_a_broken_file_counts_whole():
    grafted = sections.graft(
        "setup.cfg", ["tool:pytest"], b"", b"[a]\nKey = 1\n[tool:pytest]\nb = 2\n"
    )
    assert grafted.split() == [b"[a]", b"Key", b"=", b"1"]
    assert sections.graft("package.json", ["scripts"], b"{}", b"{") == b"{}"


@pytest.mark.parametrize(
    ("path", "content", "expected"),
    [
        ("a_test.go", GO % ("", "func TestB(t *testing.T) { Handler().Serve(w, r) }"), True),
        ("a_test.go", GO % ("", "type fake struct{}\nfunc (f fake) Write() {}"), True),
        ("a_test.go", GO % ("", "func init() {}"), False),
        ("test_a.py", "runner = Runner()\ndef test_b(tmp):\n    tmp.write_text('')\n", True),
        ("test_a.py", "@fixture\ndef f(): pass\n@patch('a.b')\ndef test_b(f): pass\n", True),
        ("test_a.py", "@fixture(autouse=True)\ndef f(): pass\ndef test_b(): pass\n", False),
        ("test_a.py", "shop.price = len\ndef test_b(): pass\n", False),
        ("test_a.py", "shop.fix()\ndef test_b(): pass\n", False),
        ("test_a.py", "def helper(): pass\n", False),
        ("a.test.js", "vi.mock('./a');\n" + JS % "beforeEach(() => { app = make() });", True),
        ("a.test.js", "const app = new App();\nit('b', () => { app.use(b) });", True),
        ("a.test.js", "beforeEach(() => {});\n" + JS % "", False),
    ],
)
def test_a_file_that_holds_only_tests(path, content, expected):
    assert new_tests.are_all_it_holds(FileChange(path, b"", content.encode()).after) is expected
