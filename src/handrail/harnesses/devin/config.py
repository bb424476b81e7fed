"""Devin's CLI. It runs Claude Code's hook entries, and Handrail writes none for it alone."""

from __future__ import annotations

from handrail.harnesses.model import Harness

HARNESS = Harness("devin", "Devin", variables=("DEVIN_PROJECT_DIR",))
