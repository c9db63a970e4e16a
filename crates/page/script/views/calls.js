import { counts, functionName } from "../data.js";
import { h } from "../dom.js";
import { choiceFilter, choicesIn, functionFilter, placeFilters } from "../filters.js";
import { whole } from "../format.js";
import { snippet } from "../lines.js";
import { actions, toFunction, toGraph, toSource } from "../links.js";
import { numberColumn, table } from "../table.js";
import {
  detailHead,
  emptyState,
  facts,
  placeCell,
  placeIdentity,
  placeWords,
  qualityNotice,
  section,
  tag,
  twoLines,
  viewHead,
  whereabouts,
} from "../widgets.js";
import { NEEDS_COUNTS } from "./loops.js";

const HOTNESS_ORDER = ["cold", "warm", "hot"];

/** @param {CallRow} row */
export function calleeName(row) {
  return row.callee === null ? "(indirect)" : functionName(row.callee);
}

/** @param {CallRow} row */
export function callIdentity(row) {
  return placeIdentity(row, `${functionName(row.fn)} → ${calleeName(row)}`);
}

/** @returns {Column<CallRow>[]} */
function callColumns() {
  const width = "minmax(120px, 1fr)";
  return [
    numberColumn("Count", (row) => row.count, "Times that the call ran"),
    {
      id: "hotness",
      title: "Hotness",
      width: "84px",
      number: (row) => (row.hotness === "unknown" ? null : HOTNESS_ORDER.indexOf(row.hotness)),
      cell: (row) => tag(row.hotness === "unknown" ? null : row.hotness),
    },
    { id: "caller", title: "Caller", width, text: (row) => functionName(row.fn), cell: placeCell },
    {
      id: "callee",
      title: "Callee",
      width,
      text: calleeName,
      cell: (row) => twoLines(calleeName(row), h("span", "cut", row.reason)),
    },
    {
      id: "advice",
      title: "Advice",
      width: "104px",
      text: (row) => row.advice,
      cell: (row) => tag(row.advice),
    },
  ];
}

/** @param {CallRow} row */
function callDetail(row) {
  const { thresholds } = counts.programs[row.program];
  return [
    detailHead("call of", calleeName(row), `in ${functionName(row.fn)} · ${whereabouts(row)}`),
    actions({
      Source: toSource(row),
      Caller: toFunction(row.fn),
      Callee: toFunction(row.callee),
      Graph: toGraph(row.fn),
    }),
    qualityNotice(row.quality),
    facts({
      Count: whole(row.count),
      Hotness: row.hotness,
      "Loop depth": whole(row.loop_depth ?? 0),
      Inlined: row.inlined,
      "Hot from": thresholds && whole(thresholds[0]),
      "Cold up to": thresholds && whole(thresholds[1]),
    }),
    section("Inlining advice", h("p", "advice", tag(row.advice), " ", row.reason)),
    row.remark && section("LLVM's remark", h("p", "advice", row.remark)),
    snippet(row),
  ];
}

/** @param {Route} route */
function callFilters(route) {
  /** @type {(row: CallRow) => string} */
  const advice = (row) => row.advice;
  return [
    choiceFilter(route, "advice", "Any advice", choicesIn(counts.calls, advice).sort(), advice),
    ...placeFilters(route, counts.calls),
    functionFilter(route, "to", (/** @type {CallRow} */ row) => row.callee),
  ];
}

/** @type {View} */
export const callsView = {
  id: "calls",
  title: "Calls",
  group: "Program",
  icon: "M3 2.5v4a3 3 0 0 0 3 3h7.5M10.5 6.5l3 3-3 3",
  needs: NEEDS_COUNTS,
  size: () => (counts.programs.length ? counts.calls.length : undefined),
  render: (route) => [
    viewHead(
      "Calls",
      `Call sites ${counts.machine ? "of the machine code" : "as written"}, with advice on inlining. Each program has its own thresholds.`,
      "calls",
    ),
    counts.calls.length === 0
      ? emptyState("No calls", "No function of this code calls another.")
      : table(route, {
          noun: "call",
          rows: counts.calls,
          columns: callColumns(),
          identity: callIdentity,
          narrow: ["count", "caller", "callee"],
          words: (row) => `${placeWords(row)} ${calleeName(row)} ${row.hotness}`,
          filters: callFilters(route),
          detail: callDetail,
          open: toSource,
        }),
  ],
};
