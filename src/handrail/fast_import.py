"""A shorter way to import Handrail's own modules, for `handrail-hook` alone.

A hook call loads some forty small modules, and Python's import system spends longer on finding and
locking each one than on running it. Their places are known, so `load` runs the cached bytecode
directly, and has the `import` statements in those modules do the same. Other libraries, and
whatever is not cached and current, are left to the ordinary importer. This file lies outside
`hook/` because each package above it would have to be imported the slow way.

Hot path.
"""

import _thread
import builtins
import gc
import marshal
import os
import sys

# The public name is in `importlib`, which costs more to import than this module saves.
from _frozen_importlib_external import MAGIC_NUMBER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from types import ModuleType

_ROOT = __file__.rsplit("/", 2)[0]
_CACHE_ENDING = f".{sys.implementation.cache_tag}.pyc"
_HOOK = "handrail.hook.main"
_HEADER = 16
_LARGEST = 65536

gc.set_threshold(50_000)  # an ordinary call ends before a collection could pay


def hook() -> None:
    """Answer a hook call, under `python -c CODE PROGRAM ARGUMENT...`."""
    del sys.argv[0]
    try:
        if sys.flags.no_site and _sees_system_packages():
            import site

            site.main()
        load(_HOOK)
        __import__(_HOOK)
    except Exception as error:  # a half-removed install must not block the agent
        sys.stderr.write(f"Handrail is damaged ({error}), so its hooks are off. Reinstall it.\n")
        if "session-start" in sys.argv or "prompt-submit" in sys.argv:
            print('{"systemMessage":"Handrail is damaged, so its hooks are off. Reinstall it."}')
        else:
            print("{}")
    else:
        sys.modules[_HOOK].run()


def _sees_system_packages() -> bool:
    with open(_ROOT.rsplit("/", 3)[0] + "/pyvenv.cfg", "rb", buffering=0) as file:
        return b"system-site-packages = false" not in file.read()


def load(name: str) -> None:
    """Put one of our modules in `sys.modules`, if it can be had from its cached bytecode."""
    parent, _, leaf = name.rpartition(".")
    if parent not in sys.modules:
        load(parent)
    if name in sys.modules or parent not in sys.modules:
        return
    base = f"{_ROOT}/{name.replace('.', '/')}"
    source = f"{base}.py"
    bytecode = current_bytecode(source)
    is_package = bytecode is None
    if is_package:
        source = f"{base}/__init__.py"
        bytecode = current_bytecode(source)
    if bytecode is None:
        return
    module = type(sys)(name)
    module.__file__, module.__package__ = source, name if is_package else parent
    if is_package:
        module.__path__ = [base]
    module.__dict__["__builtins__"] = _BUILTINS
    sys.modules[name] = module
    try:
        if bytecode:
            exec(marshal.loads(bytecode), module.__dict__)
    except BaseException:
        del sys.modules[name]
        raise
    setattr(sys.modules[parent], leaf, module)


def current_bytecode(source: str) -> bytes | None:
    """Empty for an empty source. None unless the header (PEP 552) names its time and size."""
    folder, _, file = source.rpartition("/")
    try:
        status = os.stat(source)
        if not status.st_size:
            return b""
        descriptor = os.open(f"{folder}/__pycache__/{file[:-3]}{_CACHE_ENDING}", os.O_RDONLY)
    except OSError:
        return None
    data = os.read(descriptor, _LARGEST)
    os.close(descriptor)
    stamp = (status.st_size << 32 | int(status.st_mtime) & 0xFFFFFFFF) << 32
    current = data[:_HEADER] == MAGIC_NUMBER + stamp.to_bytes(12, "little")
    return data[_HEADER:] if current and len(data) < _LARGEST else None


def _import(
    name: str,
    globals: "Mapping[str, object] | None" = None,
    locals: "Mapping[str, object] | None" = None,
    fromlist: "Sequence[str] | None" = (),
    level: int = 0,
) -> "ModuleType":
    """`__import__`, for the modules that `load` has loaded."""
    if name == "__future__" and fromlist == ("annotations",):
        return _FUTURE
    # Nothing here takes the import locks, so it stands back while any other thread runs.
    if name.startswith("handrail.") and not _thread._count():
        if name not in sys.modules:
            load(name)
        if fromlist and name in sys.modules:
            module = sys.modules[name]
            if "__path__" not in module.__dict__:
                return module
            for leaf in fromlist:
                if leaf not in module.__dict__:
                    load(f"{name}.{leaf}")
            if module.__dict__.keys() >= set(fromlist):
                return module
    return builtins.__import__(name, globals, locals, fromlist or (), level)


_BUILTINS = vars(builtins) | {"__import__": _import}
# The compiler has already acted on `from __future__ import annotations`. All that is left of the
# statement is to bind a name, which is not worth loading the real module.
_FUTURE = type(sys)("__future__")
_FUTURE.__dict__["annotations"] = None
