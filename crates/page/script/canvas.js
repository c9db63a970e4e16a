// Shows a picture that may be larger than the screen: it scrolls, drags and zooms.

import { button, h, onKeys, onLayout, styled } from "./dom.js";

const ZOOM_STEP = 1.25;
const MOST_ZOOM = 2;
/** Below this, text is too small for a first look. */
const READABLE_ZOOM = 0.8;
/** A pointer that moves less is clicking. */
const DRAG_PIXELS = 4;

export class Canvas {
  #scale = 1;

  /**
   * @param {SVGSVGElement} picture
   * @param {string} label
   * @param {[number, number]} start The point to show first.
   */
  constructor(picture, label, start) {
    this.picture = picture;
    this.element = h(
      "div",
      { class: "canvas", tabindex: 0, role: "group", "aria-label": label },
      picture,
    );
    const closer = () => this.#zoom(this.#scale * ZOOM_STEP);
    const further = () => this.#zoom(this.#scale / ZOOM_STEP);
    const fit = () => this.#zoom(this.#fitting());
    this.controls = h(
      "div",
      "segments zoom",
      button({ "aria-label": "Zoom out" }, "−", further),
      button("", "Fit", fit),
      button({ "aria-label": "Zoom in" }, "+", closer),
    );
    onKeys(this.element, { "+": closer, "=": closer, "-": further, f: fit });
    this.element.addEventListener("wheel", (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      this.#zoom(this.#scale * ZOOM_STEP ** (-event.deltaY / 100));
    });
    this.#allowDragging();
    onLayout(this.element, (isFirst) => {
      if (!isFirst) return;
      this.#zoom(Math.max(READABLE_ZOOM, this.#fitting()));
      this.centre(start);
    });
  }

  /** @param {[number, number]} point In the picture's units. */
  centre([x, y]) {
    const { clientWidth, clientHeight } = this.element;
    const box = this.picture.viewBox.baseVal;
    this.element.scrollTo(
      (x - box.x) * this.#scale - clientWidth / 2,
      (y - box.y) * this.#scale - clientHeight / 2,
    );
  }

  #fitting() {
    const { width, height } = this.picture.viewBox.baseVal;
    return Math.min(1, this.element.clientWidth / width, this.element.clientHeight / height);
  }

  /**
   * Keeps what is in the middle there.
   * @param {number} scale
   */
  #zoom(scale) {
    const { scrollLeft, scrollTop, clientWidth, clientHeight, scrollWidth, scrollHeight } =
      this.element;
    const box = this.picture.viewBox.baseVal;
    const x = box.x + (box.width * (scrollLeft + clientWidth / 2)) / scrollWidth;
    const y = box.y + (box.height * (scrollTop + clientHeight / 2)) / scrollHeight;
    this.#scale = Math.max(this.#fitting(), Math.min(MOST_ZOOM, scale));
    const [width, height] = [box.width, box.height].map(
      (it) => `${Math.floor(it * this.#scale)}px`,
    );
    styled(this.picture, { width, height });
    this.centre([x, y]);
  }

  #allowDragging() {
    let dragged = 0;
    this.element.addEventListener("pointerdown", () => (dragged = 0));
    this.element.addEventListener("dragstart", (event) => event.preventDefault());
    this.element.addEventListener("pointermove", (event) => {
      if (event.pointerType !== "mouse" || event.buttons !== 1) return;
      dragged += Math.abs(event.movementX) + Math.abs(event.movementY);
      this.element.scrollBy(-event.movementX, -event.movementY);
    });
    this.element.addEventListener(
      "click",
      (event) => dragged > DRAG_PIXELS && event.preventDefault(),
    );
  }
}
