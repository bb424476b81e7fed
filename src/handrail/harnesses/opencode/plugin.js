// Written by `handrail init`. It passes OpenCode's events to `handrail-hook`; edits are replaced.
import { spawn, spawnSync } from "node:child_process";

const PROGRAM = "handrail-hook";
const TIMEOUT = 600_000;
const MISSING =
  "Handrail is missing or broken here, so its hooks are off. See: handrail doctor";
// `opencode run` exits as soon as the session is idle, which is too late to refuse a stop.
const ONE_SHOT = process.argv.slice(2).includes("run");

export const Handrail = async ({ client, directory }) => {
  const sessions = new Map();
  let warned = false;

  const session = (id) => {
    if (!sessions.has(id)) sessions.set(id, { id, spent: new Map() });
    return sessions.get(id);
  };
  const top = (id) =>
    session(id).parent ? top(session(id).parent) : session(id);

  const show = (message) => {
    if (ONE_SHOT) console.error(message);
    else
      client.tui
        .showToast({ body: { message, variant: "info" } })
        .catch(() => {});
  };

  const count = (info, id = info.sessionID) => {
    if (!info.tokens) return;
    const { input, output, reasoning, cache } = info.tokens;
    const tokens = input + output + reasoning + cache.read + cache.write;
    top(id).spent.set(info.id, { tokens, cost: info.cost });
  };

  const countEarlier = async (id, owner) => {
    const path = { path: { id } };
    for (const { info } of (await client.session.messages(path)).data ?? [])
      count(info, owner);
    for (const child of (await client.session.children(path)).data ?? []) {
      await countEarlier(child.id, owner);
    }
  };

  const request = (event, id, fields) => {
    const usage = { tokens: 0, cost: 0 };
    for (const { tokens, cost } of top(id).spent.values()) {
      usage.tokens += tokens;
      usage.cost += cost;
    }
    const who = {
      session_id: top(id).id,
      agent_id: session(id).parent ? id : "",
    };
    const input = JSON.stringify({ cwd: directory, usage, ...who, ...fields });
    return [[event, "--harness", "opencode"], input];
  };

  const understand = (stdout) => {
    try {
      const reply = JSON.parse(stdout);
      if (reply.notice) show(reply.notice);
      return reply;
    } catch {
      if (!warned) show(MISSING);
      warned = true;
      return {};
    }
  };

  const options = {
    cwd: directory,
    timeout: TIMEOUT,
    stdio: ["pipe", "pipe", "ignore"],
  };

  const call = (event, id, fields) =>
    new Promise((resolve) => {
      const [args, input] = request(event, id, fields);
      const child = spawn(PROGRAM, args, options);
      let stdout = "";
      child.stdout.on("data", (chunk) => (stdout += chunk));
      child.on("error", () => resolve(""));
      child.on("close", () => resolve(stdout));
      child.stdin.on("error", () => {});
      child.stdin.end(input);
    }).then(understand, () => understand(""));

  const callAndWait = (event, id, fields) => {
    const [args, input] = request(event, id, fields);
    return understand(spawnSync(PROGRAM, args, { ...options, input }).stdout);
  };

  const stopped = (s) => ({
    last_assistant_message: s.reply,
    stop_hook_active: !!s.blocked,
  });

  const sendBack = (s, reason, noReply) => {
    s.blocked = reason;
    if (!reason) return;
    s.unanswered = true;
    const parts = [
      { type: "text", text: reason, metadata: { handrail: true } },
    ];
    const body = { ...s.voice, noReply, parts };
    return client.session.prompt({ path: { id: s.id }, body });
  };

  // Nothing else runs while this waits, so the message usually arrives before the loop ends.
  const stopBeforeIdle = (s) =>
    sendBack(s, callAndWait("stop", s.id, stopped(s)).block, true);

  const onMessage = (info) => {
    if (info.role !== "assistant") return;
    count(info);
    const s = session(info.sessionID);
    if (s.message !== info.id) {
      Object.assign(s, { message: info.id, reply: "" });
      s.usedTool = s.unanswered = s.judged = false;
    }
    if (info.error?.name === "MessageAbortedError" && !s.parent && !s.judged) {
      s.judged = true;
      return call("stop", s.id, { status: "aborted" });
    }
    const final =
      info.finish && !["tool-calls", "unknown"].includes(info.finish);
    s.finished = final && !s.usedTool && !info.summary && !info.error;
    if (!ONE_SHOT || !s.finished || s.parent || s.judged) return;
    s.judged = true;
    return stopBeforeIdle(s);
  };

  const onPart = (part) => {
    const s = session(part.sessionID);
    if (part.messageID !== s.message) return;
    if (part.type === "text") s.reply = part.text;
    if (part.type !== "tool") return;
    s.usedTool = true;
    if (
      part.state.status !== "error" ||
      part.state.error?.startsWith("Handrail")
    )
      return;
    const input = { tool: part.tool, args: part.state.input };
    return call("post-tool-failure", s.id, {
      input,
      error: part.state.error,
    }).then((reply) => {
      s.waiting = [s.waiting, reply.context].filter(Boolean).join("\n\n");
    });
  };

  const onIdle = async (s) => {
    if (ONE_SHOT || !s.finished || s.parent || s.judged) return;
    s.judged = true;
    await sendBack(s, (await call("stop", s.id, stopped(s))).block, false);
  };

  const handlers = {
    event: ({ event: { type, properties } }) => {
      if (type === "session.created") {
        Object.assign(session(properties.info.id), {
          parent: properties.info.parentID,
          new: true,
        });
      }
      if (
        type === "session.compacted" &&
        !session(properties.sessionID).parent
      ) {
        const s = session(properties.sessionID);
        s.afterCompaction = call("session-start", s.id, { source: "compact" });
      }
      if (type === "message.updated") return onMessage(properties.info);
      if (type === "message.part.updated") return onPart(properties.part);
      if (type === "session.idle") return onIdle(session(properties.sessionID));
    },

    "chat.message": async (input, output) => {
      const s = session(input.sessionID);
      if (output.parts[0]?.metadata?.handrail) return;
      if (!s.new && !s.started) {
        s.parent = (
          await client.session.get({ path: { id: s.id } })
        ).data?.parentID;
        await countEarlier(s.id, s.id);
      }
      if (s.parent) return;
      const { agent, model, id } = output.message;
      Object.assign(s, {
        voice: { agent, model, variant: input.variant },
        blocked: "",
      });
      const source = s.new ? "startup" : "resume";
      const start = s.started
        ? {}
        : await call("session-start", s.id, { source });
      s.started = true;
      const mark =
        ONE_SHOT && process.env.HANDRAIL_SENT_BACK ? { synthetic: true } : {};
      const parts = output.parts
        .filter((p) => p.type === "text")
        .map((p) => ({ ...p, ...mark }));
      const reply = await call("prompt-submit", s.id, { output: { parts } });
      const text = [start.context, reply.context].filter(Boolean).join("\n\n");
      if (!text) return;
      const ids = {
        id: `${output.parts.at(-1).id}h`,
        sessionID: s.id,
        messageID: id,
      };
      output.parts.push({ ...ids, type: "text", text, synthetic: true });
    },

    "experimental.chat.system.transform": async (input, output) => {
      const reply = await sessions.get(input.sessionID)?.afterCompaction;
      if (reply?.context) output.system.push(reply.context);
    },

    "experimental.session.compacting": (input) =>
      call("pre-compact", input.sessionID, {}),

    "shell.env": (input, output) => {
      if (input.sessionID)
        output.env.OPENCODE_SESSION_ID = top(input.sessionID).id;
    },

    "tool.execute.before": (input, output) =>
      call("pre-tool-use", input.sessionID, { input, output }),

    "tool.execute.after": async (input, output) => {
      const s = session(input.sessionID);
      const result = {
        output: output.output,
        metadata: { exit: output.metadata?.exit },
      };
      const reply = await call("post-tool-use", s.id, {
        input,
        output: result,
      });
      const text = [s.waiting, reply.context].filter(Boolean).join("\n\n");
      s.waiting = "";
      if (text && Array.isArray(output.content))
        output.content.push({ type: "text", text });
      else if (text) output.output += `\n\n${text}`;
    },

    dispose: () => {
      for (const s of sessions.values()) {
        if (ONE_SHOT && s.unanswered) {
          // The loop ended before it saw the refusal, so a new run takes the session up.
          const json = process.argv.some((word) =>
            /^(--format=)?json$/.test(word),
          );
          const args = [
            "run",
            "--session",
            s.id,
            "--format",
            json ? "json" : "default",
          ];
          const stdio = ["pipe", "inherit", "inherit"];
          const env = { ...process.env, HANDRAIL_SENT_BACK: "1" };
          spawnSync(process.execPath, args, {
            cwd: directory,
            stdio,
            env,
            input: s.blocked,
          });
        } else if (s.started)
          callAndWait("session-end", s.id, { reason: "exit" });
      }
    },
  };

  // OpenCode takes any exception as a denial, so only a real denial may throw.
  const guarded = (handler) => async (input, output) => {
    let reply;
    try {
      reply = await handler(input, output);
    } catch {}
    if (reply?.deny) throw new Error(reply.deny);
  };
  return Object.fromEntries(
    Object.entries(handlers).map(([name, run]) => [name, guarded(run)]),
  );
};
