"""Two small shops, each with its ecosystem's usual hook manager and formatter."""

import json
from dataclasses import dataclass

from tests.support import CACHE

PACKAGES = CACHE / "tools/packages"


@dataclass(frozen=True)
class Shop:
    files: dict[str, str]
    install: str
    """What the project's own README would tell a newcomer to run."""
    test: str
    """The whole suite."""
    price: str
    price_test: str
    check: str
    """Fails until `fixed` is written to `price`."""
    fixed: str
    """Badly formatted, as is `tax`."""
    vacuous_test: str
    tax: dict[str, str]
    """A feature with its test."""
    debugging: tuple[str, str]
    """The pattern that a house rule forbids, and a line that matches it."""
    lock: str = "true"
    """Writes the lock file, where `files` lacks it."""


def npm_shop():
    lock = json.loads((PACKAGES / "package-lock.json").read_text()) | {"name": "shop"}
    manifest = {
        "name": "shop",
        "private": True,
        "type": "module",
        "scripts": {"prepare": "husky", "test": "node --test", "lint": "prettier --check ."},
        "lint-staged": {"*": "prettier --write --ignore-unknown"},
        "devDependencies": lock["packages"][""]["devDependencies"],
    }
    head = 'import assert from "node:assert";\nimport { test } from "node:test";\n'
    price_test = (
        f'{head}import {{ total }} from "../src/price.js";\n\n'
        'test("total", () => {\n  assert.equal(total([1, 2]), 3);\n});\n'
    )
    return Shop(
        files={
            "package.json": json.dumps(manifest, indent=2) + "\n",
            "package-lock.json": json.dumps(lock, indent=2) + "\n",
            ".gitignore": "node_modules/\n",
            ".husky/pre-commit": "lint-staged\n",
            "src/price.js": "export function total(items) {\n  return items.length;\n}\n",
            "tests/price.test.js": price_test,
        },
        install="npm ci",
        test="npm test",
        price="src/price.js",
        price_test="tests/price.test.js",
        check="node --test tests/price.test.js",
        fixed="export function total( items ){\n return items.reduce( (sum,item)=>\n sum+item,0 )\n}\n",
        vacuous_test=price_test.replace("total([1, 2]), 3", "1, 1"),
        tax={
            "src/tax.js": "export const tax=net=>net/5\n",
            "tests/tax.test.js": f"{head}import {{tax}} from '../src/tax.js'\n"
            "test('tax',()=>{assert.equal(tax(10),2)})\n",
        },
        debugging=(r"console\.log", "console.log(1);\n"),
    )


PYPROJECT = f"""[build-system]
requires = ["flit_core"]
build-backend = "flit_core.buildapi"

[project]
name = "shop"
version = "1"
description = "A shop"
requires-python = ">=3.11"

[dependency-groups]
dev = ["pytest"]

[tool.uv]
no-index = true
find-links = ["{PACKAGES}/wheels"]
environments = ["sys_platform != 'win32'"]
"""
PRE_COMMIT = """repos:
  - repo: local
    hooks:
      - id: format
        name: format
        entry: ruff format
        language: system
        types: [python]
"""


def python_shop():
    price_test = (
        "from shop.price import total\n\n\ndef test_total():\n    assert total([1, 2]) == 3\n"
    )
    return Shop(
        files={
            "pyproject.toml": PYPROJECT,
            ".pre-commit-config.yaml": PRE_COMMIT,
            ".gitignore": ".venv/\n__pycache__/\n",
            "src/shop/__init__.py": "",
            "src/shop/price.py": "def total(items):\n    return len(items)\n",
            "tests/test_price.py": price_test,
        },
        install="uv sync -q --frozen && pre-commit install",
        test="pytest -q",
        price="src/shop/price.py",
        price_test="tests/test_price.py",
        check="pytest -q tests/test_price.py",
        fixed="def total( items ):\n  return sum(\n items )\n",
        vacuous_test=price_test.replace("total([1, 2]) == 3", "1 == 1"),
        tax={
            "src/shop/tax.py": "def tax( net ): return net/5\n",
            "tests/test_tax.py": "from shop.tax import tax\ndef test_tax(): assert tax(10)==2\n",
        },
        debugging=(r"print\(", "print(1)\n"),
        lock="uv lock -q",
    )
