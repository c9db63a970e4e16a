import { counts, fileKey, indexBy, isSuite } from "../data.js";
import { h, onKeys, styled } from "../dom.js";
import { counted, decimal, mark, whole } from "../format.js";
import { heatLegend, largest } from "../heat.js";
import { heatStrip, lineRow, linesOf, runsText } from "../lines.js";
import { go, toFunction, toGraph } from "../links.js";
import { VirtualList } from "../list.js";
import { paneHead, picker } from "../picker.js";
import { address } from "../route.js";
import { emptyState, searchField, viewHead } from "../widgets.js";
import { NEEDS_COUNTS } from "./loops.js";

/** @typedef {import("../lines.js").Line} SourceLine */
/** @typedef {{href: string | null, label: string, kind: string}} Chip */

/** The instances of a template, and the loops of a macro, share a line. */
const CHIPS_ON_A_LINE = 3;

const loopsOfFile = indexBy(counts.loops, fileKey);
const functionsOfFile = indexBy(counts.functions, fileKey);

/** @param {LoopRow} row */
function tripSummary({ entries, trips_min: min, trips_mean: mean, trips_max: max, quality }) {
  if (entries === 0) return "never entered";
  const range = min === null || min === max ? "" : ` (${whole(min)} to ${whole(max)})`;
  const trip = min !== null && min === max && mean === min ? whole(min) : decimal(mean) + range;
  return `${mark(quality)}${entries === null ? "" : `${whole(entries)} × `}${trip}`;
}

/**
 * The links that stand after each line: to its loops, and to the functions that it defines.
 * @param {Listing} listing
 */
function chipsByLine(listing) {
  /** @type {Map<number | null, Chip[]>} */
  const chips = new Map();
  /** @type {(line: number | null, chip: Chip) => void} */
  const add = (line, chip) => {
    const known = chips.get(line) ?? [];
    known.push(chip);
    chips.set(line, known);
  };
  for (const row of loopsOfFile(fileKey(listing))) {
    const loop = counts.loops[row];
    add(loop.line, {
      href: address("loops", { row }),
      label: `↻ ${tripSummary(loop)}`,
      kind: "loop",
    });
  }
  for (const at of functionsOfFile(fileKey(listing))) {
    const { line, entries, quality } = counts.functions[at];
    const label =
      entries === null ? "function" : mark(quality) + counted(entries, "entry", "entries");
    add(line, { href: toGraph(at) ?? toFunction(at), label, kind: "plain" });
  }
  return chips;
}

/** @param {Chip[]} chips The hottest first. */
function chipLinks(chips) {
  const rest = chips.length - CHIPS_ON_A_LINE;
  const links = chips
    .slice(0, CHIPS_ON_A_LINE)
    .map(({ href, label, kind }) => h("a", { class: `chip ${kind}`, href }, label));
  return [...links, rest > 0 && h("span", "chip", `and ${whole(rest)} more`)];
}

/**
 * The lines, with the length of each gap between them.
 * @param {SourceLine[]} lines
 * @param {number | null} length Of the whole file.
 * @returns {(SourceLine | number)[]}
 */
function withGaps(lines, length) {
  if (lines[0]?.text === null) return lines;
  const rows = lines.flatMap((line, at) => {
    const gap = line.number - (lines[at - 1]?.number ?? 0) - 1;
    return gap > 0 ? [gap, line] : [line];
  });
  const rest = (length ?? 0) - (lines.at(-1)?.number ?? 0);
  return rest > 0 ? [...rows, rest] : rows;
}

/**
 * @param {number} length
 * @param {string} noun
 */
export function gapRow(length, noun) {
  return h("div", "line gap", h("span", "", `${counted(length, noun)} left out`));
}

/**
 * A field that moves the cursor to the next row with its text.
 * @param {Route} route
 * @param {VirtualList} list
 * @param {(at: number) => string} text
 */
export function finder(route, list, text) {
  const find = (/** @type {number} */ skipped) => {
    const wanted = field.value.trim().toLowerCase();
    const rows = Array.from(
      { length: list.length },
      (_, step) => (Math.max(0, list.cursor) + skipped + step) % list.length,
    );
    const found = rows.find((at) => text(at).toLowerCase().includes(wanted));
    field.setAttribute("aria-invalid", String(found === undefined));
    if (wanted && found !== undefined) list.jump(found);
  };
  const { field, element } = searchField(route, "find", "Find", () => find(0));
  onKeys(field, { Enter: () => find(1) });
  return element;
}

/**
 * The row of the line that the address names, or of the next one that is there; else the hottest.
 * @param {Route} route
 * @param {(SourceLine | number)[]} rows
 */
function startingLine(route, rows) {
  const wanted = route.index("line", Infinity);
  const runs = rows.map((row) =>
    typeof row === "number" ? 0 : Number(row.runs?.[1] ?? row.runs?.[2] ?? 0),
  );
  if (wanted === null) return runs.indexOf(largest(runs, (it) => it));
  const next = rows.findIndex((row) => typeof row !== "number" && row.number >= wanted);
  const found = rows[next];
  if (next < 0) return rows.length - 1;
  return typeof found !== "number" && found.number > wanted ? Math.max(0, next - 1) : next;
}

/**
 * @param {Route} route
 * @param {Listing} listing
 */
function listingPane(route, listing) {
  const file = counts.files[listing.file];
  const lines = linesOf(listing);
  const rows = withGaps(lines, file.length);
  const chips = chipsByLine(listing);
  const lineAt = (/** @type {number} */ at) => (typeof rows[at] === "number" ? null : rows[at]);
  const list = new VirtualList({
    label: file.name,
    rowHeight: 21,
    row(at) {
      const line = rows[at];
      if (typeof line === "number") return gapRow(line, "line");
      return lineRow(line, whole, ...chipLinks(chips.get(line.number) ?? []));
    },
    onMove: (at) => route.set({ line: lineAt(at)?.number }),
    onOpen: (at) => go(chips.get(lineAt(at)?.number ?? 0)?.[0].href ?? null),
  });
  list.element.classList.add("listing");
  styled(list.element, {
    "--digits": String(lines.at(-1)?.number).length,
    "--margin": largest(listing.lines, (runs) => runsText(runs).length),
  });
  list.reset(rows.length, startingLine(route, rows));

  const find = finder(route, list, (at) => lineAt(at)?.text ?? "");
  const heats = rows.map((_, at) => lineAt(at)?.heat ?? null);
  return [
    paneHead(file.name, file.path, heatLegend(), find),
    file.caveat && h("p", "notice", file.caveat),
    h(
      "div",
      "with-strip",
      list.element,
      heatStrip(heats, (at) => list.jump(at)),
    ),
  ];
}

/** @param {Listing} listing */
function listingLabel({ program, file, share, lines }) {
  const { name, stretches, caveat } = counts.files[file];
  const size =
    caveat && !stretches.length ? "text left out" : `${counted(lines.length, "line")} of code`;
  return { name, below: isSuite ? `${counts.programs[program].name} · ${size}` : size, share };
}

/** @type {View} */
export const sourceView = {
  id: "source",
  title: "Source",
  group: "Program",
  icon: "M5 4.5 1.5 8 5 11.5M11 4.5 14.5 8 11 11.5M9.2 3 6.8 13",
  needs: NEEDS_COUNTS,
  size: () => (counts.programs.length ? counts.listings.length : undefined),
  render: (route) => [
    viewHead(
      "Source",
      "The margin has each line's runs, and ↻ a loop's entries × trip. ≥ is a lower bound, ~ is inferred, ? is an estimated frequency.",
      "source",
    ),
    counts.listings.length === 0
      ? emptyState("No source lines", "Compile the IR with -g or -gline-tables-only.")
      : picker(route, {
          name: "file",
          plural: "files",
          rows: counts.listings,
          label: listingLabel,
          state: ["line", "find"],
          show: (listing) => listingPane(route, listing),
        }),
  ],
};
