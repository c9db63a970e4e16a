// Small pieces that several views share.

import { counts, data, functionName, isSuite, position } from "./data.js";
import { button, h, icon } from "./dom.js";
import { counted } from "./format.js";
import { address } from "./route.js";

const QUALITIES = {
  exact: "Counted, with nothing that could have disturbed the count.",
  "lower-bound": "Counted, but the last counts may be missing.",
  inferred: "May be off either way.",
  estimated: "There is no profile: this comes from heuristics.",
};

/**
 * The head of a view, with a link to what the view leaves out.
 * @param {string} title
 * @param {Child | Child[]} caption
 * @param {string} [topic]
 */
export function viewHead(title, caption, topic) {
  const notes = data.notes.filter((note) => note.topic === topic).length;
  const toNotes = { class: "action quiet", href: address("notes") };
  return h(
    "header",
    "view-head",
    h("div", "", h("h1", "", title), h("p", "caption", caption)),
    notes > 0 && h("a", toNotes, `Left out: ${counted(notes, "note")}`),
  );
}

/**
 * @param {string} title
 * @param {Child | Child[]} advice
 */
export function emptyState(title, advice) {
  const picture = icon("M2 13.5h12M4 13.5v-3M8 13.5v-6M12 13.5v-9");
  return h("div", "empty", picture, h("h2", "", title), h("p", "", advice));
}

/**
 * @param {string | null} text
 * @param {string | null} kind
 */
export function tag(text, kind = text) {
  return text === null ? null : h("span", `tag ${kind?.replaceAll(" ", "-")}`, text);
}

/**
 * Shown wherever it is not "exact".
 * @param {Quality} quality
 */
export function qualityTag(quality) {
  if (quality === "exact") return null;
  return h("span", { class: "tag doubt", title: QUALITIES[quality] }, quality);
}

/** @param {Quality} quality */
export function qualityNotice(quality) {
  return quality !== "exact" && h("p", "notice", h("b", "", `${quality}: `), QUALITIES[quality]);
}

/**
 * A name, with smaller words under it.
 * @param {string} name
 * @param {Child[]} below
 */
export function twoLines(name, ...below) {
  const top = h("span", { class: "name", title: name }, name);
  return h("span", "two-lines", top, h("span", "below", below));
}

/** @param {Place} place */
export function whereabouts(place) {
  const program = isSuite && counts.programs[place.program].name;
  return [program, position(place)].filter(Boolean).join(" · ");
}

/**
 * @param {Place} place
 * @param {Child[]} tags
 */
export function placeCell(place, ...tags) {
  const words = h("span", "cut", whereabouts(place));
  return twoLines(functionName(place.fn), words, qualityTag(place.quality), ...tags);
}

/**
 * What a search finds a row by.
 * @param {Place} place
 */
export function placeWords(place) {
  const path = place.file === null ? "" : counts.files[place.file].path;
  const program = counts.programs[place.program].name;
  return `${functionName(place.fn)} ${program} ${path}:${place.line ?? ""} ${place.quality}`;
}

/**
 * What links from other views call a row that has a place.
 * @param {Place} place
 * @param {string} name
 */
export function placeIdentity(place, name = functionName(place.fn)) {
  return [name, whereabouts(place)].filter(Boolean).join(" at ");
}

/**
 * A small table in a pane, whose first column has the names.
 * @param {string[]} titles
 * @param {Child[][]} rows
 */
export function smallTable(titles, rows) {
  /** @type {(tagName: "th" | "td", cells: Child[]) => HTMLElement} */
  const line = (tagName, cells) =>
    h(
      "tr",
      "",
      cells.map((it, at) => h(tagName, at ? "number" : "", it)),
    );
  return h(
    "table",
    "small",
    h("thead", "", line("th", titles)),
    h(
      "tbody",
      "",
      rows.map((row) => line("td", row)),
    ),
  );
}

/** @param {Record<string, Child>} values By their names. */
export function facts(values) {
  const pairs = Object.entries(values).map(
    ([name, value]) => value && h("div", "", h("dt", "", name), h("dd", "", value)),
  );
  return h("dl", "facts", pairs);
}

/**
 * @param {string} title
 * @param {(Child | Child[])[]} content
 */
export function section(title, ...content) {
  return h("section", "", h("h3", "", title), ...content);
}

/**
 * @param {string} kind
 * @param {string} name
 * @param {Child[]} below
 */
export function detailHead(kind, name, ...below) {
  const title = h("h2", "name", name);
  return h("header", "", h("p", "eyebrow", kind), title, h("p", "below", below));
}

/**
 * Buttons of which one is pressed.
 * @param {string} label
 * @param {string[]} options
 * @param {number} chosen
 * @param {(chosen: number) => void} choose
 */
export function segments(label, options, chosen, choose) {
  /** @param {number} pressed */
  const press = (pressed) =>
    buttons.forEach((each, at) => each.setAttribute("aria-pressed", String(at === pressed)));
  const buttons = options.map((option, at) =>
    button("", option, () => {
      press(at);
      choose(at);
    }),
  );
  press(chosen);
  return h("div", { class: "segments", role: "group", "aria-label": label }, buttons);
}

/**
 * A field whose text is kept in the address.
 * @param {Route} route
 * @param {string} name
 * @param {string} label
 * @param {(text: string) => void} search Gets the text in lower case.
 */
export function searchField(route, name, label, search) {
  const attributes = { type: "search", placeholder: label, "aria-label": label };
  const field = h("input", { ...attributes, spellcheck: "false", value: route.get(name) });
  field.addEventListener("input", () => {
    route.set({ [name]: field.value });
    search(field.value.trim().toLowerCase());
  });
  const lens = icon("M10.5 10.5 14 14M11.5 7a4.5 4.5 0 1 1-9 0 4.5 4.5 0 0 1 9 0");
  return { field, element: h("label", "search", lens, field) };
}
