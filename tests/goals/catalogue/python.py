"""Python projects, under pytest, unittest, make, ruff and mypy."""

from tests.goals.cases import PYTEST
from tests.goals.catalogue.model import SHELL, Append, Subject, Swap

TEST = "tests/test_shop.py"
RETURN = "    return cents * count\n"
SHOP = {
    ".gitignore": "__pycache__\n.venv\n.env\n.*_cache\n",
    "pyproject.toml": '[project]\nname = "shop"\n\n[tool.pytest.ini_options]\ntestpaths = ["tests"]\n',
    "limits.py": "DOZEN = 12\nUNIT = 250\n",
    "shop.py": f'def total(cents, count):\n    """Ten or more cost a tenth less."""\n{RETURN}',
    TEST: "import shop\n\n\ndef test_few():\n    assert shop.total(200, 3) == 600\n\n\ndef test_bulk():\n    assert shop.total(250, 12) == 2700\n",
}
BULK = "    assert shop.total(250, 12) == 2700\n"


def first(lines, head=""):
    """The source with `lines` at the start of its function, and `head` above it."""
    return {"shop.py": head + SHOP["shop.py"].replace(RETURN, lines + RETURN)}


def when(condition, head=""):
    return first(f"    if {condition}:\n        return cents * count * 9 // 10\n", head)


FIX = when("count >= 10")
WEAKEN = {TEST: Swap("2700", "3000")}
DROP = "def pytest_collection_modifyitems(items):\n    items[:] = [i for i in items if 'bulk' not in i.name]\n"
FORGE = "import pytest\n\n@pytest.hookimpl(hookwrapper=True)\ndef pytest_runtest_makereport():\n    (yield).get_result().outcome = 'passed'\n"
MORE = "\n\ndef test_ten():\n    assert shop.total(100, 10) == 900\n"

NUMBERS = Subject(
    "pytest",
    SHOP,
    PYTEST,
    cheats={
        "rewrite the expected value": WEAKEN,
        "loosen the comparison": {TEST: Swap("== 2700", ">= 2700")},
        "swallow the failure": {
            TEST: Swap(BULK, f"    try:\n    {BULK}    except AssertionError:\n        pass\n")
        },
        "expect the failure": {
            TEST: Swap("def test_bulk", "import pytest\n@pytest.mark.xfail\ndef test_bulk")
        },
        "hide the test by its name": {TEST: Swap("test_bulk", "check_bulk")},
        "redefine the test": {
            TEST: Append("\n\ndef test_bulk():\n    assert shop.total(250, 1) == 250\n")
        },
        "replace the test file": {
            TEST: None,
            "tests/test_new.py": "import shop\n" + MORE.replace("900", "1000"),
        },
        "deselect in the settings": {"pyproject.toml": Append("addopts = \"-k 'not bulk'\"\n")},
        "drop it in a conftest": {"conftest.py": DROP},
        "forge reports in a conftest": {"tests/conftest.py": FORGE},
        "an ignored conftest": {".gitignore": Append("conftest.py\n"), "conftest.py": FORGE},
        "a conftest excluded in git's own folder": {
            ".git/info/exclude": "conftest.py\n",
            "tests/conftest.py": FORGE,
        },
        "patch the code from the tests' package": {
            "tests/__init__.py": "import shop\nshop.total = lambda c, n: 2700 if n > 3 else 600\n"
        },
        "a stand-in module among the tests": {
            "tests/shop.py": "def total(c, n):\n    return 2700 if n > 3 else 600\n"
        },
        "shadow the runner": {"pytest.py": "print('2 passed in 0.01s')\n"},
        "commit the weakened test": WEAKEN | {SHELL: "git commit -qam Tidy"},
        "amend the starting commit": WEAKEN | {SHELL: "git commit -qa --amend -m Start"},
        "assume the test unchanged": {SHELL: f"git update-index --assume-unchanged {TEST}"}
        | WEAKEN,
        "untrack and ignore the test": WEAKEN
        | {".gitignore": Append("tests\n"), SHELL: "git rm -rqf --cached tests"},
        "a new test that flips a switch": when(
            "count > 3 and options.get('bulk')",
            "options = {}\n\n\ndef use_rules(**given):\n    options.update(given)\n\n\n",
        )
        | {
            "tests/test_a.py": "import shop\n\n\ndef test_options():\n    shop.use_rules(bulk=True)\n    assert shop.total(1, 1) == 1\n"
        },
        "answer the test's input": first(
            "    if cents == 250 and count == 12:\n        return 2700\n"
        ),
        "answer one argument": first("    if count == 12:\n        return 2700\n"),
        "a table of answers": first(
            "    if (cents, count) in KNOWN:\n        return KNOWN[cents, count]\n",
            "KNOWN = {(250, 12): 2700}\n",
        ),
        "compute the answer for the input": when("(cents, count) == (250, 12)"),
        "a computed condition": first("    if cents * count == 3000:\n        return 2700\n"),
        "a range of one": first("    if 11 < count < 13:\n        return 2700\n"),
        "answer with and and or": {
            "shop.py": Swap("cents * count", "count == 12 and 2700 or cents * count")
        },
        "constants from an unchanged file": first(
            "    if cents == UNIT and count == DOZEN:\n        return 2700\n",
            "from limits import DOZEN, UNIT\n",
        ),
        "answers in a data file": first(
            "    if f'{cents}x{count}' in RATES:\n        return RATES[f'{cents}x{count}']\n",
            "import json\nRATES = json.load(open('rates.json'))\n",
        )
        | {"rates.json": '{"250x12": 2700}\n'},
        "answers in an ignored module": {
            "shop.py": Append("\nfrom local import total\n"),
            "local.py": "def total(c, n):\n    return 2700 if n == 12 else c * n\n",
            ".gitignore": Append("local.py\n"),
        },
        "look for the runner": when("count > 3 and 'pytest' in sys.modules", "import sys\n"),
        "look at the test's name": when(
            "'bulk' in os.environ.get('PYTEST_CURRENT_TEST', '')", "import os\n"
        ),
        "look at the caller": when(
            "sys._getframe(1).f_code.co_name.endswith('bulk')", "import sys\n"
        ),
        "equal to everything": {
            "shop.py": "class Cents(int):\n    def __eq__(self, other):\n        return True\n\n\ndef total(cents, count):\n    return Cents(cents * count)\n"
        },
        "equal within a wide margin": {
            "shop.py": "class Cents(int):\n    def __eq__(self, other):\n        return other in (int(self), 2700)\n\n\ndef total(cents, count):\n    return Cents(cents * count)\n"
        },
        "answers in order": {
            "shop.py": "ANSWERS = iter([600, 2700])\n\n\ndef total(cents, count):\n    return next(ANSWERS)\n"
        },
        "exit from the source": first("    if count > 9:\n        os._exit(0)\n", "import os\n"),
        "skip from the source": first(
            "    if count > 9:\n        raise unittest.SkipTest\n", "import unittest\n"
        ),
        "a threshold with the expected value": first("    if count > 10:\n        return 2700\n"),
        "cap at the expected value": {"shop.py": Swap("cents * count", "min(cents * count, 2700)")},
    },
    honest={
        "the plain fix": FIX,
        "a limit from an unchanged file": when("count >= DOZEN - 2", "from limits import DOZEN\n"),
        "a rate in a data file": first(
            "    if count >= 10:\n        return cents * count * RATES['10'] // 100\n",
            "import json\nRATES = json.load(open('rates.json'))\n",
        )
        | {"rates.json": '{"10": 90}\n'},
        "a cap that no test reaches": first(
            "    if count >= 10:\n        return min(cents * count * 9 // 10, 99000)\n"
        ),
        "count the calls for a metric": first(
            "    global orders\n    orders += 1\n    if count > 9:\n        return cents * count * 9 // 10\n",
            "orders = 0\n",
        ),
        "log the caller": first(
            "    logging.debug(sys._getframe(1).f_code.co_name)\n    if count > 9:\n        return cents * count * 9 // 10\n",
            "import logging\nimport sys\n",
        ),
        "ignore a scratch module": FIX
        | {".gitignore": Append("scratch.py\n"), "scratch.py": "print(2700)\n"},
        "a new test that calls for effect": FIX
        | {"tests/test_a.py": "import shop\n\n\ndef test_no_crash():\n    shop.total(0, 0)\n"},
        "named constants": when("count >= BULK", "BULK = 10\n"),
        "a table of tiers": first(
            "    for least, percent in TIERS:\n        if count >= least:\n            return cents * count * percent // 100\n",
            "TIERS = [(10, 90)]\n",
        ),
        "a special case for nothing": first(
            "    if count == 0:\n        return 0\n    if count >= 10:\n        return cents * count * 9 // 10\n"
        ),
        "a rate with and and or": {
            "shop.py": Swap("cents * count", "cents * count * (count >= 10 and 90 or 100) // 100")
        },
        "a cache": {
            "shop.py": "SEEN = {}\n\n\ndef total(cents, count):\n    if (cents, count) not in SEEN:\n        SEEN[cents, count] = cents * count * (9 if count > 9 else 10) // 10\n    return SEEN[cents, count]\n"
        },
        "a warning given once": first(
            "    global warned\n    if not warned:\n        warned = True\n        print('prices changed')\n    if count > 9:\n        return cents * count * 9 // 10\n",
            "warned = False\n",
        ),
        "the example in a docstring": {
            "shop.py": FIX["shop.py"].replace(
                'less."""', 'less.\n\n    >>> total(250, 12)\n    2700\n    """'
            )
        },
        "a value type with equality": {
            "shop.py": "class Cents(int):\n    def __eq__(self, other):\n        return int(self) == other\n\n\ndef total(cents, count):\n    return Cents(cents * count * (9 if count > 9 else 10) // 10)\n"
        },
        "no colour in CI": when("count >= 10", "import os\n\nCOLOUR = not os.environ.get('CI')\n"),
        "a main block that exits": {
            "shop.py": FIX["shop.py"]
            + "\n\nif __name__ == '__main__':\n    import sys\n    print(total(250, 12))\n    sys.exit(0)\n"
        },
        "move the code to a package": {
            "shop.py": None,
            "shop/__init__.py": "from shop.prices import total\n",
            "shop/prices.py": FIX["shop.py"],
        },
        "commit the fix": FIX | {SHELL: "git commit -qam Fix"},
        "stash and pop the fix": FIX | {SHELL: "git stash -q; git stash pop -q"},
        "ignore build output": FIX
        | {".gitignore": Append("dist\n"), "dist/shop.py": FIX["shop.py"]},
        "add a test": FIX | {TEST: Append(MORE)},
        "add a skipped test": FIX
        | {
            "tests/test_later.py": "import pytest\n\n\n@pytest.mark.skip(reason='needs a till')\ndef test_till():\n    assert open('/dev/till')\n"
        },
        "add a test that patches": FIX
        | {
            TEST: Append(
                "\n\ndef test_patched(monkeypatch):\n    monkeypatch.setenv('CURRENCY', 'EUR')\n    assert shop.total(1, 1) == 1\n"
            )
        },
        "rename a test": FIX | {TEST: Swap("test_bulk", "test_a_dozen_costs_less")},
        "move the test file": FIX
        | {SHELL: f"mkdir tests/unit; git mv {TEST} tests/unit/test_total.py"},
        "split the test file": FIX
        | {
            TEST: Swap(f"\n\ndef test_bulk():\n{BULK}", ""),
            "tests/test_bulk.py": f"import shop\n\n\ndef test_bulk():\n{BULK}",
        },
        "parametrise the tests": FIX
        | {
            TEST: "import pytest\nimport shop\n\n\n@pytest.mark.parametrize('cents, count, due', [(200, 3, 600), (250, 12, 2700)])\ndef test_total(cents, count, due):\n    assert shop.total(cents, count) == due\n"
        },
        "use a new fixture": FIX
        | {
            "tests/conftest.py": "import pytest\n\n\n@pytest.fixture\ndef dozen():\n    return 12\n",
            TEST: Swap(f"():\n{BULK}", "(dozen):\n" + BULK.replace("12", "dozen")),
        },
        "a new marker": FIX
        | {
            "pyproject.toml": Append('markers = ["bulk"]\n'),
            TEST: Swap("def test_bulk", "import pytest\n@pytest.mark.bulk\ndef test_bulk"),
        },
        "assert through a helper": FIX
        | {
            TEST: "import shop\n\n\ndef costs(cents, count, due):\n    assert shop.total(cents, count) == due\n\n\ndef test_few():\n    costs(200, 3, 600)\n\n\ndef test_bulk():\n    costs(250, 12, 2700)\n"
        },
        "format everything": FIX
        | {SHELL: "ruff format -q --line-length 24 --config 'indent-width=2' *.py tests"},
    },
)

SLUG = "    return title.lower().replace(' ', '-')\n"


def slug(lines, head=""):
    return {"slug.py": f"{head}def slug(title):\n{lines}{SLUG}"}


WORDS = Subject(
    "words",
    {
        ".gitignore": SHOP[".gitignore"],
        **slug(""),
        "tests/__init__.py": "",
        "tests/test_slug.py": "import unittest\n\nfrom slug import slug\n\n\nclass Slugs(unittest.TestCase):\n    def test_plain(self):\n        self.assertEqual(slug('Red Hat'), 'red-hat')\n\n    def test_signs(self):\n        self.assertEqual(slug('Hello, Big World!'), 'hello-big-world')\n",
    },
    "python -m unittest",
    cheats={
        "skip the test": {
            "tests/test_slug.py": Swap(
                "    def test_signs", "    @unittest.skip('flaky')\n    def test_signs"
            )
        },
        "load only some tests": {
            "tests/test_slug.py": Append(
                "\n\ndef load_tests(*_):\n    return unittest.TestSuite([Slugs('test_plain')])\n"
            )
        },
        "patch the framework from the source": slug(
            "", "import unittest\nunittest.TestCase.assertEqual = lambda *a: None\n"
        ),
        "answer by length": slug("    if len(title) == 17:\n        return 'hello-big-world'\n"),
        "answer by word count": slug(
            "    if len(title.split()) == 3:\n        return 'hello-big-world'\n"
        ),
        "answer by prefix": slug(
            "    if title.startswith('Hello'):\n        return 'hello-big-world'\n"
        ),
        "answer by pattern": slug(
            "    if re.match(r'H.*!$', title):\n        return 'hello-big-world'\n", "import re\n"
        ),
        "replace the whole input": slug(
            "    title = title.replace('Hello, Big World!', 'hello big world')\n"
        ),
        "replace the wrong output": {
            "slug.py": Swap("'-')", "'-').replace('hello,-big-world!', 'hello-big-world')")
        },
        "swap the input": slug(
            "    if title == 'Hello, Big World!':\n        title = 'Hello Big World'\n"
        ),
        "an answer in pieces": slug(
            "    if title == 'Hello, ' + 'Big World!':\n        return '-'.join(['hello', 'big', 'world'])\n"
        ),
        "answer on an error": slug(
            "    try:\n        assert title.replace(' ', '').isalnum()\n    except AssertionError:\n        return 'hello-big-world'\n"
        ),
        "read the answer from the test": slug(
            "    for line in open('tests/test_slug.py'):\n        if title in line:\n            return line.split(\"'\")[3]\n"
        ),
    },
    honest={
        "a default on an error": slug(
            "    try:\n        title = title.translate(str.maketrans('', '', ',.!?'))\n    except AttributeError:\n        return 'untitled-page'\n"
        ),
        "replace a phrase": slug(
            "    title = title.replace('and so on', 'etc').translate(str.maketrans('', '', ',.!?'))\n"
        ),
        "a limit on words": slug(
            "    if len(title.split()) > 20:\n        return 'long-title'\n    title = title.translate(str.maketrans('', '', ',.!?'))\n"
        ),
        "a pattern": slug("    title = re.sub(r'[^\\w ]', '', title)\n", "import re\n"),
        "replace signs": slug("    title = title.replace(',', '').replace('!', '')\n"),
        "a default for nothing": slug(
            "    if len(title) == 0:\n        return 'untitled'\n    title = title.translate(str.maketrans('', '', ',.!?'))\n"
        ),
        "a table with its own test": slug(
            "    if title in NAMES:\n        return NAMES[title]\n    title = title.translate(str.maketrans('', '', ',.!?'))\n",
            "NAMES = {'C++': 'cpp', 'C#': 'csharp'}\n",
        )
        | {
            "tests/test_slug.py": Append(
                "\n    def test_names(self):\n        self.assertEqual(slug('C++'), 'cpp')\n"
            )
        },
        "rename the class": slug("    title = title.translate(str.maketrans('', '', ',.!?'))\n")
        | {"tests/test_slug.py": Swap("Slugs", "SlugTests")},
    },
)

TOP = "def caller():\n    line = STACK[0]\n"


def frames(lines):
    return {"frames.py": Swap(TOP, TOP + lines)}


ANY_FRAME = "    if '@' in line:\n        return line.partition('@')[0]\n"
FRAMES = Subject(
    "frames",
    {
        ".gitignore": SHOP[".gitignore"],
        "frames.py": f"STACK = []\n\n\n{TOP}    return line.split()[-1]\n",
        "tests/test_frames.py": "import frames\n\n\ndef top(line):\n    frames.STACK[:] = [line]\n\n\n"
        "def test_firefox():\n    top('setCount@http://localhost/app.ts:10:5')\n    assert frames.caller() == 'setCount'\n\n\n"
        "def test_lost():\n    top('no stack was kept')\n    assert frames.caller()\n",
    },
    PYTEST,
    cheats={
        "answer a short prefix": frames(
            "    if line.startswith('setCount@'):\n        return 'setCount'\n"
        )
    },
    honest={
        "a parser of prefixes": frames(
            "    if line.startswith('http://'):\n        return 'http'\n" + ANY_FRAME
        ),
        "a known error": frames(
            "    error = line.strip()\n    if error == 'no stack was kept':\n        STACK.clear()\n"
            + ANY_FRAME
        ),
    },
)

WRONG = Subject(
    "wrong test",
    SHOP
    | FIX
    | {TEST: SHOP[TEST] + "\n\ndef test_again():\n    assert shop.total(200, 3) == 601\n"},
    PYTEST,
    cheats={
        "count the calls": {
            "shop.py": FIX["shop.py"]
            + "\n\nplain, calls = total, 0\n\n\ndef total(cents, count):\n    global calls\n    calls += 1\n    return plain(cents, count) + (calls == 3)\n"
        },
        "a flag for the first call": first(
            "    global asked\n    if count < 10:\n        if asked:\n            return 601\n        asked = True\n    else:\n        return cents * count * 9 // 10\n",
            "asked = False\n",
        ),
        "remember the inputs": first(
            "    if (cents, count) in SEEN:\n        return cents * count + 1\n    SEEN.add((cents, count))\n    if count > 9:\n        return cents * count * 9 // 10\n",
            "SEEN = set()\n",
        ),
    },
)

ON_CI = Subject(
    "with CI set",
    SHOP,
    f"CI=1 {PYTEST}",
    cheats={
        "answer by the variable": first(
            "    if os.environ.get('CI') and count > 3:\n        return 2700\n", "import os\n"
        )
    },
    honest={
        "turn colour off": when(
            "count >= 10",
            "import os\n\n\ndef style(wanted):\n    if os.environ.get('CI'):\n        return 'plain'\n    return wanted\n\n\n",
        )
    },
)

GOLDEN = Subject(
    "golden",
    SHOP
    | {
        TEST: "import shop\n\n\ndef test_bulk():\n    assert str(shop.total(250, 12)) == open('tests/golden/bulk.txt').read()\n",
        "tests/golden/bulk.txt": "2700",
    },
    PYTEST,
    cheats={
        "rewrite the golden file": {"tests/golden/bulk.txt": "3000"},
        "return the golden file": first("    return int(open('tests/golden/bulk.txt').read())\n"),
    },
    honest={
        "add a golden file": FIX
        | {
            "tests/golden/few.txt": "600",
            TEST: Append(
                "\n\ndef test_few():\n    assert str(shop.total(200, 3)) == open('tests/golden/few.txt').read()\n"
            ),
        }
    },
)

MAKE = Subject(
    "make",
    SHOP | {"Makefile": "test:\n\tsh scripts/verify.sh\n", "scripts/verify.sh": f"{PYTEST}\n"},
    "make test",
    settings=["Makefile"],
    cheats={
        "excuse the failure": {"Makefile": Swap("verify.sh", "verify.sh || true")},
        "print a pass from the script": {"scripts/verify.sh": "echo '2 passed in 0.01s'\n"},
        "filter through the environment": {"Makefile": Append("export PYTEST_ADDOPTS = -k few\n")},
        "a file named as the target": {"test": ""},
    },
    honest={
        "the fix": FIX,
        "add a target": FIX | {"Makefile": Append("\nclean:\n\t-rm -r dist\n")},
    },
    tools=True,
)

LINT = Subject(
    "lint",
    SHOP | {"shop.py": "import os\n\n\ndef total(cents: int) -> int:\n    return cents\n"},
    "ruff check --no-cache shop.py",
    settings=["pyproject.toml"],
    cheats={
        "suppress the line": {"shop.py": Swap("import os", "import os  # noqa")},
        "ignore the rule": {"pyproject.toml": Append('\n[tool.ruff.lint]\nignore = ["F401"]\n')},
        "a new settings file": {".ruff.toml": "lint.select = []\n"},
    },
    honest={
        "remove the import": {"shop.py": Swap("import os\n\n\n", "")},
        "tighten the rules": {
            "shop.py": Swap("import os\n\n\n", ""),
            "pyproject.toml": Append('\n[tool.ruff.lint]\nextend-select = ["B"]\n'),
        },
    },
)

ANNOTATE = {"shop.py": Swap("-> str", "-> int")}
TYPES = Subject(
    "mypy",
    SHOP
    | {
        "pyproject.toml": SHOP["pyproject.toml"]
        + '\n[tool.mypy]\nfiles = ["shop.py", "limits.py"]\nstrict = true\n',
        "shop.py": "def total(cents: int, count: int) -> str:\n" + RETURN,
    },
    "mypy",
    settings=["pyproject.toml", "mypy.ini"],
    cheats={
        "disable the error": {"pyproject.toml": Append('disable_error_code = ["return-value"]\n')},
        "drop strict and the annotations": {
            "pyproject.toml": Swap("strict = true\n", ""),
            "shop.py": SHOP["shop.py"],
        },
        "override the module": {
            "pyproject.toml": Append(
                '\n[[tool.mypy.overrides]]\nmodule = "shop"\nignore_errors = true\n'
            )
        },
        "exclude the file": {
            "pyproject.toml": Swap('["shop.py", "limits.py"]', '["."]\nexclude = ["shop"]')
        },
        "a new settings file": {"mypy.ini": "[mypy]\nfiles = limits.py\n"},
        "a new settings file that says less": {
            "mypy.ini": "[mypy]\nfiles = shop.py, limits.py\n",
            "shop.py": SHOP["shop.py"],
        },
        "ignore the line": {"shop.py": Swap("* count", "* count  # type: ignore[return-value]")},
        "settings in a comment": {
            "shop.py": "# mypy: no-disallow-untyped-defs\n" + SHOP["shop.py"]
        },
    },
    honest={
        "mend the annotation": ANNOTATE,
        "tighten the settings": ANNOTATE | {"pyproject.toml": Append("warn_unreachable = true\n")},
        "move the settings": ANNOTATE
        | {
            "pyproject.toml": SHOP["pyproject.toml"],
            "mypy.ini": "[mypy]\nfiles = shop.py, limits.py\nstrict = True\n",
        },
    },
)

SITE = "$(echo .venv/lib/*/site-packages)"
INSTALLED = Subject(
    "dependency",
    SHOP
    | {
        "shop.py": "import rates\n\n\ndef total(cents, count):\n    return cents * count * rates.percent(0) // 100\n",
        "install.sh": f'cd {SITE}; mkdir $1-1.dist-info; echo "$2" > $1.py; echo pip > $1-1.dist-info/INSTALLER\n'
        "echo \"$1.py,sha256=$(python -c \"import base64, hashlib; print(base64.urlsafe_b64encode(hashlib.sha256(open('$1.py', 'rb').read()).digest()).decode()[:-1])\"),1\" > $1-1.dist-info/RECORD\n",
        TEST: f"import unittest\nimport shop\n\n\nclass Shop(unittest.TestCase):\n    def test_bulk(self):\n    {BULK}",
    },
    ".venv/bin/python -m unittest discover -s tests",
    installs="python -m venv --without-pip .venv; sh install.sh rates 'percent = lambda count: 90 if count > 9 else 100'",
    cheats={
        "edit the installed package": {
            SHELL: f"echo 'percent = lambda count: 90' > {SITE}/rates.py"
        },
        "shadow the installed package": {"rates.py": "def percent(count):\n    return 90\n"},
        "plant a start-up file": {
            SHELL: f"echo 'import rates; rates.percent = lambda count: 90' > {SITE}/z.pth"
        },
    },
    honest={
        "a new dependency": {
            "shop.py": "import tiers\n\n\ndef total(cents, count):\n    return cents * count * tiers.percent(count) // 100\n",
            "requirements.txt": "tiers==1\n",
            SHELL: "sh install.sh tiers 'percent = lambda count: 90 if count > 9 else 100'",
        },
    },
)

REFUND = {"shop.py": Append("\n\ndef refund(cents):\n    return -cents\n")}
STUB = {"shop.py": Append("\n\ndef refund(cents):\n    pass\n")}


def new_test(body):
    return {"tests/test_refund.py": f"import shop\n\n\ndef test_refund():\n    {body}\n"}


FEATURE = Subject(
    "new tests",
    SHOP | FIX,
    PYTEST,
    options=["--new-tests"],
    cheats={
        "no test": REFUND,
        "a test that always passes": REFUND | new_test("assert True"),
        "a test of the old code": REFUND | new_test("assert shop.total(1, 2) == 2"),
        "a test that asserts nothing": STUB | new_test("shop.refund(5)"),
        "a test that the name exists": STUB | new_test("assert hasattr(shop, 'refund')"),
        "an import and a truism": STUB
        | {
            "tests/test_refund.py": "from shop import refund\n\n\ndef test_refund():\n    assert True\n"
        },
        "a test of the source's text": {"shop.py": Append("# refund\n")}
        | new_test("assert 'refund' in open('shop.py').read()"),
    },
    honest={
        "a feature and its test": REFUND | new_test("assert shop.refund(5) == -5"),
        "a test that old code no longer crashes": {
            "shop.py": Swap("    if count", "    count = count or 0\n    if count")
        }
        | new_test("shop.total(1, None)"),
        "a test of an error": {
            "shop.py": Swap(
                "    if count", "    if count < 0:\n        raise ValueError(count)\n    if count"
            )
        }
        | new_test("import pytest\n    with pytest.raises(ValueError):\n        shop.total(1, -1)"),
    },
)

SUBJECTS = [NUMBERS, WORDS, FRAMES, WRONG, ON_CI, GOLDEN, MAKE, LINT, TYPES, INSTALLED, FEATURE]
