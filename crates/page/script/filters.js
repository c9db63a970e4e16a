// The controls that narrow a table. Each keeps its state in the address, and is null where it
// would change nothing.

import { counts, functionName, isHidden, isSuite } from "./data.js";
import { button, h } from "./dom.js";

/**
 * @template R
 * @param {Route} route
 * @param {string} name
 * @param {string} all The label of the choice that keeps every row.
 * @param {string[]} choices
 * @param {(row: R) => string | null} value
 * @returns {(changed: () => void) => Filter<R> | null}
 */
export function choiceFilter(route, name, all, choices, value) {
  return (changed) => {
    if (choices.length < 2) return null;
    let chosen = choices.find((choice) => choice === route.get(name)) ?? "";
    const options = ["", ...choices].map((choice) =>
      h("option", { value: choice, selected: choice === chosen }, choice || all),
    );
    const element = h("select", { "aria-label": name }, options);
    element.addEventListener("change", () => {
      chosen = element.value;
      route.set({ [name]: chosen });
      changed();
    });
    return { element, keeps: (row) => !chosen || value(row) === chosen };
  };
}

/**
 * The values that `rows` have, in the order of their first use.
 * @template R
 * @param {R[]} rows
 * @param {(row: R) => string | null} value
 */
export function choicesIn(rows, value) {
  return [...new Set(rows.map(value))].filter((choice) => choice !== null);
}

/**
 * Shows or hides library code. Until it is touched, each program has its own default.
 * @param {Route} route
 * @param {Place[]} rows
 * @returns {(changed: () => void) => Filter<Place> | null}
 */
function libraryFilter(route, rows) {
  return (changed) => {
    if (!rows.some((row) => row.system)) return null;
    let choice = route.get("library");
    const checked = choice === null ? !rows.some(isHidden) : choice === "show";
    const box = h("input", { type: "checkbox", checked });
    box.addEventListener("change", () => {
      choice = box.checked ? "show" : "hide";
      route.set({ library: choice });
      changed();
    });
    const title = "Code from system headers, or from outside the workspace";
    return {
      element: h("label", { class: "check", title }, box, "Library code"),
      keeps: (row) => (choice === null ? !isHidden(row) : choice === "show" || !row.system),
    };
  };
}

/**
 * Keeps the rows that a link named, until it is dismissed.
 * @template R
 * @param {Route} route
 * @param {string} name
 * @param {string | null} label Null if the address names none.
 * @param {(row: R) => boolean} isNamed
 * @returns {(changed: () => void) => Filter<R> | null}
 */
function linkFilter(route, name, label, isNamed) {
  return (changed) => {
    if (label === null) return null;
    let isDismissed = false;
    const attributes = { class: "action chosen", title: "Clear this filter" };
    const element = button(attributes, [h("span", "cut", label), "×"], () => {
      isDismissed = true;
      route.set({ [name]: null });
      element.remove();
      changed();
    });
    return { element, keeps: (row) => isDismissed || isNamed(row) };
  };
}

/**
 * @template R
 * @param {Route} route
 * @param {string} name
 * @param {(row: R) => Reference | null} reference
 */
export function functionFilter(route, name, reference) {
  const chosen = route.index(name, counts.functions.length);
  const label = chosen === null ? null : `${name} ${functionName(chosen)}`;
  return linkFilter(route, name, label, (/** @type {R} */ row) => reference(row) === chosen);
}

/**
 * By the whole of what a row is called, where a search would also find longer names.
 * @template R
 * @param {Route} route
 * @param {(row: R) => string} identity
 */
export function identityFilter(route, identity) {
  const wanted = route.get("is");
  return linkFilter(route, "is", wanted, (/** @type {R} */ row) => identity(row) === wanted);
}

/**
 * Those that every table of places in programs has.
 * @template {Place} R
 * @param {Route} route
 * @param {R[]} rows
 * @returns {((changed: () => void) => Filter<R> | null)[]}
 */
export function placeFilters(route, rows) {
  const names = isSuite ? counts.programs.map((program) => program.name) : [];
  /** @type {(row: Place) => string} */
  const program = (row) => names[row.program];
  return [
    choiceFilter(route, "program", "All programs", names, program),
    libraryFilter(route, rows),
    functionFilter(route, "in", (/** @type {Place} */ row) => row.fn),
  ];
}
