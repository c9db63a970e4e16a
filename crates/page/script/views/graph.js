import { Canvas } from "../canvas.js";
import { counts } from "../data.js";
import { button, fill, h } from "../dom.js";
import { drawGraph, middleOf } from "../drawing.js";
import { counted, percent, whole } from "../format.js";
import { heatLegend, largest } from "../heat.js";
import { actions, toAssembly, toFunction, toSource } from "../links.js";
import { paneHead, picker } from "../picker.js";
import { address } from "../route.js";
import { emptyState, segments, viewHead, whereabouts } from "../widgets.js";
import { NEEDS_COUNTS } from "./loops.js";

/**
 * @param {Graph} graph
 * @param {GraphLevel} level
 */
function extentOf({ blocks, forms }, { plan, share }) {
  const form = forms > 1 ? ` It was compiled in ${forms} forms, and this is the hottest.` : "";
  if (plan.boxes.length === blocks) return `All ${whole(blocks)} blocks.${form}`;
  const work = share === null ? "" : `, with ${percent(share)} of its work`;
  return `The hottest ${whole(plan.boxes.length)} of ${whole(blocks)} blocks${work}. “via 3” passes 3 that are left out.${form}`;
}

/**
 * Buttons that mark one loop each, the hottest first.
 * @param {GraphLevel} level
 * @param {Cycle | undefined} marked
 * @param {(cycle: Cycle | undefined) => void} choose
 */
function loopButtons({ loops, plan }, marked, choose) {
  const toRow = h("span");
  const ranked = loops.toSorted((a, b) => (a.row ?? Infinity) - (b.row ?? Infinity));
  const press = () => {
    buttons.forEach((it, at) => it.setAttribute("aria-pressed", String(ranked[at] === marked)));
    const row = marked?.row ?? null;
    fill(toRow, row !== null && h("a", { href: address("loops", { row }) }, "Show its trips"));
  };
  const buttons = ranked.map((cycle) => {
    const row = cycle.row === null ? null : counts.loops[cycle.row];
    const name = row?.line ? `line ${row.line}` : plan.boxes[cycle.header].lines[0];
    const share = typeof row?.share === "number" ? ` · ${percent(row.share)}` : "";
    return button("chip loop", `↻ ${name}${share}`, () => {
      marked = marked === cycle ? undefined : cycle;
      press();
      choose(marked);
    });
  });
  press();
  return loops.length > 0 && h("div", "toolbar loop-bar", "Loops", h("div", "", buttons), toRow);
}

/**
 * @param {Route} route
 * @param {Graph} graph
 * @param {GraphLevel} level
 */
function levelPane(route, graph, level) {
  const { program, name } = counts.functions[graph.fn];
  const { boxes } = level.plan;
  const { picture, markLoop } = drawGraph(level, (box) => {
    const place = level.places[box];
    return place && toSource({ program, file: place[0], line: place[1] });
  });
  const wanted = route.index("loop", counts.loops.length);
  const marked = level.loops.find((cycle) => wanted !== null && cycle.row === wanted);
  const most = largest(boxes, (box) => box.heat);
  const start = marked
    ? boxes[marked.header]
    : (boxes.find((box) => box.heat === most) ?? boxes[0]);
  const canvas = new Canvas(picture, `The control flow of ${name}`, middleOf(start));
  markLoop(marked);
  const choose = (/** @type {Cycle | undefined} */ cycle) => {
    route.set({ loop: cycle?.row });
    markLoop(cycle);
    if (cycle) canvas.centre(middleOf(boxes[cycle.header]));
  };
  const legend = [
    heatLegend(),
    h("span", "legend", h("i", "key ring"), "loop header"),
    h("span", "legend", h("i", "key back"), "back edge"),
  ];
  return [
    wanted !== null &&
      !marked &&
      h("p", "notice", "That loop's header is among the blocks that are left out."),
    loopButtons(level, marked, choose),
    h("div", "stage", canvas.element, canvas.controls),
    h("div", "toolbar foot", h("span", "extent", extentOf(graph, level)), legend),
  ];
}

/**
 * @param {Route} route
 * @param {Graph} graph
 */
function graphPane(route, graph) {
  const { levels, fn } = graph;
  const row = counts.functions[fn];
  const wanted = route.index("loop", counts.loops.length);
  const withLoop = levels.findIndex((it) =>
    it.loops.some((cycle) => wanted !== null && cycle.row === wanted),
  );
  const first = route.index("level", levels.length) ?? Math.max(0, withLoop);
  const body = h("div", "sheet", levelPane(route, graph, levels[first]));
  const names = levels.map(
    ({ plan }) => `${plan.boxes.length === graph.blocks ? "All" : "Hottest"} ${plan.boxes.length}`,
  );
  const choose = (/** @type {number} */ level) => {
    route.set({ level });
    fill(body, levelPane(route, graph, levels[level]));
  };
  const links = actions({
    Source: toSource(row),
    Function: toFunction(fn),
    Assembly: toAssembly(fn),
  });
  return [
    paneHead(
      row.name,
      whereabouts(row),
      levels.length > 1 && segments("Blocks", names, first, choose),
      links,
    ),
    body,
  ];
}

/** @param {Graph} graph */
function graphLabel({ fn, blocks }) {
  const { name, share, program } = counts.functions[fn];
  const where = counts.programs.length > 1 ? `${counts.programs[program].name} · ` : "";
  return { name, below: where + counted(blocks, "block"), share };
}

/** @type {View} */
export const graphView = {
  id: "graph",
  title: "Control flow",
  group: "Program",
  icon: "M5.5 1.5h5v3.5h-5zM1.5 11h5v3.5h-5zM9.5 11h5v3.5h-5zM8 5v3M4 11V8h8v3",
  needs: NEEDS_COUNTS,
  size: () => (counts.programs.length ? counts.graphs.length : undefined),
  render: (route) => [
    viewHead(
      "Control flow",
      "Each block has its runs and its line, and leads to its source. Each branch has the share of runs that took it.",
      "graph",
    ),
    counts.graphs.length === 0
      ? emptyState("Nothing to draw", "No function that ran has more than one block.")
      : picker(route, {
          name: "graph",
          plural: "functions",
          rows: counts.graphs,
          label: graphLabel,
          state: ["loop", "level"],
          show: (graph) => graphPane(route, graph),
        }),
  ],
};
