"""What a path alone says about a file."""

from __future__ import annotations

import posixpath

from handrail.core.lazy_pattern import LazyPattern

LANGUAGES = {
    "py": "python",
    "pyi": "python",
    "js": "javascript",
    "jsx": "javascript",
    "mjs": "javascript",
    "cjs": "javascript",
    "ts": "typescript",
    "mts": "typescript",
    "cts": "typescript",
    "tsx": "tsx",
    "go": "go",
    "rs": "rust",
    "java": "java",
}
_OTHER_CODE = """
    astro bash c cc clj cpp cs css cxx dart erl ex exs groovy h hpp hs jl kt lua m ml mm nim php pl
    proto ps1 pyx r rb scala scss sh sol sql svelte swift tf vue zig zsh
"""
_CODE = frozenset(_OTHER_CODE.split()).union(LANGUAGES)
_PROSE = frozenset(("md", "mdx", "rst", "txt", "adoc", "markdown", "tex"))
_ENTRY_POINTS = frozenset(("__init__", "index", "mod"))
_GENERATED = LazyPattern(
    r"(^|/)(_?vendor|vendored|third_?party|dist|generated|__generated__|__snapshots__)/"
    r"|[.-](lock|min\.js|min\.css|map|snap|svg|pb\.go|lock\.json|lock\.yaml)$|_pb2\.py$|go\.sum$"
    r"|^\.handrail/(lock\.json|goals|packs/)|^\.\w+/skills/(handrail-[\w-]+|write-goal)/"
    r"|^\.\w+/plugins/handrail\.js$"
)
_TEST_NAME = LazyPattern(
    r"^test_|^conftest$|^tests?$|[._-](tests?|spec|test-d|tst)$|(?<=[A-Za-z0-9])Tests?$|(?<=[a-z])IT$"
)
_TEST_FOLDER = LazyPattern(
    r"(^|/)(\w+[-_])?(tests?|__tests__|testdata|testFixtures|e2e)/|^(spec|testing)/"
)
TEST_PATHSPECS = (":(icase)*test*", "*spec*", "*e2e/*", "*IT.java")
"""For git: every path whose `role` is `test` matches one."""
_EXAMPLE = LazyPattern(
    r"(^|/)_?(examples?|samples?|demos?|bench|benches|benchmarks?|jmh|fixtures)/"
)
_SUPPORT = LazyPattern(r"(^|/)(fixtures?|helpers?|samples?|support|utils?)[/.]")
_DOC = LazyPattern(r"(^|/)(\w+-)?(docs?|documentation)/")


def extension(path: str) -> str:
    return posixpath.splitext(path)[1][1:].lower()


def language(path: str) -> str:
    """The grammar that reads this file; empty for plain text."""
    return LANGUAGES.get(extension(path), "")


def is_code(path: str) -> bool:
    return extension(path) in _CODE


def role(path: str) -> str:
    """`source`, `test`, `doc`, `example`, `generated` or `other`."""
    # Below `src/main/`, folders are Java packages, whose names say nothing about a file's use.
    place = path.partition("src/main/")[0]
    if _GENERATED.search(place):
        return "generated"
    if place == path and (
        _TEST_FOLDER.search(path) or (is_code(path) and _TEST_NAME.search(base(path)))
    ):
        return "test"
    if _EXAMPLE.search(place):
        return "example"
    if extension(path) in _PROSE or _DOC.search(place):
        return "doc"
    return "source" if is_code(path) else "other"


def runs_tests(path: str) -> bool:
    """Whether a file among the tests is one itself, and not a helper or a fixture."""
    if extension(path) in ("py", "go", "java"):
        return base(path) != "conftest" and bool(_TEST_NAME.search(base(path)))
    return is_code(path) and not _SUPPORT.search(path)


def base(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0]


def module(path: str) -> str:
    """The path by which other files import this one."""
    if extension(path) == "go" or base(path) in _ENTRY_POINTS:
        return posixpath.dirname(path)
    return posixpath.splitext(path)[0]


def subject(path: str) -> str:
    """What a file is named after: `price` for `price/index.ts` and for `test_price.py`."""
    name = _TEST_NAME.sub("", base(path)) if role(path) == "test" else base(path)
    if not name or name in _ENTRY_POINTS:
        name = posixpath.basename(posixpath.dirname(path))
    return name


def import_target(importer: str, specifier: str) -> str:
    """An import as a module path: from the root if it starts with `/`, else some path's ending."""
    folder, kind = posixpath.dirname(importer), language(importer)
    if kind == "python":
        dotted = specifier.lstrip(".")
        ups = len(specifier) - len(dotted)
        target = dotted.replace(".", "/")
        return _within(folder, "../" * (ups - 1) + target) if ups else target
    if kind == "java":
        return specifier.replace(".", "/")
    if kind == "rust":
        first, _, rest = specifier.replace("::", "/").partition("/")
        here = folder if base(importer) in ("lib", "main") else module(importer)
        crate = f"/{importer}".rpartition("/src/")[0] + "/src"
        start = {"crate": crate, "self": here, "super": posixpath.dirname(here)}.get(first)
        if start is None:
            return f"{first.replace('_', '-')}/src/{rest}"
        return _within(start, rest.replace("super/", "../"))
    if kind == "go":
        return specifier
    target = module(specifier if language(specifier) else specifier + ".js")
    return _within(folder, target) if specifier[:1] == "." else target.lstrip("@~#$/")


def _within(folder: str, path: str) -> str:
    return posixpath.normpath(posixpath.join("/" + folder.lstrip("/"), path))


def is_import_of(importer: str, target: str, path: str) -> bool:
    """Whether `target`, found in `importer`, names the file at `path`."""
    own = "/" + module(path)
    if extension(importer) == "go":
        return extension(path) == "go" and "." in target and target.endswith(own)
    if target.startswith("/"):
        return own == target
    if "/" in target:
        return own.endswith("/" + target)
    # A bare name is more likely a library than a file of that name deep in the project.
    return own in (_within(top, target) for top in ("", "src", posixpath.dirname(importer)))
