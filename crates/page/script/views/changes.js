import { counts, data, isSuite } from "../data.js";
import { h, once } from "../dom.js";
import { choiceFilter, choicesIn } from "../filters.js";
import { cost, percent, signed } from "../format.js";
import { bar, largest } from "../heat.js";
import { actions, link, toFrames } from "../links.js";
import { address } from "../route.js";
import { numberColumn, table } from "../table.js";
import {
  detailHead,
  emptyState,
  facts,
  placeIdentity,
  qualityNotice,
  qualityTag,
  section,
  tag,
  twoLines,
  viewHead,
} from "../widgets.js";
import { callIdentity } from "./calls.js";
import { bothSides } from "./sides.js";

export const COMPARED = {
  loops: "Loops",
  functions: "Functions",
  calls: "Calls",
  programs: "Programs",
  passes: "Passes",
  files: "Files",
  compiled: "By function",
  headers: "Headers",
  templates: "Templates",
  samples: "Samples",
};

const TESTS = {
  exact: "Exact counts have no noise. Where they are inferred, a difference may not be real.",
  poisson:
    "Verdicts allow for the error of sampling, at 5% for all rows together, but not for a busy machine.",
  welch: "Verdicts are by Welch's t-test over the runs, at 5% for all rows together.",
  none: "One run a side cannot tell noise from change. To compare several, give them to llheat diff with --old and --new.",
};
const PATH_STEPS = 6;

/** @type {<R>(rows: R[] | undefined, identity: (row: R) => string) => () => Set<string>} */
const identities = (rows, identity) => once(() => new Set(rows?.map((row) => identity(row))));
const nameOf = (/** @type {{name: string}} */ row) => row.name;
/** What the rows of each view are called. */
const IDENTITIES = {
  loops: identities(counts.loops, placeIdentity),
  functions: identities(counts.functions, placeIdentity),
  calls: identities(counts.calls, callIdentity),
  passes: identities(data.passes?.rows, nameOf),
  files: identities(data.passes?.files, nameOf),
  compiled: identities(data.passes?.compiled, nameOf),
  headers: identities(data.passes?.headers, nameOf),
  templates: identities(data.passes?.templates, nameOf),
  samples: identities(data.samples?.functions, nameOf),
};

/** @param {Change} row */
function changePlace({ program, position }) {
  return [isSuite && program, position].filter(Boolean).join(" · ");
}

/** @param {Change} row */
export function changeCell(row) {
  const place = changePlace(row);
  return twoLines(
    row.name,
    place && h("span", "cut", place),
    tag(row.status, "plain"),
    qualityTag(row.quality),
    row.why.length > 0 && tag(row.why[0], "why"),
  );
}

/** @param {Change} row */
export function changeSize(row) {
  return row.change === null ? null : Math.abs(Number(row.change));
}

/**
 * As a fraction of the old cost.
 * @param {Figures} figures
 */
export function relativeChange({ old, change }) {
  return change === null || !Number(old) ? null : Number(change) / Number(old);
}

/**
 * @param {Change} row
 * @param {string} unit
 */
export function changeText(row, unit) {
  return signed(row.change, (size) => cost(size, unit));
}

/**
 * A bar that goes right for growth and left for a saving, and is full at `most`.
 * @param {Change} row
 * @param {number} most
 */
export function changeBar(row, most) {
  const length = Number(row.change) / (most || 1);
  const noise = row.verdict === "noise" ? " noise" : "";
  return h("span", `diverging${noise}`, bar(-length, "less-3"), bar(length, "more-3"));
}

/**
 * @param {Comparison} comparison
 * @returns {Column<Change>[]}
 */
function changeColumns({ rows, unit }) {
  const most = largest(rows, changeSize);
  const amount = (/** @type {Count | null} */ value) => cost(value, unit);
  /** @type {Column<Change>[]} */
  const verdict = [
    {
      id: "verdict",
      title: "Verdict",
      width: "88px",
      text: (row) => row.verdict ?? "",
      cell: (row) => tag(row.verdict),
    },
  ];
  return [
    {
      id: "size",
      title: "Size",
      hint: "Of the change, either way",
      width: "104px",
      number: changeSize,
      cell: (row) => changeBar(row, most),
    },
    {
      id: "name",
      title: "Name",
      width: "minmax(120px, 1fr)",
      text: (row) => row.name,
      cell: changeCell,
    },
    numberColumn("Baseline", (row) => row.old, undefined, amount),
    numberColumn("Now", (row) => row.new, undefined, amount),
    {
      id: "change",
      title: "Change",
      number: (row) => row.change,
      cell: (row) => changeText(row, unit),
    },
    numberColumn("Relative", relativeChange, undefined, (it) => signed(it, percent)),
    ...(rows.some((row) => row.verdict) ? verdict : []),
  ];
}

/**
 * @param {Comparison} comparison
 * @param {Change} row
 */
function toChanged({ view }, row) {
  if (row.status === "vanished") return null;
  if (view === "programs") return address("loops", { program: row.name });
  const shownIn = row.isLoop === false ? "functions" : view;
  const is = [row.name, changePlace(row)].filter(Boolean).join(" at ");
  const found = [is, row.name].find((it) => IDENTITIES[shownIn]().has(it));
  return found === undefined ? null : address(shownIn, { is: found, library: "show" });
}

/**
 * @param {Comparison} comparison
 * @param {Change} row
 * @param {string | null} sides The address of both sides' assembly.
 */
function changeDetail(comparison, row, sides) {
  const { unit, measure, test, view } = comparison;
  return [
    detailHead(`change in ${measure}`, row.name, changePlace(row), tag(row.status, "plain")),
    actions({
      Assembly: sides,
      "Show in this run": toChanged(comparison, row),
      "Flame graph":
        view === "samples" &&
        toFrames(row.name, { widths: row.status === "vanished" ? "baseline" : null }),
    }),
    qualityNotice(row.quality),
    facts({
      Baseline: cost(row.old, unit),
      Now: cost(row.new, unit),
      Change: changeText(row, unit),
      Relative: signed(relativeChange(row), percent),
      Verdict: row.verdict,
    }),
    row.why.length > 0 &&
      section(
        "Why",
        h(
          "div",
          "related",
          row.why.map((why) => h("div", "", why)),
        ),
      ),
    section("Real or noise", h("p", "caption", TESTS[test])),
  ];
}

/** @param {Comparison} comparison */
function changeCaption({ unit, total, geomean }) {
  const mean = geomean !== null && ["· geometric mean ", h("b", "", signed(geomean - 1, percent))];
  const totals = `${cost(total.old, unit)} → ${cost(total.new, unit)}`;
  const relative = relativeChange(total);
  const growth = relative === null ? "" : ` (${signed(relative, percent)})`;
  const figures = h("b", "", totals + (unit === "seconds" ? "" : ` ${unit}`) + growth);
  return [
    `Against ${data.baseline.join(", ")}: `,
    figures,
    " ",
    tag(total.verdict),
    ...(mean || []),
  ];
}

/**
 * The deepest function that holds most of the change, and the way down to it.
 * @param {Comparison} comparison
 */
function changePath({ path, total }) {
  const deepest = path.at(-1);
  if (!deepest) return null;
  const share = percent(Number(deepest.change) / Number(total.change));
  const steps = path.slice(-PATH_STEPS).map((step) => step.name);
  const way = [...(path.length > PATH_STEPS ? ["…"] : []), ...steps].join(" › ");
  const name = link(toFrames(deepest.name), deepest.name);
  return h("p", "notice", `${share} of the change is in `, name, ` and its callees: ${way}`);
}

/** @type {View} */
export const changesView = {
  id: "changes",
  title: "Changes",
  group: "",
  icon: "M4.5 13.5v-11M1.5 5.5l3-3 3 3M11.5 2.5v11M8.5 10.5l3 3 3-3",
  needs: "--baseline with an earlier run, or the folder that `llheat compare` wrote",
  size: () => (data.changes.length ? null : undefined),
  render(route) {
    const chosen = route.index("of", data.changes.length) ?? 0;
    const comparison = data.changes[chosen];
    const { rows } = comparison;
    const tabs = data.changes.map(({ view }, of) =>
      h("a", { href: address("changes", { of }), "aria-current": of === chosen }, COMPARED[view]),
    );
    /** @type {(row: Change) => string | null} */
    const verdict = (row) => row.verdict;
    /** @type {(row: Change, at: number) => string | null} */
    const toSides = (row, at) =>
      row.assembly.length ? address("changes", { of: chosen, sides: at }) : null;
    const opened = route.index("sides", rows.length);
    if (opened !== null) {
      const row = rows[opened];
      const figures = `${cost(row.old, comparison.unit)} → ${cost(row.new, comparison.unit)} ${comparison.unit}`;
      return [
        viewHead(
          "Changes",
          "The hot blocks of both sides. Instructions that differ are coloured.",
          "changes",
        ),
        bothSides(
          row,
          [changePlace(row), figures].filter(Boolean).join(" · "),
          address("changes", { of: chosen, row: opened }),
        ),
      ];
    }
    return [
      viewHead("Changes", changeCaption(comparison), "changes"),
      tabs.length > 1 && h("div", "tabs", tabs),
      changePath(comparison),
      rows.length === 0
        ? emptyState("Nothing changed", "Every row costs what it did in the baseline.")
        : table(route, {
            noun: "change",
            rows,
            rowHeight: rows.some((row) => row.position ?? row.status ?? row.why[0]) ? 46 : 34,
            columns: changeColumns(comparison),
            words: (row) =>
              `${row.name} ${changePlace(row)} ${row.status ?? ""} ${row.why.join(" ")}`,
            narrow: ["name", "change", "relative"],
            filters: [
              choiceFilter(route, "verdict", "Any verdict", choicesIn(rows, verdict), verdict),
            ],
            detail: (row, at) => changeDetail(comparison, row, toSides(row, at)),
            open: (row, at) => toSides(row, at) ?? toChanged(comparison, row),
          }),
    ];
  },
};
