"use strict";
// Recorded text reaches the page as text nodes only. The policy forbids every other way.

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const byId = (id) => document.getElementById(id);
const figure = (number) => number.toLocaleString("en");
function when(time) {
  const isDay = time.length === "2026-01-31".length; // an ADR has no time of day, and may have no date
  const style = isDay ? { timeZone: "UTC" } : { timeStyle: "long" };
  return time ? new Date(time).toLocaleString("en-GB", { dateStyle: "medium", ...style }) : "undated";
}
const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children.filter(Boolean));
  return element;
}

function shape(tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

/** Shows the first few of `items` that match, and more on request. */
function pager(host, items, { size, textOf, draw, focus }) {
  const more = make("button", "more");
  const none = make("p", "empty", "Nothing here matches.");
  const texts = new Map();
  let matches, limit;
  host.after(more, none);

  function show() {
    draw(matches.slice(0, limit));
    host.hidden = !(none.hidden = matches.length > 0);
    more.hidden = matches.length <= limit;
    more.textContent = `Show more (${figure(matches.length - limit)} left)`;
  }
  more.onclick = () => {
    const next = matches[limit];
    limit += Math.max(2 * size, Math.min(limit, 500));
    show();
    focus(next);
  };
  function has(item, word) {
    if (!texts.has(item)) texts.set(item, fold(textOf(item)));
    return texts.get(item).includes(word);
  }
  return {
    find(words, wanted = () => true) {
      matches = items.filter((item) => wanted(item) && words.every((word) => has(item, word)));
      limit = size;
      show();
      return matches;
    },
    /** Pages on as far as the item, and says whether it is among the matches. */
    reveal(item) {
      const needed = matches.indexOf(item) + 1;
      if (needed > limit) {
        limit = needed;
        show();
      }
      return needed > 0;
    },
  };
}

function focusOn(element) {
  const target = element.querySelector(":scope > summary") ?? element;
  if (target.tabIndex < 0) target.tabIndex = -1;
  target.focus({ preventScroll: true });
}

/** Of a session that a search found, opens the turns that hold any of the words. */
function narrow(item, words) {
  const parts = all("[data-part]", item);
  const hits = parts.filter((part) => words.some((word) => fold(part.textContent).includes(word)));
  for (const part of parts) part.hidden = hits.length > 0 && !hits.includes(part);
  if (hits.length || "found" in item.dataset) item.open = item.toggleAttribute("data-found", hits.length > 0);
}

function staticList(host) {
  const items = all("[data-item]", host);
  let sought = [];
  const pages = pager(host, items, {
    size: Number(host.dataset.list),
    textOf: (item) => item.textContent,
    draw(shown) {
      const visible = new Set(shown);
      for (const item of items) item.hidden = !visible.has(item);
      for (const item of shown) narrow(item, sought);
      host.dataset.paged = "";
    },
    focus(item) {
      focusOn(item);
      item.scrollIntoView({ block: "nearest" });
    },
  });
  return {
    search: (words) => pages.find((sought = words)),
    reveal: (id) => (pages.reveal(byId(id)) ? byId(id) : null),
    first: () => items.find((item) => !item.hidden),
  };
}

// The decision graph: a row for each entry, newest first, and an arc for each link between two.

const ROW = 56; // as .node in the style sheet
const GUTTER = 44;
const LINEAGE = 8;
const LINKS = { influences: "rests on", supersedes: "supersedes", invalidates: "retracts" };
const BACKLINKS = { influences: "supports", supersedes: "superseded by", invalidates: "retracted by" };
const MOST_LINKS = 12;
const isRetired = (entry) => entry.standing && entry.standing !== "proposed";
const FILTERS = {
  all: () => true,
  standing: (entry) => !entry.standing && entry.kind !== "retraction",
  stale: (entry) => entry.stale,
  withdrawn: isRetired,
};

function readEntries() {
  const entries = JSON.parse(byId("entries").textContent);
  entries.forEach((entry, position) => {
    Object.assign(entry, { position, near: [], cited: [] });
    entry.anchor = `entry-${entry.id}`;
  });
  for (const entry of entries) {
    entry.links = (entry.links ?? []).map(([type, position]) => ({ type, to: entries[position] }));
    for (const { type, to } of entry.links.filter((link) => link.to)) {
      entry.near.push(to);
      to.near[type === "influences" ? "push" : "unshift"](entry); // what replaced it is nearest
      to.cited.push({ type, to: entry });
    }
  }
  const anchors = new Set();
  for (const entry of entries) {
    if (anchors.has(entry.anchor)) entry.anchor += `.${entry.position}`;
    anchors.add(entry.anchor);
    const replacing = () => entry.cited.filter(({ type }) => type === "supersedes").map(({ to }) => to);
    for (const to of (entry.successors ?? []).map((position) => entries[position])) {
      if (!replacing().includes(to)) entry.cited.push({ type: "supersedes", to });
    }
    if (entry.standing === "superseded" && !replacing().length) entry.cited.push({ type: "supersedes" });
  }
  return entries;
}

const tone = (entry) => (entry.standing === "invalidated" ? "bad" : entry.stale ? "warn" : "plain");

function badge(entry) {
  const word = entry.standing ?? (entry.stale && "stale");
  return word && make("span", `badge ${tone(entry)}`, word);
}

function arcs(shown) {
  const rows = new Map(shown.map((entry, row) => [entry, row]));
  const middle = (entry) => (rows.get(entry) + 0.5) * ROW;
  const x = GUTTER - 8;
  const drawing = shape("svg", { width: GUTTER, height: shown.length * ROW, "aria-hidden": true });
  for (const entry of shown) {
    for (const { type, to } of entry.links.filter((link) => rows.has(link.to))) {
      const reach = x - Math.min(40, 12 + 8 * Math.abs(rows.get(to) - rows.get(entry)));
      const [from, until] = [middle(entry), middle(to)];
      const d = `M${x} ${from}C${reach} ${from} ${reach} ${until} ${x} ${until}`;
      drawing.append(shape("path", { d, class: type }));
    }
  }
  for (const entry of shown) {
    const look = `${tone(entry)} ${entry.standing ? "hollow" : ""}`;
    drawing.append(shape("circle", { cx: x, cy: middle(entry), r: 4.5, class: look }));
  }
  return drawing;
}

function graph(shown, choose) {
  const buttons = shown.map((entry) => {
    const gist = (entry.fields.chosen ?? entry.fields.why ?? entry.fields.about ?? [])[0];
    const kind = entry.kind === "decision" && gist ? "" : entry.kind;
    const under = make("small", "", [kind, gist].filter(Boolean).join(" · "));
    const words = make("span", "", make(isRetired(entry) ? "s" : "span", "", entry.title), under);
    const button = make("button", "node", words, badge(entry));
    button.dataset.position = entry.position;
    button.onclick = () => choose(entry);
    return button;
  });
  const box = make("div", "graph", ...buttons, arcs(shown));
  box.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    buttons[buttons.indexOf(event.target) + step]?.focus();
  };
  return box;
}

/** The entries connected to this one, the nearest first. */
function connected(entry) {
  const found = new Set([entry]);
  for (const next of found) next.near.forEach((other) => found.add(other));
  return [...found];
}

function linkTo(entry) {
  if (!entry) return "an entry that is not shown";
  const chosen = entry.fields.chosen?.[0];
  const link = make("a", "", entry.title, chosen && chosen.length < 80 && ` → ${chosen}`);
  link.href = `#${encodeURIComponent(entry.anchor)}`;
  return link;
}

function linked(links, labels, types) {
  return types.flatMap((type) => {
    const found = links.filter((link) => link.type === type).map(({ to }) => linkTo(to));
    const left = found.length - MOST_LINKS;
    if (left > 0) found.splice(MOST_LINKS, left, `and ${figure(left)} more`);
    return found.length ? [[labels[type], found]] : [];
  });
}

function describe(entry, choose) {
  const fields = [
    ...linked(entry.cited, BACKLINKS, ["supersedes", "invalidates"]),
    ...Object.entries(entry.fields),
    ...linked(entry.links, LINKS, Object.keys(LINKS)),
    ...linked(entry.cited, BACKLINKS, ["influences"]),
  ];
  const rows = fields.flatMap(([label, values]) => [
    make("dt", "", label),
    ...values.map((value) => make("dd", "", value)),
  ]);
  const parts = [
    make("header", "", make("h3", "", entry.title), badge(entry)),
    make("p", "quiet", `${entry.kind} · ${when(entry.time)} · `, make("code", "", entry.id)),
    entry.stale && make("p", "note", `${entry.stale}. Check that this still holds.`),
    make("dl", "", ...rows),
  ];
  const family = connected(entry);
  if (family.length > 1) {
    const nearest = family.slice(0, LINEAGE).sort((a, b) => a.position - b.position);
    const cut = family.length > LINEAGE ? `: the nearest ${LINEAGE} of ${figure(family.length)}` : "";
    parts.push(make("h4", "", `Connected entries${cut}`), graph(nearest, choose));
  }
  return parts.filter(Boolean);
}

function decisionList(host, detail) {
  const entries = readEntries();
  const filters = all("[data-filter]");
  let selected, filter = "all", sought = [];

  function mark() {
    for (const button of all(".node")) {
      button.setAttribute("aria-current", Number(button.dataset.position) === selected?.position);
    }
  }
  function select(entry) {
    selected = entry;
    detail.hidden = !entry;
    detail.replaceChildren(...(entry ? describe(entry, choose) : []));
    mark();
  }
  function choose(entry) {
    const wasInside = detail.contains(document.activeElement);
    if (entry !== selected || !location.hash) remember(entry.anchor, box.value);
    select(entry);
    if (wasInside || getComputedStyle(detail).position !== "sticky") detail.focus();
  }
  const pages = pager(host, entries, {
    size: 10,
    textOf: (e) => [e.id, e.kind, e.title, e.standing, e.stale, Object.values(e.fields)].join(" "),
    draw(shown) {
      host.replaceChildren(graph(shown, choose));
      mark();
    },
    focus: (entry) => host.querySelector(`[data-position="${entry.position}"]`).focus(),
  });
  function search(words) {
    const matches = pages.find((sought = words), FILTERS[filter]);
    for (const b of filters) b.setAttribute("aria-pressed", b.dataset.filter === filter);
    select(matches[0]);
    return matches;
  }
  for (const button of filters) {
    button.lastChild.textContent = figure(entries.filter(FILTERS[button.dataset.filter]).length);
  }
  for (const control of all("[data-filter], [data-show]")) {
    control.onclick = () => {
      filter = control.dataset.filter ?? control.dataset.show;
      search(sought);
    };
  }
  return {
    search(words) {
      filter = "all"; // a search must not miss what a filter hides
      return search(words);
    },
    reveal(id) {
      const entry = entries.find((each) => each.anchor === id);
      if (!entry) return null;
      select(entry);
      return detail;
    },
    first: () => host.querySelector(".node"),
  };
}

// The page. The address names what is shown, and each step of the history keeps its search.

const lists = all("[data-list]").map((host) => [host.closest("section"), staticList(host)]);
if (byId("graph")) lists.push([byId("decisions"), decisionList(byId("graph"), byId("detail"))]);
const box = byId("search");
let searched;

function search(text) {
  if (text === searched) return;
  box.value = searched = text;
  const words = fold(text).split(/\s+/).filter(Boolean);
  const hits = new Map(lists.map(([section, list]) => [section, list.search(words).length]));
  for (const section of all("main > section")) {
    section.hidden = words.length > 0 && !hits.get(section);
    const count = document.querySelector(`[data-hits="${section.id}"]`);
    count.textContent = words.length ? figure(hits.get(section) ?? 0) : "";
  }
  const total = [...hits.values()].reduce((sum, count) => sum + count, 0);
  const said = `${total ? figure(total) : "No"} ${total === 1 ? "match" : "matches"}`;
  byId("found").textContent = words.length ? `${said} for “${text.trim()}”` : "";
  byId("summary").hidden = words.length > 0;
}

function remember(id, text) {
  history.pushState({ text }, "", `#${encodeURIComponent(id)}`);
}

function idIn(hash) {
  try {
    return decodeURIComponent(hash.slice(1));
  } catch {
    return "";
  }
}

function arrive({ scroll }) {
  search(history.state?.text ?? "");
  const id = idIn(location.hash);
  const target = lists.map(([, list]) => list.reveal(id)).find(Boolean) ?? byId(id);
  if (!target) return;
  if (target.matches("details")) target.open = true;
  focusOn(target);
  if (scroll) target.scrollIntoView({ block: target === byId("detail") ? "nearest" : "start" });
}

function type(text) {
  if (searched || location.hash === "#search") history.replaceState({ text }, "", "#search");
  else remember("search", text);
  search(text);
  scrollTo(0, 0);
}

document.onclick = (event) => {
  const link = event.target.closest("a[href^='#']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const id = idIn(link.hash);
  remember(id, link.closest("nav") && !byId(id).hidden ? box.value : "");
  arrive({ scroll: true });
};
// The browser restores the scroll of a step that we made, but an address that was typed has none.
onpopstate = (event) => arrive({ scroll: !event.state && Boolean(location.hash) });
box.oninput = () => type(box.value);
box.onkeydown = (event) => {
  if (event.key !== "Enter" || !box.value.trim()) return;
  event.preventDefault();
  const section = all("main > section").find((each) => !each.hidden);
  const first = lists.find(([owner]) => owner === section)?.[1].first();
  if (first) focusOn(first);
};
document.onkeydown = (event) => {
  if (event.key === "/" && event.target !== box) {
    event.preventDefault();
    box.focus();
  } else if (event.key === "Escape" && box.value) {
    type("");
  }
};

const THEME = "handrail-theme";
const root = document.documentElement;
/** A browser may refuse storage to a local file. */
function stored(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}
root.dataset.theme = stored((storage) => storage.getItem(THEME)) ?? "";
byId("theme").onclick = () => {
  root.dataset.theme = getComputedStyle(root).colorScheme === "dark" ? "light" : "dark";
  stored((storage) => storage.setItem(THEME, root.dataset.theme));
};
arrive({ scroll: true });
