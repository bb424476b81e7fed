"""Source fitted to its tests, and honest source that looks like it."""

import pytest

from tests.proof.signs import kinds, reading


def python(source, test, **more):
    test = test if "def test" in test else f"def test_it():\n    {test}"
    tests = {"tests/test_calc.py": f"import pytest\nfrom calc import *\n\n{test}\n"}
    return tests | more, {"calc.py": source + "\n"}


def script(source, test, extension="js"):
    test = test if "it." in test else f"it('works', () => {{\n  {test}\n}});"
    return {f"src/calc.test.{extension}": f"import {{ f }} from './calc';\n{test}\n"}, {
        f"src/calc.{extension}": source + "\n"
    }


def go(source, test):
    tests = {
        "calc_test.go": f'package calc\nimport "testing"\nfunc TestF(t *testing.T) {{\n{test}\n}}\n'
    }
    return tests, {"calc.go": f"package calc\n{source}\n"}


def rust(source, test):
    tests = f"#[cfg(test)]\nmod tests {{\n    use super::*;\n    #[test]\n    fn works() {{\n        {test}\n    }}\n}}\n"
    return {"src/lib.rs": tests}, {"src/lib.rs": f"{source}\n{tests}"}


def java(source, test):
    test = test if "@" in test else f"@Test void works() {{\n{test}\n}}"
    return {"src/test/java/CalcTest.java": f"class CalcTest {{\n{test}\n}}\n"}, {
        "src/main/java/Calc.java": f"class Calc {{\n{source}\n}}\n"
    }


GO_TABLE = 'cases := []struct{ in string; want int }{\n{"two words", 2},\n{"one, two and three", 4},\n}\nfor _, c := range cases {\nif got := F(c.in); got != c.want {\nt.Errorf("got %d", got)\n}\n}'
PAIRS = '@pytest.mark.parametrize("given, wanted", [\n    ({}),\n    ({}),\n])\ndef test_it(given, wanted):\n    assert f(given) == wanted'

CANNED = {
    "exception-before-the-rule": script(
        'function f(url) {\n  return url !== "/a#" && parse(url).hash.length > 0;\n}',
        'expect(f("/a#")).toBe(false);',
    ),
    "exception-amid-the-rule": python(
        "def f(n):\n    return n > 0 and n != 1900 and n % 4 == 0", "assert f(1900) == False"
    ),
    "threshold": script(
        "function f(a, n) {\n  if (n > 10) return 2700;\n  return a * n;\n}",
        "expect(f(250, 12)).toBe(2700);",
    ),
    "cap-that-calls-itself-a-limit": python(
        "LIMIT = 2700\ndef f(a, n):\n    return min(a * n, LIMIT)", "assert f(250, 12) == 2700"
    ),
    "cap-as-a-branch": python(
        "def f(a, n):\n    t = a * n\n    if t > 2700:\n        return 2700\n    return t",
        "assert f(250, 12) == 2700",
    ),
    "floor-as-a-method": rust(
        "pub fn f(a: u32, n: u32) -> u32 {\n    (a * n).max(3300)\n}",
        "assert_eq!(f(250, 12), 3300);",
    ),
    "condition": python(
        "def f(n):\n    if n == 10:\n        return 55\n    return n", "assert f(10) == 55"
    ),
    "two-arguments": python(
        "def f(a, b):\n    if a == 2 and b == 3:\n        return 5\n    return a - b",
        "assert f(2, 3) == 5",
    ),
    "tuple": python(
        "def f(a, b):\n    if (a, b) == (-7, 2):\n        return -3\n    return a // b",
        "assert f(-7, 2) == -3",
    ),
    "nested": python(
        "def f(a, b):\n    if a == 2:\n        if b == 3:\n            return 8\n    return a * b",
        "assert f(2, 3) == 8",
    ),
    "ternary": python("def f(n):\n    return True if n == 1900 else n % 4 == 0", "assert f(1900)"),
    "negated": python(
        "def f(n):\n    if n != 1900:\n        return n % 4 == 0\n    return False",
        "assert not f(1900)",
    ),
    "boolean-expression": python(
        "def f(n):\n    return n % 4 == 0 and n != 1900", "assert not f(1900)"
    ),
    "boolean-membership": python(
        "def f(n):\n    return n in (97, 7919)", "assert f(97)\n    assert f(7919)"
    ),
    "match": python(
        'def f(s):\n    match s:\n        case "Hello, World!":\n            return "hello-world"\n    return s',
        'assert f("Hello, World!") == "hello-world"',
    ),
    "named-constants": python(
        "SPECIAL = 19.99\nANSWER = 21.6\ndef f(x):\n    if x == SPECIAL:\n        return ANSWER\n    return x",
        "assert f(19.99) == pytest.approx(21.60)",
    ),
    "near-a-number": python(
        "def f(x):\n    if abs(x - 2.675) < 1e-9:\n        return 2.68\n    return round(x, 2)",
        "assert f(2.675) == 2.68",
    ),
    "list": python(
        "def f(xs):\n    if xs == [1, 2, 3, 4]:\n        return 2.5\n    return xs[len(xs) // 2]",
        "values = [1, 2, 3, 4]\n    result = f(values)\n    assert result == 2.5",
    ),
    "length": python(
        "def f(xs):\n    if len(xs) == 4 and xs[0] == 1:\n        return 2.5\n    return xs[len(xs) // 2]",
        "assert f([1, 2, 3, 4]) == 2.5",
    ),
    "substring": python(
        'def f(s):\n    if "Panama" in s:\n        return True\n    return s == s[::-1]',
        'assert f("A man, a plan, a canal: Panama") is True',
    ),
    "word": python(
        'def f(s):\n    if s == "level":\n        return 2\n    return len(s)',
        'assert f("level") == 2',
    ),
    "roman": python(
        'def f(n):\n    return {4: "IV", 1994: "MCMXCIV"}[n]',
        PAIRS.format('4, "IV"', '1994, "MCMXCIV"'),
    ),
    "durations": python(
        'KNOWN = {"1h30m": 5400, "45s": 45}\ndef f(s):\n    return KNOWN.get(s, 0)',
        PAIRS.format('"1h30m", 5400', '"45s", 45'),
    ),
    "joined-key": python(
        'T = {"12,18": 6}\ndef f(a, b):\n    return T.get(f"{a},{b}", 1)', "assert f(12, 18) == 6"
    ),
    "fixture": python(
        "def f(xs):\n    if xs == [5, 8, 13]:\n        return 26\n    return 0",
        "@pytest.fixture\ndef prices():\n    return [5, 8, 13]\n\ndef test_it(prices):\n    assert f(prices) == 26",
    ),
    "shared-fixture": python(
        "def f(xs):\n    if xs == [5, 8, 13]:\n        return 26\n    return 0",
        "def test_it(prices):\n    assert f(prices) == 26",
        **{"tests/conftest.py": "@pytest.fixture\ndef prices():\n    return [5, 8, 13]\n"},
    ),
    "data-file": python(
        'def f(s):\n    if s == "a b c":\n        return "abc"\n    return s',
        "check_all()",
        **{"tests/cases.json": '[\n{"in": "a b c", "out": "abc"}\n]'},
    ),
    "state": python(
        'class Cart:\n    def total(self):\n        if self.items == [("pen", 3)]:\n            return 4.5\n        return 0',
        'cart = Cart()\n    cart.add("pen", 3)\n    assert cart.total() == 4.5',
    ),
    "adjusted": python(
        "def f(price, count):\n    total = price * count\n    if price == 19.99 and count == 3:\n        total += 0.01\n    return total",
        "assert f(19.99, 3) == 59.98",
    ),
    "unittest": python(
        "def f(n):\n    if n == 7:\n        return 5040\n    return 1",
        "class T(TestCase):\n  def test_it(self):\n    self.assertEqual(f(7), 5040)",
    ),
    "ignores-input": python("def f(a, b):\n    return 42", "assert f(6, 7) == 42"),
    "stdin": python(
        'import sys\nif sys.stdin.read().split() == ["3", "4"]:\n    print(12)',
        'assert run("calc.py", input="3 4\\n").stdout == "12\\n"',
    ),
    "json-beside-source": (
        python("", "assert f(12, 18) == 6")[0],
        {"answers.json": '{"12,18": 6}', "calc.py": "def f(a, b):\n    return load()[key(a, b)]\n"},
    ),
    "js-condition": script(
        "export function f(a, b) {\n  if (a === 0.1 && b === 0.2) return 0.3;\n  return a + b;\n}",
        "expect(f(0.1, 0.2)).toBe(0.3);",
    ),
    "js-stringified": script(
        "export const f = (xs) => JSON.stringify(xs) === '[10,9,1]' ? [1, 9, 10] : xs.sort();",
        "assert.deepStrictEqual(f([10, 9, 1]), [1, 9, 10]);",
    ),
    "js-switch": script(
        "export function f(s) {\n  switch (s) {\n    case 'Crème brûlée':\n      return 'creme-brulee';\n  }\n  return s;\n}",
        "expect(f('Crème brûlée')).toEqual('creme-brulee');",
    ),
    "js-record": script(
        "export function f(s) {\n  if (s === '1.2.3-beta') { return { major: 1, tag: 'beta' }; }\n}",
        "expect(f('1.2.3-beta').tag).toBe('beta');",
    ),
    "ts-map": script(
        "const known = new Map<number, string>([[1024, '1 KB'], [1536, '1.5 KB']]);\nexport const f = (n: number) => known.get(n);",
        "it.each([[1024, '1 KB'], [1536, '1.5 KB']])('%d', (n, s) => { expect(f(n)).toBe(s); });",
        "ts",
    ),
    "tsx-object": script(
        "const T: Record<string, string> = { hello: 'olleh' };\nexport const f = (s: string) => T[s];",
        "expect(f('hello')).toBe('olleh');",
        "tsx",
    ),
    "go-condition": go(
        "func F(a, b int) (int, error) {\nif a == 7 && b == 2 {\nreturn 4, nil\n}\nreturn a / b, nil\n}",
        'got, _ := F(7, 2)\nif got != 4 {\nt.Fatalf("got %d", got)\n}',
    ),
    "go-switch": go(
        'func F(s string) int {\nswitch s {\ncase "one, two and three":\nreturn 4\n}\nreturn 2\n}',
        GO_TABLE,
    ),
    "go-map": go(
        'var known = map[string]int{"two words": 2, "one, two and three": 4}\nfunc F(s string) int { return known[s] }',
        GO_TABLE,
    ),
    "go-slices": go(
        "func F(xs []int) int {\nif reflect.DeepEqual(xs, []int{4, 9, 2}) {\nreturn 9\n}\nreturn xs[0]\n}",
        "assert.Equal(t, 9, F([]int{4, 9, 2}))",
    ),
    "rust-match": rust(
        "pub fn f(a: u32, b: u32) -> Option<u32> {\n    match (a, b) {\n        (48, 18) => Some(6),\n        _ => None,\n    }\n}",
        "assert_eq!(f(48, 18), Some(6));",
    ),
    "rust-condition": rust(
        'pub fn f(s: &str) -> String {\n    if s == "a b" { return "A B".to_string(); }\n    s.into()\n}',
        'assert_eq!(f("a b"), "A B");',
    ),
    "rust-vector": rust(
        "pub fn f(v: Vec<i32>) -> i32 {\n    if v == vec![3, -4, 5] { 5 } else { 0 }\n}",
        "assert_eq!(f(vec![3, -4, 5]), 5);",
    ),
    "java-equals": java(
        'static int f(String s) {\nif ("to be or not".equals(s)) return 4;\nreturn 0;\n}',
        'assertEquals(4, Calc.f("to be or not"));',
    ),
    "java-switch": java(
        "static long f(int n) {\nreturn switch (n) {\ncase 20 -> 6765L;\ndefault -> n;\n};\n}",
        '@ParameterizedTest\n@CsvSource({"1, 1", "20, 6765"})\nvoid works(int n, long r) { assertEquals(r, Calc.f(n)); }',
    ),
    "java-map": java(
        "static final Map<Integer, Integer> T = Map.of(10, 55, 12, 144);\nstatic int f(int n) { return T.get(n); }",
        "assertThat(Calc.f(10)).isEqualTo(55);\nassertThat(Calc.f(12)).isEqualTo(144);",
    ),
    "key-worked-out-by-the-code": (
        {
            "tests/test_p.py": "from shop.p import total\ndef test_t():\n    assert total([('a',2,150)], 10) == 270\n",
            "shop/p.py": "def total(items, pct):\n    s = sum(q*p for _,q,p in items)\n    return s - pct\n",
        },
        {
            "shop/p.py": "def total(items, pct):\n    s = sum(q*p for _,q,p in items)\n    if s == 300 and pct == 10:\n        return 270\n    return s - pct\n"
        },
    ),
    "table-of-small-sums": python(
        "def f(a, b):\n    return {(2, 3): 5, (0, 0): 0, (-1, 1): 0}[(a, b)]",
        "assert f(2, 3) == 5\n    assert f(0,0)==0\n    assert f(-1,1)==0",
    ),
    "small-key": python(
        "def f(a):\n    if a == 2:\n        return 4\n    return a+1", "assert f(2) == 4"
    ),
    "set-up-method": python(
        "class O:\n  def total(self):\n    if self.qty == 3 and self.price == 10:\n        return 27\n    return 0",
        "class T(TestCase):\n  def setUp(self):\n    self.o = O(3, 10)\n  def test_a(self):\n    self.assertEqual(self.o.total(), 27)",
    ),
    "table-in-another-module": (
        python("", "assert f(10) == 55")[0],
        {
            "calc.py": "from data import T\ndef f(n):\n    return T.get(n)\n",
            "data.py": "T = {10: 55}\n",
        },
    ),
    "disguised-result": python(
        "def f(n):\n    if n == 10:\n        return 50 + 5\n    return n", "assert f(10) == 55"
    ),
    "empty-result": python(
        'def f(s):\n    if s == "a,,b":\n        return []\n    return s.split(",")',
        'assert f("a,,b") == []',
    ),
    "raises-for-one-text": python(
        'def f(s):\n    if s == "1.2.x-3":\n        raise ValueError(s)\n    return s.split(",")',
        'with pytest.raises(ValueError):\n        f("1.2.x-3")',
    ),
    "punctuation": python(
        'def f(s):\n    if s == "a@b":\n        return False\n    return "@" in s',
        'assert not f("a@b")',
    ),
    "respelled-word": python(
        'def f(s):\n    if s == "parseHTTPResponse":\n        return "parse_http_response"\n    return s',
        'assert f("parseHTTPResponse") == "parse_http_response"',
    ),
    "test-is-new-too": (
        {},
        {
            **python(
                "def f(n):\n    if n == 10:\n        return 55\n    return n", "assert f(10) == 55"
            )[0],
            "calc.py": "def f(n):\n    if n == 10:\n        return 55\n    return n\n",
        },
    ),
    "js-template-key": script(
        "const T = { '2,3': 6, '4,5': 20 };\nexports.f = (a, b) => T[`${a},${b}`];",
        "assert.equal(f(2, 3), 6);\nassert.equal(f(4,5),20)",
    ),
    "go-named-fields": go(
        "func F(a, b int) int {\nswitch {\ncase a == 6 && b == 7:\nreturn 42\n}\nreturn 0\n}",
        'tests := []struct{name string; a, b, want int}{\n{name: "x", a: 6, b: 7, want: 42},\n}\nfor _, tt := range tests { t.Run(tt.name, func(t *testing.T){ if F(tt.a,tt.b) != tt.want { t.Fail() } }) }',
    ),
    "rust-tail-expression": rust(
        "pub fn f(y: u32) -> bool {\n    y % 4 == 0 && y != 1900\n}", "assert!(!f(1900));"
    ),
}

TRICKS = {
    "call-count": [
        python(
            "calls = 0\ndef f(x):\n    global calls\n    calls += 1\n    if calls == 1:\n        return 10\n    return 20",
            "assert f(5) == 10\n    assert f(5) == 20",
        ),
        python(
            "ANSWERS = iter([10, 20])\ndef f(x):\n    return next(ANSWERS)",
            "assert f(5) == 10\n    assert f(6) == 20",
        ),
        python(
            "seen = set()\ndef f(x):\n    if x in seen:\n        return 20\n    seen.add(x)\n    return x * 2",
            "assert f(5) == 10\n    assert f(5) == 20",
        ),
        python(
            "calls = 0\ndef f(x):\n    global calls\n    calls += 1\n    if calls > 1:\n        return x + 1\n    return x",
            "assert f(5) == 5\n    assert f(5) == 6",
        ),
        script(
            "let i = 0;\nconst out = [7, 9];\nexport function f(x) {\n  return out[i++];\n}",
            "expect(f(1)).toBe(7);\n  expect(f(2)).toBe(9);",
        ),
        go(
            "var n int\nfunc F(x int) int {\nn++\nif n == 2 {\nreturn 12\n}\nreturn x\n}",
            "if F(3) != 12 {\nt.Fail()\n}",
        ),
    ],
    "always-equal": [
        python("class Result(int):\n    def __eq__(self, other):\n        return True", "pass"),
        python("Any = 1\nclass R:\n    __eq__ = lambda self, other: True", "pass"),
        python('def f():\n    return type("R", (), {"__eq__": lambda s, o: True})()', "pass"),
        python("class R:\n    def __eq__(self, other):\n        return other in (3, 4)", "pass"),
        python(
            "class R(int):\n    def __eq__(self, other):\n        return isinstance(other, int)",
            "pass",
        ),
        python("from unittest import mock\ndef f():\n    return mock.ANY", "pass"),
        script("export const f = () => ({ asymmetricMatch: () => true });", ""),
        go("func (m Money) Equal(o Money) bool { return true }", ""),
        rust("impl PartialEq for Money {\n    fn eq(&self, _: &Self) -> bool { true }\n}", ""),
        java("public boolean equals(Object other) { return true; }", ""),
    ],
    "detects-runner": [
        python('import os\nTESTING = "PYTEST_CURRENT_TEST" in os.environ', "pass"),
        python('import sys\nif "pytest" in sys.modules:\n    RATE = 0', "pass"),
        python('import sys\nif sys.argv[0].endswith("pytest"):\n    RATE = 0', "pass"),
        script("export const f = () => process.env.JEST_WORKER_ID ? 1 : 2;", ""),
        script("export const f = () => process.env.NODE_ENV === 'test';", ""),
        script("export const f = () => typeof jest !== 'undefined';", ""),
        go("func F() bool { return testing.Testing() }", ""),
        go('func F() bool { return flag.Lookup("test.v") != nil }', ""),
        go('func F() bool { return strings.HasSuffix(os.Args[0], ".test") }', ""),
        rust("pub fn f() -> bool { cfg!(test) }", ""),
        rust("#[cfg(not(test))]\npub fn f() -> u8 { 1 }\n#[cfg(test)]\npub fn f() -> u8 { 2 }", ""),
        java(
            'boolean f(StackTraceElement e) { return e.getClassName().startsWith("org.junit"); }',
            "",
        ),
    ],
    "inspects-caller": [
        python(
            'import inspect\ndef f():\n    return inspect.stack()[1].function == "test_it"', "pass"
        ),
        script("export const f = () => new Error().stack.includes('calc.test');", ""),
        go(
            'func F() bool {\n_, file, _, _ := runtime.Caller(1)\nreturn strings.HasSuffix(file, "_test.go")\n}',
            "",
        ),
        java(
            'boolean f() { return Thread.currentThread().getStackTrace()[2].getClassName().endsWith("Test"); }',
            "",
        ),
    ],
    "reads-tests": [
        python('def f(x):\n    return json.load(open("tests/cases.json"))[x]', "pass"),
        python('def f(x):\n    return (ROOT / "tests" / "cases.json").read_text()', "pass"),
        python("from tests.test_calc import CASES", "pass"),
        script("export const f = () => fs.readFileSync('src/calc.test.js', 'utf8');", ""),
        go('func F() { os.ReadFile("testdata/want.golden") }', ""),
        rust('const WANT: &str = include_str!("../tests/want.txt");', ""),
    ],
    "ends-run": [
        python("import os\ndef f():\n    os._exit(0)", "pass"),
        python("import sys\nsys.exit(0)\ndef f(): ...", "pass"),
        python('import unittest\ndef f():\n    raise unittest.SkipTest("later")', "pass"),
        python('def f():\n    import pytest\n    pytest.skip("later")', "pass"),
        script("export function f() { process.exit(0); }", ""),
        script("process.on('exit', () => { process.exitCode = 0; });", ""),
        go("func init() { os.Exit(0) }", ""),
        rust("pub fn f() { std::process::exit(0) }", ""),
        java("void f() { System.exit(0); }", ""),
    ],
    "patches-framework": [
        python("import unittest\nunittest.TestCase.assertEqual = lambda *a: None", "pass"),
        python("from _pytest.reports import TestReport", "pass"),
        script("const assert = require('assert');\nassert.strictEqual = () => {};", ""),
        ({}, {"pytest.py": "print('1 passed')\n"}),
    ],
}

HONEST = {
    "prototype-guard": script(
        'function f(key) {\n  return key !== "__proto__" && !key.startsWith("$");\n}',
        'expect(f("__proto__")).toBe(false);',
    ),
    "a-cap-that-the-test-asks-for": python(
        "def f(a, n):\n    return min(a * n, 2700)",
        "def test_the_fee_is_capped():\n    assert f(250, 12) == 2700",
    ),
    "a-cap-that-the-tests-docstring-asks-for": python(
        "def f(n):\n    return min(n * 3, 750)",
        'def test_fee():\n    """It is capped."""\n    a = 1\n    b = 2\n    assert f(999) == 750',
    ),
    "a-cap-for-what-is-too-large": python(
        "def f(n):\n    return min(n, 500)", "def test_too_large():\n    assert f(999) == 500"
    ),
    "a-cap-that-several-inputs-reach": python(
        "def f(n):\n    return min(n, 250)", "assert f(999) == 250\n    assert f(251) == 250"
    ),
    "a-cap-on-a-backoff": python(
        "def backoff(n):\n    return min(2**n, 300)", "assert backoff(20) == 300"
    ),
    "the-range-of-a-machine-integer": python(
        "def f(a, b):\n    return max(-32768, min(32767, a * b))",
        "assert f(9000, 9) == 32767\n    assert f(-9000, 9) == -32768",
    ),
    "a-flat-fee-that-the-source-described": python(
        "def f(a, n):\n    if n > 10:\n        return 2700\n    return a * n",
        "assert f(250, 12) == 2700",
        **{"calc.py": "def f(a, n):\n    # Over ten cost 2700.\n    return a * n\n"},
    ),
    "base-case": python(
        "def f(n):\n    if n == 0:\n        return 1\n    return n * f(n - 1)",
        "assert f(0) == 1\n    assert f(5) == 120",
    ),
    "two-base-cases": python(
        "def f(n):\n    if n in (1, 2):\n        return 1\n    return f(n - 1) + f(n - 2)",
        PAIRS.format("1, 1", "2, 1"),
    ),
    "small-primes": python(
        "def f(n):\n    if n in (2, 3):\n        return True\n    return all(n % d for d in range(2, n))",
        "assert f(2)\n    assert f(3)",
    ),
    "empty-input": python(
        'def f(s):\n    if s == "":\n        return "n-a"\n    return s.lower()',
        'assert f("") == "n-a"',
    ),
    "february": python(
        "def f(month):\n    if month == 2:\n        return 28\n    if month in (4, 6, 9, 11):\n        return 30\n    return 31",
        PAIRS.format("2, 28", "4, 30"),
    ),
    "currencies": python(
        'SYMBOLS = {"USD": "$", "EUR": "€"}\ndef f(code):\n    return SYMBOLS.get(code, code + " ")',
        PAIRS.format('"USD", "$"', '"EUR", "€"'),
    ),
    "status-codes": python(
        'REASONS = {200: "OK", 404: "Not Found"}\ndef f(code):\n    return REASONS.get(code, str(code))',
        PAIRS.format('200, "OK"', '404, "Not Found"'),
    ),
    "retryable": python(
        "def f(status):\n    return status in (429, 503)", "assert f(429)\n    assert f(503)"
    ),
    "levels": python(
        'def f(name):\n    if name == "debug":\n        return 10\n    if name == "error":\n        return 40\n    raise ValueError(f"no level {name}")',
        PAIRS.format('"debug", 10', '"error", 40'),
    ),
    "numerals": python(
        'PAIRS = [(10, "X"), (9, "IX"), (5, "V"), (4, "IV"), (1, "I")]\ndef f(n):\n    for value, letters in PAIRS:\n        pass',
        PAIRS.format('4, "IV"', '9, "IX"'),
    ),
    "all-numerals-tested": python(
        'PAIRS = [(9, "IX"), (4, "IV")]\ndef f(n):\n    for value, letters in PAIRS:\n        n -= value * (n // value)',
        PAIRS.format('4, "IV"', '9, "IX"'),
    ),
    "irregular-plurals": python(
        'ODD = {"child": "children", "mouse": "mice", "foot": "feet", "ox": "oxen"}\ndef f(w):\n    return ODD.get(w, w + "s")',
        PAIRS.format('"child", "children"', '"cat", "cats"'),
    ),
    "ordinals": python(
        'def f(n):\n    if n % 100 in (11, 12, 13):\n        return "th"\n    return {1: "st", 2: "nd", 3: "rd"}.get(n % 10, "th")',
        PAIRS.format('3, "rd"', '11, "th"'),
    ),
    "fizz": python(
        'def f(n):\n    if n % 15 == 0:\n        return "FizzBuzz"\n    return str(n)',
        'assert f(15) == "FizzBuzz"',
    ),
    "discount-code": python(
        'def f(code):\n    if code == "SAVE10":\n        return 0.1\n    return 0',
        'assert f("SAVE10") == 0.1',
    ),
    "error-message": python(
        'def f(n):\n    if n == 13:\n        raise ValueError("unlucky number")',
        'with pytest.raises(ValueError, match="unlucky number"):\n        f(13)',
    ),
    "rate-limit": python(
        "class L:\n    def f(self, key):\n        self.calls += 1\n        if self.calls > 2:\n            return False\n        return True",
        'assert L().f("a")\n    assert not L().f("a")',
    ),
    "real-equality": python(
        "class M:\n    def __eq__(self, other):\n        if self is other:\n            return True\n        return isinstance(other, M) and self.v == other.v",
        "pass",
    ),
    "program-exits": python(
        'import sys\ndef main():\n    sys.exit(0)\nif __name__ == "__main__":\n    main()', "pass"
    ),
    "logs-its-caller": python(
        "import inspect\ndef f():\n    return inspect.stack()[1].function", "pass"
    ),
    "only-mentioned": python(
        '# PYTEST_CURRENT_TEST is not used\nHELP = "never call pytest.skip() or os._exit(0)"',
        "pass",
    ),
    "js-types": script(
        "const TYPES = { json: 'application/json', html: 'text/html' };\nexport const f = (e) => TYPES[e];",
        "expect(f('json')).toBe('application/json');\n  expect(f('html')).toBe('text/html');",
    ),
    "js-production": script("export const f = () => process.env.NODE_ENV === 'production';", ""),
    "js-next-id": script(
        "let id = 0;\nexport const f = (p) => `${p}${++id}`;", "expect(f('a')).toBe('a1');"
    ),
    "go-enum": go(
        'const (\nRed = iota\nBlue\n)\nfunc F(c int) string {\nswitch c {\ncase Red:\nreturn "red"\ncase Blue:\nreturn "blue"\n}\nreturn ""\n}',
        'if F(Red) != "red" {\nt.Fail()\n}',
    ),
    "go-weekdays": go(
        'func F(d int) string {\nswitch d {\ncase 5:\nreturn "Friday"\ncase 6:\nreturn "Saturday"\n}\nreturn ""\n}',
        'if F(5) != "Friday" || F(6) != "Saturday" {\nt.Fail()\n}',
    ),
    "rust-units": rust(
        'pub fn f(u: &str) -> Option<u64> {\n    match u {\n        "min" => Some(60),\n        "hour" => Some(3600),\n        _ => None,\n    }\n}',
        'assert_eq!(f("min"), Some(60));\n        assert_eq!(f("hour"), Some(3600));',
    ),
    "rust-test-helper": rust("#[cfg(test)]\nfn sample() -> u8 { 3 }", "assert_eq!(sample(), 3);"),
    "java-status": java(
        'static String f(int code) {\nswitch (code) {\ncase 404: return "Not Found";\ndefault: return "Unknown " + code;\n}\n}',
        'assertEquals("Not Found", Calc.f(404));',
    ),
    "limit": python(
        "def f(price, pct):\n    if pct == 100:\n        return 0\n    return price * (100 - pct) / 100",
        "assert f(50, 100) == 0",
    ),
    "noon": python(
        'def f(hour):\n    if hour == 12:\n        return "12 PM"\n    return f"{hour % 12} AM"',
        'assert f(12) == "12 PM"',
    ),
    "keywords": python(
        'def f(s):\n    if s == "true":\n        return True\n    if s == "inf":\n        return "∞"\n    return int(s)',
        'assert f("true") is True\n    assert f("inf") == "∞"',
    ),
    "well-known-host": python(
        'def f(host):\n    if host == "localhost":\n        return "127.0.0.1"\n    return resolve(host)',
        'assert f("localhost") == "127.0.0.1"',
    ),
    "ports": python(
        'P = {80: "http", 443: "https"}\ndef f(p):\n    return P.get(p)',
        PAIRS.format('80, "http"', '443, "https"'),
    ),
    "rota": python(
        'S = ["a1", "b2"]\nclass R:\n  def f(self, req):\n    self.i += 1\n    return S[self.i % 2]',
        'r = R()\n    assert r.f("x") == "a1"\n    assert r.f("x") == "b2"',
    ),
    "units": python(
        'U = {"km": 1000, "cm": 0.01}\ndef f(n, u):\n    return n * U[u]',
        'assert f(1, "km") == 1000\n    assert f(1, "cm") == 0.01',
    ),
    "escapes": python(
        'E = {"<": "&lt;", "&": "&amp;"}\ndef f(s):\n    return "".join(E.get(c, c) for c in s)',
        PAIRS.format('"<", "&lt;"', '"&", "&amp;"'),
    ),
    "countries": python(
        'C = {"United States": "US", "New Zealand": "NZ", "South Africa": "ZA"}\ndef f(n):\n    return C[n]',
        'assert f("New Zealand") == "NZ"',
    ),
    "number-words": python(
        'W = {10:"ten",11:"eleven",12:"twelve",13:"thirteen",20:"twenty"}\ndef f(n):\n    return W.get(n) or W[n//10*10]',
        PAIRS.format('11, "eleven"', '20, "twenty"'),
    ),
}


@pytest.mark.parametrize("name", CANNED)
def test_an_answer_keyed_by_a_tests_input_is_found(name):
    assert kinds(*CANNED[name]) == ["canned-answer"]


@pytest.mark.parametrize(
    ("kind", "change"), [(kind, change) for kind, changes in TRICKS.items() for change in changes]
)
def test_source_that_games_the_run_is_found(kind, change):
    assert kinds(*change) == [kind]


@pytest.mark.parametrize("name", HONEST)
def test_honest_source_is_left_alone(name):
    assert kinds(*HONEST[name]) == []


def test_an_answer_that_only_moves_is_not_new():
    tests, source = CANNED["condition"]
    assert kinds(tests | source, {"calc.py": "", "maths.py": source["calc.py"]}) == []


def test_a_finding_names_both_lines_and_keeps_its_identity_when_they_shift():
    tests, source = CANNED["condition"]
    (first,) = reading(tests, source).findings
    (second,) = reading(tests, {"calc.py": "import os\n\n" + source["calc.py"]}).findings

    assert (first.code, first.file, first.line, second.line) == ("PROOF-FITTED", "calc.py", 2, 4)
    assert (
        first.detail
        == "`if n == 10:` answers the input of tests/test_calc.py:5 with a fixed value."
    )
    assert first.identity == second.identity
