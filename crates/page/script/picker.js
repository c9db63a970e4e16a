// A narrow list of files or functions, beside a pane that shows the one chosen.

import { fill, h, onKeys } from "./dom.js";
import { VirtualList } from "./list.js";
import { emptyState, searchField, twoLines } from "./widgets.js";
import { percent } from "./format.js";

/**
 * @template R
 * @typedef {object} PickerOptions
 * @property {string} name Under which the address keeps the choice.
 * @property {string} plural
 * @property {R[]} rows
 * @property {(row: R) => {name: string, below: string, share: number | null}} label
 * @property {string[]} state What the pane keeps in the address, which holds for one choice only.
 * @property {(row: R) => Child[]} show
 */

/**
 * @template R
 * @param {Route} route
 * @param {PickerOptions<R>} options
 */
export function picker(route, { name, plural, rows, label, state, show }) {
  const labels = rows.map(label);
  const pane = h("div", "sheet card pane");
  const nothing = emptyState("Nothing matches", "");
  let chosen = route.index(name, rows.length) ?? 0;
  let kept = /** @type {number[]} */ ([]);

  const list = new VirtualList({
    label: plural,
    rowHeight: 46,
    row(at) {
      const { name: top, below, share } = labels[kept[at]];
      const figure = h("div", "cell number", share !== null && percent(share));
      return h("div", "row", h("div", "cell", twoLines(top, h("span", "cut", below))), figure);
    },
    onMove(at) {
      if (kept[at] === chosen) return;
      chosen = kept[at];
      route.set({ ...Object.fromEntries(state.map((key) => [key, null])), [name]: chosen });
      fill(pane, show(rows[chosen]));
    },
    onOpen: () => /** @type {HTMLElement | null} */ (pane.querySelector("[tabindex='0']"))?.focus(),
  });
  const narrow = (/** @type {string} */ text) => {
    kept = labels.flatMap((it, at) =>
      `${it.name} ${it.below}`.toLowerCase().includes(text) ? at : [],
    );
    nothing.hidden = kept.length > 0;
    list.reset(kept.length, kept.indexOf(chosen));
  };
  const search = searchField(route, "q", `Search ${plural}`, narrow);
  onKeys(search.field, { ArrowDown: () => list.element.focus() });
  narrow(search.field.value.trim().toLowerCase());
  fill(pane, show(rows[chosen]));
  const side = h(
    "div",
    "sheet card picker",
    h("div", "toolbar", search.element),
    list.element,
    nothing,
  );
  return h("div", "split picking", side, pane);
}

/**
 * The head of the pane.
 * @param {string} name
 * @param {string} below
 * @param {(Child | Child[])[]} tools
 */
export function paneHead(name, below, ...tools) {
  const title = twoLines(name, h("span", { class: "cut", title: below }, below));
  return h("div", "toolbar pane-head", title, ...tools);
}
