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
 * Keeps the rows of the function that a link named, until it is dismissed.
 * @template R
 * @param {Route} route
 * @param {string} name
 * @param {(row: R) => Reference | null} reference
 * @returns {(changed: () => void) => Filter<R> | null}
 */
export function functionFilter(route, name, reference) {
  return (changed) => {
    let chosen = route.index(name, counts.functions.length);
    if (chosen === null) return null;
    const label = [h("span", "cut", `${name} ${functionName(chosen)}`), "×"];
    const element = button({ class: "action chosen", title: "Clear this filter" }, label, () => {
      chosen = null;
      route.set({ [name]: null });
      element.remove();
      changed();
    });
    return { element, keeps: (row) => chosen === null || reference(row) === chosen };
  };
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
