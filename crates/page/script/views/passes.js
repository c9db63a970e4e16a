import { data } from "../data.js";
import { h, styled } from "../dom.js";
import { choiceFilter, choicesIn } from "../filters.js";
import { counted, duration, percent, whole } from "../format.js";
import { actions, toChange, toFrames } from "../links.js";
import { address } from "../route.js";
import { numberColumn, shareColumn, table } from "../table.js";
import { detailHead, emptyState, facts, section, viewHead } from "../widgets.js";

/**
 * One bar of all the time, cut into its phases.
 * @param {TimePart[]} phases
 */
export function phaseBar(phases) {
  const paint = (/** @type {TimePart} */ phase) => `phase ${phase.name.replaceAll(" ", "-")}`;
  const parts = phases.map((it) => styled(h("i", paint(it)), { "flex-grow": 1000 * it.share }));
  const keys = phases.map((it) =>
    h(
      "span",
      "legend",
      h("i", `key ${paint(it)}`),
      it.name,
      h("b", "", duration(it.seconds)),
      percent(it.share),
    ),
  );
  return phases.length > 0 && h("div", "phases", h("div", "stack", parts), h("div", "keys", keys));
}

/**
 * @param {PassRow[]} rows
 * @returns {Column<PassRow>[]}
 */
function passColumns(rows) {
  /** @type {Column<PassRow>[]} */
  const figures = [
    numberColumn("Wall", (row) => row.wall, undefined, duration),
    numberColumn("User", (row) => row.user, undefined, duration),
    numberColumn("System", (row) => row.system, undefined, duration),
    numberColumn("Instances", (row) => row.instances, "Rows of reports, or runs in traces"),
  ];
  return [
    shareColumn("Share", rows, (row) => row.share, "Of all the compile time"),
    {
      id: "pass",
      title: "Pass",
      width: "minmax(170px, 1fr)",
      text: (row) => row.name,
      cell: (row) => h("span", { class: "name", title: row.name }, row.name),
    },
    {
      id: "phase",
      title: "Phase",
      width: "128px",
      text: (row) => row.phase ?? "",
      cell: (row) => h("span", "soft", row.phase),
    },
    ...figures.filter((column) => rows.some((row) => column.number?.(row) !== null)),
  ];
}

/**
 * @param {string} title
 * @param {TimedView} view
 * @param {[string, number][]} places
 */
function placesOfPass(title, view, places) {
  const links = places.map(([name, time]) =>
    h(
      "a",
      { href: address(view, { is: name }), title: name },
      h("span", "name", name),
      h("span", "number", duration(time)),
    ),
  );
  return links.length > 0 && section(title, h("div", "related", links));
}

/** @param {PassRow} row */
function passDetail(row) {
  const parts = row.parts.map((it) =>
    h("div", "", h("span", "name", it.name), h("span", "number", duration(it.wall ?? it.user))),
  );
  const methods = data.samples?.names.filter((name) => name.split("::").includes(row.name)) ?? [];
  const { wall, user, system, instances } = row;
  return [
    detailHead("pass", row.name, row.phase),
    actions({
      "Flame graph": toFrames(methods.find((name) => name.includes("::run")) ?? methods[0]),
      Change: toChange("passes", row.name),
    }),
    facts({
      Share: percent(row.share),
      Wall: wall !== null && duration(wall),
      User: user !== null && duration(user),
      System: system !== null && duration(system),
      Instances: instances !== null && whole(instances),
    }),
    placesOfPass("Its slowest files", "files", row.places[0]),
    placesOfPass("Its slowest functions", "compiled", row.places[1]),
    parts.length > 0 && section("Within its time", h("div", "related", parts)),
  ];
}

/** @param {Passes} passes */
function passCaption({ seconds, compilations, unexplained, caption }) {
  const source = compilations === null ? "" : ` in ${counted(compilations, "compilation")}`;
  const rest = unexplained.share > 0 ? ` ${percent(unexplained.share)} of it is in no pass.` : "";
  return `${duration(seconds)} of compile time${source}.${rest} ${caption}`;
}

/** @type {View} */
export const passesView = {
  id: "passes",
  title: "Passes",
  group: "Compiler",
  icon: "M8 1.5 14.5 5 8 8.5 1.5 5zM1.5 8 8 11.5 14.5 8M1.5 11 8 14.5 14.5 11",
  needs: "the output of -ftime-report or -ftime-trace",
  size: () => data.passes?.rows.length,
  render(route) {
    if (!data.passes) return [];
    const { rows, phases } = data.passes;
    /** @type {(row: PassRow) => string | null} */
    const phase = (row) => row.phase;
    return [
      viewHead("Passes", passCaption(data.passes), "passes"),
      phaseBar(phases),
      rows.length === 0
        ? emptyState("No passes", "The timings name no pass.")
        : table(route, {
            noun: "pass",
            plural: "passes",
            rows,
            rowHeight: 34,
            columns: passColumns(rows),
            identity: (row) => row.name,
            words: (row) => row.name,
            filters: [choiceFilter(route, "phase", "All phases", choicesIn(rows, phase), phase)],
            detail: passDetail,
          }),
    ];
  },
};
