// The frame of the page: the list of views, and the one that the address names.

import { data } from "./data.js";
import { button, fill, h, icon, onKeys } from "./dom.js";
import { brief } from "./format.js";
import { helpDialog } from "./help.js";
import { go } from "./links.js";
import { address, currentRoute } from "./route.js";
import { startTheme, switchTheme } from "./theme.js";
import { assemblyView } from "./views/assembly.js";
import { auditView } from "./views/audit.js";
import { callsView } from "./views/calls.js";
import { changesView } from "./views/changes.js";
import { flameView } from "./views/flame.js";
import { functionsView } from "./views/functions.js";
import { graphView } from "./views/graph.js";
import { loopsView } from "./views/loops.js";
import { notesView } from "./views/notes.js";
import { overviewView } from "./views/overview.js";
import { passesView } from "./views/passes.js";
import { samplesView } from "./views/samples.js";
import { sourceView } from "./views/source.js";
import { timedViews } from "./views/timed.js";
import { tripsView } from "./views/trips.js";

const ALL_VIEWS = [
  overviewView,
  changesView,
  auditView,
  loopsView,
  tripsView,
  functionsView,
  callsView,
  sourceView,
  graphView,
  assemblyView,
  passesView,
  ...timedViews,
  flameView,
  samplesView,
];
const views = [...ALL_VIEWS, notesView(ALL_VIEWS)].filter((view) => view.size() !== undefined);
const content = h("main", { tabindex: -1 });
const help = helpDialog();
let shownView = 0;

const viewLinks = views.map((view) => {
  const size = view.size() ?? null;
  const number = size !== null && h("span", "number", brief(size));
  return h("a", { href: address(view.id) }, icon(view.icon), h("span", "", view.title), number);
});

function sidebar() {
  const entries = views.flatMap(({ group }, at) => [
    group !== (views[at - 1]?.group ?? "") && h("p", "eyebrow", group),
    viewLinks[at],
  ]);
  const logo = h("span", "logo", h("i"), h("i"), h("i"));
  const moon = icon("M13.5 9.5A6 6 0 0 1 6.5 2.5a6 6 0 1 0 7 7");
  const board = icon("M1.5 4h13v8h-13zM5 9.5h6M4.5 6.5v.1M8 6.5v.1M11.5 6.5v.1");
  return h(
    "div",
    "sidebar",
    h(
      "div",
      "brand",
      logo,
      h("div", "two-lines", h("b", "", "llheat"), h("span", "below cut", data.title)),
    ),
    h("nav", { "aria-label": "Views" }, entries),
    h(
      "div",
      "settings",
      button("action quiet", [moon, "Theme"], switchTheme),
      button("action quiet", [board, "Keys"], () => help.showModal()),
    ),
  );
}

function showView() {
  const route = currentRoute();
  shownView = Math.max(
    0,
    views.findIndex((view) => view.id === route.view),
  );
  viewLinks.forEach((it, at) =>
    it.setAttribute("aria-current", at === shownView ? "page" : "false"),
  );
  viewLinks[shownView].scrollIntoView({ block: "nearest", inline: "center" });
  document.title = `${views[shownView].title} · ${data.title} · llheat`;
  fill(content, views[shownView].render(route));
  // Keys then act on what the view is about.
  const stops = /** @type {NodeListOf<HTMLElement>} */ (content.querySelectorAll("[tabindex='0']"));
  (stops[stops.length - 1] ?? content).focus({ preventScroll: true });
}

/** @param {number} step */
function turnView(step) {
  go(address(views[(shownView + step + views.length) % views.length].id));
}

startTheme();
fill(document.body, sidebar(), content, help);
onKeys(document.body, {
  "[": () => turnView(-1),
  "]": () => turnView(1),
  "/": () => content.querySelector("input")?.focus(),
  "?": () => help.showModal(),
  t: switchTheme,
});
addEventListener("hashchange", showView);
showView();
