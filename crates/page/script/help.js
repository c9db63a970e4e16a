// The list of keys.

import { button, h } from "./dom.js";

/** @type {[string[], string][]} */
const KEYS = [
  [["[", "]"], "The previous or the next view"],
  [["/"], "Search"],
  [["↑", "↓", "Home", "End"], "Move through rows, lines and frames"],
  [["Enter"], "Open a row, follow a jump, or zoom into a frame"],
  [["n", "N"], "The next or the previous frame that the search found"],
  [["Backspace", "Esc"], "Zoom out of a frame, or all the way"],
  [["+", "-", "f"], "Zoom a control-flow graph, or fit it"],
  [["t"], "Light or dark"],
  [["?"], "This list"],
];

export function helpDialog() {
  const rows = KEYS.flatMap(([keys, meaning]) => [
    h(
      "dt",
      "",
      keys.map((key) => h("kbd", "", key)),
    ),
    h("dd", "", meaning),
  ]);
  const close = button("action", "Close", () => dialog.close());
  const head = h("header", "", h("h2", "", "Keys"), close);
  const dialog = h("dialog", { class: "card", "aria-label": "Keys" }, head, h("dl", "", rows));
  return dialog;
}
