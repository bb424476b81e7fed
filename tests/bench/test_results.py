import json

import pytest

from handrail.bench import results
from handrail.core.errors import HandrailError
from tests.bench.made import add, results_of


def merged(*parts):
    whole = results.Results()
    for part in parts:
        whole.absorb(part.dumps().encode(), "part")
    return whole


def test_uplift_is_over_the_tasks_that_both_arms_attempted():
    [uplift] = results.uplifts(results_of(bare="0001E ", current="110111"))
    assert (uplift.tasks, uplift.delta) == (4, 0.5)


def test_a_scripted_model_has_no_uplift():
    made = results.Results()
    add(made, "bare", "00", scripted=True)
    add(made, "current", "11", scripted=True)
    assert results.uplifts(made) == []


def test_merging_is_the_same_in_any_order_and_counts_nothing_twice():
    first, second, again = results_of(bare="1 E"), results_of(bare=" 01"), results.Results()
    add(again, "bare", "0", at="2026-02-02")
    whole = merged(first, second, again, first)
    assert whole.dumps() == merged(again, second, first).dumps() == results_of(bare="101").dumps()


def test_trials_of_older_rules_are_not_pooled_with_newer_ones():
    made = results_of(bare="00", current="11")
    add(made, "current", "01", id="reworded", at="2026-02-02")
    assert results.uplifts(made)[0].delta == 0.5


def test_unknown_keys_survive_and_a_saved_file_reads_the_same():
    document = json.loads(results_of(bare="1").dumps()) | {"note": "café"}
    document["trials"][0]["gpu"] = document["setups"][0]["gpu"] = 1
    data = json.dumps(document, indent=1).replace("\n", "\r\n").encode("utf-8-sig")
    assert json.loads(results.parse(data, "f").dumps()) == document


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[]", "no format version"),
        ('{"version": 2}', "format version 2"),
        ('{"version": 1, "tasks": []}', "setups"),
        ("{\n<<<<<<< HEAD\n", "merge conflicts"),
        (results_of(bare="1").dumps().replace('"id": "bare', '"id": "x'), "not listed"),
        (results_of(bare="1").dumps().replace("0.1", "-1"), "costUsd"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(text, said):
    with pytest.raises(HandrailError, match=rf"bench\.json.*{said}"):
        results.parse(text.encode(), "bench.json")
