// An icicle from left to right: a column for each level, and heights in proportion to guarantees.
// Only boxes that can be seen are made, so its cost depends on the window and not on the tree.

const MIN_COLUMN = 170;
const MIN_BOX = 6;
const ONE_LINE = 17;
const TWO_LINES = 42;
const HUES = [215, 165, 285, 45, 195, 325, 110, 255];

/** Boxes with `top` and `height` in pixels. One with `count` stands for the children too small to draw. */
function layOut(focus, lane, height, maxColumns) {
  const boxes = [{ queue: focus, column: 0, top: 0, height }];
  for (const parent of boxes) {
    const whole = parent.queue && lane.guaranteed[parent.queue.id];
    if (!whole || parent.column + 1 === maxColumns) continue;
    const rest = { count: 0, amount: 0, height: 0 };
    let top = parent.top;
    for (const queue of largestFirst(parent.queue.children, lane)) {
      const amount = lane.guaranteed[queue.id];
      const height = (parent.height * amount) / whole;
      if (height >= MIN_BOX) {
        boxes.push({ queue, parent, column: parent.column + 1, top, height });
        top += height;
      } else if (amount > 0) {
        Object.assign(rest, { count: rest.count + 1, amount: rest.amount + amount, height: rest.height + height });
      }
    }
    if (rest.height >= 2) boxes.push({ ...rest, parent, column: parent.column + 1, top });
  }
  return boxes;
}

/** Each child of the top has its own hue, which its subtree keeps at every zoom. */
function hue(queue) {
  const branch = lineage(queue)[1];
  return branch && HUES[branch.parent.children.indexOf(branch) % HUES.length];
}

/** Use against the guarantee. The part beyond it, which is borrowed, has its own colour. */
function useBar(lane, id) {
  const [used, guaranteed] = [lane.used[id], lane.guaranteed[id]];
  const part = (className, amount) => {
    const bar = element("i", { className });
    bar.style.width = `${(100 * amount) / Math.max(used, guaranteed, 1)}%`;
    return bar;
  };
  return element("span", { className: "use" }, part("used", Math.min(used, guaranteed)), part("borrowed", Math.max(0, used - guaranteed)));
}

function queueBox({ queue, height }, lane) {
  const { id, tags } = queue;
  const [amount, shift] = [figure(lane, lane.guaranteed[id]), change(lane, id)];
  const details = [shift?.text, lane.used && `${figure(lane, lane.used[id])} used`, `max ${figure(lane, lane.max[id])}`].filter(Boolean);
  const fault = tags.find((tag) => tag === "error" || tag === "warning");
  const title = [`${queue.path}: ${amount} guaranteed`, ...details, ...tags].join(", ");
  const box = element("button", { title, ariaLabel: title });
  box.dataset.path = queue.path;
  if (height >= ONE_LINE) {
    const name = element("b", {}, fault && element("span", { className: `mark ${fault}` }, "!"), queue.name);
    box.append(element("span", { className: "line" }, name, element("span", {}, amount)));
  }
  if (height >= TWO_LINES) box.append(element("small", {}, details.join(" · ")));
  if (lane.used && height >= ONE_LINE + 8) box.append(useBar(lane, id));
  if (shift) box.style.setProperty("--strength", Math.min(1, Math.sqrt(shift.part * 2)));
  const tint = lane.before ? undefined : hue(queue);
  if (tint !== undefined) box.style.setProperty("--hue", tint);
  box.classList.add(...[shift?.kind, tint !== undefined && "tinted", fault && `has-${fault}`].filter(Boolean));
  return box;
}

function restBox({ count, amount, height }, lane) {
  const [name, total] = [plural(count, "small queue"), figure(lane, amount)];
  const line = element("span", { className: "line" }, element("b", {}, name), element("span", {}, total));
  const title = `${name}: ${total} guaranteed`;
  return element("button", { className: "rest", title, ariaLabel: title }, height >= ONE_LINE && line);
}

function neighbour(boxes, box, key) {
  const column = boxes.filter((other) => other.column === box.column);
  return {
    ArrowUp: column[column.indexOf(box) - 1],
    ArrowDown: column[column.indexOf(box) + 1],
    ArrowLeft: box.parent,
    ArrowRight: boxes.find((other) => other.parent === box),
  }[key];
}

/** `zoom` is called with the queue to show. The chart is one stop of the Tab key. */
function drawChart(chart, focus, lane, zoom) {
  const hadFocus = chart.contains(document.activeElement);
  chart.classList.toggle("flat", !lane.guaranteed[focus.id] || !focus.children.length);
  const boxes = layOut(focus, lane, chart.clientHeight, Math.max(2, Math.floor(chart.clientWidth / MIN_COLUMN)));
  const columns = boxes.at(-1).column + 1;
  for (const box of boxes) {
    box.element = box.queue ? queueBox(box, lane) : restBox(box, lane);
    box.element.tabIndex = box.parent ? -1 : 0;
    box.element.classList.toggle("thin", box.height < ONE_LINE + 8);
    const [left, width] = [`${(100 * box.column) / columns}%`, `${100 / columns}%`];
    Object.assign(box.element.style, { left, width, top: `${box.top}px`, height: `${box.height}px` });
    box.element.onclick = () => {
      if (!box.parent) zoom(focus.parent ?? focus);
      else if (box.queue || box.parent.parent) zoom(box.queue ?? box.parent.queue);
      else document.querySelector("#children a").focus();
    };
    box.element.onkeydown = (event) => {
      if (!event.key.startsWith("Arrow") || event.altKey) return;
      event.preventDefault();
      neighbour(boxes, box, event.key)?.element.focus();
    };
  }
  chart.replaceChildren(...boxes.map((box) => box.element));
  if (hadFocus) boxes[0].element.focus();
}
