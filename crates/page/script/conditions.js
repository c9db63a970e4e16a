// Narrows a table by its numbers, as in "mean <= 4, entries > 1k".

import { h } from "./dom.js";

/** @type {Record<string, number>} */
const SUFFIXES = { "": 1, "%": 0.01, k: 1e3, M: 1e6, G: 1e9, s: 1, ms: 1e-3 };
/** @type {Record<string, (a: number, b: number) => boolean>} */
const COMPARISONS = {
  "<": (a, b) => a < b,
  "<=": (a, b) => a <= b,
  "=": (a, b) => a === b,
  "!=": (a, b) => a !== b,
  ">=": (a, b) => a >= b,
  ">": (a, b) => a > b,
};
const CONDITION =
  /([a-z' ]+?)\s*(<=|>=|!=|<|>|=)\s*(-?\d+(?:,\d{3})*(?:\.\d+)?)\s*(ms|[%kMGs](?![a-z]))?[\s,]*/giy;

/**
 * A value that is not known passes no test.
 * @template R
 * @param {string} text
 * @param {Column<R>[]} columns
 * @returns {((row: R) => boolean)[] | null} Null if it cannot be read.
 */
function conditionsIn(text, columns) {
  const matches = [...text.matchAll(CONDITION)];
  const tests = matches.flatMap(([, title, operator, digits, suffix = ""]) => {
    const number = columns.find(
      (it) => it.title.toLowerCase() === title.trim().toLowerCase(),
    )?.number;
    const limit = Number(digits.replaceAll(",", "")) * SUFFIXES[suffix];
    if (!number || Number.isNaN(limit)) return [];
    return (/** @type {R} */ row) =>
      number(row) !== null && COMPARISONS[operator](Number(number(row)), limit);
  });
  const isWhole = matches.map(([part]) => part).join("") === text;
  return isWhole && tests.length === matches.length ? tests : null;
}

/**
 * @template R
 * @param {Route} route
 * @param {Column<R>[]} columns
 * @returns {(changed: () => void) => Filter<R> | null}
 */
export function numberFilter(route, columns) {
  return (changed) => {
    const titles = columns.filter((it) => it.number).map((it) => it.title.toLowerCase());
    const example = columns.find((it) => it.number && !it.width)?.title.toLowerCase();
    if (!example) return null;
    const field = h("input", {
      type: "text",
      "aria-label": "Conditions",
      placeholder: `${example} > 10`,
      title: `Conditions between commas, on ${titles.join(", ")}. A number may end in %, k, M, G or ms.`,
      spellcheck: "false",
      value: route.get("where"),
    });
    /** @type {((row: R) => boolean)[] | null} */
    let tests = null;
    const read = () => {
      tests = conditionsIn(field.value.trim(), columns);
      field.setAttribute("aria-invalid", String(tests === null));
    };
    read();
    field.addEventListener("input", () => {
      route.set({ where: field.value });
      read();
      changed();
    });
    const element = h("label", "search conditions", "where", field);
    return { element, keeps: (row) => tests?.every((test) => test(row)) ?? true };
  };
}
