import { data, functionsOfSymbol } from "../data.js";
import { fill, h, styled } from "../dom.js";
import { brief, counted, percent, whole } from "../format.js";
import { heatClass, heatOf, largest } from "../heat.js";
import { heatStrip } from "../lines.js";
import {
  actions,
  go,
  link,
  toAssembly,
  toFrames,
  toFunction,
  toGraph,
  toSourceAt,
} from "../links.js";
import { VirtualList } from "../list.js";
import { paneHead, picker } from "../picker.js";
import { highlighted } from "../syntax.js";
import { viewHead } from "../widgets.js";
import { finder, gapRow } from "./source.js";

/** An instruction, the source line of those that follow, or the length of a gap. */
/** @typedef {Instruction | {frame: InlineFrame, depth: number} | number} AssemblyRow */

const MOST_RAILS = 6;
/** @type {InlineFrame} */
const NO_LINE = { name: null, file: null, line: null, source: null };

/** @param {InlineFrame} frame */
function framePosition({ file, line }) {
  return [file?.split("/").at(-1), line].filter(Boolean).join(":");
}

/**
 * @param {Assembly} assembly
 * @returns {AssemblyRow[]}
 */
function assemblyRows({ instructions, chains, length }) {
  const rows = instructions.flatMap((it, at) => {
    const last = instructions[at - 1];
    const gap = it.at - (last?.at ?? -1) - 1;
    const [frame, before] = [chains[it.chain][0], last && chains[last.chain][0]];
    // Instructions that have no line must not seem to belong to the line before them.
    const isNewLine = frame?.line
      ? gap > 0 || frame.line !== before?.line || frame.file !== before?.file
      : before?.line;
    return [
      ...(gap > 0 ? [gap] : []),
      ...(isNewLine ? [{ frame: frame?.line ? frame : NO_LINE, depth: it.depth }] : []),
      it,
    ];
  });
  const rest = length - (instructions.at(-1)?.at ?? -1) - 1;
  return rest > 0 ? [...rows, rest] : rows;
}

/** @param {number} depth */
function rails(depth) {
  return styled(h("span", "rails"), { "--depth": Math.min(MOST_RAILS, depth) });
}

/**
 * @param {AssemblyRow} row
 * @param {number | null} heat
 * @param {Assembly} assembly
 */
function assemblyRow(row, heat, { isCounted, binary, name }) {
  if (typeof row === "number") return gapRow(row, "cold instruction");
  if ("frame" in row) {
    const code = h(
      "span",
      "code",
      h(
        "span",
        "where",
        link(
          toSourceAt(row.frame.file, row.frame.line, binary),
          framePosition(row.frame) || "no line",
        ),
      ),
      highlighted(row.frame.source?.trim() ?? ""),
      row.frame.name && row.frame.name !== name && h("span", "chip", row.frame.name),
    );
    return h(
      "div",
      "line origin",
      h("span", "margin"),
      h("span", "line-number"),
      rails(row.depth),
      code,
    );
  }
  const [, mnemonic, operands] = row.text.match(/^(\S*)\s*(.*)$/) ?? [];
  const code = [
    h("span", "mnemonic", `${mnemonic} `),
    operands,
    row.jump !== null && h("span", "soft", row.jump <= row.at ? " ↑" : " ↓"),
    row.target !== null && h("span", "target", link(toAssembly(row.target), row.target)),
    row.loopShare !== null && h("span", "chip loop", `↻ loop with ${percent(row.loopShare)}`),
  ];
  return h(
    "div",
    heat === null ? "line" : `line ${heatClass(heat)}`,
    h("span", "margin", row.share > 0 && (isCounted ? brief(row.samples) : percent(row.share))),
    h("span", "line-number", row.address),
    rails(row.depth),
    h("span", "code", code),
  );
}

/**
 * @param {Assembly} assembly
 * @param {Instruction | null} instruction
 */
function instructionFacts({ chains, isCounted }, instruction) {
  if (!instruction) return [];
  const frames = chains[instruction.chain].map((it) => `${it.name ?? ""} ${framePosition(it)}`);
  const chain = frames.join(", inlined into ");
  return [
    h("b", "", counted(instruction.samples, isCounted ? "run" : "sample")),
    h("span", { class: "extent cut", title: chain }, chain),
  ];
}

/**
 * What the search finds a row by.
 * @param {AssemblyRow} row
 */
function rowWords(row) {
  if (typeof row === "number") return "";
  if ("frame" in row)
    return `${row.frame.file ?? ""}:${row.frame.line ?? ""} ${row.frame.source ?? ""} ${row.frame.name ?? ""}`;
  return `0x${row.address} ${row.text.replace(/\s+/g, " ")} ${row.target ?? ""}`;
}

/**
 * @param {Route} route
 * @param {Assembly} assembly
 */
function assemblyPane(route, assembly) {
  const { name, instructions } = assembly;
  const rows = assemblyRows(assembly);
  const code = rows.map((row) => (typeof row !== "number" && "address" in row ? row : null));
  const most = largest(instructions, (it) => it.share);
  const heats = code.map((it) => heatOf(it?.share ?? null, most, 2));
  const foot = h("div", "toolbar foot");
  const list = new VirtualList({
    label: `The instructions of ${name}`,
    rowHeight: 21,
    row: (at) => assemblyRow(rows[at], heats[at], assembly),
    onMove(at) {
      route.set({ at: code[at]?.address });
      fill(foot, instructionFacts(assembly, code[at]));
    },
    onOpen(at) {
      const { jump = null, target = null } = code[at] ?? {};
      const landing = code.findIndex((it) => it?.at === jump);
      if (landing >= 0) list.jump(landing);
      else if (target !== null) go(toAssembly(target));
    },
  });
  list.element.classList.add("listing");
  styled(list.element, {
    "--digits": largest(instructions, (it) => it.address.length),
    "--margin": "100.0%".length,
    "--rails": Math.min(
      MOST_RAILS,
      largest(instructions, (it) => it.depth),
    ),
  });
  const named = code.findIndex((it) => it?.address === route.get("at"));
  list.reset(rows.length, named >= 0 ? named : code.findIndex((it) => it?.share === most));
  fill(foot, instructionFacts(assembly, code[list.cursor] ?? null));

  const places = functionsOfSymbol(assembly.symbol ?? name);
  const fn = places.length === 1 ? places[0] : name;
  const links = actions({
    "Flame graph": toFrames(name),
    Counts: toFunction(fn),
    Graph: toGraph(fn),
  });
  const size = `${assembly.isCounted ? `${whole(assembly.samples)} run` : counted(assembly.samples, "sample")} · ${whole(assembly.length)} instructions · ${assembly.binary}`;
  return [
    paneHead(
      assembly.fullName,
      size,
      links,
      finder(route, list, (at) => rowWords(rows[at])),
    ),
    route.get("inlined") &&
      h(
        "p",
        "notice",
        h("b", "", route.get("inlined")),
        " was inlined. This is where it is hottest.",
      ),
    assembly.mayLackLoops &&
      h("p", "notice", "Loops through a jump whose targets are not known are not marked."),
    h(
      "div",
      "with-strip",
      list.element,
      heatStrip(heats, (at) => list.jump(at)),
    ),
    foot,
  ];
}

/** @type {View} */
export const assemblyView = {
  id: "assembly",
  title: "Assembly",
  group: "Program",
  icon: "M4 4h8v8H4zM6.5 1.5V4M9.5 1.5V4M6.5 12v2.5M9.5 12v2.5M1.5 6.5H4M1.5 9.5H4M12 6.5h2.5M12 9.5h2.5",
  needs: "a machine recording, or a perf.data with its binaries still in place",
  size: () => data.assembly.length || undefined,
  render: (route) => [
    viewHead(
      "Assembly",
      data.assembly.every((it) => it.isCounted)
        ? "How often each instruction ran, exactly."
        : "Each instruction's share of its function. A sample often lands just after the instruction that took the time.",
      "assembly",
    ),
    picker(route, {
      name: "fn",
      plural: "functions",
      rows: data.assembly,
      label: ({ name, binary, share }) => ({ name, below: binary.split("/").at(-1) ?? "", share }),
      state: ["at", "find", "inlined"],
      show: (assembly) => assemblyPane(route, assembly),
    }),
  ],
};
