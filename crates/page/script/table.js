// A table to sort, search and filter, beside a pane that tells more of the row at its cursor.

import { numberFilter } from "./conditions.js";
import { identityFilter } from "./filters.js";
import { button, fill, h, onKeys, once, styled } from "./dom.js";
import { UNKNOWN, counted, whole } from "./format.js";
import { largest, shareBar } from "./heat.js";
import { go } from "./links.js";
import { VirtualList } from "./list.js";
import { sortedPlaces } from "./order.js";
import { emptyState, searchField } from "./widgets.js";

const ROWS_MEASURED = 60;

/**
 * @template R
 * @typedef {object} TableOptions
 * @property {string} noun What one row is.
 * @property {string} [plural]
 * @property {R[]} rows In the order of the first column, or else in one of their own.
 * @property {Column<R>[]} columns
 * @property {(row: R) => string} words What a search looks through.
 * @property {((changed: () => void) => Filter<R> | null)[]} [filters]
 * @property {(row: R, at: number) => Child[]} detail
 * @property {(row: R, at: number) => string | null} [open] Where Enter leads.
 * @property {(row: R) => string} [identity] What links from other views call a row.
 * @property {string[]} [narrow] The columns that a phone has room for, if not the first two.
 * @property {number} [rowHeight]
 */

/** @template R */
class Table {
  /** The places of all rows in order, and of those that pass the filters. */
  #sorted = /** @type {number[]} */ ([]);
  #kept = /** @type {number[]} */ ([]);
  #tally = h("span", { class: "tally", role: "status" });
  #pane = h("aside", { class: "detail", "aria-label": "Details" });
  #nothing = emptyState("Nothing matches", "Try fewer words, or clear a filter.");

  /**
   * @param {Route} route
   * @param {TableOptions<R>} options
   */
  constructor(route, options) {
    const { rows, noun, plural = `${noun}s`, identity, narrow } = options;
    const isNarrow = matchMedia("(max-width: 760px)").matches;
    const columns = options.columns.filter(
      (it, at) => !isNarrow || (narrow?.includes(it.id) ?? at < 2),
    );
    this.route = route;
    this.options = options;
    this.shown = columns;
    this.words = once(() => rows.map((row) => options.words(row).toLowerCase()));
    const refilter = () => this.#filter(null);
    const makers = [
      numberFilter(route, options.columns),
      ...(options.filters ?? []),
      ...(identity ? [identityFilter(route, identity)] : []),
    ];
    this.filters = makers.flatMap((make) => make(refilter) ?? []);
    this.heads = columns.map((column) => this.#head(column));
    this.list = new VirtualList({
      label: plural,
      rowHeight: options.rowHeight ?? 46,
      head: h("div", { class: "row head", role: "row" }, this.heads),
      row: (at) => this.#row(rows[this.#kept[at]]),
      onMove: (at) => this.#describe(this.#kept[at], this.#kept[at]),
      onOpen: (at) => go(options.open?.(rows[this.#kept[at]], this.#kept[at]) ?? null),
    });
    const tracks = columns.map((column) => column.width ?? fittingWidth(column, rows));
    styled(this.list.element, { "--columns": tracks.join(" ") });

    const search = searchField(route, "q", `Search ${plural}`, refilter);
    const toList = () => this.list.element.focus();
    onKeys(search.field, { ArrowDown: toList, Enter: toList });
    const filters = this.filters.map((filter) => filter.element);
    const toolbar = h("div", "toolbar", search.element, filters, this.#tally);
    const sheet = h("div", "sheet card", toolbar, this.list.element, this.#nothing);
    this.element = h("div", "split", sheet, this.#pane);
    this.#sort();
    this.#filter(route.index("row", rows.length));
  }

  #sortedBy() {
    const key = this.route.get("sort") ?? this.options.columns[0].id;
    return { id: key.replace(/^-/, ""), isReversed: key.startsWith("-") };
  }

  /** @param {Column<R>} column */
  #head(column) {
    const sort = () => {
      const { id, isReversed } = this.#sortedBy();
      this.route.set({ sort: id === column.id && !isReversed ? `-${id}` : column.id });
      this.#sort();
      this.#filter(null);
    };
    const canSort = column.number ?? column.text;
    const label = canSort ? button("", column.title, sort) : column.title;
    return h("div", { class: cellClass(column), role: "columnheader", title: column.hint }, label);
  }

  /** @param {R} row */
  #row(row) {
    const cells = this.shown.map((it) => h("div", cellClass(it), it.cell(row)));
    return h("div", "row", cells);
  }

  #sort() {
    const { rows, columns } = this.options;
    const { id, isReversed } = this.#sortedBy();
    const chosen = columns.find((column) => column.id === id);
    this.#sorted = sortedPlaces(rows, chosen, isReversed);
    const order = isReversed === Boolean(chosen?.text) ? "descending" : "ascending";
    this.shown.forEach((column, at) =>
      this.heads[at].setAttribute("aria-sort", column === chosen ? order : "none"),
    );
  }

  /** @param {number | null} wanted A row to show whatever the filters say, with the cursor on it. */
  #filter(wanted) {
    const { rows, noun, plural } = this.options;
    const terms = (this.route.get("q") ?? "").toLowerCase().split(/\s+/).filter(Boolean);
    const keeps = (/** @type {number} */ at) =>
      this.filters.every((filter) => filter.keeps(rows[at])) &&
      terms.every((term) => this.words()[at].includes(term));
    this.#kept = this.#sorted.filter((at) => at === wanted || keeps(at));

    const { length } = this.#kept;
    const all = counted(rows.length, noun, plural);
    this.#tally.textContent = length === rows.length ? all : `${whole(length)} of ${all}`;
    this.#nothing.hidden = length > 0;
    const cursor = wanted === null ? Math.min(0, length - 1) : this.#kept.indexOf(wanted);
    this.list.reset(length, cursor);
    this.#describe(this.#kept[cursor], wanted);
  }

  /**
   * @param {number | undefined} at
   * @param {number | null} row What the address is to keep.
   */
  #describe(at, row) {
    this.route.set({ row });
    fill(this.#pane, at === undefined ? null : this.options.detail(this.options.rows[at], at));
  }
}

/**
 * @template R
 * @param {Route} route
 * @param {TableOptions<R>} options
 */
export function table(route, options) {
  return new Table(route, options).element;
}

/** @param {{width?: string}} column */
function cellClass(column) {
  return column.width ? "cell" : "cell number";
}

/**
 * Wide enough for its title and its largest number, since a number that is cut would mislead.
 * @template R
 * @param {Column<R>} column
 * @param {R[]} rows
 */
function fittingWidth(column, rows) {
  const size = (/** @type {R} */ row) => Math.abs(Number(column.number?.(row)));
  const widest = rows.reduce((best, row) => (size(row) > size(best) ? row : best));
  // A smaller one may be longer, in a smaller unit.
  const cells = [widest, ...rows.slice(0, ROWS_MEASURED)].map((row) =>
    h("div", "", column.cell(row)),
  );
  const length = largest(cells, (cell) => cell.textContent?.length ?? 0);
  return `calc(${Math.max(length, column.title.length + 1)}ch + 18px)`;
}

/**
 * @template R
 * @param {string} title
 * @param {(row: R) => Count | null} number
 * @param {string} [hint]
 * @param {(value: any) => string} show
 * @returns {Column<R>}
 */
export function numberColumn(title, number, hint, show = whole) {
  const cell = (/** @type {R} */ row) => {
    const text = show(number(row));
    return text === UNKNOWN || text === "0" ? h("span", "faint", text) : text;
  };
  return { id: title.toLowerCase(), title, hint, number, cell };
}

/**
 * @template R
 * @param {string} title
 * @param {R[]} rows
 * @param {(row: R) => number | null} number
 * @param {string} hint
 * @returns {Column<R>}
 */
export function shareColumn(title, rows, number, hint) {
  const most = largest(rows, number);
  const cell = (/** @type {R} */ row) => shareBar(number(row), most);
  return { id: title.toLowerCase(), title, hint, width: "124px", number, cell };
}
