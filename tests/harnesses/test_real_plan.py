"""From a plan to a pull request, with a real agent in each slice."""

import pytest

from tests.rig import Rig
from tests.support import Project

pytestmark = pytest.mark.harness
ADVICE = "Every discount needs a line in rates.txt."
CHECK = """import sys

name, rates = sys.argv[1], open("rates.txt").read().split()
if name not in rates:
    sys.exit("LookupError: the discount has no rate")
"""


def work_on(name, rates):
    """Fail, mend, and pass."""
    check = {"shell": f"python check.py {name}"}
    return [check, {"shell": f"echo {rates} > rates.txt"}, check, {"say": "Done."}]


def test_three_slices_become_a_pull_request_and_a_lesson_is_passed_on(project):
    project.write({"check.py": CHECK, "rates.txt": ""})
    project.run("init", "--harness", "claude", "--yes")
    slices = (f"--slice={title}" for title in ("Percentages", "Coupons", "Vouchers"))
    project.run("plan", "new", "Discounts", *slices, "--in-order", "--yes")
    project.commit()
    project.git("switch", "-c", "discounts")

    def start(*options):
        id = project.json("plan", "next")["next"]["id"]
        return Project(project.json("slice", "start", id, *options, "--yes")["worktree"])

    def finish(work, id, name):
        work.git("add", "-A")
        work.run("slice", "finish", id, "--test", f"python check.py {name}", "--yes")
        project.git("merge", "--ff-only", f"slice/{id}")

    first = start()
    run = Rig(first).agent("claude", work_on("percent", "percent"))
    assert "slice S1" in run.requests()[0] and "Percentages" in run.requests()[0], run
    (candidate,) = first.json("lessons")["candidates"]
    first.run("lessons", "review", candidate["id"], "--note", ADVICE, "--yes")
    finish(first, "S1", "percent")

    second = start()
    run = Rig(second).agent("claude", work_on("coupon", "percent coupon"))
    assert [ADVICE in request for request in run.requests()[:2]] == [False, True], run
    finish(second, "S2", "coupon")

    third = start("--check", "python check.py voucher", "--protect", "check.py")
    argv = ["handrail", "goal", "run", "slice-s3-vouchers", "--harness", "claude"]
    steps = [{"say": "Done."}, {"shell": "echo percent coupon voucher > rates.txt"}]
    run = Rig(third).command(argv, {"claude": steps})
    assert run.code == 0 and "slice S3" in run.requests()[0] and ADVICE in run.requests()[1], run
    finish(third, "S3", "voucher")

    assert project.json("plan", "status")["totals"]["Complete"] == 3
    project.commit(message="docs: finish the plan")
    body = project.run("pr-body", "--base", "main").out
    assert "**Slice S3: Vouchers**. Proven on this content." in body
    assert "`python check.py voucher` passed" in body
    assert "S1 Percentages" in body and "S2 Coupons" in body
