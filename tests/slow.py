"""Sharing a long table between `./dev test` and `./dev test-slow`."""

import pytest


def slow_except(names, *kept):
    """The names as parameters, each marked `slow` unless it is one of `kept`."""
    assert set(kept) <= set(names), "a kept case has been renamed"
    return [pytest.param(name, marks=[pytest.mark.slow] * (name not in kept)) for name in names]
