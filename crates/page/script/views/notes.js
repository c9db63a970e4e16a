import { data } from "../data.js";
import { h } from "../dom.js";
import { emptyState, viewHead } from "../widgets.js";

const NOTE_TOPICS = { error: "Inputs that could not be read", warning: "Warnings" };

/** @param {string} text In which a command stands between backticks. */
export function withCode(text) {
  return text.split(/`(llheat [^`]*)`/).map((part, at) => (at % 2 ? h("code", "", part) : part));
}

/**
 * @param {string} title
 * @param {string[]} texts
 */
function noteCard(title, texts) {
  const items = texts.map((text) => h("li", "", withCode(text)));
  return texts.length > 0 && h("section", "card notes", h("h2", "", title), h("ul", "", items));
}

/**
 * @param {View[]} others
 * @returns {View}
 */
export function notesView(others) {
  const topics = [...Object.entries(NOTE_TOPICS), ...others.map((view) => [view.id, view.title])];
  const about = (/** @type {string} */ topic) =>
    data.notes.filter((note) => note.topic === topic).map((note) => note.text);
  const missing = others.filter((view) => view.size() === undefined);
  return {
    id: "notes",
    title: "Left out",
    group: "Report",
    icon: "M8 1.5a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13M8 7.5V11M8 5v.1",
    size: () => data.notes.length || null,
    render() {
      const cards = [
        ...topics.map(([topic, title]) => noteCard(title, about(topic))),
        noteCard(
          "Views that these inputs cannot fill",
          missing.map((view) => `${view.title} needs ${view.needs}.`),
        ),
      ];
      return [
        viewHead("Left out", "What this page does not show, and why."),
        cards.some(Boolean)
          ? h("div", { class: "scrolling", tabindex: 0 }, cards)
          : emptyState("Nothing", "The page has all that its inputs hold."),
      ];
    },
  };
}
