// The ways from one view to another. Each address is null if the page has nothing there.

import {
  assemblyOfName,
  assemblyOfSymbol,
  counts,
  data,
  fileKey,
  functionsOfSymbol,
  graphsOfFunction,
  hottestInlined,
  hottestOnLine,
  listingsOfFile,
  listingsOfPath,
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
  if (typeof reference === "string")
    return toAssemblyAt(assemblyOfName(reference)) ?? toInlined(reference);
  const { symbol, name } = counts.functions[reference];
  const isUnique = functionsOfSymbol(symbol ?? name).length === 1;
  const places = assemblyOfSymbol(symbol ?? name);
  const program = counts.programs[counts.functions[reference].program].name;
  const own = places.filter((at) => data.assembly[at].binary === program);
  return (
    toAssemblyAt(own) ?? (isUnique ? (toAssemblyAt(places) ?? toInlined(name.split("(")[0])) : null)
  );
}

/**
 * The hottest instruction of a function, inside the one that it was inlined into.
 * @param {string} name
 */
export function toInlined(name) {
  const found = hottestInlined(name);
  return found ? address("assembly", { fn: found.fn, at: found.at, inlined: name }) : null;
}

/**
 * The hottest instruction of a line, wherever its code ended up.
 * @param {Place} place
 */
export function toInstructions({ program, file, line }) {
  if (file === null) return null;
  const place = `${counts.files[file].path}:${line}`;
  const found =
    hottestOnLine(`${counts.programs[program].name} ${place}`) ?? hottestOnLine(` ${place}`);
  return found ? address("assembly", { fn: found.fn, at: found.at }) : null;
}

/**
 * @param {string | null} path
 * @param {number | null} line
 * @param {string} [program] Whose counts to prefer, if several programs have the file.
 */
export function toSourceAt(path, line, program) {
  const all = listingsOfPath(path ?? "");
  const file =
    all.find((at) => counts.programs[counts.listings[at].program].name === program) ?? all[0];
  return file === undefined ? null : address("source", { file, line });
}

/**
 * The frames of exactly this function.
 * @param {string | undefined} name
 * @param {Attributes} [values]
 */
export function toFrames(name, values) {
  const isThere = name !== undefined && data.samples?.names.includes(name, 1);
  return isThere ? address("flame", { q: name, exact: 1, ...values }) : null;
}

/**
 * @param {Comparison["view"]} view
 * @param {string} name
 */
export function toChange(view, name) {
  const of = data.changes.findIndex((it) => it.view === view);
  const row = data.changes[of]?.rows.findIndex((it) => it.name === name) ?? -1;
  return row < 0 ? null : address("changes", { of, row });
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
