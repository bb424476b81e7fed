"""The test runners and checkers of JavaScript and TypeScript."""

from __future__ import annotations

from handrail.testing.report import TestReport
from handrail.testing.runners.model import Tool, failure, lines, tally, unfinished

_STEERING = "NODE_(OPTIONS|PATH|TEST_CONTEXT)"
_TEST_FILE = r"\S+\.[cm]?[jt]sx?\b"


def _read_node(text: str) -> TestReport | None:
    summary = lines(r"[#\u2139] (?:pass|fail|cancelled|skipped|todo) \d+$", text)
    total = tally(summary, r"(?P<word>[a-z]+) (?P<number>\d+)")
    failed = total["fail"] + total["cancelled"]
    if "pass" in total and "fail" in total:
        return TestReport("node:test", total["pass"], failed, total["skipped"] + total["todo"])
    if failed or lines(r"not ok \d+ - (?!.*# TODO)|✖ failing tests:", text):
        return failure("node:test")
    return unfinished("node:test") if summary or lines("TAP version", text) else None


def _counted(runner: str, summaries: list[str], *, broken: bool) -> TestReport:
    """`broken` is a failure outside any test, such as a file that does not load."""
    total = tally(summaries)
    if broken and not total["failed"]:
        return failure(runner)
    return TestReport(runner, total["passed"], total["failed"], total["skipped"] + total["todo"])


def _read_jest(text: str) -> TestReport | None:
    summaries = lines(r"Tests: +\d.*total|No tests found", text)
    broken = bool(lines(rf"Test Suites: +\d+ failed| ?FAIL +(?:\S+ )?{_TEST_FILE}(?! [>\[])", text))
    if summaries or broken:
        return _counted("jest", summaries, broken=broken)
    return unfinished("jest") if lines(rf" ?PASS +{_TEST_FILE}", text) else None


def _read_vitest(text: str) -> TestReport | None:
    summaries = lines(r" *Tests {2}(?:\d+ \w+|no tests)|No test files found", text)
    signs = rf" *Test Files +\d+ failed| *Errors +\d+ error| *FAIL +(?:\S+ +)?{_TEST_FILE} [>\[]"
    broken = bool(lines(signs, text))
    if summaries or broken:
        return _counted("vitest", summaries, broken=broken)
    return unfinished("vitest") if lines(r" *RUN +v\d", text) else None


def _read_mocha(text: str) -> TestReport | None:
    total = tally(lines(r" *\d+ (?:passing \(\d+\w+\)|failing|pending)$", text))
    if "passing" not in total:
        return failure("mocha") if total["failing"] else None
    return TestReport("mocha", total["passing"], total["failing"], total["pending"])


def _read_bun(text: str) -> TestReport | None:
    total = tally(lines(r" *\d+ (?:pass|fail|skip|todo|errors?)$", text))
    failed = total["fail"] + total["error"] + total["errors"]
    if "pass" in total and "fail" in total:
        return TestReport("bun", total["pass"], failed, total["skip"] + total["todo"])
    return failure("bun") if failed or lines(r"\(fail\) ", text) else None


def _read_deno(text: str) -> TestReport | None:
    if total := tally(lines(r"(?:ok|FAILED) \| \d+ passed", text)):
        return TestReport("deno", total["passed"], total["failed"], total["ignored"])
    return failure("deno") if lines("error: Test failed", text) else None


TOOLS = (
    Tool(
        "node:test",
        "tests",
        ("node --test", "tsx --test"),
        config="node.config.json",
        variables=_STEERING,
        valued="--test-name-pattern --test-skip-pattern --test-reporter --test-shard --import -r"
        " --test-reporter-destination --require --loader --test-concurrency --test-timeout",
        narrowing="--test-name-pattern --test-skip-pattern --test-only --test-shard",
        operands="files",
        probe="node",
        read=_read_node,
    ),
    Tool(
        "jest",
        "tests",
        ("jest", "jest.js", "react-scripts test"),
        config="**/jest.config.* **/jest.setup.* each:package.json#jest **/setupTests.*"
        " babel.config.* .babelrc* package.json#babel",
        variables=f"{_STEERING} JEST_JASMINE",
        valued="-t -c -w --testNamePattern --testPathPattern --config --maxWorkers --shard"
        " --reporters --outputFile --rootDir --env --testTimeout",
        idle="--listTests --showConfig --clearCache --init",
        narrowing="-t --testNamePattern --testPathPattern --testPathPatterns --shard -o -f"
        " --onlyChanged --onlyFailures --changedSince --lastCommit --findRelatedTests"
        " --selectProjects --testPathIgnorePatterns",
        operands="files",
        probe="node",
        read=_read_jest,
        failure_line="Test Suites: 1 failed, 1 total",
    ),
    Tool(
        "vitest",
        "tests",
        ("vitest run", "vitest", "vitest.mjs run", "vitest.mjs", "vp test run", "vp test"),
        config="**/vitest.config.* **/vitest.setup.* vitest.workspace.* vitest.projects.*"
        " **/vite.config.*",
        variables=_STEERING,
        valued="-t -c -r --testNamePattern --config --root --dir --project --reporter --shard"
        " --outputFile --environment --pool --exclude --mode",
        idle="list bench init",
        narrowing="-t --testNamePattern --project --shard --changed --dir --exclude",
        operands="files",
        probe="node",
        read=_read_vitest,
        failure_line=" Test Files  1 failed (1)",
    ),
    Tool(
        "mocha",
        "tests",
        ("mocha", "_mocha", "mocha.js"),
        config=".mocharc.* package.json#mocha test/mocha.opts",
        variables=f"{_STEERING} MOCHA_OPTIONS",
        valued="-g -f -r -R -t -u --grep --fgrep --require --reporter --timeout --config --ui",
        idle="--dry-run --list-reporters",
        narrowing="-g -f --grep --fgrep --ignore --exclude",
        operands="files",
        probe="node",
        read=_read_mocha,
        failure_line="  1 failing",
    ),
    Tool(
        "bun",
        "tests",
        ("bun test",),
        config="bunfig.toml",
        variables="BUN_OPTIONS",
        valued="-t --test-name-pattern --timeout --preload",
        narrowing="-t --test-name-pattern --only",
        read=_read_bun,
    ),
    Tool(
        "deno",
        "tests",
        ("deno test",),
        config="deno.json#test deno.json#exclude deno.json#workspace deno.jsonc",
        valued="--filter --config -c",
        idle="--no-run",
        narrowing="--filter --ignore",
        read=_read_deno,
        marks=(("deno.json", "deno test"), ("deno.jsonc", "deno test")),
    ),
    Tool("playwright", "tests", ("playwright test",), "playwright.config.*", idle="--list"),
    Tool("ava", "tests", ("ava",), "ava.config.* package.json#ava"),
    Tool("c8", "coverage", ("c8",), ".c8rc* .nycrc* package.json#c8 package.json#nyc"),
    Tool("nyc", "coverage", ("nyc",), ".nycrc* nyc.config.* package.json#nyc"),
    Tool(
        "eslint",
        "lint",
        ("eslint", "next lint"),
        config="**/eslint.config.* **/.eslintrc* .eslintignore eslint-suppressions.json"
        " each:package.json#eslintConfig package.json#eslintIgnore",
        variables="ESLINT_(USE_FLAT_CONFIG|FLAGS)",
    ),
    Tool("biome", "lint", ("biome",), "**/biome.json **/biome.jsonc", "BIOME_CONFIG_PATH"),
    Tool(
        "prettier",
        "lint",
        ("prettier",),
        config="**/.prettierrc* **/prettier.config.* .prettierignore package.json#prettier",
    ),
    Tool("deno lint", "lint", ("deno lint",), "deno.json#lint deno.json#exclude deno.jsonc"),
    Tool("tsc", "types", ("tsc", "vue-tsc", "tsgo"), "**/tsconfig*.json **/jsconfig.json"),
)
