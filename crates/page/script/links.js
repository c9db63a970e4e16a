// The ways from one view to another. Each address is null if the page has nothing there.

import {
  assemblyOfName,
  assemblyOfSymbol,
  counts,
  data,
  fileKey,
  functionsOfSymbol,
  graphsOfFunction,
  listingsOfFile,
} from "./data.js";
import { h } from "./dom.js";
import { address } from "./route.js";

/** @param {{program: number, file: number | null, line: number | null}} place */
export function toSource(place) {
  const [file] = listingsOfFile(fileKey(place));
  return file === undefined ? null : address("source", { file, line: place.line });
}

/**
 * @param {Reference} reference
 * @param {number} [loop] A row of the table of loops, to mark in the graph.
 */
export function toGraph(reference, loop) {
  const [graph] = graphsOfFunction(reference);
  return graph === undefined ? null : address("graph", { graph, loop });
}

/** @param {Reference | null | undefined} reference */
export function toFunction(reference) {
  return typeof reference === "number" ? address("functions", { row: reference }) : null;
}

/**
 * The counts of a function that was sampled, if only one has its symbol.
 * @param {string} name
 */
export function toCounts(name) {
  const places = functionsOfSymbol(data.assembly[assemblyOfName(name)[0]]?.symbol ?? name);
  return places.length === 1 ? toFunction(places[0]) : null;
}

/** @param {Reference} reference */
export function toAssembly(reference) {
  if (typeof reference === "string") return toAssemblyAt(assemblyOfName(reference));
  const { symbol, name } = counts.functions[reference];
  const isUnique = functionsOfSymbol(symbol ?? name).length === 1;
  return isUnique ? toAssemblyAt(assemblyOfSymbol(symbol ?? name)) : null;
}

/** @param {number[]} places */
function toAssemblyAt([fn]) {
  return fn === undefined ? null : address("assembly", { fn });
}

/**
 * Plain text where there is no address.
 * @param {string | null} href
 * @param {Child} label
 */
export function link(href, label) {
  return href === null ? h("span", "", label) : h("a", { href }, label);
}

/** @param {Record<string, string | null | false>} addresses By their labels. */
export function actions(addresses) {
  const links = Object.entries(addresses).map(
    ([label, href]) => href && h("a", { class: "action", href }, label),
  );
  return h("div", "actions", links);
}

/** @param {string | null} href */
export function go(href) {
  if (href !== null) location.hash = href;
}
