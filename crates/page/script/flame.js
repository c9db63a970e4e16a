// A flame graph, with callers above their callees. It zooms into a frame, and draws only the
// frames that are wide enough to see.

import { fill, h, onKeys, onLayout, styled } from "./dom.js";

const FRAME_HEIGHT = 22;
const LEAST_FRAME_PIXELS = 2;
const LEAST_LABEL_PIXELS = 32;

/**
 * @typedef {object} FlameOptions
 * @property {Samples} samples
 * @property {(frame: Frame) => string} paint Gives a class.
 * @property {(at: number) => void} onPoint Called with the frame under the pointer or the cursor.
 * @property {(at: number) => void} onZoom
 */

export class Flame {
  /** What a frame's width stands for. */
  width = (/** @type {Frame} */ frame) => frame[2];
  /** For each name, whether the search found it. Null without a search. */
  matches = /** @type {boolean[] | null} */ (null);
  /** @type {Map<number, HTMLElement>} */
  #boxes = new Map();
  #body = h("div", "frames");

  /**
   * @param {number} root The frame to zoom into.
   * @param {FlameOptions} options
   */
  constructor(root, options) {
    this.options = options;
    this.frames = options.samples.frames;
    this.root = this.cursor = root;
    this.children = this.frames.map(() => /** @type {number[]} */ ([]));
    this.frames.forEach(([parent], at) => at > 0 && this.children[parent].push(at));
    this.element = h(
      "div",
      { class: "flame", tabindex: 0, role: "tree", "aria-label": "Flame graph" },
      this.#body,
    );
    onLayout(this.element, (isFirst) => (isFirst ? this.#show() : this.draw()));
    this.element.addEventListener("pointerleave", () => options.onPoint(this.cursor));
    onKeys(this.element, {
      ArrowUp: () => this.#point(this.frames[this.cursor][0]),
      ArrowDown: () => this.#point(this.#drawnChildren(this.cursor)[0]),
      ArrowLeft: () => this.#point(this.#sibling(-1)),
      ArrowRight: () => this.#point(this.#sibling(1)),
      Enter: () => this.zoom(this.cursor),
      Backspace: () => this.zoom(this.frames[this.root][0]),
      Escape: () => this.zoom(0),
      n: () => this.toMatch(1),
      N: () => this.toMatch(-1),
    });
  }

  /** @param {number} at */
  zoom(at) {
    this.root = this.cursor = at;
    this.#show();
    this.options.onZoom(at);
  }

  /**
   * Moves the cursor through the frames that the search found, the widest first.
   * @param {number} step
   */
  toMatch(step) {
    const { frames, matches, width } = this;
    const found = frames.flatMap((frame, at) =>
      matches?.[frame[1]] && width(frame) > 0 ? at : [],
    );
    found.sort((a, b) => width(frames[b]) - width(frames[a]));
    const place = found.indexOf(this.cursor);
    const next = found.at(place < 0 ? 0 : (place + step) % found.length);
    if (next === undefined) return;
    // A frame that is not drawn is too narrow, or lies outside the zoom.
    if (!this.#boxes.has(next)) this.zoom(frames[next][0]);
    if (!this.#boxes.has(next)) this.zoom(next);
    this.#point(next);
  }

  #show() {
    this.draw();
    this.#point(this.cursor);
  }

  draw() {
    this.#boxes.clear();
    const above = [];
    for (let at = this.root; at > 0; at = this.frames[at][0]) above.unshift(this.frames[at][0]);
    above.forEach((at, depth) => this.#add(at, depth, 0, 1).classList.add("above"));

    const all = this.width(this.frames[this.root]) || 1;
    const least = LEAST_FRAME_PIXELS / this.#body.clientWidth;
    const work = [{ at: this.root, depth: above.length, left: 0, share: 1 }];
    let deepest = 0;
    for (const { at, depth, left, share } of work) {
      this.#add(at, depth, left, share);
      deepest = depth;
      let edge = left;
      for (const child of this.children[at]) {
        const part = this.width(this.frames[child]) / all;
        if (part >= least) work.push({ at: child, depth: depth + 1, left: edge, share: part });
        edge += part;
      }
    }
    styled(fill(this.#body, [...this.#boxes.values()]), {
      height: `${(deepest + 1) * FRAME_HEIGHT}px`,
    });
    this.#boxes.get(this.cursor)?.setAttribute("aria-selected", "true");
  }

  /**
   * @param {number} at
   * @param {number} depth
   * @param {number} left
   * @param {number} share Of the whole width, as `left` is.
   */
  #add(at, depth, left, share) {
    const frame = this.frames[at];
    const name = this.options.samples.names[frame[1]];
    const found = this.matches && (this.matches[frame[1]] ? "found" : "passed");
    const attributes = {
      id: `frame-${at}`,
      role: "treeitem",
      "aria-level": depth + 1,
      "aria-label": name,
    };
    const hasLabel = share * this.#body.clientWidth >= LEAST_LABEL_PIXELS;
    const box = h(
      "div",
      { ...attributes, class: `frame ${this.options.paint(frame)} ${found ?? ""}` },
      hasLabel && h("span", "cut", name),
    );
    styled(box, {
      left: `${100 * left}%`,
      width: `${100 * share}%`,
      top: `${depth * FRAME_HEIGHT}px`,
    });
    box.addEventListener("click", () => this.zoom(at));
    box.addEventListener("pointermove", () => this.options.onPoint(at));
    this.#boxes.set(at, box);
    return box;
  }

  /** @param {number} at */
  #drawnChildren(at) {
    return this.children[at].filter((child) => this.#boxes.has(child));
  }

  /** @param {number} step */
  #sibling(step) {
    const siblings = this.cursor === 0 ? [] : this.#drawnChildren(this.frames[this.cursor][0]);
    return siblings[siblings.indexOf(this.cursor) + step];
  }

  /** @param {number | undefined} at */
  #point(at) {
    if (at === undefined) return;
    this.#boxes.get(this.cursor)?.removeAttribute("aria-selected");
    this.cursor = at;
    this.#boxes.get(at)?.setAttribute("aria-selected", "true");
    this.#boxes.get(at)?.scrollIntoView({ block: "nearest" });
    this.element.setAttribute("aria-activedescendant", `frame-${at}`);
    this.options.onPoint(at);
  }
}
