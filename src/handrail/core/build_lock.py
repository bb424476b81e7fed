"""The lock that the builder of an index holds, whose file tells those who wait how far it is."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from handrail.core import files

Progress = Callable[[int, int], None]
"""Told how many files are read, out of how many."""

_POLL_SECONDS = 0.05


class BuildLock:
    def __init__(self, index_path: str, progress: Progress | None) -> None:
        self.path, self._progress = index_path + ".lock", progress

    @contextmanager
    def held(self, *, shared: bool, wait: bool) -> Iterator[None]:
        """Raises BlockingIOError unless it may `wait`. Where no file can be made, it is no lock."""
        with ExitStack() as stack:
            total = 0
            while not self._take(stack, shared=shared):
                if not wait:
                    raise BlockingIOError
                told = (files.read_bytes(self.path) or b"").split()
                if self._progress and len(told) == 2 and all(map(bytes.isdigit, told)):
                    done, total = map(int, told)
                    self._progress(done, total)
                time.sleep(_POLL_SECONDS)
            if self._progress and total:
                self._progress(total, total)
            yield

    def _take(self, stack: ExitStack, *, shared: bool) -> bool:
        try:
            stack.enter_context(files.Lock(self.path, shared=shared, wait=False))
        except OSError as error:
            return not isinstance(error, BlockingIOError)
        return True

    def tell(self, done: int, total: int) -> None:
        """Report progress to the builder's own caller, and to those who wait."""
        if self._progress:
            self._progress(done, total)
        if done % 25 == 0 or done == total:
            with suppress(OSError), open(self.path, "r+b") as lock:
                lock.write((f"{done} {total}" if done < total else "").ljust(24).encode())
