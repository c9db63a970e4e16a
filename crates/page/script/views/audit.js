import { data } from "../data.js";
import { h } from "../dom.js";
import { choiceFilter, choicesIn } from "../filters.js";
import { counted, percent, whole } from "../format.js";
import { link, toSourceAt } from "../links.js";
import { address } from "../route.js";
import { numberColumn, shareColumn, table } from "../table.js";
import {
  detailHead,
  emptyState,
  facts,
  section,
  smallTable,
  tag,
  twoLines,
  viewHead,
} from "../widgets.js";

const errorText = (/** @type {number} */ error) => error.toFixed(2);

/**
 * @param {Finding[]} rows
 * @returns {Column<Finding>[]}
 */
function findingColumns(rows) {
  return [
    shareColumn(
      "Added",
      rows,
      (row) => row.added,
      "The error that the pass adds, weighted by heat",
    ),
    {
      id: "pass",
      title: "Pass",
      width: "minmax(160px, 1fr)",
      text: (row) => row.pass,
      cell: (row) => twoLines(row.pass, h("span", "cut", row.function)),
    },
    numberColumn("Before", (row) => row.error_before, "The function's error", errorText),
    numberColumn("After", (row) => row.error_after, "The function's error", errorText),
    {
      id: "cause",
      title: "Cause",
      width: "112px",
      text: (row) => row.cause,
      cell: (row) => tag(row.cause, "plain"),
    },
  ];
}

/** @param {Finding} row */
function findingDetail(row) {
  const blocks = row.blocks.map(({ block, file, line, expected, actual }) => {
    const place =
      line !== null && link(toSourceAt(file, line), `${file?.split("/").at(-1)}:${line}`);
    return [twoLines(block, place), whole(expected), whole(actual)];
  });
  return [
    detailHead(`after ${row.pass}`, row.function),
    h("p", "notice", h("b", "", `${row.cause}: `), row.explanation),
    facts({
      Added: percent(row.added),
      Before: errorText(row.error_before),
      After: errorText(row.error_after),
    }),
    section("The blocks that are most wrong", smallTable(["block", "expected", "actual"], blocks)),
    row.reproducer &&
      section("Its reproducer, in the audit's folder", h("p", "symbol", row.reproducer)),
  ];
}

/** @param {Audit} audit */
export function auditCaption({ errors, functions, coverage, unsteady }) {
  const [start, end] = errors.map(errorText);
  const doubt = unsteady ? ` ${counted(unsteady, "function")} did not run the same way twice.` : "";
  return `The profile's error goes from ${start} to ${end}, in ${counted(functions, "function")} with ${percent(coverage)} of the block runs.${doubt}`;
}

/** @type {View} */
export const auditView = {
  id: "audit",
  title: "Audit",
  group: "",
  icon: "M8 1.5 13.5 3.5v4c0 3.2-2.2 5.8-5.5 7-3.3-1.2-5.5-3.8-5.5-7v-4zM5.5 8l2 2 3-4",
  needs: "the folder that `llheat audit` wrote",
  size: () => data.audit?.findings.length,
  render(route) {
    if (!data.audit) return [];
    const { passes, findings: rows } = data.audit;
    /** @type {(name: "pass" | "cause", all: string) => (changed: () => void) => Filter<Finding> | null} */
    const filter = (name, all) =>
      choiceFilter(
        route,
        name,
        all,
        choicesIn(rows, (row) => row[name]),
        (row) => row[name],
      );
    const sums = passes.map(([pass, added]) =>
      h(
        "a",
        { class: "legend", href: address("audit", { pass }) },
        pass,
        h("b", "", percent(added)),
      ),
    );
    return [
      viewHead(
        "Audit",
        `${auditCaption(data.audit)} An error is the sum of |expected − actual| over that of actual.`,
      ),
      h("div", "keys", sums),
      rows.length === 0
        ? emptyState("Nothing found", "No pass spoils the profile.")
        : table(route, {
            noun: "finding",
            rows,
            columns: findingColumns(rows),
            words: (row) => `${row.pass} ${row.function} ${row.cause}`,
            filters: [filter("pass", "All passes"), filter("cause", "Any cause")],
            detail: findingDetail,
          }),
    ];
  },
};
