// Source lines with their counts, for the source view and for the snippets in other views.

import { counts, fileKey, listingsOfFile } from "./data.js";
import { h, styled } from "./dom.js";
import { brief, decimal, mark, whole } from "./format.js";
import { heatClass, heatOf, largest } from "./heat.js";
import { commentStates, highlighted } from "./syntax.js";
import { section } from "./widgets.js";

const SNIPPET_BEFORE = 2;
const SNIPPET_AFTER = 7;

/**
 * @typedef {object} Line
 * @property {number} number
 * @property {string | null} text Null where the page has the count but not the text.
 * @property {boolean} isInComment
 * @property {LineHeat} [runs] Missing where there is no code.
 * @property {number | null} heat
 */

/** @type {Map<Listing, Line[]>} */
const linesMade = new Map();

/**
 * Rising, with gaps where text was left out.
 * @param {Listing} listing
 */
export function linesOf(listing) {
  const lines = linesMade.get(listing) ?? joinLines(listing);
  linesMade.set(listing, lines);
  return lines;
}

/**
 * @param {Listing} listing
 * @returns {Line[]}
 */
function joinLines(listing) {
  const { stretches } = counts.files[listing.file];
  const { maxCount } = counts.programs[listing.program];
  const decades = Math.max(1, Math.min(4, Math.log10(Number(maxCount))));
  const topFrequency = largest(listing.lines, (runs) => runs[2]);
  const heat = (/** @type {LineHeat} */ [, count, frequency]) =>
    count === null ? heatOf(frequency, topFrequency, 4) : heatOf(count, maxCount, decades);
  if (stretches.length === 0) {
    const bare = { text: null, isInComment: false };
    return listing.lines.map((runs) => ({ ...bare, number: runs[0], runs, heat: heat(runs) }));
  }
  const byNumber = new Map(listing.lines.map((runs) => [runs[0], runs]));
  return stretches.flatMap(({ first, lines }) => {
    const states = commentStates(lines);
    return lines.map((text, at) => {
      const [number, runs] = [first + at, byNumber.get(first + at)];
      return { number, text, isInComment: states[at], runs, heat: runs ? heat(runs) : null };
    });
  });
}

/**
 * @param {LineHeat} runs
 * @param {(count: Count) => string} show
 */
export function runsText([, count, frequency, quality], show = whole) {
  return mark(quality) + (count === null ? decimal(frequency) : show(count));
}

/**
 * @param {Line} line
 * @param {(count: Count) => string} show
 * @param {Child[]} after
 */
export function lineRow({ number, text, isInComment, runs, heat }, show, ...after) {
  return h(
    "div",
    runs ? `line ${heatClass(heat)}` : "line",
    h("span", "margin", runs && runsText(runs, show)),
    h("span", "line-number", String(number)),
    h("span", "code", highlighted(text ?? "", isInComment), after),
  );
}

/**
 * The few lines from a place on, or why the page lacks them.
 * @param {Place} place
 */
export function snippet(place) {
  const [listing] = listingsOfFile(fileKey(place));
  const { line, file } = place;
  if (listing === undefined || line === null || file === null) return null;
  const { caveat } = counts.files[file];
  const near = linesOf(counts.listings[listing]).filter(
    ({ number, text }) =>
      text !== null && number >= line - SNIPPET_BEFORE && number <= line + SNIPPET_AFTER,
  );
  if (!near.some(({ number }) => number === line)) {
    return section(
      "Source",
      h("p", "caption", caveat ?? "This line is far from any that ran, and is left out."),
    );
  }
  const indents = near.map(({ text }) => text?.search(/\S/) ?? -1).filter((indent) => indent >= 0);
  const rows = near.map((it) => {
    const row = lineRow({ ...it, text: it.text?.slice(Math.min(...indents)) ?? null }, brief);
    row.classList.toggle("current", it.number === line);
    return row;
  });
  const digits = String(line + SNIPPET_AFTER).length;
  const box = styled(h("div", "snippet", h("div", "", rows)), { "--digits": digits });
  return section("Source", box, caveat && h("p", "caption", caveat));
}

/**
 * A strip beside a listing that shows where its heat is, and leads there on a click.
 * @param {(number | null)[]} heats One for each row.
 * @param {(at: number) => void} jump
 */
export function heatStrip(heats, jump) {
  const bands = Math.min(heats.length, 160);
  const ticks = Array.from({ length: bands }, (_, band) => {
    const [start, end] = [band, band + 1].map((edge) => Math.floor((edge * heats.length) / bands));
    let hottest = start;
    for (let at = start; at < end; at++) {
      if ((heats[at] ?? -1) > (heats[hottest] ?? -1)) hottest = at;
    }
    const tick = h("i", heats[hottest] === null ? "" : heatClass(heats[hottest]));
    tick.addEventListener("click", () => jump(hottest));
    return tick;
  });
  return h("div", { class: "strip", "aria-hidden": true }, ticks);
}
