import {
  WORK_UNIT,
  callsOfFunction,
  callsToFunction,
  counts,
  functionName,
  loopsOfFunction,
  position,
} from "../data.js";
import { h } from "../dom.js";
import { placeFilters } from "../filters.js";
import { brief, percent, whole } from "../format.js";
import { snippet } from "../lines.js";
import { actions, toAssembly, toFrames, toGraph, toSource } from "../links.js";
import { address } from "../route.js";
import { numberColumn, shareColumn, table } from "../table.js";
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
  viewHead,
  whereabouts,
} from "../widgets.js";
import { calleeName } from "./calls.js";
import { NEEDS_COUNTS } from "./loops.js";

const RELATED_ROWS = 5;

/** @returns {Column<FunctionRow>[]} */
function functionColumns() {
  return [
    shareColumn(
      "Share",
      counts.functions,
      (row) => row.share,
      `Of its program's ${WORK_UNIT}, those run in it and not in its callees`,
    ),
    {
      id: "function",
      title: "Function",
      width: "minmax(170px, 1fr)",
      text: (row) => row.name,
      cell: placeCell,
    },
    numberColumn("Entries", (row) => row.entries),
    numberColumn("Work", (row) => row.work, `${WORK_UNIT} run`),
    numberColumn("Loops", (row) => row.loops),
    {
      id: "hotness",
      title: "Hotness",
      hint: "By the count of its hottest block",
      width: "88px",
      number: (row) => row.max_count,
      cell: (row) => tag(row.hotness === "unknown" ? null : row.hotness),
    },
  ];
}

/**
 * The first few of some rows of another table.
 * @param {string} title
 * @param {string} view
 * @param {number[]} places
 * @param {(at: number) => [string, string]} label
 */
function related(title, view, places, label) {
  const links = places.slice(0, RELATED_ROWS).map((row) => {
    const [name, figure] = label(row);
    return h(
      "a",
      { href: address(view, { row }) },
      h("span", "name", name),
      h("span", "number", figure),
    );
  });
  return places.length > 0 && section(title, h("div", "related", links));
}

/**
 * @param {FunctionRow} row
 * @param {number} at
 */
function functionDetail(row, at) {
  const { loops, calls } = counts;
  const [own, outgoing, incoming] = [loopsOfFunction(at), callsOfFunction(at), callsToFunction(at)];
  return [
    detailHead("function", row.name, whereabouts(row)),
    actions({
      Source: toSource(row),
      Graph: toGraph(at),
      Loops: own.length > 0 && address("loops", { in: at }),
      Calls: outgoing.length > 0 && address("calls", { in: at }),
      Callers: incoming.length > 0 && address("calls", { to: at }),
      "Flame graph": toFrames(row.name) ?? toFrames(row.name.split("(")[0]),
      Assembly: toAssembly(at),
    }),
    qualityNotice(row.quality),
    facts({
      Entries: whole(row.entries),
      "Hottest block": whole(row.max_count),
      Share: percent(row.share),
      ...(counts.machine && {
        Loads: whole(row.loads ?? null),
        Stores: whole(row.stores ?? null),
        Spills: whole(row.spills ?? null),
        Reloads: whole(row.reloads ?? null),
        "Vector instructions": whole(row.vector_instructions ?? null),
      }),
    }),
    related("Hottest loops", "loops", own, (it) => [
      position(loops[it]) || loops[it].header,
      percent(loops[it].share),
    ]),
    related("Calls", "calls", outgoing, (it) => [calleeName(calls[it]), brief(calls[it].count)]),
    related("Called from", "calls", incoming, (it) => [
      functionName(calls[it].fn),
      brief(calls[it].count),
    ]),
    snippet(row),
    row.symbol && section("Symbol", h("p", "symbol", row.symbol)),
  ];
}

/** @type {View} */
export const functionsView = {
  id: "functions",
  title: "Functions",
  group: "Program",
  icon: "M11.5 2.5c-2.5 -.7-3.3 .5-3.6 2.5l-.8 6c-.3 2-1.1 3.2-3.6 2.5M4.5 6.5h6.5",
  needs: NEEDS_COUNTS,
  size: () => (counts.programs.length ? counts.functions.length : undefined),
  render: (route) => [
    viewHead(
      "Functions",
      `Work is the ${WORK_UNIT} run in a function${counts.machine ? "" : " as written"}, without its callees.`,
      "functions",
    ),
    counts.functions.length === 0
      ? emptyState("No functions", "This code only declares functions.")
      : table(route, {
          noun: "function",
          rows: counts.functions,
          columns: functionColumns(),
          identity: (row) => placeIdentity(row),
          words: (row) => `${placeWords(row)} ${row.symbol ?? ""}`,
          filters: placeFilters(route, counts.functions),
          detail: functionDetail,
          open: (row, at) => toGraph(at) ?? toSource(row),
        }),
  ],
};
