// Both sides' assembly of one change.

import { h } from "../dom.js";
import { whole } from "../format.js";
import { actions } from "../links.js";
import { paneHead } from "../picker.js";

/**
 * @param {SideLine | null} line
 * @param {string} paint
 */
function sideCells(line, paint) {
  const [count, number, text] = line ?? [];
  return [
    h("td", `number ${paint}`, count !== undefined && whole(count)),
    h("td", `number faint ${paint}`, number ? String(number) : null),
    h("td", `instruction ${paint}`, text),
  ];
}

/**
 * @param {Change} row
 * @param {string} below
 * @param {string} back The address of its row in the table.
 */
export function bothSides(row, below, back) {
  const lines = row.assembly.map(([old, now, isAlike]) =>
    h(
      "tr",
      "",
      sideCells(old, isAlike || !old ? "" : "gone"),
      sideCells(now, isAlike || !now ? "" : "added"),
    ),
  );
  const titles = ["Baseline", "Now"].flatMap((side) => [
    h("th", "number", "runs"),
    h("th", "number", "line"),
    h("th", "", side),
  ]);
  const listing = h("table", "", h("thead", "", h("tr", "", titles)), h("tbody", "", lines));
  return h(
    "div",
    "sheet card",
    paneHead(row.name, below, actions({ "All changes": back })),
    row.why.length > 0 && h("p", "notice", row.why.join("; ")),
    h("div", { class: "sides", tabindex: 0 }, listing),
  );
}
