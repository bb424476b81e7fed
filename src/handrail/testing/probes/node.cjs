// Makes node:test, jest, vitest and mocha write a journal of their tests. See testing/journal.py.
// Every node process of a check loads this file first.
"use strict";
const { openSync, readFileSync, readdirSync, writeSync } = require("fs");
const Module = require("module");
const path = require("path");
const { Readable } = require("stream");

const reports = process.env.HANDRAIL_TEST_REPORTS;
const script = process.argv[1] || "";
const { stringify } = JSON;

function startJournal(runner) {
  // A runner that the tests themselves start is not the check's.
  delete process.env.HANDRAIL_TEST_REPORTS;
  process.env.NODE_OPTIONS = (process.env.NODE_OPTIONS || "").replace(/--require=\S*\/node\/node\.cjs ?/, "");
  const name = `${process.pid}-${process.hrtime.bigint()}.jsonl`;
  const file = openSync(path.join(reports, name), "a", 0o600);
  const add = (entry) => writeSync(file, stringify(entry) + "\n");
  add({ runner, folder: process.cwd() });
  return add;
}

function textOf(file) {
  try {
    return readFileSync(file, "utf8");
  } catch {
    return "";
  }
}

function afterRequire(request, wrap) {
  const load = Module._load;
  Module._load = function (name) {
    const loaded = load.apply(this, arguments);
    return name === request && process.env.HANDRAIL_TEST_REPORTS ? wrap(loaded) : loaded;
  };
}

function watchJest(core) {
  async function runCLI(argv, ...rest) {
    if (argv.listTests) return core.runCLI(argv, ...rest);
    const add = startJournal("jest");
    const done = await core.runCLI(argv, ...rest);
    for (const { testFilePath: file, testResults, testExecError } of done.results.testResults) {
      if (testExecError) add({ file, outcome: "failed" });
      for (const { ancestorTitles, title, status } of testResults) {
        const outcome = status === "passed" || status === "failed" ? status : "skipped";
        add({ file, name: [...ancestorTitles, title].join(" > "), outcome });
      }
    }
    add({ end: !done.results.wasInterrupted });
    return done;
  }
  return { ...core, runCLI, __esModule: core.__esModule };
}

const PRINTERS = /(?:["'](?:default|verbose|dot|basic|github-actions)["'][\s,]*)+/.source;
const ONLY_PRINTERS = new RegExp(
  `\\breporters: *(?:[\\w.]+\\s*\\?\\s*\\[\\s*${PRINTERS}\\]\\s*:\\s*)?(\\[\\s*${PRINTERS}\\]|${PRINTERS})`,
);

// A reporter on the command line replaces the configured ones. Those that only print are named
// again. With any other the result is null, and the project is left alone.
function vitestReporters(configs) {
  const text = configs.map(textOf).join("\n");
  const mentions = text.match(/\breporters\b/g);
  if (!mentions) return ["default"];
  const found = mentions.length === 1 && ONLY_PRINTERS.exec(text);
  return found ? found[1].match(/[\w-]+/g) : null;
}

function watchVitest() {
  const words = process.argv.slice(2);
  const configs = readdirSync(".").filter((name) => /^vite(st)?\.config\./.test(name));
  const named = words.map((word) => word.replace(/^--config=/, ""));
  const hasOwn = words.some((word) => word.startsWith("--reporter"));
  if (words.some((word) => /^(list|bench|init|-h|--help|-v|--version)$/.test(word))) return;
  const kept = hasOwn ? [] : vitestReporters([...new Set([...configs, ...named])]);
  if (!kept) return;
  globalThis[Symbol.for("handrail.journal")] = startJournal("vitest");
  const ours = `--reporter=${path.join(__dirname, "vitest.mjs")}`;
  const dashes = process.argv.includes("--") ? process.argv.indexOf("--") : process.argv.length;
  process.argv.splice(dashes, 0, ...kept.map((name) => `--reporter=${name}`), ours);
}

function watchMocha(Mocha) {
  const { loadFilesAsync, run } = Mocha.prototype || {};
  if (!loadFilesAsync || Mocha.isWatched) return Mocha;
  Mocha.isWatched = true;
  let add, outermost;
  const begin = (mocha) => {
    if (!outermost) [outermost, add] = [mocha, startJournal("mocha")];
  };
  Mocha.prototype.loadFilesAsync = function () {
    begin(this);
    return loadFilesAsync.apply(this, arguments);
  };
  Mocha.prototype.run = function () {
    begin(this);
    const runner = run.apply(this, arguments);
    if (this !== outermost) return runner;
    const outcomes = { pass: "passed", fail: "failed", pending: "skipped" };
    for (const [event, outcome] of Object.entries(outcomes)) {
      runner.on(event, (test) => add({ file: test.file, name: test.fullTitle(), outcome }));
    }
    return runner.prependListener("end", () => add({ end: true }));
  };
  return Mocha;
}

// node:test counts a file that exits with 0 as a pass, so each file's own process is listened to.
function watchNodeTest() {
  const add = startJournal("node:test");
  const text = textOf(script);
  const names = [];
  let [queued, finished, failed, planned, ranOut] = [0, 0, false, false, false];

  const finish = (result) => (test) => {
    finished += 1;
    const outcome = test.skip || test.todo ? "skipped" : result;
    failed = failed || outcome === "failed";
    const hasOwnError = outcome === "failed" && test.details?.error?.failureType !== "subtestsFailed";
    if (test.details?.type === "suite" && !hasOwnError) return;
    add({ file: script, name: [...names.slice(0, test.nesting), test.name].join(" > "), outcome });
  };
  // The stream of results is not handed out, so it is caught as it emits its first event.
  const { emit } = Readable.prototype;
  Readable.prototype.emit = function () {
    if (this.constructor.name === "TestsStream") {
      delete Readable.prototype.emit;
      this.on("test:enqueue", () => (queued += 1));
      this.on("test:start", (test) => (names[test.nesting] = test.name));
      this.on("test:plan", (plan) => (planned = planned || plan.nesting === 0));
      this.on("test:pass", finish("passed"));
      this.on("test:fail", finish("failed"));
    }
    return emit.apply(this, arguments);
  };
  process.on("beforeExit", () => (ranOut = true));
  process.on("exit", (code) => {
    const exitsItself = text.includes("process.exit(") && finished >= queued;
    const ended = ranOut || planned || exitsItself;
    const isPlainTest = !queued && !text.includes("node:test") && text.includes("assert");
    if (code ? !failed : isPlainTest && ended) {
      add({ file: script, outcome: code ? "failed" : "passed" });
    }
    add({ end: Boolean(code) || ended });
  });
}

if (reports && require("worker_threads").isMainThread) {
  const startsTestFiles = process.execArgv.includes("--test");
  const isTestFile = process.env.NODE_TEST_CONTEXT || /["']node:test["']/.test(textOf(script));
  if (/(^|\/)(vitest(\.mjs)?|vite-plus-test\/dist\/cli\.js)$/.test(script)) watchVitest();
  else if (/(^|\/)_?mocha(\.js)?$/.test(script)) afterRequire("../mocha", watchMocha);
  else if (isTestFile && !startsTestFiles) watchNodeTest();
  else afterRequire("@jest/core", watchJest);
}
