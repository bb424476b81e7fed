// Written by `handrail init`. It passes OpenCode's events to `handrail-hook`; edits are replaced.
/* eslint-disable */
import { spawn, spawnSync } from "node:child_process";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";

const PROGRAM = "handrail-hook";
const SCOPE = [];
const TIMEOUT = 600_000;
const MISSING =
  "Handrail is missing or broken here, so its hooks are off. See: handrail doctor";

// The folders in which a project's copy of this file is loaded. There the user's copy is silent.
const served = (globalThis[Symbol.for("handrail.served")] ??= new Set());

// The sessions of one folder, and calls to the hook on their behalf.
const connect = (directory, show) => {
  const sessions = new Map();
  let warned = false;
  if (!SCOPE.length) served.add(directory);
  const yields = () => SCOPE.length && served.has(directory);

  const session = (id) => {
    if (!sessions.has(id)) sessions.set(id, { id, spent: new Map() });
    return sessions.get(id);
  };
  const top = (id) =>
    session(id).parent ? top(session(id).parent) : session(id);

  const spend = (owner, key, { tokens, cost }) => {
    const { input, output, reasoning, cache } = tokens;
    const sum = input + output + reasoning + cache.read + cache.write;
    top(owner).spent.set(key, { tokens: sum, cost });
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
    return [[event, "--harness", "opencode", ...SCOPE], input];
  };

  const understand = (stdout, id) => {
    try {
      const reply = JSON.parse(stdout);
      if (reply.notice) show(reply.notice, top(id));
      return reply;
    } catch {
      if (!warned) show(MISSING, top(id));
      warned = true;
      return {};
    }
  };

  // A program that was started from a desktop may lack the user's own folder on PATH.
  const PATH = [process.env.PATH, join(homedir(), ".local/bin")].join(
    delimiter,
  );
  const options = {
    cwd: directory,
    env: { ...process.env, PATH },
    timeout: TIMEOUT,
    stdio: ["pipe", "pipe", "ignore"],
  };

  const call = (event, id, fields) =>
    new Promise((resolve) => {
      if (yields()) return resolve("{}");
      const [args, input] = request(event, id, fields);
      const child = spawn(PROGRAM, args, options);
      let stdout = "";
      child.stdout.on("data", (chunk) => (stdout += chunk));
      child.on("error", () => resolve(""));
      child.on("close", () => resolve(stdout));
      child.stdin.on("error", () => {});
      child.stdin.end(input);
    })
      .catch(() => "")
      .then((stdout) => understand(stdout, id));

  const callAndWait = (event, id, fields) => {
    if (yields()) return {};
    const [args, input] = request(event, id, fields);
    const { stdout } = spawnSync(PROGRAM, args, { ...options, input });
    return understand(stdout, id);
  };

  return { sessions, session, top, spend, call, callAndWait };
};

const stopped = (s) => ({
  last_assistant_message: s.reply,
  stop_hook_active: !!s.blocked,
});

const paragraphs = (...texts) => texts.filter(Boolean).join("\n\n");

// OpenCode takes any exception as a denial, so only a real denial may throw.
const guarded = (handler) => async (input, output) => {
  let reply;
  try {
    reply = await handler(input, output);
  } catch {}
  if (reply?.deny) throw new Error(reply.deny);
};

// OpenCode 1.
const server = async ({ client, directory }) => {
  // `opencode run` exits as soon as the session is idle, which is too late to refuse a stop.
  const oneShot = process.argv.slice(2).includes("run");

  const show = (message) => {
    if (oneShot) console.error(message);
    else
      client.tui
        .showToast({ body: { message, variant: "info" } })
        .catch(() => {});
  };

  const { sessions, session, top, spend, call, callAndWait } = connect(
    directory,
    show,
  );

  const count = (info, owner = info.sessionID) => {
    if (info.tokens) spend(owner, info.id, info);
  };

  const countEarlier = async (id, owner) => {
    const path = { path: { id } };
    for (const { info } of (await client.session.messages(path)).data ?? [])
      count(info, owner);
    for (const child of (await client.session.children(path)).data ?? []) {
      await countEarlier(child.id, owner);
    }
  };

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
    if (!oneShot || !s.finished || s.parent || s.judged) return;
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
      s.waiting = paragraphs(s.waiting, reply.context);
    });
  };

  const onIdle = async (s) => {
    if (oneShot || !s.finished || s.parent || s.judged) return;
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
        oneShot && process.env.HANDRAIL_SENT_BACK ? { synthetic: true } : {};
      const parts = output.parts
        .filter((p) => p.type === "text")
        .map((p) => ({ ...p, ...mark }));
      const reply = await call("prompt-submit", s.id, { output: { parts } });
      const text = paragraphs(start.context, reply.context);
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
      const text = paragraphs(s.waiting, reply.context);
      s.waiting = "";
      if (text && Array.isArray(output.content))
        output.content.push({ type: "text", text });
      else if (text) output.output += `\n\n${text}`;
    },

    dispose: () => {
      for (const s of sessions.values()) {
        if (oneShot && s.unanswered) {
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

  return Object.fromEntries(
    Object.entries(handlers).map(([name, run]) => [name, guarded(run)]),
  );
};

// OpenCode 2.
const setup = async (host) => {
  const tell = (s, text, description) =>
    host.session.synthetic({
      sessionID: s.id,
      text,
      description,
      resume: false,
    });
  // Only a message can show a line. One that waits when a turn ends would start another turn.
  const show = (notice, s) => {
    if (s.isEnding) s.notice = notice;
    else tell(s, `Shown to the user: ${notice}`, notice).catch(() => {});
  };
  const { sessions, session, top, spend, call } = connect(
    host.location.directory,
    show,
  );
  // Unless it was started with `--standalone`, one service has every terminal's sessions.
  const shared_environment = !process.argv.includes("--stdio");

  const measure = async (info, owner = info.id) => {
    spend(owner, info.id, info);
    const children = await host.session.list?.({ parentID: info.id });
    for (const child of children?.data ?? [])
      if (child.parentID === info.id) await measure(child, owner);
  };

  const lookUp = async (sessionID) => {
    const info = await host.session.get({ sessionID });
    const s = session(sessionID);
    s.parent = info.parentID;
    s.isUsed = info.tokens.output > 0;
    if (s.parent && !sessions.has(s.parent)) await lookUp(s.parent);
    if (!s.parent) await measure(info);
    return s;
  };

  const onPrompt = async ({ sessionID, prompt }) => {
    const s = await lookUp(sessionID);
    if (s.parent) return;
    const source = s.isUsed ? "resume" : "startup";
    const start = s.started
      ? {}
      : await call("session-start", s.id, { source, shared_environment });
    s.started = true;
    s.blocked = "";
    const output = { parts: [{ type: "text", text: prompt.text }] };
    const reply = await call("prompt-submit", s.id, { output });
    const text = paragraphs(start.context, reply.context);
    if (text) await tell(s, text);
  };

  // The turn waits for this, and goes on if a message has been sent by then.
  const onIdle = async ({ sessionID, background = [] }) => {
    const s = await lookUp(sessionID);
    if (s.parent) return;
    s.isEnding = true;
    const messages = await host.session.context({ sessionID });
    const last = messages.findLast((message) => message.type === "assistant");
    s.reply = textOf(last?.content);
    const running = background.map((job) => job.id ?? job.kind);
    s.blocked = (await call("stop", s.id, { ...stopped(s), running })).block;
    if (!s.blocked) return;
    const description = s.notice || s.blocked.split("\n")[0];
    s.isEnding = s.notice = undefined;
    await host.session.synthetic({ sessionID, text: s.blocked, description });
  };

  const beforeTool = async ({ sessionID, tool, input: args }) => {
    if (!sessions.has(sessionID)) await lookUp(sessionID).catch(() => {});
    return call("pre-tool-use", sessionID, {
      input: { tool, args },
      shared_environment,
    });
  };

  const afterTool = async (event) => {
    const s = session(event.sessionID);
    const input = { tool: event.tool, args: event.input };
    if (event.status === "error") {
      const reply = await call("post-tool-failure", s.id, {
        input,
        error: event.error.message,
      });
      s.waiting = paragraphs(s.waiting, reply.context);
      return;
    }
    const { content, metadata } = event.result;
    const output = {
      output: event.result.output?.output ?? textOf(content),
      metadata: { exit: metadata?.exit },
    };
    const reply = await call("post-tool-use", s.id, { input, output });
    const text = paragraphs(s.waiting, reply.context);
    s.waiting = "";
    if (text)
      event.result = {
        ...event.result,
        content: [...blocks(content), ...blocks(text)],
      };
  };

  const onEvent = async ({ type, data }) => {
    // Every folder's events come here, and only this folder's sessions are known.
    const s = sessions.get(data?.sessionID);
    if (!s || s.parent) return;
    if (type === "session.compaction.started")
      s.compacting = call("pre-compact", s.id, {});
    if (type === "session.compaction.failed") s.compacting = undefined;
    if (type === "session.execution.interrupted") {
      s.isEnding = true;
      await call("stop", s.id, { status: "aborted" });
    } else if (type === "session.execution.succeeded") {
      if (!s.isEnding) await onIdle(data); // the idle hook is experimental, and may not have run
    } else return;
    const { notice } = s;
    s.isEnding = s.notice = undefined;
    if (notice) show(notice, s);
  };

  const onRequest = async ({ sessionID, system }) => {
    const s = sessions.get(sessionID);
    // The event that a compaction has ended may come after the next request.
    if (s?.compacting) {
      const start = () => call("session-start", s.id, { source: "compact" });
      s.afterCompaction = s.compacting.then(start);
      s.compacting = undefined;
    }
    const reply = await s?.afterCompaction;
    if (reply?.context) system.push(...blocks(reply.context));
  };

  await host.tool.hook("execute.before", guarded(beforeTool));
  await host.tool.hook("execute.after", guarded(afterTool));
  await host.session.hook("prompt", guarded(onPrompt));
  await host.session.hook("context", guarded(onRequest));
  await host.session.hook("experimental.idle", guarded(onIdle));

  const closing = new AbortController();
  const listen = async () => {
    for await (const event of host.event.subscribe({ signal: closing.signal }))
      onEvent(event).catch(() => {});
  };
  listen().catch(() => {});

  return async () => {
    closing.abort();
    if (!SCOPE.length) served.delete(host.location.directory);
    for (const s of sessions.values())
      if (s.started) await call("session-end", s.id, { reason: "exit" });
  };
};

const blocks = (content = []) =>
  typeof content === "string" ? [{ type: "text", text: content }] : content;

const textOf = (content) =>
  blocks(content)
    .filter((block) => block.type === "text")
    .map((block) => block.text)
    .join("\n");

// OpenCode 2 refuses a second plugin with the same id, and the user may have one of ours too.
export default {
  id: SCOPE.length ? "handrail-user" : "handrail",
  server,
  setup,
};
