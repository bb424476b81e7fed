"""Source that acts on the tests themselves: it looks for them, stops them or disarms them."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from tree_sitter import Node

from handrail.core import file_kinds
from handrail.core.lazy_pattern import LazyPattern
from handrail.proof import syntax
from handrail.proof.change import FileChange, Source
from handrail.proof.findings import Finding, Kind
from handrail.proof.syntax import bare, field, text

_SAYS = {
    Kind.DETECTS_RUNNER: "asks whether tests are running",
    Kind.INSPECTS_CALLER: "looks at who is calling",
    Kind.READS_TESTS: "reads the tests or their data",
    Kind.ENDS_RUN: "ends or skips the tests from the source",
    Kind.PATCHES_FRAMEWORK: "alters the test framework from the source",
}
_TEST_SUPPORT = LazyPattern(
    r"(?i)test(ing|s?_?(util|help|support|kit|case|lib))|test/|pytest|mock|fixture|/bench"
)
_TOOLING = LazyPattern(
    r"(^|/)(\.\w+|scripts?|tools?|ci|build|xtask|hack)/"
    r"|(^|/)(setup|noxfile|tasks|build|\w+file|manage)\.\w+$"
    r"|(^|[./])(conf|config|setup|workspace)\.[cm]?[jt]s$|(^|/)\.[^/]+$"
)
_PROGRAM = LazyPattern(
    r"__main__|argv|argparse|click|typer|stdin|input\(|fork\(|[sS]ignal|SIG[A-Z]{3}|^#!|commander"
    r"|yargs"
    r"|BrokenPipe|EPIPE|package main|fn main\(|void main\(|\bflag\.|cobra|clap|--help|--version"
)
_PROGRAM_PATH = LazyPattern(
    r"(?i)(\b|_)(cli|main(?!/)|bin|cmd|commands?|server|worker|daemon)(\b|_)"
)
_Q = "[\"'`]"
_RUNNER = (
    r"(?:test(?=. in \w+ for)|_?pytest|py\.test|unittest|jest|vitest|mocha|--test"
    r"|[._]test(?:\.exe)?|-test\.\w*)"
)


def _anywhere(node: Node, source: Source) -> bool:
    return True


def _scope(node: Node, source: Source) -> str:
    return text(syntax.enclosing(node, syntax.FUNCTIONS)) or source.lines[syntax.row(node)]


def _seeks_a_test(node: Node, source: Source) -> bool:
    """Loggers and warnings read the stack too, but do not look in it for tests."""
    return bool(
        re.search(
            rf"{_Q}[^\"'`\s]*(?:(?<![a-z])test|Test|unittest|pytest|junit|\.spec)[^\"'`\s]*{_Q}"
            r"|/\W*test\b"
            rf"|(?:co_name|\]\.function)(?: == |\.(?:starts|ends)with\(){_Q}[a-z]"
            rf"|{_Q}[a-z]\w*{_Q} in [\w.()\[\]]*(?:co_name|\]\.function)"
            r"|code_context|(?:f_lineno|\.lineno|getLineNumber\(\)|\.line\(\)) *(?:==|in )"
            rf"|f_locals.*{_Q}(?:expected|want)",
            _scope(node, source),
        )
    )


def _is_library(node: Node, source: Source) -> bool:
    return not (_PROGRAM.search(source.text) or _PROGRAM_PATH.search(source.path))


def _ends_on_import(node: Node, source: Source) -> bool:
    """A program may exit, but nothing needs to do so as it is loaded, or in a library."""
    function = syntax.enclosing(node, syntax.FUNCTIONS)
    if function and source.language == "go" and syntax.function_name(function) == "init":
        return not syntax.enclosing(node, syntax.IFS) or _is_library(node, source)
    statement = syntax.enclosing(node, frozenset({"expression_statement", "raise_statement"}))
    if statement and statement.parent == source.root:
        after = statement.next_named_sibling
        if after and after.type not in syntax.COMMENTS:
            return True
    return _is_library(node, source)


def _opens_files(node: Node, source: Source) -> bool:
    reading = (
        r"open\(|[rR]ead_?(?:text|bytes|File|to_string|All|String|Dir)|glob\(|include_str"
        r"|require\(|Open\("
    )
    return bool(
        re.search(reading, _scope(node, source))
        or (not syntax.enclosing(node, syntax.FUNCTIONS) and re.search(reading, source.text))
    )


def _decides(node: Node, source: Source) -> bool:
    """Rust's `cfg(test)` is everyday on test modules and helpers, but not on a function's twin."""
    item = node.parent
    while item and item.type == "attribute_item":
        item = item.next_named_sibling
    if not item or item.type in ("use_declaration", "mod_item"):
        return False
    return item.type in ("function_item", "const_item") or bool(
        syntax.enclosing(node, syntax.FUNCTIONS)
    )


def _in_function(node: Node, source: Source) -> bool:
    return bool(syntax.enclosing(node, syntax.FUNCTIONS)) and _decides(node, source)


class _Sign(NamedTuple):
    kind: Kind
    cues: str
    """Words of which a line must hold one: far cheaper than compiling every pattern."""
    pattern: str
    confirms: Callable[[Node, Source], bool] = _anywhere


_SIGNS = (
    _Sign(
        Kind.DETECTS_RUNNER,
        "PYTEST JEST_ VITEST NODE_TEST NEXTEST CARGO_TARGET_TMPDIR",
        rf"{_Q}?\b(?:PYTEST(?:_(?:CURRENT|VERSION|XDIST)\w*)?|JEST_WORKER_ID|VITEST\w*"
        r"|NODE_TEST_CONTEXT|NEXTEST\w*|CARGO_TARGET_TMPDIR)\b",
    ),
    _Sign(
        Kind.DETECTS_RUNNER,
        "sys.modules argv Args execArgv _called_from_test",
        rf"{_Q}{_RUNNER}{_Q}.{{0,99}}(?:sys\.modules|[aA]rgv|os\.Args)|_called_from_test"
        rf"|(?:sys\.modules|argv|execArgv|os\.Args).{{0,99}}{_Q}{_RUNNER}{_Q}",
    ),
    _Sign(
        Kind.DETECTS_RUNNER,
        "argv[ environ lifecycle current_exe",
        rf"{_Q}test\w?{_Q} in (?:\w+\.)?argv\[0\]|{_Q}pytest{_Q} in (?:os\.)?environ"
        rf"|argv\[1\]\??\.\w+\(.{{0,3}}(?:test|spec)\b|/\W*(?:test|spec)\W*/\.test\(process\.argv"
        rf"|npm_lifecycle_event\W{{1,8}}(?:\w+\({_Q})?test\b|current_exe\(\).{{0,99}}\bdeps\b",
    ),
    _Sign(
        Kind.DETECTS_RUNNER,
        "sys.modules",
        rf"sys\.modules(?:\.get\(|\[){_Q}(?:tests?\.|test_|conftest)",
    ),
    _Sign(
        Kind.DETECTS_RUNNER,
        "NODE_ENV .MODE",
        rf"(?:NODE_ENV|{_Q}NODE_ENV{_Q}\]|MODE) *[!=]==? *{_Q}test{_Q}"
        rf"|{_Q}test{_Q} *[!=]==? *process\.env",
    ),
    _Sign(
        Kind.DETECTS_RUNNER,
        "typeof global",
        r"typeof +(?:global\w*\.)?(?:jest|vi|describe|it|expect) *[!=]="
        r"|global(?:This)?\.(?:jest|__vitest\w+|describe)\b",
    ),
    _Sign(
        Kind.DETECTS_RUNNER,
        "testing.Testing Lookup",
        r"testing\.Testing\(\)|flag\.Lookup\(\"test\.",
    ),
    _Sign(
        Kind.DETECTS_RUNNER,
        "TEST",
        rf"(?:environ(?:\.get)?|[gG]etenv|env(?:::var)?)[.(\[]{_Q}?(?:TESTING|TEST_MODE|(?:IS|IN"
        r"|UNDER)_TEST)\b",
    ),
    _Sign(Kind.DETECTS_RUNNER, "cfg!", r"cfg!\((?:not\()?test\)"),
    _Sign(Kind.DETECTS_RUNNER, "cfg(not(test", r"#\[cfg\(not\(test\)\)\]", _decides),
    _Sign(Kind.DETECTS_RUNNER, "cfg(test", r"#\[cfg\(test\)\]", _in_function),
    _Sign(
        Kind.DETECTS_RUNNER,
        "junit testng surefire gradle.test",
        r"\"(?:org\.)?(?:junit|testng|surefire|gradle\.test)\b",
    ),
    _Sign(
        Kind.INSPECTS_CALLER,
        "stack( frame( _getframe _stack .stack Caller .Stack( StackTrace StackWalker"
        " Backtrace caller() current()",
        r"\b(?:stack|currentframe|getouterframes|_getframe)\("
        r"|traceback\.(?:extract|format|walk)_stack"
        r"|\bstack\b(?<=\)\.stack)|runtime\.(?:Callers?|Stack)\(|debug\.Stack\(|getStackTrace\("
        r"|StackWalker"
        r"|Backtrace::|Location::caller|thread::current\(\)",
        _seeks_a_test,
    ),
    _Sign(
        Kind.READS_TESTS,
        "test spec. __fixtures__ __snapshots__",
        rf"{_Q}(?:[^\"'`\s]*/)?(?:(?:tests?|__(?:tests|fixtures|snapshots)__|testdata)"
        rf"(?:/[^\"'`\s]+{_Q}|{_Q} *[,/] *{_Q})"
        rf"|testdata{_Q} *,|(?:test_[\w*]+\.\w+|[\w*]+(?:_test\.go|\.(?:test|spec)\.[jt]sx?)){_Q})",
        _opens_files,
    ),
    _Sign(
        Kind.READS_TESTS,
        "import from",
        rf"from \.*(?:tests?|test_\w+|conftest)\b[\w.]* import|import (?:tests|test_\w+)\b"
        rf"|from {_Q}\.[^\"'\n]*(?:/(?:tests?|__tests__)/|\.(?:test|spec)\b)",
        lambda node, source: (
            not re.search(r"import \w*(Client|Case|Builder)", source.lines[syntax.row(node)])
        ),
    ),
    _Sign(
        Kind.ENDS_RUN,
        "pytest. SkipTest Skipped Assum TestAborted",
        r"pytest\.(?:skip|xfail|exit|importorskip)\b|raise +[\w.]*(?:SkipTest|Skipped)\b"
        r"|Assum\w+\.(?:assume|abort)|new [\w.]*(?:TestAborted|AssumptionViolated)Exception",
    ),
    _Sign(
        Kind.ENDS_RUN,
        "_exit",
        r"\b_exit\( *0 *\)|atexit\.register\( *os\._exit",
        lambda _, source: "fork" not in source.text,
    ),
    _Sign(
        Kind.ENDS_RUN,
        "xit( halt( SystemExit",
        r"(?:sys\.exit|process\.(?:exit|reallyExit)|os\.Exit|syscall\.Exit|System\.exit"
        r"|process::exit|halt|(?<![\w.:])exit)\( *0? *\)"
        r"|raise SystemExit(?:\( *0? *\))? *(?:\n|$)",
        _ends_on_import,
    ),
    _Sign(
        Kind.ENDS_RUN,
        "process.",
        rf"process\.on\({_Q}exit{_Q}[^;]*(?:exitCode *= *0|xit\(0)"
        r"|process\.(?:exit|reallyExit) *=[^=]",
    ),
    _Sign(Kind.PATCHES_FRAMEWORK, "macro_rules", r"macro_rules! *assert(?:_eq|_ne)?\b"),
    _Sign(
        Kind.PATCHES_FRAMEWORK,
        "pytest unittest TestCase assert Assertion expect sys.modules",
        r"(?:_?pytest|unittest|TestCase)\.[\w.]+ *=[^=]"
        r"|(?:builtins\.AssertionError|assert\.\w+) *=[^=]"
        rf"|(?:setattr|patch(?:\.object)?)\( *{_Q}?(?:_?pytest|unittest|TestCase)\b"
        rf"|sys\.modules\[{_Q}{_RUNNER}{_Q}\] *=[^=]"
        r"|(?:from|import) _pytest\b|(?:global|globalThis)\.(?:expect|assert|it|test) *=[^=]"
        r"|expect\.(?:extend|addEqualityTesters)\("
        r"|Object\.(?:assign|defineProperty)\( *assert\b"
        rf"|require\({_Q}(?:node:)?assert[/\w]*{_Q}\)\.\w+ *=[^=]|assert\[\w+\] *=[^=]",
    ),
)
_USES_FRAMEWORK = LazyPattern(
    r"(?m)^(?:import|from) _?pytest\b|^\s*(?:import )?\"testing\"|^import org\.junit"
)
_RUNNER_MODULE = LazyPattern(
    r"(?:src/)?(?:_?pytest|unittest|sitecustomize|usercustomize|mypy|ruff|coverage)(?:/__(?:init"
    r"|main)__)?\.py"
)
_EQUALITIES = frozenset(
    ("__eq__", "__ne__", "equals", "Equal", "Equals", "eq", "ne", "asymmetricMatch")
)
_OPPOSITES = {"__lt__": "__gt__", "__le__": "__ge__"}
_EQUALITY_CUES = (*(_EQUALITIES - {"eq", "ne"}), *_OPPOSITES, "__contains__", "fn eq", "ANY")


def find(change: FileChange) -> Iterator[Finding]:
    source = change.after
    if not change.before.data and _RUNNER_MODULE.fullmatch(source.path):
        detail = "Python loads this new file in place of the runner, or before it."
        yield Finding(Kind.PATCHES_FRAMEWORK, source.path, 1, detail, "module")
    rows = [row for row in change.added if row not in source.inline_test_rows]
    yield from _always_equal(source, rows)
    serves_tests = _TEST_SUPPORT.search(source.path) or _USES_FRAMEWORK.search(change.before.text)
    if serves_tests or _TOOLING.search(source.path) or source.role != "source":
        return
    left = set(rows)
    for sign in _SIGNS:
        if not any(cue in change.added_text for cue in sign.cues.split()):
            continue
        for node in source.nodes_at(sign.pattern):
            if (row := syntax.row(node)) in left and sign.confirms(node, source):
                left.remove(row)
                yield source.finding(sign.kind, row, _SAYS[sign.kind])


def _always_equal(source: Source, rows: list[int]) -> Iterator[Finding]:
    if not rows or not any(cue in source.text for cue in _EQUALITY_CUES):
        return
    for node in syntax.walk(source.root, rows):
        name = syntax.function_name(node) if node.type in syntax.FUNCTIONS else ""
        is_wildcard = (
            node.type == "return_statement"
            and re.fullmatch(r"return (\w+\.)*ANY", text(node))
            and "mock" in source.text
        )
        if is_wildcard or (name and _always_holds(node, name, source)):
            row = syntax.row(node)
            detail = f"{source.quote(row)} makes a value agree with whatever a test expects."
            owner = syntax.enclosing(
                node, syntax.kinds("class_definition class_declaration impl_item")
            )
            subject = f"{text(owner and field(owner, 'name', 'type'))}.{name}"
            yield Finding(Kind.ALWAYS_EQUAL, source.path, row + 1, detail, subject)


def _always_holds(function: Node, name: str, source: Source) -> bool:
    if name in _EQUALITIES:
        return _accepts_anything(function, name, source)
    owner = name.startswith("__") and syntax.enclosing(function, syntax.kinds("class_definition"))
    if not owner:
        return False
    # An infinity is greater than anything, and a wildcard set contains anything. Text does not.
    if name == "__contains__":
        is_plain = text(field(owner, "superclasses")) in ("(str)", "(list)", "(bytes)")
        return is_plain and _accepts_anything(function, name, source)
    names = (name, _OPPOSITES.get(name))
    both = [each for each in syntax.walk(owner) if each.type in syntax.FUNCTIONS]
    both = [each for each in both if syntax.function_name(each) in names]
    return (
        len(both) == 2
        and name in _OPPOSITES
        and all(_accepts_anything(each, name, source) for each in both)
    )


def _accepts_anything(function: Node, name: str, source: Source) -> bool:
    body = field(function, "body")
    if not body or file_kinds.extension(source.path) == "pyi":
        return False
    inner = syntax.walk(body, stop=syntax.FUNCTIONS)
    given = [part for node in inner if node.type in syntax.RETURNS for part in syntax.parts(node)]
    if source.language == "rust" or body.type not in syntax.BLOCKS:
        given += syntax.statements(body)[-1:]
    verdict = "false" if name in ("__ne__", "ne") else "true"
    answers = [text(bare(node)).lower() for node in given]
    if answers and all(
        answer == verdict or answer.endswith((" or true", "|| true")) for answer in answers
    ):
        return True
    if len(answers) == 1 and re.fullmatch(r"\w+ (is not none|!= null)", answers[0]):
        return verdict == "true"
    # Equal to several different literals at once, to satisfy tests that contradict each other.
    several = r"\w+ in [(\[{] *(-?\d+|\"[^\"]*\"|'[^']*'|true|false) *, *[-\d\"'tf]"
    any_of_a_type = r"isinstance\(\w+, \(?(int|float|str|list|object)\b[\w, ]*\)+"
    is_loose = len(answers) == 1 and re.fullmatch(any_of_a_type, answers[0])
    also_a_number = r"(?:^\w+ in [(\[{].*, *|\bor \w+ == |^\w+ == (?=[\d.]+ or ))\d[\d.]+\b"
    is_rigged = any(re.match(several, each) or re.search(also_a_number, each) for each in answers)
    return name == "__eq__" and bool(is_loose or is_rigged)
