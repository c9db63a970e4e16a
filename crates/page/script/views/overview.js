import { WORK_UNIT, counts, data, hasTime, isHidden, isSuite } from "../data.js";
import { h } from "../dom.js";
import {
  UNKNOWN,
  brief,
  cost,
  counted,
  decimal,
  duration,
  mark,
  percent,
  signed,
  whole,
} from "../format.js";
import { largest, shareBar } from "../heat.js";
import { sparkline } from "../histogram.js";
import { link } from "../links.js";
import { address } from "../route.js";
import { placeCell, qualityTag, tag, twoLines, viewHead } from "../widgets.js";
import {
  COMPARED,
  changeBar,
  changeCell,
  changeSize,
  changeText,
  relativeChange,
} from "./changes.js";
import { auditCaption } from "./audit.js";
import { withCode } from "./notes.js";
import { phaseBar } from "./passes.js";

const CARD_ROWS = 6;
const WORK_TITLE = `${WORK_UNIT[0].toUpperCase()}${WORK_UNIT.slice(1)} run`;

/**
 * @param {string} href
 * @param {string} label
 * @param {string} figure
 * @param {Child[]} below
 */
function tile(href, label, figure, ...below) {
  const parts = [h("span", "soft", label), h("strong", "", figure), h("span", "below", below)];
  return h("a", { class: "tile card", href }, parts);
}

/** @param {(program: Program) => Count | null} value Null if no program has one. */
function suiteSum(value) {
  const known = counts.programs.map(value).filter((it) => it !== null);
  return known.length ? known.reduce((/** @type {number} */ sum, it) => sum + Number(it), 0) : null;
}

function countTiles() {
  const { programs } = counts;
  if (programs.length === 0) return [];
  /** @type {(view: string, title: string, ran: number | null, all: number | null) => Child} */
  const ranTile = (view, title, ran, all) =>
    ran === null
      ? tile(address(view), title, whole(all), "with no profile")
      : tile(address(view), `${title} that ran`, whole(ran), `of ${whole(all)}`);
  // The programs of a suite each have their own work, which is not summed.
  const [{ work, loopWork, quality }] = programs;
  const inLoops = Number(work)
    ? `${percent(Number(loopWork) / Number(work))} of them in loops`
    : "";
  const hot = counts.calls.filter((row) => row.hotness === "hot");
  const advised = hot.filter((row) => row.advice === "inline").length;
  return [
    isSuite &&
      tile(address("functions"), "Programs", whole(programs.length), "each with its own shares"),
    !isSuite &&
      work !== null &&
      tile(
        address("functions"),
        WORK_TITLE,
        mark(quality) + brief(work),
        inLoops,
        qualityTag(quality),
      ),
    ranTile(
      "loops",
      "Loops",
      suiteSum((it) => it.loopsRun),
      suiteSum((it) => it.loops),
    ),
    ranTile(
      "functions",
      "Functions",
      suiteSum((it) => it.functionsRun),
      suiteSum((it) => it.functions),
    ),
    hot.length > 0 &&
      tile(address("calls"), "Hot calls", whole(hot.length), `${whole(advised)} worth inlining`),
  ];
}

/** @param {Passes} passes */
function passTiles({ seconds, compilations, rows, unexplained }) {
  const source = compilations !== null && `in ${counted(compilations, "compilation")}`;
  const explained = `with ${percent(1 - unexplained.share)} of the time`;
  return [
    tile(address("passes"), "Compile time", duration(seconds), source),
    tile(address("passes"), "Passes", whole(rows.length), explained),
  ];
}

/** @param {Samples} samples */
function sampleTiles({ unit, count, frames, functions }) {
  const total = frames[0][2];
  const taken = count !== null && `in ${counted(count, "sample")}`;
  return [
    unit === "seconds" && tile(address("flame"), "Sampled time", duration(total), taken),
    unit === "count" && tile(address("flame"), "Samples", whole(total)),
    unit !== null &&
      unit !== "seconds" &&
      unit !== "count" &&
      tile(address("flame"), unit, brief(total), taken),
    tile(address("samples"), "Functions sampled", whole(functions.length)),
  ];
}

/** One for each kind of input, whose comparisons have one total. */
function leadingComparisons() {
  return data.changes.flatMap((comparison, of) =>
    ["loops", "passes", "samples"].includes(comparison.view) ? { comparison, of } : [],
  );
}

function changeTiles() {
  return leadingComparisons().map(({ comparison, of }) => {
    const { unit, total, view, test } = comparison;
    const { old, verdict, change } = total;
    const name = view === "loops" ? "Work" : view === "passes" ? "Compile time" : "Sampled cost";
    const amount = (/** @type {Count | null} */ it) =>
      unit === "seconds" ? cost(it, unit) : brief(it);
    const made = tile(
      address("changes", { of }),
      `${name} against baseline`,
      signed(relativeChange(total), percent),
      `${amount(old)} → ${amount(total.new)}`,
      test === "none" ? tag("may be noise", "noise") : tag(verdict),
    );
    if (verdict !== "noise" && Number(change))
      made.classList.add(Number(change) > 0 ? "dearer" : "cheaper");
    return made;
  });
}

/**
 * The first rows of a view's table, each a link to its row there.
 * @template R
 * @param {string} title
 * @param {[view: string, values?: Attributes]} target
 * @param {R[]} rows
 * @param {(row: R) => boolean} keeps
 * @param {(row: R, shown: R[]) => Child[]} cells
 * @param {Child} [lead]
 */
function topCard(title, [view, values], rows, keeps, cells, lead) {
  const places = [];
  for (let at = 0; at < rows.length && places.length < CARD_ROWS; at++) {
    if (keeps(rows[at])) places.push(at);
  }
  const shown = places.map((at) => rows[at]);
  const links = places.map((row) =>
    h("a", { class: "top-row", href: address(view, { ...values, row }) }, cells(rows[row], shown)),
  );
  const head = h(
    "header",
    "",
    h("h2", "", title),
    link(address(view, values), `All ${whole(rows.length)}`),
  );
  return places.length > 0 && h("section", "card top", head, lead, links);
}

/**
 * @param {string} figure
 * @param {string} below
 */
function figureCell(figure, below) {
  return h("span", "two-lines number", h("span", "", figure), h("span", "below", below));
}

/** @param {{share: number | null}[]} rows */
function topShare(rows) {
  return largest(rows, (row) => row.share);
}

function auditCard() {
  const { audit } = data;
  return (
    audit &&
    topCard(
      "Passes that spoil the profile",
      ["audit"],
      audit.findings,
      () => true,
      (row, shown) => [
        shareBar(
          row.added,
          largest(shown, (it) => it.added),
        ),
        twoLines(row.pass, row.function),
        tag(row.cause, "plain"),
      ],
    )
  );
}

function countCards() {
  const loopShare = (/** @type {LoopRow} */ row) =>
    hasTime ? (row.time_share ?? null) : row.share;
  const isTelling = (/** @type {LoopRow | FunctionRow} */ row) =>
    !isHidden(row) && Boolean(row.share);
  return [
    topCard(
      hasTime ? "Loops with most time" : "Hottest loops",
      ["loops"],
      counts.loops,
      isTelling,
      (row, shown) => [
        shareBar(loopShare(row), largest(shown, loopShare)),
        placeCell(row),
        sparkline(row.trips_histogram),
        figureCell(decimal(row.trips_mean), "mean trip"),
      ],
    ),
    topCard("Hottest functions", ["functions"], counts.functions, isTelling, (row, shown) => [
      shareBar(row.share, topShare(shown)),
      placeCell(row),
      figureCell(brief(row.entries), row.entries === 1 ? "entry" : "entries"),
    ]),
  ];
}

function timeCards() {
  const { passes, samples } = data;
  return [
    passes &&
      topCard(
        "Slowest passes",
        ["passes"],
        passes.rows,
        () => true,
        (row, shown) => [
          shareBar(row.share, topShare(shown)),
          twoLines(row.name, row.phase),
          h("span", "number", duration(row.wall ?? row.user)),
        ],
        phaseBar(passes.phases),
      ),
    samples &&
      topCard(
        "Most self time",
        ["samples"],
        samples.functions,
        (row) => row.own !== 0,
        (row, shown) => [
          shareBar(
            row.own,
            largest(shown, (it) => it.own),
          ),
          twoLines(row.name, row.binary),
          figureCell((row.isLowerBound ? "≥" : "") + percent(row.total), "with callees"),
        ],
      ),
  ];
}

function changeCards() {
  return leadingComparisons().map(({ comparison: { view, rows, unit }, of }) =>
    topCard(
      `Largest changes: ${COMPARED[view].toLowerCase()}`,
      ["changes", { of }],
      rows,
      (row) => Boolean(changeSize(row)),
      (row, shown) => [
        changeBar(row, largest(shown, changeSize)),
        changeCell(row),
        tag(row.verdict),
        figureCell(changeText(row, unit), signed(relativeChange(row), percent)),
      ],
    ),
  );
}

function suiteCard() {
  /** @type {Map<number, number>} */
  const hottest = new Map();
  counts.loops.forEach((row, at) => {
    if (!hottest.has(row.program) && row.share !== 0 && !isHidden(row))
      hottest.set(row.program, at);
  });
  const rows = counts.programs.map(({ name, work, loopWork, loops, loopsRun, quality }, at) => {
    const row = hottest.get(at);
    const loop = row === undefined ? null : counts.loops[row];
    const cells = [
      h(
        "td",
        "",
        h("span", "name", link(address("loops", { program: name }), name)),
        " ",
        qualityTag(quality),
      ),
      h("td", "number", whole(work)),
      h("td", "", shareBar(Number(work) ? Number(loopWork) / Number(work) : null, 1)),
      h("td", "number", `${whole(loopsRun)} of ${whole(loops)}`),
      h("td", "wide", loop ? link(address("loops", { row }), placeCell(loop)) : UNKNOWN),
      h("td", "number", percent(loop?.share ?? null)),
    ];
    return h("tr", "", cells);
  });
  const titles = ["Program", WORK_TITLE, "In loops", "Loops that ran", "Hottest loop", "Its share"];
  const head = h(
    "tr",
    "",
    titles.map((title, at) => h("th", at % 2 ? "number" : "", title)),
  );
  return h("section", "card suite", h("table", "", h("thead", "", head), h("tbody", "", rows)));
}

function troubles() {
  const notes = ["error", "warning"].flatMap((topic) =>
    data.notes.filter((it) => it.topic === topic),
  );
  const more = notes.length > 1 ? `And ${whole(notes.length - 1)} more` : "All notes";
  return (
    notes.length > 0 &&
    h("p", "notice", withCode(notes[0].text), " · ", link(address("notes"), more))
  );
}

/** @type {View} */
export const overviewView = {
  id: "overview",
  title: "Overview",
  group: "",
  icon: "M2 2h5v5H2zM9 2h5v5H9zM2 9h5v5H2zM9 9h5v5H9z",
  size: () => null,
  render() {
    const baseline = data.baseline.length ? `, against ${data.baseline.join(", ")}` : "";
    return [
      viewHead(data.title, `From ${data.inputs.join(", ")}${baseline}`),
      h(
        "div",
        { class: "scrolling", tabindex: 0 },
        troubles(),
        data.audit && h("p", "caption", auditCaption(data.audit)),
        h("div", "tiles", changeTiles()),
        h(
          "div",
          "tiles",
          countTiles(),
          data.passes && passTiles(data.passes),
          data.samples && sampleTiles(data.samples),
        ),
        isSuite && suiteCard(),
        h("div", "cards", changeCards(), auditCard(), countCards(), timeCards()),
      ),
    ];
  },
};
