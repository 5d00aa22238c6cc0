// An icicle from left to right: a column for each level, and heights in proportion to guarantees.
// Only boxes that can be seen are made, so its cost depends on the window and not on the tree.

const MIN_COLUMN = 220;
/** The first column holds one box, so it gets only this part of the width of the others. */
const FIRST_COLUMN = 0.6;
const MIN_BOX = 6;
// Heights of a box, in pixels.
const FITS_SMALL_PRINT = 12;
const FITS_LABEL = 17;
const FITS_BAR = 25;
const FITS_DETAILS = 42;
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
function tint(box, queue) {
  const branch = lineage(queue)[1];
  if (!branch) return;
  box.style.setProperty("--hue", HUES[branch.parent.children.indexOf(branch) % HUES.length]);
  box.classList.add("tinted");
}

/** Use against the guarantee. The part beyond it, which is borrowed, has its own colour. */
function useBar(lane, id) {
  const [used, guaranteed] = [lane.used[id], lane.guaranteed[id]];
  const part = (className, amount) => {
    const bar = element("i", { className });
    bar.style.width = `${(100 * amount) / Math.max(used, guaranteed, 1)}%`;
    return bar;
  };
  const within = Math.min(used, guaranteed);
  return element("span", { className: "use" }, part("used", within), part("borrowed", used - within));
}

function queueBox({ queue, height }, lane) {
  const { id, tags } = queue;
  const [amount, shift] = [figure(lane, lane.guaranteed[id]), change(lane, id)];
  const use = lane.used && `${figure(lane, lane.used[id])} used`;
  const details = [shift?.text, use, `max ${figure(lane, lane.max[id])}`].filter(Boolean);
  const fault = tags.find((tag) => tag === "error" || tag === "warning");
  const title = [`${queue.path}: ${amount} guaranteed`, ...details, ...tags].join(", ");
  const box = element("button", { title, ariaLabel: title });
  box.dataset.path = queue.path;
  if (height >= FITS_SMALL_PRINT) {
    const mark = fault && element("span", { className: `mark ${fault}` }, "!");
    const edit = tags.find((tag) => ["edited", "added", "moved"].includes(tag));
    const name = element("b", {}, mark, queue.name, edit && element("em", {}, ` ${edit}`));
    const brief = shift && height < FITS_DETAILS ? `${amount} (${shift.size})` : amount;
    box.append(element("span", { className: "line" }, name, element("span", {}, brief)));
  }
  if (height >= FITS_DETAILS) box.append(element("small", {}, details.join(" · ")));
  if (lane.used && height >= FITS_BAR) box.append(useBar(lane, id));
  if (shift) box.style.setProperty("--strength", Math.min(1, Math.sqrt(shift.part * 2)));
  box.classList.add(...[shift?.kind, fault && `has-${fault}`].filter(Boolean));
  return box;
}

function restBox({ count, amount, height }, lane) {
  const [name, total] = [plural(count, "small queue"), figure(lane, amount)];
  const line = element("span", { className: "line" }, element("b", {}, name), element("span", {}, total));
  const title = `${name}: ${total} guaranteed`;
  return element("button", { className: "rest", title, ariaLabel: title }, height >= FITS_SMALL_PRINT && line);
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
  const span = FIRST_COLUMN + boxes.at(-1).column;
  const edge = (column) => (100 * Math.max(0, column - 1 + FIRST_COLUMN)) / span;
  for (const box of boxes) {
    box.element = box.queue ? queueBox(box, lane) : restBox(box, lane);
    box.element.tabIndex = box.parent ? -1 : 0;
    box.element.classList.toggle("thin", box.height < FITS_BAR);
    box.element.classList.toggle("tiny", box.height < FITS_LABEL);
    if (!lane.before) tint(box.element, box.queue ?? box.parent.queue);
    const [left, width] = [`${edge(box.column)}%`, `${edge(box.column + 1) - edge(box.column)}%`];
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
