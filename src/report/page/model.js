// The trees of data.rs as linked queues, and figures as the command line prints them.

const trees = JSON.parse(document.getElementById("data").textContent);
const queuesByObject = new Map();

for (const tree of trees) {
  const above = [];
  tree.queues = tree.names.map((name, id) => {
    const parent = above[tree.levels[id] - 1];
    const path = parent ? `${parent.path}.${name}` : name;
    const queue = { tree, id, name, path, parent, object: tree.objects[id], tags: tree.tags[id], children: [] };
    parent?.children.push(queue);
    above[tree.levels[id]] = queue;
    queuesByObject.set(queue.object, queue);
    return queue;
  });
}

function lineage(queue) {
  const queues = [];
  for (let next = queue; next; next = next.parent) queues.unshift(next);
  return queues;
}

function largestFirst(queues, lane) {
  return [...queues].sort((a, b) => lane.guaranteed[b.id] - lane.guaranteed[a.id]);
}

/** The same rounding as `Unit::rounded`, and as `figures::percent` for a lane without a unit. */
function figure(lane, amount) {
  if (!lane.unit) return `${amount < 100 ? amount / 1e4 : Math.round(amount / 100) / 100}%`;
  let [step, suffix] = [lane.unit === "millicore" ? 1000 : 1, ""];
  if (lane.unit === "mebibyte" && amount > 0) {
    const isTebibytes = amount % 2 ** 20 === 0 || amount >= 10000 * 1024;
    [step, suffix] = amount < 1024 ? [1, "Mi"] : isTebibytes ? [2 ** 20, "Ti"] : [1024, "Gi"];
  }
  const scale = 10 ** Math.max(0, 4 - String(Math.floor(amount / step)).length);
  return `${Math.round((amount * scale) / step) / scale}${suffix}`;
}

function percent(part, whole) {
  const value = whole ? (100 * part) / whole : 0;
  return value > 0 && value < 0.05 ? "<0.1%" : `${Math.round(value * 10) / 10}%`;
}

/** In a diff: how a guarantee changes, or nothing if it does not. `part` is of the larger side. */
function change(lane, id) {
  const [before, after] = [lane.before?.[id], lane.guaranteed[id]];
  if (before === undefined || before === after) return undefined;
  const [sign, distance] = [after < before ? "−" : "+", Math.abs(after - before)];
  const size = sign + figure(lane, distance);
  const text = before ? `${size} (${sign}${percent(distance, before)})` : size;
  return { kind: after < before ? "loss" : "gain", size, text, part: distance / Math.max(before, after) };
}

/** Children that are strings become text nodes, so no name is ever parsed as HTML. */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat().filter(Boolean));
  return made;
}

const plural = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
