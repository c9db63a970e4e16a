import { assemblyOfName, data, hottestInlined } from "../data.js";
import { h } from "../dom.js";
import { choiceFilter, choicesIn } from "../filters.js";
import { percent, whole } from "../format.js";
import { actions, toAssembly, toCounts, toFrames } from "../links.js";
import { address } from "../route.js";
import { numberColumn, shareColumn, table } from "../table.js";
import { detailHead, emptyState, facts, section, tag, viewHead } from "../widgets.js";
import { NEEDS_SAMPLES } from "./flame.js";

const NEIGHBOURS_SHOWN = 8;

/** @param {SampledFunction} row */
function totalText({ total, isLowerBound }) {
  return (isLowerBound && total !== null ? "≥" : "") + percent(total);
}

/**
 * @param {SampledFunction} row
 * @param {boolean} namesHost
 */
function inlinedTag({ name }, namesHost = false) {
  const found = assemblyOfName(name).length === 0 && hottestInlined(name);
  return (
    found && tag(namesHost ? `inlined into ${data.assembly[found.fn].name}` : "inlined", "plain")
  );
}

/**
 * @param {SampledFunction[]} rows
 * @returns {Column<SampledFunction>[]}
 */
function sampleColumns(rows) {
  return [
    shareColumn("Self", rows, (row) => row.own, "The samples in which it was running"),
    {
      id: "function",
      title: "Function",
      width: "minmax(170px, 1fr)",
      text: (row) => row.name,
      cell: (row) => [h("span", { class: "name", title: row.name }, row.name), inlinedTag(row)],
    },
    {
      id: "binary",
      title: "Binary",
      width: "150px",
      text: (row) => row.binary ?? "",
      cell: (row) => h("span", "soft cut", row.binary),
    },
    numberColumn("Samples", (row) => row.samples, "Its own"),
    {
      id: "total",
      title: "Total",
      hint: "With its callees",
      number: (row) => row.total,
      cell: totalText,
    },
  ];
}

/**
 * The widest places of a function in the flame graph, each named by its caller.
 * @param {Samples} samples
 * @param {string} wanted
 */
function widestFrames({ frames, names }, wanted) {
  const name = names.indexOf(wanted, 1);
  const places = frames.flatMap((frame, at) => (frame[1] === name && frame[2] > 0 ? at : []));
  places.sort((a, b) => frames[b][2] - frames[a][2]);
  return places.slice(0, NEIGHBOURS_SHOWN).map((zoom) => {
    const [parent, , total] = frames[zoom];
    const caller = h("span", "name", names[frames[parent][1]]);
    return h(
      "a",
      { href: address("flame", { zoom }) },
      caller,
      h("span", "number", percent(total / frames[0][2])),
    );
  });
}

/**
 * @param {Samples} samples
 * @param {SampledFunction} row
 */
function sampleDetail(samples, row) {
  const callers = widestFrames(samples, row.name);
  return [
    detailHead("function", row.name, row.binary, inlinedTag(row, true)),
    actions({
      "Flame graph": toFrames(row.name),
      Assembly: toAssembly(row.name),
      Counts: toCounts(row.name),
    }),
    facts({ Self: percent(row.own), Total: totalText(row), Samples: whole(row.samples) }),
    callers.length > 0 && section("Widest frames, by caller", h("div", "related", callers)),
  ];
}

/** @type {View} */
export const samplesView = {
  id: "samples",
  title: "Self time",
  group: "Samples",
  icon: "M8 3.5a5.5 5.5 0 1 0 0 11 5.5 5.5 0 0 0 0-11M8 6v3l2 1.5M6 1.5h4",
  needs: NEEDS_SAMPLES,
  size: () => data.samples?.functions.length,
  render(route) {
    const { samples } = data;
    if (!samples) return [];
    const rows = samples.functions;
    /** @type {(row: SampledFunction) => string | null} */
    const binary = (row) => row.binary;
    return [
      viewHead(
        "Self time",
        "Each function's share of the samples, wherever it was called from.",
        "samples",
      ),
      rows.length === 0
        ? emptyState("No samples", "Record a longer run.")
        : table(route, {
            noun: "function",
            rows,
            rowHeight: 34,
            columns: sampleColumns(rows),
            identity: (row) => row.name,
            words: (row) => `${row.name} ${row.binary ?? ""}`,
            filters: [
              choiceFilter(route, "binary", "All binaries", choicesIn(rows, binary), binary),
            ],
            detail: (row) => sampleDetail(samples, row),
            open: (row) => toAssembly(row.name) ?? toFrames(row.name),
          }),
    ];
  },
};
