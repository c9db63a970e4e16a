// Paints a control-flow graph that has been laid out already.

import { svg } from "./dom.js";
import { heatClass } from "./heat.js";

const PICTURE_MARGIN = 28;
/** These two are the layout's. */
const HEADER_RING = 4;
const TEXT_LINE = 15;
const HALO = 9;
const NARROWEST_SPREAD = 0.7;

/**
 * @param {Plate} plate
 * @returns {[number, number]}
 */
export function middleOf({ rect: [x, y, width, height] }) {
  return [x + width / 2, y + height / 2];
}

/**
 * @param {Plate} plate
 * @param {string} kind
 * @param {number} inset
 * @param {number} rx
 */
function plateRect({ rect: [x, y, width, height] }, kind, inset, rx) {
  const size = { width: width - 2 * inset, height: height - 2 * inset };
  return svg("rect", { class: kind, x: x + inset, y: y + inset, ...size, rx });
}

/** @param {Plate} plate */
function plateText(plate) {
  const [x, middle] = middleOf(plate);
  const top = middle - (TEXT_LINE * (plate.lines.length - 1)) / 2 + 4;
  return plate.lines.map((line, at) => svg("text", { x, y: top + at * TEXT_LINE }, line));
}

/**
 * Spreads the heats of the blocks that are drawn over the scale, or a hot part would be all one colour.
 * @param {Plate[]} boxes
 * @returns {(heat: number | null) => string}
 */
function spreadHeat(boxes) {
  const least = Math.min(NARROWEST_SPREAD, ...boxes.map((box) => box.heat ?? 1));
  const spread = (/** @type {number} */ heat) => Math.max(0, (heat - least) / (1 - least)) ** 1.5;
  return (heat) => heatClass(heat === null ? null : 0.1 + 0.8 * spread(heat));
}

/**
 * @param {Wire} wire
 * @param {string} paint
 */
function wireShape({ line, arrow, width, heat, back }, paint) {
  return svg(
    "g",
    `wire ${back ? "back" : paint} ${heat === null ? "idle" : ""}`,
    svg("path", { d: line, "stroke-width": width }),
    arrow && svg("path", { class: "arrow", d: arrow }),
  );
}

/**
 * @param {GraphLevel} level
 * @param {(box: number) => string | null} linkOf
 */
export function drawGraph({ plan, loops }, linkOf) {
  const paint = spreadHeat(plan.boxes);
  const headers = new Set(loops.map((cycle) => cycle.header));
  const blocks = plan.boxes.map((plate, at) =>
    svg(
      "a",
      { class: `block ${paint(plate.heat)}`, href: linkOf(at) },
      headers.has(at) && plateRect(plate, "ring", 1, 9),
      plateRect(plate, "body", headers.has(at) ? HEADER_RING : 0, 6),
      plateText(plate),
    ),
  );
  const labels = plan.labels.map((plate) =>
    svg("g", "label", plateRect(plate, "", 0, 7), plateText(plate)),
  );
  const halos = svg("g");
  const size = [plan.width, plan.height].map((length) => length + 2 * PICTURE_MARGIN);
  const viewBox = [-PICTURE_MARGIN, -PICTURE_MARGIN, ...size].join(" ");
  const picture = svg(
    "svg",
    { class: "graph", viewBox },
    halos,
    plan.wires.map((wire) => wireShape(wire, paint(wire.heat))),
    blocks,
    labels,
  );

  /** @param {Cycle | undefined} cycle The loop whose blocks are to stand out. */
  const markLoop = (cycle) => {
    const members = cycle?.members ?? [];
    halos.replaceChildren(...members.map((at) => plateRect(plan.boxes[at], "halo", -HALO, 14)));
    blocks.forEach((block, at) =>
      block.classList.toggle("outside", Boolean(cycle) && !members.includes(at)),
    );
  };
  return { picture, markLoop };
}
