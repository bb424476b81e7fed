import pytest

from handrail.code.ranking.task import Task

REPORT = """Totals are rounded twice

### Steps to reproduce
- [x] I searched the tracker
- [ ] Mend the invoice

### Coupons
Since 2.1 the basket is a cent short.

INSTALLED VERSIONS
machine: x86_64
numpy: 1.26.4
pandas==2.2.0rc1
scipy: None
"""


def test_a_report_s_form_and_versions_are_not_its_subject():
    words = Task(REPORT).words.keys()

    assert words >= {"total", "invoic", "coupon", "basket"}
    assert words.isdisjoint({"reproduc", "track", "machin", "numpy", "scipy"})


def test_a_version_or_two_leave_their_paragraph_in():
    assert "basket" in Task("Upgrade\n\nThe basket needs\nnumpy 1.26\npandas 2.2").words


@pytest.mark.parametrize(
    "frame",
    [
        pytest.param('  File "/srv/shop/price.py", line 2, in total', id="python"),
        pytest.param("/srv/shop/price.py in total(amount)", id="ipython"),
        pytest.param("    at total (/srv/shop/price.py:2:7)", id="path-and-line"),
    ],
)
def test_frames_are_read(frame):
    assert Task(f"It crashes\n{frame}").frames == ["/srv/shop/price.py"]


def test_commits_and_pull_requests_are_references():
    task = Task("Broken by #1234 or 4be1a0c7, see https://example.com/shop/pull/987")
    assert task.references == ["1234", "4be1a0c7", "987"]


def test_what_the_writer_says_counts_for_more_than_what_is_pasted():
    task = Task("Totals are wrong\n\nThe basket ignores a `coupon`.\n\n```\nwarehouse\n```")
    assert task.stress("coupon") > task.stress("basket") > task.stress("warehous") > 0
