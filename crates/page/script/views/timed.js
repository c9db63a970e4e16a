// Compile time by file, function, header and template.

import { data } from "../data.js";
import { h } from "../dom.js";
import { duration, percent, whole } from "../format.js";
import { actions, toChange } from "../links.js";
import { numberColumn, shareColumn, table } from "../table.js";
import { detailHead, facts, section, viewHead } from "../widgets.js";

const NEEDS_TRACES = "traces from -ftime-trace";

/** @type {{id: TimedView, title: string, noun: string, times: string, caption: string, icon: string}[]} */
const TIMED = [
  {
    id: "files",
    title: "Files",
    noun: "file",
    times: "Compilations",
    caption: "The time of each compilation.",
    icon: "M3.5 1.5h6l3 3v10h-9zM9.5 1.5v3h3",
  },
  {
    id: "compiled",
    title: "By function",
    noun: "function",
    times: "Compilations",
    caption: "The time that passes spent on each function, in all files that compile it.",
    icon: "M11.5 2.5c-2.5 -.7-3.3 .5-3.6 2.5l-.8 6c-.3 2-1.1 3.2-3.6 2.5M4.5 6.5h6.5",
  },
  {
    id: "headers",
    title: "Headers",
    noun: "header",
    times: "Inclusions",
    caption: "A header's total has the headers that it includes, so totals overlap.",
    icon: "M6 2 5 14M11 2l-1 12M2.5 5.5h11M2.5 10.5h11",
  },
  {
    id: "templates",
    title: "Templates",
    noun: "template",
    times: "Instantiations",
    caption: "A template's total has those that it instantiates, so totals overlap.",
    icon: "M5.5 4 1.5 8l4 4M10.5 4l4 4-4 4",
  },
];

/**
 * @param {Timed[]} rows
 * @param {(typeof TIMED)[number]} kind
 * @returns {Column<Timed>[]}
 */
function timedColumns(rows, { title, noun, times }) {
  /** @type {Column<Timed>[]} */
  const parts = [
    numberColumn("Front end", (row) => row.frontEnd, undefined, duration),
    numberColumn("Optimiser", (row) => row.optimiser, undefined, duration),
    numberColumn("Codegen", (row) => row.codeGeneration, "Code generation", duration),
  ];
  /** @type {Column<Timed>[]} */
  const own = [
    numberColumn(
      "Self",
      (row) => row.own,
      `Without the ${title.toLowerCase()} within it`,
      duration,
    ),
  ];
  return [
    shareColumn("Share", rows, (row) => row.share, "Of all the compile time"),
    {
      id: "name",
      title: noun[0].toUpperCase() + noun.slice(1),
      width: "minmax(170px, 1fr)",
      text: (row) => row.name,
      cell: (row) => h("span", { class: "name", title: row.name }, row.name),
    },
    numberColumn("Total", (row) => row.total, undefined, duration),
    ...(rows.some((row) => row.own !== row.total) ? own : []),
    ...parts.filter((column) => rows.some((row) => column.number?.(row) !== null)),
    numberColumn("Count", (row) => row.count, times),
  ];
}

/**
 * @param {Timed} row
 * @param {(typeof TIMED)[number]} kind
 */
function timedDetail(row, { id, noun, times }) {
  const chain = row.chain.map((header) => h("div", "", h("span", "name", header)));
  return [
    detailHead(noun, row.name),
    actions({ Change: toChange(id, row.name) }),
    facts({
      Share: percent(row.share),
      Total: duration(row.total),
      Self: duration(row.own),
      [times]: whole(row.count),
    }),
    row.dearest && section("It took longest in", h("p", "symbol", row.dearest)),
    chain.length > 0 && section("Mostly included through", h("div", "related", chain)),
  ];
}

/** @type {View[]} */
export const timedViews = TIMED.map((kind) => {
  const { id, title, noun, caption, icon: picture } = kind;
  const rows = data.passes?.[id] ?? [];
  return {
    id,
    title,
    group: "Compiler",
    icon: picture,
    needs: id === "files" ? "the output of -ftime-report or -ftime-trace" : NEEDS_TRACES,
    size: () => rows.length || undefined,
    render: (route) => [
      viewHead(title, caption, id),
      table(route, {
        noun,
        rows,
        rowHeight: 34,
        columns: timedColumns(rows, kind),
        identity: (row) => row.name,
        words: (row) => row.name,
        detail: (row) => timedDetail(row, kind),
      }),
    ],
  };
});
