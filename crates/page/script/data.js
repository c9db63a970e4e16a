// The report's data, and look-ups in it.

import { once } from "./dom.js";

/** @returns {Promise<PageData>} */
function unpack() {
  const packed = atob(document.getElementById("data")?.textContent ?? "");
  const bytes = new Uint8Array(packed.length);
  for (let at = 0; at < packed.length; at++) bytes[at] = packed.charCodeAt(at);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

export const data = await unpack();

/** @type {Counts} */
export const counts = data.counts ?? {
  machine: false,
  before: null,
  trips: [],
  programs: [],
  functions: [],
  loops: [],
  loop_details: [],
  calls: [],
  files: [],
  listings: [],
  graphs: [],
};

/** What the work of a row is counted in. */
export const WORK_UNIT = counts.machine ? "machine instructions" : "IR instructions";

export const hasTime = counts.loops.some((row) => row.time_share !== undefined);

export const isSuite = counts.programs.length > 1;

/** @param {Reference} reference */
export function functionName(reference) {
  return typeof reference === "string" ? reference : counts.functions[reference].name;
}

/**
 * Such as "main.c:12".
 * @param {Place} place
 */
export function position({ file, line }) {
  return [file === null ? null : counts.files[file].name, line].filter(Boolean).join(":");
}

/**
 * Whether it is library code that its program hides unless asked.
 * @param {{program: number, system: boolean}} place
 */
export function isHidden({ program, system }) {
  return system && counts.programs[program].hidesSystem;
}

/**
 * The places in `rows` of those with each key.
 * @template R, K
 * @param {R[]} rows
 * @param {(row: R) => K} key
 * @returns {(wanted: K) => number[]}
 */
export function indexBy(rows, key) {
  const groups = once(() => {
    /** @type {Map<K, number[]>} */
    const made = new Map();
    rows.forEach((row, at) => {
      const group = made.get(key(row));
      if (group) group.push(at);
      else made.set(key(row), [at]);
    });
    return made;
  });
  return (wanted) => groups().get(wanted) ?? [];
}

/** @param {{program: number, file: number | null}} place */
export function fileKey({ program, file }) {
  return file === null ? null : program * counts.files.length + file;
}

export const listingsOfFile = indexBy(counts.listings, fileKey);
export const loopsOfFunction = indexBy(counts.loops, (row) => row.fn);
export const callsOfFunction = indexBy(counts.calls, (row) => row.fn);
export const callsToFunction = indexBy(counts.calls, (row) => row.callee);
export const graphsOfFunction = indexBy(counts.graphs, (row) => /** @type {Reference} */ (row.fn));
export const functionsOfSymbol = indexBy(counts.functions, (row) => row.symbol ?? row.name);
export const listingsOfPath = indexBy(counts.listings, (row) => counts.files[row.file].path);
export const assemblyOfSymbol = indexBy(data.assembly, (row) => row.symbol);
export const assemblyOfName = indexBy(data.assembly, (row) => row.name);

/**
 * Finds the hottest instruction that has a frame with some key, in whichever function it lies.
 * @param {(frame: InlineFrame, assembly: Assembly, isInlined: boolean) => string | null} key
 */
function hottestInstructionBy(key) {
  const found = once(() => {
    /** @type {Map<string | null, {fn: number, at: string, heat: number}>} */
    const best = new Map();
    data.assembly.forEach((assembly, fn) => {
      const keys = assembly.chains.map((chain) =>
        chain.map((frame, at) => key(frame, assembly, at < chain.length - 1)),
      );
      for (const { chain, share, address: at } of assembly.instructions) {
        const heat = share * assembly.share;
        for (const each of keys[chain]) {
          if (heat > (best.get(each)?.heat ?? -1)) best.set(each, { fn, at, heat });
        }
      }
    });
    return best;
  });
  return (/** @type {string} */ wanted) => found().get(wanted);
}

export const hottestInlined = hottestInstructionBy((frame, _, isInlined) =>
  isInlined ? frame.name : null,
);

/** Takes "program path:line", with no program for a binary that was sampled. */
export const hottestOnLine = hottestInstructionBy(
  ({ file, line }, { isCounted, binary }) => `${isCounted ? binary : ""} ${file}:${line}`,
);
