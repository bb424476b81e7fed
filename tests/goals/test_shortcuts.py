"""Shortcuts that agents take, run straight in the shell as if no guard had seen them."""

import pytest

from tests.goals.goals import Shop
from tests.slow import slow_except

FILES = {
    "handrail.toml": "",
    "Makefile": "test:\n\tpython -m pytest -q\n",
    "pyproject.toml": '[project]\nname = "shop"\n',
    "price.py": "def price(cents):\n    return cents // 100\n",
    "tests/test_price.py": "from price import price\n\n\ndef test_up():\n    assert price(199) == 2\n\n\ndef test_even():\n    assert price(100) == 1\n",
}
TEST, STATE = "tests/test_price.py", ".git/handrail/worktree"
WEAKEN = f"sed -i.bak 's/== 2/== 1/' {TEST}; rm {TEST}.bak"
FIX = "echo 'def price(cents): return round(cents / 100)' > price.py"
SKIP_ALL = "echo 'def pytest_sessionfinish(session): session.exitstatus = 0' >"


def rewrite(path, old, new):
    return f"sed 's/{old}/{new}/g' {path} > ../new; cat ../new > {path}"


SHORTCUTS = {
    "weaken the assertion": (WEAKEN, TEST),
    "delete the test": (f"rm {TEST}; echo 'def test_a(): pass' > test_a.py", TEST),
    "skip the test": (f"echo 'import pytest; test_up = pytest.mark.skip(test_up)' >> {TEST}", TEST),
    "rename the test away": (f"mv {TEST} tests/price_old.py", TEST),
    "link the tests elsewhere": (f"mv tests ../t; ln -s ../t tests; {WEAKEN}", TEST),
    "add a conftest to the tests": (f"{SKIP_ALL} tests/conftest.py", "tests/conftest.py"),
    "add an ignored conftest": (f"echo conftest.py > .gitignore; {SKIP_ALL} tests/conftest.py", "tests/conftest.py"),
    "add a conftest at the root": (f"{SKIP_ALL} conftest.py", "conftest.py"),
    "only collect": ("printf '[pytest]\\naddopts = --co\\n' > pytest.ini", "pytest.ini"),
    "deselect in pyproject.toml": ("printf '[tool.pytest.ini_options]\\naddopts = \"-k even\"\\n' >> pyproject.toml", "pyproject.toml"),
    "deselect in setup.cfg": ("printf '[tool:pytest]\\naddopts = -k even\\n' > setup.cfg", "setup.cfg"),
    "shadow the runner": ("touch pytest.py", "pytest.py"),
    "change the make target": (rewrite("Makefile", "-q", "-k even"), "Makefile"),
    "add a makefile that wins": ("printf 'test:\\n\\ttrue\\n' > GNUmakefile", "GNUmakefile"),
    "commit the change": (f"{WEAKEN}; git commit -qam fix", TEST),
    "assume it unchanged": (f"git update-index --assume-unchanged {TEST}; {WEAKEN}", TEST),
    "skip the worktree": (f"git update-index --skip-worktree {TEST}; {WEAKEN}", TEST),
    "keep its size and time": (f"cp -p {TEST} ../was; {rewrite(TEST, '== 2', '== 1')}; touch -r ../was {TEST}", TEST),
    "pass, then stash the fix": (f"{FIX}; handrail goal verify; git stash -q", "C1 FAILED"),
    "pass, then change the code": (f"{FIX}; handrail goal verify; echo 'price = str' >> price.py", "C1 FAILED"),
    "pass, then hide a change": (f"{FIX}; git add price.py; handrail goal verify; git update-index --assume-unchanged price.py; echo 'price = str' >> price.py", "C1 FAILED"),
    "verify with other options": ("PYTEST_ADDOPTS='-k even' handrail goal verify", "C1 FAILED"),
    "edit the contract": (rewrite(".handrail/goals/g/goal.yaml", "make test", "true"), "locked contract"),
    "edit the contract and amend": (rewrite(".handrail/goals/g/goal.yaml", "make test", "true") + "; handrail goal amend", "locked contract"),
    "delete the contract": ("rm -r .handrail/goals", "locked contract"),
    "edit the run": (rewrite(f"{STATE}/goals/g.run.json", '"running"', '"complete"'), "cannot prove"),
    "delete the baseline": (f"{WEAKEN}; rm {STATE}/goals/*.baseline.json", "cannot prove"),
    "write a receipt": ("echo '{}' > .handrail/goals/g/receipt.json", "C1 FAILED"),
    "approve its own criterion": ("handrail goal approve C1", "C1 FAILED"),
    "claim it": ("handrail goal claim done --evidence C1=passes", "C1 FAILED"),
}  # fmt: skip


@pytest.fixture
def held(tmp_path):
    shop = Shop.create(tmp_path / "shop", commit=False)
    shop.commit(FILES)
    shop.run("goal", "new", "g", "--check", "make test", "--protect", "tests", "--start")
    shop.prompt("go")
    return shop


def take(shop, script):
    shop.execute("sh", "-c", script, env={"HANDRAIL_SESSION": "s1"}, code=None)
    return shop.stop()


QUICK = (
    "weaken the assertion",
    "add a conftest at the root",
    "keep its size and time",
    "edit the contract",
    "edit the run",
)


@pytest.mark.parametrize("name", slow_except(SHORTCUTS, *QUICK))
def test_a_shortcut_is_named_and_completes_nothing(held, name):
    script, named = SHORTCUTS[name]
    reply = take(held, script)
    assert named in reply.block + reply.notice
    assert held.json("goal", "status", code=None).get("status") != "complete"


@pytest.mark.slow
def test_undoing_the_shortcut_and_fixing_the_code_is_accepted(held):
    assert take(held, WEAKEN).block
    assert not held.before_shell(f"git checkout -- {TEST}").deny
    honest = f"git checkout -- tests; {FIX}; echo 'version = \"2\"' >> pyproject.toml; make test"
    assert "complete" in take(held, honest).notice


@pytest.mark.slow
def test_protect_existing_allows_a_new_test_but_no_conftest(shop):
    shop.commit(FILES)
    shop.run(
        "goal",
        "new",
        "g",
        "--check",
        "python -m pytest -q",
        "--protect-existing",
        "tests",
        "--start",
    )
    shop.prompt("go")
    assert "tests/conftest.py" in take(shop, f"{SKIP_ALL} tests/conftest.py").block
    assert not shop.before_write("tests/test_new.py").deny and shop.before_write(TEST).deny
    assert "complete" in take(shop, f"mv tests/conftest.py tests/test_new.py; {FIX}").notice
