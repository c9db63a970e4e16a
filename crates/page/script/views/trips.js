import { counts, isSuite } from "../data.js";
import { fill, h, styled } from "../dom.js";
import { percent, whole } from "../format.js";
import { address } from "../route.js";
import { viewHead } from "../widgets.js";
import { NEEDS_COUNTS } from "./loops.js";

const TRIP_MEASURES = [
  ["Entries", "of the loops' entries"],
  ["Iterations", "of the loops' iterations"],
  ["Work", "of the whole program's work"],
  ["Time", "of the whole program's time"],
];

/** @param {string | null} program Null for the suite. */
function tripCharts(program) {
  const rows = counts.trips.filter((row) => row.program === program);
  return TRIP_MEASURES.map(([title, caption], at) => {
    const bars = rows.map(({ maxTrip, shares, isEstimate }) =>
      h(
        "a",
        {
          href: address("loops", { program, where: `mean <= ${maxTrip}` }),
          title: "The loops whose mean trip is so short",
        },
        h("span", "number", (isEstimate && at > 0 ? "≈" : "") + percent(shares[at])),
        styled(h("i"), { height: `${140 * (shares[at] ?? 0)}px` }),
        h("span", "soft", `≤ ${whole(maxTrip)}`),
      ),
    );
    const head = h("header", "", h("h2", "", title), h("span", "soft", caption));
    return (
      rows.some((row) => row.shares[at] !== null) &&
      h("section", "card top", head, h("div", "columns", bars))
    );
  });
}

/** @type {View} */
export const tripsView = {
  id: "trips",
  title: "Trips",
  group: "Program",
  icon: "M2 13.5h12M4 13.5v-3M8 13.5v-6M12 13.5v-9",
  needs: NEEDS_COUNTS,
  size: () => (counts.trips.some((row) => row.shares[0] !== null) ? null : undefined),
  render(route) {
    const names = counts.programs.map((program) => program.name);
    const chosen = names.find((name) => name === route.get("program")) ?? null;
    const charts = h("div", "cards", tripCharts(chosen));
    const options = ["", ...names].map((name) =>
      h("option", { value: name, selected: name === chosen }, name || "The suite"),
    );
    const choice = h("select", { "aria-label": "program" }, options);
    choice.addEventListener("change", () => {
      route.set({ program: choice.value });
      fill(charts, tripCharts(choice.value || null));
    });
    const suite = isSuite ? " In the suite, each program weighs the same." : "";
    return [
      viewHead(
        "Trips",
        `The share that lies in trips of at most so many iterations. ≈ marks an estimate.${suite}`,
      ),
      h("div", { class: "scrolling", tabindex: 0 }, isSuite && h("div", "", choice), charts),
    ];
  },
};
