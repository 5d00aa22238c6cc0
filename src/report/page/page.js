// The controls and tables. What is shown lives in the address, so that Back works and a view can be linked to.

const ROWS_AT_ONCE = 50;
const part = (id) => document.getElementById(id);

/** Where the address does not say, a diff opens on the first tree, partition and resource that changes. */
function readView() {
  const asked = new URLSearchParams(location.hash.slice(1));
  const pick = (list, key, changes) => list.find((item) => item.name === asked.get(key)) ?? list.find(changes) ?? list[0];
  const changes = (lane) => lane.before?.some((amount, id) => amount !== lane.guaranteed[id]);
  const partitionChanges = ({ lanes }) => lanes.some(changes);
  const firstTree = () => trees.find(({ partitions }) => partitions.some(partitionChanges)) ?? trees[0];
  const queue = queuesByObject.get(asked.get("queue")) ?? firstTree().queues[0];
  const partition = pick(queue.tree.partitions, "partition", partitionChanges);
  return { queue, partition, lane: pick(partition.lanes, "resource", changes) };
}

function address(changes) {
  return `#${new URLSearchParams({ ...Object.fromEntries(new URLSearchParams(location.hash.slice(1))), ...changes })}`;
}

const go = (changes) => location.assign(address(changes));
const zoom = (queue) => go({ queue: queue.object });
const link = (queue, text) => element("a", { href: address({ queue: queue.object }) }, text);
const tagsOf = (queue) => queue.tags.map((tag) => element("span", { className: `tag ${tag}` }, tag));

function fillSelect(id, items, chosen) {
  part(id).replaceChildren(...items.map((item) => new Option(item.name, item.name, false, item === chosen)));
  part(id).parentElement.hidden = id === "tree" && items.length < 2;
}

/** Guarantee, max and use on one scale. */
function gauge(lane, id, scale) {
  const used = lane.used?.[id] ?? 0;
  const layers = { max: lane.max[id], guaranteed: lane.guaranteed[id], borrowed: used, used: Math.min(used, lane.guaranteed[id]) };
  const bars = Object.entries(layers).map(([className, amount]) => {
    const bar = element("i", { className });
    bar.style.width = `${Math.min(100, (100 * amount) / (scale || 1))}%`;
    return bar;
  });
  return element("span", { className: "gauge", ariaHidden: "true" }, bars);
}

const FIGURES = { before: "Before", guaranteed: "Guaranteed", max: "Max", used: "Used", pending: "Pending", fairShare: "Fair share" };
const figuresOf = (lane) => Object.entries(FIGURES).filter(([key]) => lane[key]);

/** Each row has `label()`, `lane`, `id` and `scale`. All lanes have the same figures, in the unit of `unitLane`. */
function table(title, rows, unitLane) {
  const figures = figuresOf(rows[0].lane);
  const hasChange = Boolean(rows[0].lane.before);
  const titles = [...figures.map(([, text]) => text), ...(hasChange ? ["Change"] : [])];
  const heads = titles.map((text) => element("th", { className: "figure" }, text));
  const head = element("tr", {}, element("th", {}, title), heads, element("td", { className: "wide" }));
  const row = ({ label, lane, id, scale }) => {
    const shift = change(lane, id);
    const cell = (tone, text) => element("td", { className: `figure ${tone}` }, text);
    const cells = figures.map(([key]) => cell(lane[key][id] ? "" : "faint", figure(unitLane, lane[key][id])));
    if (hasChange) cells.push(cell(shift?.kind ?? "", shift?.text));
    cells.forEach((made, index) => (made.dataset.title = titles[index]));
    const bars = element("td", { className: "wide" }, gauge(lane, id, scale));
    return element("tr", {}, element("td", { className: "name" }, label()), cells, bars);
  };
  const body = element("tbody", {});
  const more = element("button", { className: "more" });
  more.onclick = () => {
    body.append(...rows.slice(body.rows.length, body.rows.length * 3 + ROWS_AT_ONCE).map(row));
    more.textContent = `Show more (${plural(rows.length - body.rows.length, "queue")} left)`;
    more.hidden = body.rows.length === rows.length;
  };
  more.onclick();
  const grid = element("table", {}, element("thead", {}, head), body);
  return [element("div", { className: "card scroll" }, grid), more];
}

function queueTable(title, queues, lane, text) {
  const scale = queues.reduce((most, { id }) => Math.max(most, lane.max[id], lane.used?.[id] ?? 0), 0);
  const row = (queue) => ({ label: () => [link(queue, text(queue)), ...tagsOf(queue)], lane, id: queue.id, scale });
  return queues.length ? table(title, largestFirst(queues, lane).map(row), lane) : [];
}

function showFocus({ queue, lane }) {
  const trail = lineage(queue.parent).flatMap((above) => [link(above, above.name), " › "]);
  part("trail").replaceChildren(...trail, element("b", {}, queue.name), ...tagsOf(queue));
  const entry = (title, text, className = "") => element("div", {}, element("dt", {}, title), element("dd", { className }, text));
  const entries = figuresOf(lane).map(([key, title]) => entry(key === "guaranteed" ? `${title} ${lane.name}` : title, figure(lane, lane[key][queue.id])));
  if (lane.unit) entries.push(entry("Of the partition", percent(lane.guaranteed[queue.id], lane.total)));
  const shift = change(lane, queue.id);
  if (shift) entries.push(entry("Change", shift.text, shift.kind));
  part("figures").replaceChildren(...entries);
}

function showLegend({ lane }) {
  const keys = [["guaranteed", "guaranteed"], ["max", "max"]];
  if (lane.used) keys.push(["used", "used"], ["borrowed", "borrowed"]);
  if (lane.before) keys.unshift(["loss", "loses"], ["gain", "gains"]);
  const help = `Height is guaranteed ${lane.name}. Pick a queue to zoom in, and the first column to zoom out.`;
  const key = ([className, text]) => element("span", { className: "key" }, element("i", { className }), text);
  part("legend").replaceChildren(element("span", {}, help), element("span", {}, keys.map(key)));
}

function showTables({ queue, lane }) {
  const slices = lane.slices ?? [];
  const scale = Math.max(...slices.flatMap((slice) => [slice.max[queue.id], slice.used?.[queue.id] ?? 0]));
  const rows = slices.map((slice) => ({ label: () => slice.name, lane: slice, id: queue.id, scale }));
  part("slices").replaceChildren(...(rows.length ? table(`${queue.name} by sub-cluster`, rows, lane) : []));
  part("children").replaceChildren(...queueTable(`Queues in ${queue.name}`, queue.children, lane, (child) => child.name));
}

function showMatches() {
  const { queue, lane } = readView();
  const text = part("search").value.trim().toLowerCase();
  part("matches").hidden = !text;
  const isMatch = ({ path, object }) => path.toLowerCase().includes(text) || object.includes(text);
  const matches = text ? queue.tree.queues.filter(isMatch) : [];
  const tally = element("p", { role: "status", className: "faint" }, `${plural(matches.length, "queue")} found`);
  part("matches").replaceChildren(tally, ...queueTable("Queue", matches, lane, (match) => match.path));
}

function endSearch() {
  part("search").value = "";
  showMatches();
  part("chart").firstChild.focus({ preventScroll: true });
}

function show() {
  const view = readView();
  const followedLink = document.activeElement.matches("a");
  fillSelect("tree", trees, view.queue.tree);
  fillSelect("partition", view.queue.tree.partitions, view.partition);
  fillSelect("resource", view.partition.lanes, view.lane);
  for (const showPart of [showMatches, showFocus, showLegend, showTables]) showPart(view);
  drawChart(part("chart"), view.queue, view.lane, zoom);
  if (followedLink) part("chart").firstChild.focus();
}

function onKey(event) {
  if (event.key === "/" && event.target !== part("search")) {
    event.preventDefault();
    part("search").focus();
  } else if (event.key === "Escape" && (part("search").value || event.target === part("search"))) {
    endSearch();
  } else if (event.key === "Escape" && readView().queue.parent) {
    zoom(readView().queue.parent);
  } else if (event.key === "Enter" && event.target === part("search")) {
    event.preventDefault();
    part("matches").querySelector("a")?.click();
  }
}

function start() {
  part("tree").onchange = ({ target }) => zoom(trees[target.selectedIndex].queues[0]);
  part("partition").onchange = ({ target }) => go({ partition: target.value });
  part("resource").onchange = ({ target }) => go({ resource: target.value });
  part("search").oninput = showMatches;
  part("matches").onclick = (event) => {
    if (!event.target.matches("a")) return;
    event.preventDefault();
    location.assign(event.target.href);
    endSearch();
  };
  for (const item of document.querySelectorAll("#findings [data-kind=Queue]")) {
    const [queue, name] = [queuesByObject.get(item.dataset.name), item.querySelector("b")];
    if (queue) name.replaceChildren(link(queue, name.textContent));
  }
  addEventListener("keydown", onKey);
  addEventListener("hashchange", show);
  addEventListener("resize", () => drawChart(part("chart"), readView().queue, readView().lane, zoom));
  show();
}

part("explorer").hidden = trees.length === 0;
part("empty").hidden = trees.length > 0;
if (trees.length) start();
else document.querySelectorAll("header label, header input").forEach((control) => control.remove());
