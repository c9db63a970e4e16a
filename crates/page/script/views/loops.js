import { WORK_UNIT, counts, functionName, hasTime } from "../data.js";
import { h } from "../dom.js";
import { placeFilters } from "../filters.js";
import { brief, decimal, duration, percent, whole } from "../format.js";
import { histogram, sparkline } from "../histogram.js";
import { snippet } from "../lines.js";
import { actions, toAssembly, toFunction, toGraph, toInstructions, toSource } from "../links.js";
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
  smallTable,
  tag,
  viewHead,
  whereabouts,
} from "../widgets.js";

export const NEEDS_COUNTS = "a recording from `llheat run`, or LLVM IR";

/** @returns {Column<LoopRow>[]} */
function loopColumns() {
  /** @type {(row: LoopRow) => number | null} */
  const share = (row) => row.share;
  const shareHint = `Of its program's ${WORK_UNIT}, those run in the loop's own blocks`;
  /** @type {(isThere: unknown, column: Column<LoopRow>) => Column<LoopRow>[]} */
  const onlyIf = (isThere, column) => (isThere ? [column] : []);
  return [
    hasTime
      ? shareColumn(
          "Time",
          counts.loops,
          (row) => row.time_share ?? null,
          "Its own share of its program's samples",
        )
      : shareColumn("Share", counts.loops, share, shareHint),
    {
      id: "loop",
      title: "Loop",
      width: "minmax(120px, 1fr)",
      text: (row) => functionName(row.fn),
      cell: (row) => placeCell(row, ...loopTags(row)),
    },
    ...onlyIf(hasTime, numberColumn("Share", share, shareHint, percent)),
    ...onlyIf(
      counts.machine,
      numberColumn(
        "Vector",
        (row) => row.vector_share ?? null,
        "The iterations that ran in vector copies",
        percent,
      ),
    ),
    numberColumn("Entries", (row) => row.entries, "Times that control came in from outside"),
    numberColumn(
      "Iterations",
      (row) => row.iterations,
      "Times that the body began",
      counts.machine ? brief : whole,
    ),
    numberColumn("Mean", (row) => row.trips_mean, "Iterations for each entry", decimal),
    ...onlyIf(
      counts.before,
      numberColumn(
        "LLVM's",
        (row) => row.llvm_trip ?? null,
        "The trip count that LLVM believes",
        decimal,
      ),
    ),
    ...onlyIf(
      !hasTime,
      numberColumn("Max", (row) => row.trips_max, "The longest trip"),
    ),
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
    : counts.machine
      ? "Its machine loops do not tell each trip's length."
      : "A PGO profile or an estimate does not tell each trip's length.";
  return h("p", "caption", why);
}

/**
 * Each column of the loop table that has a label.
 * @param {LoopRow} row
 */
function loopFacts(row) {
  const shown = counts.loop_details.filter(([field]) => row[field] !== null && field !== "why");
  const pairs = shown.map(([field, label, isShare]) => {
    const value = /** @type {Count | null} */ (row[field]);
    if (field === "time" && !Number.isInteger(value)) return [label, duration(Number(value))];
    if (isShare) return [label, percent(/** @type {number | null} */ (value))];
    if (typeof value === "string" && !/^\d+$/.test(value)) return [label, value];
    const isReal = field === "trips_mean" || (typeof value === "number" && value % 1 !== 0);
    return [label, isReal ? decimal(/** @type {number | null} */ (value)) : whole(value)];
  });
  return Object.fromEntries(pairs);
}

/** @param {LoopCopy[]} copies */
function copyTable(copies) {
  const ran = copies.filter((copy) => Number(copy.header_count) > 0);
  ran.sort((a, b) => Number(b.instructions) - Number(a.instructions));
  const rows = ran.map((copy) => [
    h("span", { title: `in ${copy.function}` }, copy.role),
    whole(copy.step),
    whole(copy.header_count),
    whole(copy.instructions),
  ]);
  return (
    ran.length > 0 &&
    section("Machine loops", smallTable(["role", "step", "passes", "instructions"], rows))
  );
}

/** @param {LoopRow} row */
function loopTags({ notes, inline_chain: chain = [] }) {
  const inlined = chain.map((call) => `from ${call.function}`);
  return [...notes.filter((note) => note !== "scalar"), ...inlined].map((note) =>
    tag(note, "plain"),
  );
}

function loopCaption() {
  if (counts.before)
    return `Counts are of the IR as ${counts.before} receives it, with each inlined copy apart.`;
  return counts.machine
    ? "Counts are of the machine loops that were made of each loop of the source."
    : "Counts are of loops as written, before inlining, unrolling and vectorising.";
}

/**
 * @param {LoopRow} row
 * @param {number} at
 */
function loopDetail(row, at) {
  const kind = `${row.statement ?? ""} loop at depth ${row.depth}`;
  return [
    detailHead(kind, functionName(row.fn), whereabouts(row) || row.header, ...loopTags(row)),
    actions({
      Source: toSource(row),
      Graph: toGraph(row.fn, at),
      Function: toFunction(row.fn),
      Assembly: toInstructions(row) ?? toAssembly(row.fn),
    }),
    qualityNotice(row.quality),
    row.why && h("p", "notice", h("b", "", "Little vector code: "), row.why),
    row.time_quality === "few-samples" &&
      h("p", "caption", "Its time is from fewer than 100 samples."),
    copyTable(row.copies ?? []),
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
    viewHead("Loops", loopCaption(), "loops"),
    counts.loops.length === 0
      ? emptyState("No loops", "No function of this code has a statement that can repeat.")
      : table(route, {
          noun: "loop",
          rows: counts.loops,
          columns: loopColumns(),
          identity: (row) => placeIdentity(row),
          words: (row) => `${placeWords(row)} ${row.notes.join(" ")}`,
          filters: placeFilters(route, counts.loops),
          detail: loopDetail,
          open: toSource,
        }),
  ],
};
