import { WORK_UNIT, counts, functionName } from "../data.js";
import { h } from "../dom.js";
import { placeFilters } from "../filters.js";
import { decimal, percent, whole } from "../format.js";
import { histogram, sparkline } from "../histogram.js";
import { snippet } from "../lines.js";
import { actions, toAssembly, toFunction, toGraph, toSource } from "../links.js";
import { numberColumn, shareColumn, table } from "../table.js";
import {
  detailHead,
  emptyState,
  facts,
  placeCell,
  placeWords,
  qualityNotice,
  section,
  tag,
  viewHead,
  whereabouts,
} from "../widgets.js";

export const NEEDS_COUNTS = "a recording from `llheat run`, or LLVM IR";

/** @returns {Column<LoopRow>[]} */
function loopColumns() {
  return [
    shareColumn(
      "Share",
      counts.loops,
      (row) => row.share,
      `Of its program's ${WORK_UNIT}, those run in the loop's own blocks`,
    ),
    {
      id: "loop",
      title: "Loop",
      width: "minmax(120px, 1fr)",
      text: (row) => functionName(row.fn),
      cell: (row) => placeCell(row, ...row.notes.map((note) => tag(note, "plain"))),
    },
    numberColumn("Entries", (row) => row.entries, "Times that control came in from outside"),
    numberColumn("Iterations", (row) => row.iterations, "Times that the body began"),
    numberColumn("Mean", (row) => row.trips_mean, "Iterations for each entry", decimal),
    numberColumn("Max", (row) => row.trips_max, "The longest trip"),
    {
      id: "trips",
      title: "Trips",
      hint: "Entries by trip count, from the shortest to the longest",
      width: "96px",
      cell: (row) => sparkline(row.trips_histogram),
    },
  ];
}

/** @param {LoopRow} row */
function tripChart(row) {
  if (row.trips_histogram?.length) return histogram(row.trips_histogram);
  if (row.entries === 0) return h("p", "caption", "The loop was never entered.");
  const why = row.trips_histogram
    ? "No entry was seen to end."
    : "A PGO profile or an estimate does not tell each trip's length.";
  return h("p", "caption", why);
}

/**
 * Each column of the loop table that has a label.
 * @param {LoopRow} row
 */
function loopFacts(row) {
  const pairs = counts.loop_details.map(([field, label, isShare]) => {
    const value = /** @type {Count | null} */ (row[field]);
    if (isShare) return [label, percent(/** @type {number | null} */ (value))];
    if (typeof value === "string" && !/^\d+$/.test(value)) return [label, value];
    const isReal = field === "trips_mean" || (typeof value === "number" && value % 1 !== 0);
    return [label, isReal ? decimal(/** @type {number | null} */ (value)) : whole(value)];
  });
  return Object.fromEntries(pairs);
}

/**
 * @param {LoopRow} row
 * @param {number} at
 */
function loopDetail(row, at) {
  const kind = `${row.statement ?? ""} loop at depth ${row.depth}`;
  const notes = row.notes.map((note) => tag(note, "plain"));
  return [
    detailHead(kind, functionName(row.fn), whereabouts(row) || row.header, ...notes),
    actions({
      Source: toSource(row),
      Graph: toGraph(row.fn, at),
      Function: toFunction(row.fn),
      Assembly: toAssembly(row.fn),
    }),
    qualityNotice(row.quality),
    facts(loopFacts(row)),
    section("Trip counts", tripChart(row)),
    snippet(row),
  ];
}

/** @type {View} */
export const loopsView = {
  id: "loops",
  title: "Loops",
  group: "Program",
  icon: "M13.5 8a5.5 5.5 0 1 1-1.8-4.1M12.5 1.5v3h-3",
  needs: NEEDS_COUNTS,
  size: () => (counts.programs.length ? counts.loops.length : undefined),
  render: (route) => [
    viewHead(
      "Loops",
      counts.machine
        ? "Counts are of the machine loops that were made of each loop of the source."
        : "Counts are of loops as written, before inlining, unrolling and vectorising.",
      "loops",
    ),
    counts.loops.length === 0
      ? emptyState("No loops", "No function of this code has a statement that can repeat.")
      : table(route, {
          noun: "loop",
          rows: counts.loops,
          columns: loopColumns(),
          words: (row) => `${placeWords(row)} ${row.notes.join(" ")}`,
          filters: placeFilters(route, counts.loops),
          detail: loopDetail,
          open: toSource,
        }),
  ],
};
