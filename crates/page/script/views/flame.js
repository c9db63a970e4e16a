import { data } from "../data.js";
import { button, fill, h, onKeys } from "../dom.js";
import { Flame } from "../flame.js";
import { cost, percent, signed } from "../format.js";
import { changeClass, changeLegend, heatClass, heatLegend, heatOf, largest } from "../heat.js";
import { actions, toAssembly, toCounts } from "../links.js";
import { address } from "../route.js";
import { emptyState, searchField, segments, viewHead } from "../widgets.js";

export const NEEDS_SAMPLES = "a perf.data from `llheat record`, or folded stacks";

/** A frame that changed by less than this share of the whole is paler, as it may well be noise. */
const TELLING_CHANGE = 0.03;

/**
 * @param {Samples} samples
 * @returns {(frame: Frame) => string}
 */
function framePaint({ frames, hasBaseline, hasSelf }) {
  const all = Math.max(frames[0][2], frames[0][4]);
  if (hasBaseline) {
    return ([, , total, , old]) => {
      const relative = (total - old) / (Math.max(total, old) || 1);
      const weight = Math.min(1, Math.abs(total - old) / all / TELLING_CHANGE);
      return changeClass(
        Math.sign(relative) * Math.sqrt(Math.min(1, 1.5 * Math.abs(relative)) * weight),
      );
    };
  }
  const heat = (/** @type {Frame} */ frame) => (hasSelf ? frame[3] : frame[2]);
  const most = largest(frames.slice(1), heat);
  return (frame) => heatClass(0.1 + 0.8 * (heatOf(heat(frame), most, 2.8) ?? 0));
}

/**
 * @param {Samples} samples
 * @param {number} at
 */
function frameFacts({ frames, names, unit, hasBaseline, hasSelf }, at) {
  const [, name, total, own, old] = frames[at];
  const amount = (/** @type {number} */ value) => (unit === null ? "" : cost(value, unit));
  /** @type {(label: string, value: string, more: string) => Child} */
  const fact = (label, value, more) => h("span", "legend", label, h("b", "", value), more);
  const share = (/** @type {number} */ value) => percent(value / frames[0][2]);
  const growth = old === 0 ? "new" : total === 0 ? "gone" : signed(total / old - 1, percent);
  const figures = [
    fact("total", share(total), amount(total)),
    hasSelf && fact("self", share(own), amount(own)),
    hasBaseline && fact("baseline", amount(old), ""),
    hasBaseline && fact("change", signed(total - old, amount), growth),
  ];
  return [
    h("div", "two-lines", h("span", "name", names[name]), h("span", "keys", figures)),
    actions({
      "All its samples": at > 0 && address("samples", { is: names[name] }),
      Assembly: toAssembly(names[name]),
      Counts: toCounts(names[name]),
    }),
  ];
}

/**
 * The share of the samples with a match on their stack. Nested matches count once.
 * @param {Frame[]} frames
 * @param {boolean[]} matches
 * @param {(frame: Frame) => number} width
 */
function matchedShare(frames, matches, width) {
  const isCovered = frames.map(() => false);
  let sum = 0;
  frames.forEach((frame, at) => {
    const [parent, name] = frame;
    if (!isCovered[parent] && matches[name]) sum += width(frame);
    isCovered[at] = isCovered[parent] || matches[name];
  });
  return sum / width(frames[0]);
}

/**
 * @param {Route} route
 * @param {Samples} samples
 */
function flameSheet(route, samples) {
  const { frames, names, hasBaseline } = samples;
  const status = h("div", "toolbar foot frame-facts");
  const tally = h("span", { class: "soft", role: "status" });
  const reset = button("action", "Reset zoom", () => flame.zoom(0));
  const flame = new Flame(route.index("zoom", frames.length) ?? 0, {
    samples,
    paint: framePaint(samples),
    onPoint: (at) => fill(status, frameFacts(samples, at)),
    onZoom(at) {
      route.push({ zoom: at || null });
      reset.disabled = at === 0;
    },
  });
  reset.disabled = flame.root === 0;

  let side = Number(hasBaseline && route.get("widths") === "baseline");
  flame.width = (frame) => (side ? frame[4] : frame[2]);
  const search = () => {
    const [whole, text] = [route.get("exact") && field.value, field.value.trim().toLowerCase()];
    const isFound = (/** @type {string} */ name) =>
      whole ? name === whole : name.toLowerCase().includes(text);
    flame.matches = text ? names.map((name, at) => at > 0 && isFound(name)) : null;
    const share = flame.matches && percent(matchedShare(frames, flame.matches, flame.width));
    tally.textContent = share && `${share} of the ${side ? "baseline" : "profile"}`;
    if (flame.element.isConnected) flame.draw();
  };
  const { field, element } = searchField(route, "q", "Search frames", () => {
    route.set({ exact: null });
    search();
  });
  onKeys(field, { Enter: () => flame.toMatch(1) });
  search();

  const sides = segments("Widths", ["This run", "Baseline"], side, (chosen) => {
    side = chosen;
    route.set({ widths: chosen ? "baseline" : null });
    search();
    flame.zoom(flame.width(frames[flame.root]) > 0 ? flame.root : 0);
  });
  const legend = hasBaseline
    ? changeLegend()
    : heatLegend(samples.hasSelf ? "little self time" : "little", "much");
  const toolbar = h(
    "div",
    "toolbar",
    element,
    tally,
    h("span", "tally"),
    legend,
    hasBaseline && sides,
    reset,
  );
  return h("div", "sheet card", toolbar, flame.element, status);
}

/** @type {View} */
export const flameView = {
  id: "flame",
  title: "Flame graph",
  group: "Samples",
  icon: "M1.5 2.5h13v3h-13zM1.5 5.5h9v4h-9zM1.5 9.5h5v4h-5z",
  needs: NEEDS_SAMPLES,
  size: () => (data.samples ? null : undefined),
  render(route) {
    if (!data.samples) return [];
    const colour = data.samples.hasBaseline
      ? " Colour is the change in cost since the baseline."
      : "";
    return [
      viewHead(
        "Flame graph",
        `Callers stand above their callees, as wide as their cost. Click a frame to zoom.${colour}`,
        "flame",
      ),
      data.samples.frames.length > 1
        ? flameSheet(route, data.samples)
        : emptyState(
            "No stacks",
            "This profile only lists functions. llheat record keeps their callers too.",
          ),
    ];
  },
};
