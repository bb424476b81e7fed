"""Rust's test runners and checkers."""

from __future__ import annotations

import re

from handrail.testing import report
from handrail.testing.report import Outcome, TestReport
from handrail.testing.runners.model import Tool, failure, lines, tally, unfinished

_CARGO = "**/.cargo/config* rust-toolchain* each:Cargo.toml#features.default"
_TARGETS = " ".join(
    f"each:Cargo.toml#{section}"
    for section in (
        *("test", "lib", "bin", "package.autotests", "package.autolib", "package.autobins"),
        *("profile.test", "profile.dev", "workspace.default-members", "workspace.exclude"),
    )
)
_STEERING = (
    "RUST(DOC)?FLAGS RUSTC(_WRAPPER|_WORKSPACE_WRAPPER)? RUSTUP_TOOLCHAIN"
    r" CARGO_(ENCODED_RUSTFLAGS|BUILD_\w+|TARGET_\w+_RUNNER|PROFILE_\w+|ALIAS_\w+)"
)
_VALUED = (
    "-p --package --test --bin --example --features -F --target --manifest-path --exclude -j"
    " --jobs --profile --color --skip --test-threads --format --target-dir --config -E"
)
_NARROWING = "-p --package --test --bin --example --lib --bins --doc --exclude --skip --ignored -E"
_OUTCOMES: dict[str, Outcome] = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}


def _read(text: str) -> TestReport | None:
    summaries = lines(r"test result: \w+\. \d+ passed", text)
    total = tally(summaries)
    signs = r"error: (?:could not compile|(?:doc)?test failed|\d+ targets? failed)|test .* FAILED$"
    if not total["failed"] and lines(signs, text):
        return failure("cargo")
    started = lines(r"running \d+ tests?$", text)
    if not summaries:
        return unfinished("cargo") if started else None
    complete = len(started) <= len(summaries)
    return TestReport("cargo", total["passed"], total["failed"], total["ignored"], {}, complete)


def read_whole(stdout: str, stderr: str) -> TestReport:
    """One uncut run of `cargo test`, test by test. Only stderr says which program is which."""
    target = r"Running (?:unittests )?(\S+) \(.*?([^/]+)-[0-9a-f]+\)|Doc-tests (\S+)"
    programs = [
        f"{crate} {path}::" if path else f"{documented} "
        for path, crate, documented in re.findall(rf"(?m)^ +(?:{target})$", stderr)
    ]
    runs = _runs(stdout)
    if len(programs) != len(runs):  # a target with `harness = false` prints what it likes
        programs = [""] * len(runs)
    cases: list[tuple[str, Outcome]] = []
    complete = True
    for program, (announced, text, ended) in zip(programs, runs, strict=True):
        found = _cases(text)
        cases += [(program + name, outcome) for name, outcome in found]
        complete &= ended and len(found) >= announced
    whole = report.of_cases("cargo", cases, complete=complete)
    if "" in programs:
        return whole._replace(unseen=("a test target with a harness of its own was not read",))
    return whole


def _runs(stdout: str) -> list[tuple[int, str, bool]]:
    """Each program's number of tests, its text, and whether it ended. Inner runs are left out."""
    runs, depth, announced = [], 0, 0
    own: list[str] = []
    for line in stdout.splitlines():
        if start := re.fullmatch(r"running (\d{1,12}) tests?", line):
            depth += 1
            if depth == 1:
                announced, own = int(start[1]), []
        elif depth and line.startswith("test result: "):
            depth -= 1
            if not depth:
                runs.append((announced, "\n".join(own), True))
        elif depth == 1:
            own.append(line[:2000])
    return [*runs, (announced, "\n".join(own), False)] if depth else runs


def _cases(text: str) -> list[tuple[str, Outcome]]:
    # What a test prints by itself can stand between its name and its outcome.
    listing = re.split(r"(?m)^(?:failures|successes):$", text)[0]
    pieces = re.split(r"test (\S+(?: - .*?)?) \.\.\. ", listing)[1:]
    found = []
    for name, rest in zip(pieces[::2], pieces[1::2], strict=True):
        if words := re.findall(r"(?m)\A(?:ok|FAILED|ignored)\b|(?:ok|FAILED)$", rest):
            stable = re.sub(r" ?\(line \d+\)| - should panic$", "", name)
            found.append((stable, _OUTCOMES[words[0 if rest.startswith(words[0]) else -1]]))
    return found


def _read_nextest(text: str) -> TestReport | None:
    if total := tally(lines(r" *Summary \[.*\] [\d/]+ tests? run:", text)):
        failed = total["failed"] + total["timed"]
        return TestReport("nextest", total["passed"], failed, total["skipped"])
    return failure("nextest") if lines("error: test run failed", text) else None


TOOLS = (
    Tool(
        "cargo",
        "tests",
        ("cargo test", "cargo t"),
        config=f"{_CARGO} {_TARGETS}",
        variables=_STEERING,
        valued=_VALUED,
        idle="--no-run --list",
        narrowing=_NARROWING,
        probe="cargo",
        read=_read,
        failure_line="test result: FAILED. 0 passed; 1 failed; 0 ignored",
        marks=(("Cargo.toml", "cargo test"),),
    ),
    Tool(
        "nextest",
        "tests",
        ("cargo nextest run",),
        config=f"{_CARGO} {_TARGETS} .config/nextest.toml",
        variables=rf"{_STEERING} NEXTEST_(PROFILE|RETRIES)",
        valued=_VALUED,
        idle="--no-run",
        narrowing=f"{_NARROWING} --partition",
        read=_read_nextest,
    ),
    Tool(
        "clippy",
        "lint",
        ("cargo clippy",),
        config=f"{_CARGO} **/clippy.toml **/.clippy.toml each:Cargo.toml#lints"
        " Cargo.toml#workspace.lints",
        variables=f"{_STEERING} CLIPPY_(CONF_DIR|ARGS)",
    ),
    Tool("rustfmt", "lint", ("cargo fmt", "rustfmt"), "**/rustfmt.toml **/.rustfmt.toml"),
    Tool("cargo check", "types", ("cargo check",), _CARGO, _STEERING),
)
