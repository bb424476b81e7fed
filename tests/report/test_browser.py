"""The report in headless Chromium. Any error, policy violation or request fails the test."""

import json
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from handrail.memory.decisions.entries import ENTRY_FIELDS
from tests.memory.decisions.journal import event, rests_on
from tests.report.ledgers import add, fill, observation, turn
from tests.support import Project

pytestmark = pytest.mark.tools

MARKUP = (
    """"'></script></style></title><!--<img src=x onerror=alert(1)><i id=planted>&amp;{{7*7}}"""
)
PHONE = {"width": 360, "height": 740}


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def visit(browser):
    complaints, pages = [], []

    def open_report(project, *flags, **options):
        address = Path(project.json("report", *flags)["path"]).as_uri()
        pages.append(page := browser.new_page(**options))
        for name in ("console", "pageerror", "dialog"):
            page.on(name, lambda what: complaints.append(str(what)))
        page.on("request", lambda sent: sent.url == address or complaints.append(sent.url))
        page.goto(address)
        return page

    open_report.complaints = complaints
    yield open_report
    for page in pages:
        page.close()
    assert complaints == []


@pytest.fixture
def marked(tmp_path):
    """Markup in every text that reaches the page, each with its field's name in front."""
    project = Project.create(tmp_path / "<i id=planted>")
    project.git("switch", "-qc", "branch<i>")
    contract = {"goal": "r", "title": f"receipt{MARKUP}", "lock": "", "tree": "", "version": 1}
    contract["criteria"] = [{"id": f"id{MARKUP}", "statement": f"statement{MARKUP}"}]
    plan = f"| ID | Title | State | Evidence |\n|-|-|-|-|\n| S1 | slice{MARKUP} | state{MARKUP} | proof{MARKUP} |\n"
    project.commit(
        {
            ".handrail/goals/r/receipt.json": json.dumps(contract),
            "docs/plans/<i id=planted>.md": plan.replace("<!--", ""),
            "<i id=planted>.py": "",
        }
    )
    for kind, fields in ENTRY_FIELDS.items():
        data = {name: f"{name}{MARKUP}" for name in fields} | rests_on(f"decision{MARKUP}")
        data["influences"].append({"type": "url", "ref": f"javascript:{MARKUP}"})
        add(project, event(f"{kind}{MARKUP}", kind, data, subject=f"subject{MARKUP}"))
    session = {"session": f"session{MARKUP}", "harness": f"harness{MARKUP}"}
    denial = {"policy": f"policy{MARKUP}", "tool": f"tool{MARKUP}", "paths": ["<i id=planted>.py"]}
    add(
        project,
        observation("session_start", {}, **session),
        turn(
            1,
            {f"criterion{MARKUP}": MARKUP},
            "blocked",
            goal=f"goal{MARKUP}",
            title=f"title{MARKUP}",
        )
        | session,
        observation("check_run", {"cmd": f"cmd{MARKUP}", "cwd": f"cwd{MARKUP}", "origin": "gate"}),
        observation("denial", denial),
    )
    return project


def test_markup_in_every_field_stays_text(marked, visit):
    page = visit(marked)
    seen = page.inner_text("main")
    for node in page.locator("#graph .node").all():
        node.click()
        seen += page.inner_text("#detail")
        assert page.locator("#planted, img, a:not([href^='#'])").count() == 0
    fields = [name for names in ENTRY_FIELDS.values() for name in names]
    fields += ["receipt", "id", "statement", "subject", "javascript:", "harness", "policy", "tool"]
    for name in [*fields, "criterion", "goal", "title", "cmd", "cwd"]:
        assert f"{name}{MARKUP}" in seen
    assert "onerror=alert(1)" in page.inner_text("#plans")
    assert page.title() == "<i id=planted> · Handrail report"
    page.fill("#search", MARKUP)
    expect(page.locator("#found")).to_contain_text(MARKUP)
    assert page.locator("script").count() == 2


def test_the_policy_refuses_markup_from_a_script(project, visit):
    page = visit(project)
    with pytest.raises(Exception, match="TrustedHTML"):
        page.evaluate("() => { document.body.innerHTML = '<b>' }")
    page.close()
    visit.complaints.clear()


def test_nothing_overflows_a_phone(marked, visit):
    add(marked, event("long", data={"question": "x" * 900}))
    add(marked, *(turn(n, {"C1": "fail"}, goal="slow") for n in range(200)))
    marked.prompt(MARKUP + "x" * 900)
    page = visit(marked, "--mine", viewport=PHONE)
    for row in page.locator("#sessions summary").all():
        row.click()
    expect(page.locator(".prompt")).to_contain_text(MARKUP)
    assert page.evaluate("() => document.documentElement.scrollWidth") == PHONE["width"]
    page.locator("#graph .node").first.click()
    expect(page.locator("#detail")).to_be_in_viewport()


def test_an_empty_report_follows_the_theme_and_can_switch(project, visit):
    page = visit(project, color_scheme="dark")
    expect(page.get_by_text("Nothing has been recorded yet")).to_be_visible()
    expect(page.locator("body")).to_have_css("background-color", "rgb(17, 19, 22)")
    page.click("#theme")
    expect(page.locator("body")).to_have_css("background-color", "rgb(247, 247, 245)")
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(247, 247, 245)")


def test_the_graph_and_search_work_from_the_keyboard(project, visit):
    project.write({"a.py": "1"})
    project.run("record", "--kind=decision", "--question=Stale café?", "--subject=a.py")
    project.write({"a.py": "2"})
    add(
        project,
        event("d1", data={"question": "Floats?"}),
        event("d2", data={"question": "Epsilon?"} | rests_on("d1")),
        event("d3", data={"invalidates": "d1", "rationale": "They drift"}),
    )
    page = visit(project)
    nodes, title = page.locator("#graph .node"), page.locator("#detail h3")
    expect(nodes).to_contain_text(["stale", "Retracted: Floats?", "invalidated", "invalidated"])
    assert page.locator("#graph path").evaluate_all("all => all.map(p => p.classList[0])") == [
        "invalidates",
        "influences",
    ]
    nodes.first.focus()
    for key in ("ArrowDown", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(title).to_have_text("Epsilon?")
    expect(page.locator("#detail .node")).to_have_count(3)
    page.keyboard.type("/CAFE stale")
    expect(nodes).to_have_count(1)
    expect(page.locator("#detail .note")).to_contain_text("a.py has changed since")
    expect(page.locator("#goals")).to_be_hidden()
    page.keyboard.press("Escape")
    expect(nodes).to_have_count(4)
    page.get_by_role("button", name="Withdrawn").press("Enter")
    expect(nodes).to_have_count(2)


def test_decision_records_are_drawn_with_their_day_and_standing(project, visit):
    project.write(
        {
            "docs/adr/0001-floats.md": "# Floats\n",
            "docs/adr/0002-cents.md": "# Cents\n\nDate: 2026-03-01\n\nSupersedes: ADR-001\n",
            "docs/adr/0003-tax.md": "# Tax\n\nDate: 2026-02-01\n\nStatus: proposed\n",
        }
    )
    page = visit(project, timezone_id="America/Los_Angeles")
    nodes = page.locator("#graph .node")
    expect(nodes).to_contain_text(["Cents", "proposed", "superseded"])
    expect(page.locator("#graph s")).to_have_text("Floats")
    expect(page.locator("#detail .quiet")).to_contain_text("ADR · 1 Mar 2026 · ADR-002")
    page.get_by_role("button", name="Withdrawn").click()
    expect(page.locator("#detail .quiet")).to_contain_text("undated")


def test_a_superseded_decision_links_to_its_successor(project, visit):
    add(project, event("old", data={"question": "Floats?"}))
    add(project, event("new", data={"question": "Cents?", "supersedes": "old"}))
    add(project, *(event(f"x{n}", data={"question": "And?"} | rests_on("old")) for n in range(12)))
    page = visit(project)
    page.get_by_role("button", name="Withdrawn").click()
    page.locator("#graph .node", has_text="Floats?").click()
    expect(page.locator("#detail dt").first).to_have_text("superseded by")
    expect(page.locator("#detail .node", has_text="Cents?")).to_have_count(1)
    page.locator("#detail dd a").first.press("Enter")
    expect(page.locator("#detail h3")).to_have_text("Cents?")
    page.go_back()
    expect(page.locator("#detail h3")).to_have_text("Floats?")


def test_links_back_and_enter_lead_where_a_person_expects(project, visit):
    project.commit({"price.py": "", "tax.py": ""})
    start = observation("session_start", {})
    add(project, start, *(turn(1, {"C1": "pass"}, "aborted", goal=f"g{n}") for n in range(9)))
    for hour, path in enumerate(("price.py", "tax.py")):
        at = f"2026-01-01T0{hour}:00:00.000Z"
        add(project, observation("turn_change", {"files": [{"path": path}]}, time=at))
    page = visit(project)
    page.keyboard.type("/tax.py")
    page.keyboard.press("Enter")
    expect(page.locator("#sessions summary")).to_be_focused()
    expect(page.locator(".turns li:visible")).to_have_count(1)
    expect(page.locator(".turns li:visible")).to_contain_text("tax.py")
    hidden = page.locator(".goal").last
    page.locator(f"#sessions a[href='#{hidden.get_attribute('id')}']").press("Enter")
    expect(hidden).to_be_focused()
    expect(hidden).to_be_in_viewport()
    page.reload()
    expect(hidden).to_be_in_viewport()
    page.go_back()
    expect(page.locator("#search")).to_have_value("tax.py")
    page.go_back()
    expect(page.locator("#summary")).to_be_visible()


def test_a_large_report_draws_a_page_at_a_time_and_searches_everything(project, visit):
    fill(project, sessions=1000, checks_each=0)
    page = visit(project)
    expect(page.locator("#graph .node")).to_have_count(10)
    expect(page.locator("#sessions [data-item]:visible")).to_have_count(8)
    page.click("#decisions .more")
    expect(page.locator("#graph .node")).to_have_count(30)
    expect(page.locator("#graph .node").nth(10)).to_be_focused()
    page.fill("#search", "d1234 order")
    expect(page.locator("#detail h3")).to_have_text("How is part 1234 stored?")
    page.fill("#search", "s999")
    expect(page.locator("#found")).to_contain_text("1 match")
