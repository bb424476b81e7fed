"""The Python that the tests' projects run their checks with. It has pytest and nothing more.

In the development environment each run of pytest would load our plugins, and each goal would look
through thousands of installed files, when it starts and whenever its checks pass.
"""

import atexit
import shutil
import sysconfig
import tempfile
import venv
from functools import cache
from pathlib import Path

from tests.support import BIN

_PACKAGES = ("pytest", "_pytest", "py.py", "iniconfig", "packaging", "pluggy", "pygments")


@cache
def programs():
    """The folder that holds its `python` and its `pytest`."""
    prefix = Path(tempfile.mkdtemp(prefix="handrail-python-")).resolve()
    atexit.register(shutil.rmtree, prefix, ignore_errors=True)
    venv.create(prefix, symlinks=True)
    site = Path(sysconfig.get_path("purelib", "venv", {"base": prefix}))
    for path in Path(sysconfig.get_path("purelib")).iterdir():
        if path.name.partition("-")[0].lower() in _PACKAGES:
            (site / path.name).symlink_to(path)
    (site / "brief.pth").write_text("import gc; gc.disable()  # no run lasts long enough\n")
    launcher = Path(shutil.copy(BIN / "pytest", prefix / "bin"))
    launcher.write_text(launcher.read_text().replace(str(BIN), str(launcher.parent)))
    return launcher.parent
