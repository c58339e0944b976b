// Names and errors are users' text, so they only ever become text nodes.
"use strict";

const refreshMilliseconds = 2000;
const byId = (id) => document.getElementById(id);
const shown = new Map();
let latestRound = 0;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const bad = (text) => element("span", { className: "bad" }, text);
const note = (text) => element("p", { className: "quiet" }, text);
const keyOf = (item) => (item.namespace ? `${item.namespace}/${item.name}` : item.name);

function table(headings, rows) {
  const row = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  const all = element("table", {}, row("th", headings), ...rows.map((cells) => row("td", cells)));
  return element("div", { className: "scroll" }, all);
}

// Leaves an unchanged part alone, and a changed one scrolled as it was.
function show(id, data, render) {
  const text = JSON.stringify(data);
  if (shown.get(id) === text) return;
  shown.set(id, text);
  const scrollers = () => [...byId(id).querySelectorAll(".scroll")];
  const offsets = scrollers().map((part) => part.scrollTop);
  byId(id).replaceChildren(...render(data));
  scrollers().forEach((part, index) => (part.scrollTop = offsets[index] ?? 0));
}

async function ask(path, query = {}) {
  const response = await fetch(`api/${path}?${new URLSearchParams(query)}`);
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

function clusterRow(cluster) {
  const caches = cluster.caches.map((cache) => `${cache.kind} ${cache.problem ? `(${cache.problem})` : cache.objects}`);
  const health = cluster.problem ? bad(cluster.problem) : cluster.working ? "working" : "starting";
  const lag = cluster.lagSeconds ? `${cluster.lagSeconds.toFixed(1)} s` : "";
  const failing = cluster.failing ? bad(cluster.failing) : 0;
  return [cluster.name, health, cluster.keys, cluster.running, cluster.queued, failing, lag, caches.join(", ")];
}

function familyView(family) {
  const worstFirst = family.shards.toSorted((left, right) => Boolean(right.problem) - Boolean(left.problem));
  const clusters = [family.hub, ...worstFirst].filter(Boolean);
  const title = element("h3", {}, `${family.name}: ${family.phase} `, bad(family.problem));
  if (clusters.length === 0) return [title];
  const headings = ["Cluster", "Health", "Keys", "Running", "Queued", "Failing", "Lag", "Cached"];
  const warnings = [
    ...family.brakes.map(
      (brake) => `The brake holds ${brake.heldCopies} copies: ${brake.why}. To let them go: ${brake.release}`,
    ),
    ...family.shards.filter((shard) => shard.warning).map((shard) => `${shard.name}: ${shard.warning}`),
  ];
  return [title, ...warnings.map((text) => element("p", {}, bad(text))), table(headings, clusters.map(clusterRow))];
}

function objectsView({ total, items }) {
  if (total === 0) return [note("Nothing matches.")];
  const rows = items.map((item) => {
    const target = new URLSearchParams({ kind: item.kind || item.controller, namespace: item.namespace, name: item.name });
    const link = element("a", { href: `#${target}` }, keyOf(item));
    return [link, item.controller, item.cluster, item.state, bad(item.error)];
  });
  return [table(["Object", "Controller", "Cluster", "State", "Error"], rows), note(`${items.length} of ${total}`)];
}

function reconcilerView(reconciler) {
  const wait = reconciler.nextPassInSeconds;
  const next = wait === null ? "" : `, next pass in ${Math.ceil(wait)} s`;
  const title = element("h3", {}, `${reconciler.controller} on ${reconciler.cluster}: ${reconciler.state}${next} `);
  title.append(bad(reconciler.error));
  if (reconciler.passes.length === 0) return [title, note("None of its passes is recent enough to be kept.")];
  const rows = reconciler.passes.map((pass) => [
    pass.started.slice(11, 23),
    pass.cause,
    pass.reads.join("\n"),
    pass.writes.join("\n"),
    pass.error ? bad(`${pass.result}: ${pass.error}`) : pass.result,
    `${(pass.tookSeconds * 1000).toFixed(1)} ms`,
  ]);
  return [title, table(["Started (UTC)", "Woken by", "Read", "Wrote", "Result", "Took"], rows)];
}

function timelineView({ target, why }) {
  if (!why) return [];
  const title = element("h2", {}, `${target.kind ?? ""} ${keyOf(target)} `, element("a", { href: "#" }, "close"));
  if (why.reconcilers.length === 0) return [title, note("No controller knows of it.")];
  return [title, ...why.reconcilers.flatMap(reconcilerView)];
}

async function refresh() {
  const round = ++latestRound;
  const target = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  try {
    const [status, objects, why] = await Promise.all([
      ask("status"),
      ask("objects", { search: byId("search").value.trim(), failing: byId("failing").checked }),
      target.name ? ask("why", target) : null,
    ]);
    if (round !== latestRound) return;
    byId("process").textContent = `${status.version}, as ${status.identity}${status.dryRun ? ", in a dry run" : ""}`;
    byId("problem").textContent = status.problem;
    show("families", status.families, (families) => families.flatMap(familyView));
    show("objects", objects, objectsView);
    show("timeline", { target, why }, timelineView);
  } catch (error) {
    byId("problem").textContent = `No answer from the manager: ${error.message}`;
  }
}

async function keepRefreshing() {
  if (!document.hidden) await refresh();
  setTimeout(keepRefreshing, refreshMilliseconds);
}

byId("search").addEventListener("input", refresh);
byId("failing").addEventListener("change", refresh);
addEventListener("hashchange", () => refresh().then(() => scrollTo(0, 0)));
keepRefreshing();
