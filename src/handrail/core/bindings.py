"""The compiled halves of tree-sitter and of its grammars. Hot path."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def load(package: str) -> Any:
    """A package's extension module alone.

    The packages' own `__init__` files import `typing` and `importlib.resources` for features
    that parsing does not use, which would more than double the time of a hook call.
    """
    name = f"{package}._binding"
    if name not in sys.modules:
        from importlib.machinery import ExtensionFileLoader, PathFinder

        home = PathFinder.find_spec(package)
        spec = home and PathFinder.find_spec(name, home.submodule_search_locations)
        if spec and isinstance(spec.loader, ExtensionFileLoader):
            sys.modules[name] = spec.loader.create_module(spec)
            spec.loader.exec_module(sys.modules[name])
        else:
            __import__(name)
    return sys.modules[name]
