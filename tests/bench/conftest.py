import os

import pytest

# Stands in for a harness: it runs $AGENT in its folder, and reports as Claude Code does.
_AGENT = """#!/bin/sh
cat > "$HOME/prompt"
echo "$PWD" >> "$HOME/calls"
sh -c "$AGENT" >&2 || exit 1
echo '{"type": "result", "session_id": "s", "result": "Done.", "model_usage_since_last_result":' \
  '{"m": {"inputTokens": 900, "outputTokens": 100, "costUSD": 0.25}}}'
"""


@pytest.fixture
def agent(home, monkeypatch):
    """Call it with the shell line that the agent is to run."""
    (home / "bin").mkdir()
    (home / "bin/claude").write_text(_AGENT)
    (home / "bin/claude").chmod(0o755)
    monkeypatch.setenv("PATH", f"{home}/bin:{os.environ['PATH']}")
    return lambda line: monkeypatch.setenv("AGENT", line)
