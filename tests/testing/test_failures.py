"""What is kept of the output of a run."""

from handrail.testing import failures


def test_the_closing_line_of_node_s_runner_is_its_count():
    ending = "# pass 2\n# fail {}\n# cancelled 0\n# skipped 0\n# todo 0\n# duration_ms 5.1\n"
    assert [failures.summary(ending.format(n)) for n in (0, 1)] == ["# pass 2", "# fail 1"]
