"""Maven and Gradle. Both write JUnit XML unasked."""

from __future__ import annotations

from handrail.testing.report import TestReport
from handrail.testing.runners.model import Tool, failure, lines, tally, unfinished

_JAVA = "JAVA_(HOME|OPTS|TOOL_OPTIONS) JDK_JAVA_OPTIONS _JAVA_OPTIONS CLASSPATH"
_JUNIT = "**/junit-platform.properties **/testng.xml"


def _read_maven(text: str) -> TestReport | None:
    summaries = lines(r"Tests run: \d+, Failures: \d+, Errors: \d+, Skipped: \d+(?:$|, Fl)", text)
    total = tally(summaries, r"(?P<word>\w+): (?P<number>\d+)")
    failed = total["failures"] + total["errors"]
    if not failed and lines("BUILD FAILURE|Failed to execute goal|.*<<< (?:FAILURE|ERROR)!", text):
        return failure("maven")
    if summaries or lines("No tests to run|Tests are skipped", text):
        passed = max(total["run"] - failed - total["skipped"], 0)
        return TestReport("maven", passed, failed, total["skipped"])
    return unfinished("maven") if lines(" *T E S T S", text) else None


def _read_gradle(text: str) -> TestReport | None:
    if total := tally(lines(r"\d+ tests? completed, \d+ failed", text)):
        passed = total["test"] + total["tests"] - total["failed"] - total["skipped"]
        return TestReport("gradle", max(passed, 0), total["failed"], total["skipped"])
    if lines("BUILD FAILED|FAILURE: Build ", text):
        return failure("gradle")
    if not lines("BUILD SUCCESSFUL", text):
        return None
    tasks = lines(r"> Task \S*:\w*[tT]est(?: |$)", text)
    if tasks and all(task.endswith(("NO-SOURCE", "SKIPPED")) for task in tasks):
        return TestReport("gradle")
    return TestReport("gradle", passed=1, counted=False)


_MAVEN = Tool(
    "maven",
    "tests",
    ("mvn test|integration-test", "mvnw test|integration-test"),
    config=f"each:pom.xml .mvn/ mvnw {_JUNIT}",
    variables=f"{_JAVA} MAVEN_(OPTS|ARGS|CONFIG)",
    valued="-pl --projects -f --file -P -s --settings -T -rf",
    idle="-DskipTests -Dmaven.test.skip",
    narrowing="-Dtest -Dit.test -Dgroups -DexcludedGroups -pl --projects -rf",
    operands="goals",
    probe="junit",
    read=_read_maven,
    failure_line="[INFO] BUILD FAILURE",
    marks=(("mvnw", "./mvnw test"), ("pom.xml", "mvn test")),
)
_GRADLE = Tool(
    "gradle",
    "tests",
    (r"gradle test|\w+Test", r"gradlew test|\w+Test"),
    config="**/*.gradle **/*.gradle.kts **/gradle.properties gradlew gradle/wrapper/ buildSrc/src/"
    f" {_JUNIT}",
    variables=rf"{_JAVA} GRADLE_(OPTS|USER_HOME) ORG_GRADLE_PROJECT_\w+",
    valued="--tests -x --exclude-task -p --project-dir -I --init-script --console",
    idle="-m --dry-run -x=test --exclude-task=test",
    narrowing="--tests -p --project-dir",
    operands="goals",
    probe="junit",
    read=_read_gradle,
    marks=(
        ("gradlew", "./gradlew test"),
        ("build.gradle", "gradle test"),
        ("build.gradle.kts", "gradle test"),
    ),
)
_PHASES = "package|verify|install"

TOOLS = (
    _MAVEN,
    _MAVEN._replace(commands=(f"mvn {_PHASES}", f"mvnw {_PHASES}"), incidental=True, marks=()),
    _GRADLE,
    _GRADLE._replace(
        commands=("gradle build|check", "gradlew build|check"), incidental=True, marks=()
    ),
)
