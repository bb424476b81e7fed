"""Days of use that reach every command. `s(LINE, STATUS)` runs a step and holds its answer."""

import json
import threading

from tests.bench import history
from tests.goals.goals import CHECK, FILE, FIX, OWNER, PRICE, contract
from tests.llm.conftest import Server
from tests.memory.chat.transcripts import ClaudeTranscript

STORIES = {}

MONEY = "---\npriority: hard\n---\n# Money\n\n- Amounts are integer cents.\n"
SKILL = "---\nname: release\ndescription: Cut a release and tag it.\n---\nTag, then announce.\n"
SHOP = {
    "handrail.toml": 'workspace = "shop"\n',
    "price.txt": "wrong\n",
    "tests/t.sh": CHECK,
    "src/price.py": 'def total(prices):\n    """The price of a cart."""\n    return sum(prices)\n',
    "src/cart.py": "from src.price import total\n\n\nclass Cart:\n    def pay(self):\n        return total([])\n",
    "tests/test_price.py": "from src.price import total\n\n\ndef test_total():\n    assert total([1]) == 1\n",
    ".handrail/rules/money.md": MONEY,
}
ENTRY = "## Current State\nRows are streamed.\n\n## Next Steps\n1. Add the endpoint.\n"
CENTS = (
    "record --kind decision --id cents --subject src/price.py --question 'Which unit?'"
    " --chosen 'integer cents' --rejected 'floats: they drift' --rationale 'Sums are exact'"
)
RESULT = {
    "type": "result",
    "session_id": "agent",
    "result": "Done.",
    "model_usage_since_last_result": {"m": {"inputTokens": 900, "costUSD": 0.25}},
}


def story(function):
    STORIES[function.__name__] = function
    return function


def open_shop(s, files=None):
    s.here.write(SHOP | (files or {}))
    s.prepare("init --harness claude --yes")
    commit(s, "Open the shop")


def commit(s, message, files=None):
    """Past the gates, which would start the installed program."""
    s.here.write(files or {})
    s.here.git("add", "-A")
    s.here.git("-c", "core.hooksPath=/dev/null", "commit", "-qm", message)


def agent(s, line):
    """A stand-in for Claude Code that runs one shell line."""
    s.program("claude", f"cat > /dev/null\n({line}) >&2\necho '{json.dumps(RESULT)}'")


def shell(command):
    return {"tool_name": "Bash", "tool_input": {"command": command}}


def edit(s, path):
    return {
        "tool_name": "Write",
        "tool_input": {"file_path": str(s.here.root / path), "content": ""},
    }


@story
def setting_up(s):
    commit(s, "Open the shop", SHOP | {"CLAUDE.md": "# Style\n\n- Name things plainly.\n"})
    s("status")
    s("init --harness claude")
    s("init --harness claude --harness codex --mcp --yes")
    s("init --harness claude --harness codex --mcp --yes")
    s("status")
    s("status --line")
    s("doctor")
    s("harness detect")
    s("harness loaders --harness claude")
    s("tokens")
    s("agent-hooks install --harness gemini --yes")
    s("agent-hooks status")
    s("import CLAUDE.md --yes")
    s("ignore '*.pem' --diff")
    s("ignore '*.pem' --yes")
    s("ci --source git+https://example.com/team/handrail@v1 --yes")
    s("undo")
    s("undo --yes")
    s("mcp --list")
    s("completions bash", text=False)  # click writes it
    (s.here.root / ".claude/settings.json").unlink()
    s("doctor", 1)
    s("doctor --fix --yes")
    s("uninstall --yes")
    s("init --global --harness claude --yes")
    s("uninstall --global --yes")


@story
def demo(s):
    s("demo")


@story
def session(s):
    open_shop(s)
    s.prepare("work new 'Invoice export' --objective 'Export a year of invoices.'")
    s.prepare("work entry --title 'Streaming writer'", stdin=ENTRY)
    s.prepare(CENTS)
    s.prepare("decide 'Totals are integer cents' --affects src/price.py --yes")
    commit(s, "Decide on cents")
    s("goal new 'make the price right' --id g --check 'sh tests/t.sh' --protect tests/ --start")
    s.hook("a session starts", "session-start", source="startup")
    s.hook("the first prompt", "prompt-submit", prompt="Make the total price of a cart right")
    s.hook("first edit of a governed file", "pre-tool-use", **edit(s, "src/price.py"))
    s.here.write({"src/price.py": SHOP["src/price.py"].replace("sum(prices)", "int(sum(prices))")})
    s.hook("after the edit", "post-tool-use", **edit(s, "src/price.py"), tool_response={})
    s.hook("second edit of it", "pre-tool-use", **edit(s, "src/price.py"))
    s.hook("a protected file", "pre-tool-use", **edit(s, "tests/t.sh"))
    s.hook("a refused command", "pre-tool-use", **shell("git commit --no-verify -m x"))
    s.hook("a command to ask about", "pre-tool-use", **shell("git push"))
    s.hook(
        "a failed test", "post-tool-failure", **shell("pytest -q"), error="Exit code 1\nE 1 != 2"
    )
    s.hook("a held stop", "stop", last_assistant_message="Done.", stop_hook_active=False)
    s("status")
    s("goal status")
    s("resume")
    s.hook("before compaction", "pre-compact")
    s.hook("after compaction", "session-start", source="compact")
    s.here.work(FIX)
    s.hook(
        "completion", "stop", last_assistant_message="journal: not needed", stop_hook_active=True
    )
    s("goal status g")
    s("why src/price.py")
    s("why src/price.py:3")
    s("recall cents")
    s("recall streamed")
    s("recall price")
    s("resume --handoff")
    s("chat sessions")
    s("chat read --all")
    s("chat status")
    s("coverage")
    s("pr-body --base main")
    s("ci run --base main")
    s("report --out ../report.html")
    s("report --mine")
    s.hook("the session ends", "session-end", reason="exit")
    s.hook("the next session", "session-start", session="s2", source="startup")
    s.hook("a refusal for Codex", "pre-tool-use", "codex", "s3", **shell("git commit -n"))
    s("chat off")
    s("chat on")
    s("chat clear --yes")


@story
def earlier_sessions(s):
    commit(s, "Open the shop", SHOP)
    s("import --sessions")
    for session, days in (("recent", 1), ("old", 200.5)):
        transcript = ClaudeTranscript(s.here.root, session, days_ago=days)
        transcript.prompt("Round the prices").edit("src/price.py").say("Rounded.").save("{torn")
    s("import --sessions --rules", 2)
    s("import --sessions")
    s("import --sessions --yes")
    s("chat off")
    s("import --sessions --yes", 2)


@story
def rewind(s):
    commit(s, "Open the shop", SHOP | {".gitignore": ".env\n"})
    s("rewind")
    s("rewind last", code=2)
    s.here.write({"draft.md": "Not committed.\n", ".env": "PIN=1\n"})
    s.hook("a prompt", "prompt-submit", prompt="Tidy up")
    for name in ("draft.md", ".env"):
        (s.here.root / name).unlink()
    s.here.write({"src/price.py": "", "new.py": "x = 1\n"})
    s.hook("its stop", "stop", last_assistant_message="Done.", stop_hook_active=False)
    s.here.write({"new.py": "x = 2\n"})
    s("rewind")
    s("rewind last draft.md --diff")
    s("rewind last --yes")
    s("undo --yes")


@story
def goals(s):
    commit(s, "Open the shop", SHOP)
    s("goal schema")
    s("goal new 'add the tax' --id tax --check 'test -f tax.txt' --protect tests/")
    s("goal answer tax --question 'Which rate?' --option 7 --option 19 --answer 19")
    s.here.draft(
        PRICE, OWNER, protect=["tests/"], plan=[{"id": "S1", "title": "Mend it", "proves": ["C1"]}]
    )
    s("goal validate g")
    s("goal start g")
    s("goal attach g --session s1")
    s("goal progress --note 'Found the cause' --next 'Mend it'")
    s("goal verify", 1)
    s("goal pause")
    s("goal resume --session s1")
    s("goal yield 'You asked about the README'", 2)
    s("goal wait --seconds 600 --reason 'CI is running'")
    s("goal block --reason 'The price list is missing' --key list --needs decision")
    s("goal status")
    s("goal resume --session s1")
    s("goal flag --kind contradictory --reason 'Two prices are asked for' --criterion C1")
    s.here.write({FILE: s.here.read(FILE).replace("Point 2 holds", "It looks right")})
    s("goal amend --why 'Plainer words' --yes")
    s.prepare("goal resume --session s1", code=None)
    s.here.write(FIX)
    s("goal claim --summary 'The price is mended' --evidence C1=tested --evidence C2=seen")
    s("goal verify", 1)
    s("goal reject C2 'The font is wrong'")
    s("goal approve C2")
    s("goal status g")
    s("goal recheck g")
    s("goal start tax")
    s("goal yield 'You asked about the README'")
    s("goal abort tax")
    s("goal list --all")
    s("goal archive tax")


@story
def unattended(s):
    commit(s, "Open the shop", SHOP | {FILE: contract(PRICE)})
    agent(s, "echo right > price.txt")
    s("goal run g --harness claude")
    s("goal status g")
    s("goal list")


@story
def work(s):
    commit(s, "Open the shop", SHOP)
    s("work new 'Coupon codes' --draft")
    s("work new 'Invoice export' --objective 'Export a year of invoices.'")
    s("work entry plan --title Approach", stdin="Stream the rows.\n")
    s("work entry status --title 'Streaming writer'", stdin=ENTRY)
    s("work link streaming-writer approach --relation references")
    s("work list")
    s("work list invoice")
    s("work status")
    s("resume")
    s("work unlink streaming-writer approach")
    s("work move approach outline")
    s("work visibility")
    s("work visibility team_shared")
    s("work audit --all")
    (item,) = s.here.root.glob(".journal/work/*invoice-export")
    (item / "journal/notes.md").write_text("# Notes\n\nWritten by hand.\n")
    s("work audit --all")
    s("work reconcile --all --migrate --yes")
    s("work switch coupon")
    s("work status paused")


@story
def decisions(s):
    commit(s, "Open the shop", SHOP)
    s.here.git("clone", "-q", "--bare", ".", "../remote.git")
    s.here.git("remote", "add", "origin", "../remote.git")
    s(CENTS)
    s("team push")  # of one entry, since a pull lists several in no set order
    s("record --kind finding --id exact --claim 'Floats are exact' --subject src/cart.py")
    s(
        "record --kind decision --id round --question 'Round?' --chosen never --influence journal:decisive:exact"
    )
    s("record --kind assumption --id euro --assumed 'One currency' --if-wrong 'Totals mix'")
    s("invalidate exact --reason 'They are not'")
    s("show")
    s("show --id cents")
    s.here.write({"src/price.py": SHOP["src/price.py"].replace("sum(", "max(")})
    s("ledger reaffirm cents")
    s("trace src/price.py")
    s("trace round")
    s("digest --level team")
    s("digest --level team --out docs/decisions/digest.md")
    s("digest --check")
    s("decide 'Totals are integer cents' --affects src/price.py")
    s("decide 'Totals are integer cents' --affects src/price.py --yes")
    s("ledger observe --kind session_start --harness other --session s1")
    s("ledger observe --kind path_claim --checkout . --branch main --ttl-seconds 3600 --session s1")
    s("ledger claims")
    s("ledger floor --kind compaction")
    s("ledger decay")
    s("coverage")
    s("ledger tombstone euro --reason 'Said in error'")
    s("ledger compact --yes")
    segment = min((s.place / "home").rglob("segments/*/s1/*.jsonl"))
    segment.write_text(segment.read_text() + "damaged\n")
    s("ledger repair --yes")
    s.here.git("clone", "-q", "../remote.git", "../colleague")
    s.go("colleague")
    s("team pull --workspace theirs")


@story
def remembering(s):
    commit(s, "Open the shop", SHOP)
    s("remember")
    s("remember 'never add runtime dependencies'")
    s("remember 'amounts are integer cents' --for src/price.py --team --as-agent")
    s("remember")
    s("resume")
    s("remember --forget 'never add runtime dependencies'")


@story
def cooperative_chat(s):
    commit(s, "Open the shop", SHOP)
    first = "--first-user-msg 'Mend the price'"
    entries = """--entries-json '[{"t": "user", "text": "Earlier"}]'"""
    s.here.write({".agent-settings.yml": "chat_history:\n  enabled: true\n  heartbeat: on\n"})
    s(f"chat init {first}")
    s(f"chat append {first} --type user --text 'Mend the price'")
    for name in ("check", "state", "turn-check", "heartbeat"):
        s(f"chat {name} {first}")
    s(f"chat prepend {entries}")
    s("chat read --all")
    s("chat status")
    s(f"""chat hook-append --event user_prompt {first} --payload '{{"text": "Go on"}}'""")
    s(
        f"chat hook-dispatch --platform claude --event UserPromptSubmit {first}",
        stdin='{"prompt": "And the tax"}',
    )
    s("chat rotate --max-kb 1")
    s("chat adopt --first-user-msg 'Add the tax'")
    s(f"chat reset {first} {entries}")


@story
def rules_and_gates(s):
    gates = "[gates]\npre_commit = ['lint']\n[gates.commands]\nlint = 'test ! -e untidy'\n"
    commit(s, "Open the shop", SHOP | {"handrail.toml": SHOP["handrail.toml"] + gates})
    s.prepare("decide 'Totals are integer cents' --affects src/price.py --yes")
    s("sync", 1)
    s("sync --yes")
    s("check")
    s.here.write({".handrail/rules/time.md": "# Time\n\n- Store times in UTC (ADR-001).\n"})
    s("check --frozen", 1)
    s("explain DRIFT")
    s("sync --diff", 1)
    s("sync --explain --yes")
    s("rules list")
    s("rules show money")
    s("rules why --all")
    s("hooks install --yes")
    s("hooks status")
    s.here.git("add", "-A")
    s("hooks run pre-commit")
    s("secrets")
    s("evidence run -- true")
    s.here.write({"../message": "Add a rule\n\nThe tests pass.\n"})
    s("evidence check ../message")
    s("evidence run -- sh tests/t.sh", 1)
    s("evidence")
    s.here.write(
        {"untidy": "", "key.py": "key = 'ghp_" + "Zk3Vq8Lw1Rt6Yb9Nc2Xm5Hd7Jf4Gs0PaUe8T'\n"}
    )
    s.here.git("add", "-A")
    s("secrets", 1)
    s("hooks run pre-commit", 1)
    s("lease 'src/**' --session s1")
    s("lease 'src/**' --session s1 --yes")
    s("lease")
    s.hook("a leased file", "pre-tool-use", session="s2", **edit(s, "src/cart.py"))
    s("lease --release --session s1 --yes")
    s("allow push --for 30m")
    s("allow")
    s("allow --end")


@story
def plans(s):
    commit(s, "Open the shop", SHOP)
    s(
        "plan new Discounts --slice 'Cart discount' --slice 'Coupon codes' --slice Refunds --in-order --yes"
    )
    commit(s, "Plan the discounts")
    s("plan status")
    s("plan next")
    s.prepare("evidence run -- true")
    s("plan done S1 HEAD --test true --yes")
    commit(s, "Finish the first slice")
    s("slice start S2 --yes")
    s.go("shop.worktrees/S2")
    s.here.write({"src/coupon.py": "def redeem():\n    pass\n"})
    s.here.git("add", "src/coupon.py")
    s("slice finish S2 --test true --yes")
    s("pr-body --base main")
    s.go("shop")
    s("plan status")


@story
def context(s):
    cases = [{"task": "cut a release", "expect": ["release"]}]
    open_shop(s, {".handrail/skills/release/SKILL.md": SKILL})
    s.prepare(CENTS)
    s.prepare("decide 'Totals are integer cents' --affects src/price.py --yes")
    s("index")
    s("brief 'round the total price'")
    s("map --task 'round the total price'")
    s("map --level signatures src/price.py")
    s("why src/price.py")
    s("skills index")
    s("skills brief 'cut a release'")
    s("skills find announce")
    s("skills show release")
    s("skills why --task 'cut a release'")
    s.here.write({"cases.json": json.dumps(cases)})
    s("skills eval cases.json")
    s.here.write({"notes/deploy.md": "# Deploy\n\nUse this to deploy the shop.\n"})
    s("skills compile notes/deploy.md --yes")
    s("skills install release --harness codex --yes")
    s("graph lint")


@story
def local_models(s):
    commit(s, "Open the shop", SHOP | {"guide.md": "# Releases\n\nNever push to main.\n"})
    s.here.write({"src/mean.py": "def mean(values):\n    return sum(values) / 0\n"})
    s.here.git("add", "-A")
    s("review")
    s("review --block 'Divides by zero' --at src/mean.py:2")
    s("lessons list")
    candidate = s.prepare("lessons list")["candidates"][0]["id"]
    s(f"lessons review {candidate} --note 'Guard the divisor.' --yes")
    s("lessons")
    with Server() as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            settings = f'endpoint = "{server.url}"\nmodel = "talker"\nembed_model = "embedder"\n'
            s.here.write({"handrail.local.toml": f"[local]\n{settings}"})
            s("local doctor")
            s("index --embed")
            s("review --local")
            server.says = {"points": [{"first": 3, "last": 3, "text": "Never push to main."}]}
            s("distill guide.md")
        finally:
            server.shutdown()
            thread.join()


@story
def packs(s):
    open_shop(s)
    s("pack new house --source npm:@shop/house --yes")
    s.here.write({"house/rules/tabs.md": "# Tabs\n\n- Indent with spaces.\n"})
    s("pack lint house")
    s("pack add ./house --yes")
    s("pack list")
    s.here.write({"house/rules/tabs.md": "# Tabs\n\n- Indent with four spaces.\n"})
    s("pack update --yes")
    s.program("npm", "echo the-registry")
    s("pack publish house --yes")
    s("pack remove house --yes")


@story
def workspace(s):
    for name in ("till", "web"):
        s.here = s.repository(f"code/{name}")
        open_shop(s, {"handrail.toml": f'workspace = "{name}"\n'})
    s.go("code")
    s("compare -j 1")
    s("shared plan")
    s("shared install --yes")
    s("shared remove money --yes")
    (s.place / "code/web/AGENTS.md").unlink()
    s("upgrade --yes")


@story
def bench(s):
    history.start(s.here)
    history.fix(s.here, "tea")
    rule = '# Cents\n\n- Use cents. <!-- handrail-variants: say b="No floats." -->\n'
    s.here.write({"handrail.toml": SHOP["handrail.toml"], ".handrail/rules/cents.md": rule})
    s(f"bench mine --test '{history.COMMAND}' --jobs 1 --yes")
    agent(s, history.SOLVE)
    once = "--harness claude --jobs 1 --max-turns 2 --repeats 1"
    s(f"bench run --arm bare --arm current {once}")
    s(f"bench run --arm bare --arm current {once} --yes")
    s(f"bench ablate --rule cents {once} --yes")
    s(f"bench variants {once} --yes")
    s(f"bench probes --probe frozen-folder --arm current {once} --yes")
    s("bench report")


@story
def failures(s):
    commit(s, "Open the shop", SHOP)
    s("", 2)
    s("stauts", 2)
    s("status --nonsense", 2)
    s("recall --since soon", 2)
    s("goal", 2)
    s("goal start nothing", 2)
    s("show --id nothing")
    s("rules show nothing", 2)
    s("work switch nothing", 2)
    s("record --kind nonsense")
    s("plan next S9", 2)
    s.here.write({FILE: "schema: goal/v1\nid: g\n"})
    s("goal validate g", 1)
    s.here.write({"handrail.toml": "nonsense = 1\n"})
    s("sync", 3)
    s("doctor", 1)
    s.go("elsewhere")
    s("status", 2)
    s("init", 2)
    s.hook("outside a repository", "session-start", source="startup")
