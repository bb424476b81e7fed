import pytest

from tests.rig import Rig

pytestmark = [pytest.mark.harness, pytest.mark.thorough]

INTERRUPTED = """opencode serve --port 4096 > ../served &
until grep -q listening ../served; do sleep 0.2; done
opencode run --attach http://127.0.0.1:4096 Work. &
until [ -s ../session ]; do sleep 0.2; done
node -e "fetch('http://127.0.0.1:4096/session/$(cat ../session)/abort', {method: 'POST'})"
for _ in $(seq 50); do handrail goal status | grep paused && break; sleep 0.2; done
"""


def test_interrupting_opencode_pauses_the_goal(shop):
    shop.run("agent-hooks", "install", "--harness", "opencode", "--yes")
    shop.draft()
    shop.run("goal", "start", "g")
    steps = [{"shell": "echo $OPENCODE_SESSION_ID > ../session; sleep 60"}]

    run = Rig(shop).command(["sh", "-c", INTERRUPTED], {"opencode": steps})

    assert shop.status["reason"] == "paused by your interrupt", run
