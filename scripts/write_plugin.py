"""Write the Claude Code plugin's hooks and command from what `init` writes."""

import json
from pathlib import Path

from handrail.harnesses.entries import Place
from handrail.setup.parts import controls

PLUGIN = Path(__file__).parents[1] / "plugin"


def texts() -> dict[str, str]:
    hooks, command = Place("claude", "", "plugin").hooks, controls.COMMAND_FILES["claude"]
    groups = {name: [{"hooks": [hooks.entry(event)]}] for name, event in hooks.events.items()}
    return {
        "hooks/hooks.json": json.dumps({"hooks": groups}, indent=2) + "\n",
        command.path: controls.command_text(command) + "\n",
    }


if __name__ == "__main__":
    for name, text in texts().items():
        (PLUGIN / name).write_text(text)
