"""A goal's protected tests and contract may be re-formatted, and nothing more."""

import pytest

from tests.goals.goals import CHECK, FILE, FIX, PRICE, Shop

TEST = "def test_total():\n    if total( [1] ):\n        assert name()=='a'\n"


@pytest.fixture
def shop(tmp_path):
    shop = Shop.create(tmp_path / "shop")
    shop.commit({"price.txt": "wrong\n", "price.py": "x = 1\n", "tests/t.sh": CHECK})
    shop.write({"tests/test_total.py": TEST})
    shop.draft(PRICE, protect=["tests/"])
    shop.run("goal", "start", "g")
    shop.write(FIX)
    return shop


def test_a_goal_completes_after_formatting_and_says_when_more_of_it_followed(shop):
    shop.write({"tests/test_total.py": TEST.replace("( [1] )", "([1])").replace("'", '"')})
    shop.write({FILE: shop.read(FILE).replace('"', "'"), "price.py": "x=2\n"})

    shop.run("goal", "verify")
    assert shop.status["status"] == "complete"

    shop.git("add", "-A")
    shop.commit({"price.py": "x = 2\n"})
    assert "only layout changed" in shop.status["reason"]
    shop.commit({"price.py": "x = 3\n"})
    assert "The files have changed" in shop.status["reason"]


def test_indentation_that_moves_a_statement_is_a_change(shop):
    shop.write({"tests/test_total.py": TEST + "        pass\n"})
    shop.run("goal", "amend", "--baseline")
    shop.commit()
    shop.write({"tests/test_total.py": TEST + "    pass\n"})

    assert "tests/test_total.py is protected" in shop.run("goal", "verify", code=1).out


def test_a_pull_request_is_not_blocked_for_tests_that_passed_before_formatting(project):
    project.commit({"handrail.toml": 'test = "python price.py"\n'})
    project.git("switch", "-qc", "feature")
    project.write({"price.py": "total=1\n"})
    project.git("add", "-A")
    project.run("evidence", "run", "--", "python price.py")

    project.commit({"price.py": "total = 1\n"})
    assert project.json("pr-body")["verdict"] == "APPROVE WITH RESIDUAL RISK"
    project.commit({"price.py": "total = 2\n"})
    assert project.json("pr-body")["verdict"] == "BLOCK"
