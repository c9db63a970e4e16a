// A list of any length with a cursor. Only the rows in sight are in the document.

import { h, onKeys, onLayout, styled } from "./dom.js";

/** Rows beyond each edge, so that scrolling shows no gap. */
const SPARE_ROWS = 8;
let listsMade = 0;

/**
 * @typedef {object} ListOptions
 * @property {string} label
 * @property {number} rowHeight
 * @property {(at: number) => HTMLElement} row
 * @property {HTMLElement} [head] A row that stays at the top.
 * @property {(at: number) => void} [onMove] Called when the user moves the cursor.
 * @property {(at: number) => void} [onOpen] Called on Enter or a double click.
 */

export class VirtualList {
  length = 0;
  cursor = -1;
  /** @type {Map<number, HTMLElement>} */
  #shown = new Map();
  #id = `list${listsMade++}`;

  /** @param {ListOptions} options */
  constructor(options) {
    this.options = options;
    this.body = h("div", { class: "rows", role: "rowgroup" });
    const attributes = { class: "list", role: "grid", tabindex: 0, "aria-label": options.label };
    this.element = h("div", attributes, options.head, this.body);
    styled(this.element, { "--row": `${options.rowHeight}px` });
    this.element.addEventListener("scroll", () => this.#draw(), { passive: true });
    onLayout(this.element, (isFirst) => (isFirst ? this.#centre() : this.#draw()));
    onKeys(this.element, {
      ArrowDown: () => this.#step(1),
      ArrowUp: () => this.#step(-1),
      j: () => this.#step(1),
      k: () => this.#step(-1),
      PageDown: () => this.#step(this.#rowsInSight()),
      PageUp: () => this.#step(-this.#rowsInSight()),
      End: () => this.#step(this.length),
      Home: () => this.#step(-this.length),
      Enter: () => this.cursor >= 0 && options.onOpen?.(this.cursor),
    });
  }

  /**
   * Shows other rows.
   * @param {number} length
   * @param {number} cursor -1 for none.
   */
  reset(length, cursor) {
    this.length = length;
    this.cursor = cursor;
    this.#shown.clear();
    this.body.replaceChildren();
    styled(this.body, { height: `${length * this.options.rowHeight}px` });
    this.element.setAttribute("aria-rowcount", String(length + this.#headRows()));
    this.#centre();
  }

  /**
   * Puts the cursor on a row, and that in the middle.
   * @param {number} at
   */
  jump(at) {
    this.cursor = at;
    this.#centre();
    this.options.onMove?.(at);
  }

  #headRows() {
    return this.options.head ? 1 : 0;
  }

  #sight() {
    return this.element.clientHeight - (this.options.head?.offsetHeight ?? 0);
  }

  #rowsInSight() {
    return Math.floor(this.#sight() / this.options.rowHeight);
  }

  #centre() {
    const above = this.cursor - Math.floor(this.#rowsInSight() / 2);
    this.element.scrollTop = above * this.options.rowHeight;
    this.#draw();
  }

  /** @param {number} rows */
  #step(rows) {
    if (this.length > 0) this.#move(Math.max(0, Math.min(this.length - 1, this.cursor + rows)));
  }

  /** @param {number} at */
  #move(at) {
    this.cursor = at;
    const top = at * this.options.rowHeight;
    const least = top + this.options.rowHeight - this.#sight();
    this.element.scrollTop = Math.min(top, Math.max(least, this.element.scrollTop));
    this.#draw();
    this.options.onMove?.(at);
  }

  #draw() {
    const top = Math.floor(this.element.scrollTop / this.options.rowHeight);
    const start = Math.max(0, top - SPARE_ROWS);
    const end = Math.min(this.length, top + this.#rowsInSight() + SPARE_ROWS);
    for (const [at, row] of this.#shown) {
      if (at < start || at >= end) {
        row.remove();
        this.#shown.delete(at);
      }
    }
    for (let at = end - 1; at >= start; at--) {
      const row = this.#shown.get(at) ?? this.#add(at);
      row.setAttribute("aria-selected", String(at === this.cursor));
    }
    this.element.setAttribute("aria-activedescendant", `${this.#id}-${this.cursor}`);
  }

  /**
   * Keeps the document in the order of the rows, if those after `at` are there already.
   * @param {number} at
   */
  #add(at) {
    const row = styled(this.options.row(at), { top: `${at * this.options.rowHeight}px` });
    row.id = `${this.#id}-${at}`;
    row.setAttribute("role", "row");
    row.setAttribute("aria-rowindex", String(at + 1 + this.#headRows()));
    for (const cell of row.children) cell.setAttribute("role", "gridcell");
    // The list is one stop for the Tab key; Enter follows a row's link.
    for (const anchor of row.querySelectorAll("a")) anchor.tabIndex = -1;
    row.addEventListener("click", () => this.#move(at));
    row.addEventListener("dblclick", () => this.options.onOpen?.(at));
    this.#shown.set(at, row);
    return this.body.insertBefore(row, this.#shown.get(at + 1) ?? null);
  }
}
