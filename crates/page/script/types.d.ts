// The page's data, as ../src writes it. What is not known is null.

/** A string of digits where a number would round it. */
type Count = number | string;
type Quality = "exact" | "lower-bound" | "inferred" | "estimated";
/** A place in `Counts.functions`, or the name of a function that is not there. */
type Reference = number | string;

interface PageData {
  title: string;
  inputs: string[];
  baseline: string[];
  counts: Counts | null;
  passes: Passes | null;
  samples: Samples | null;
  assembly: Assembly[];
  changes: Comparison[];
  audit: Audit | null;
  notes: { topic: string; text: string }[];
}

interface Counts {
  machine: boolean;
  /** The pass before which it was counted. */
  before: string | null;
  trips: ShortTrips[];
  programs: Program[];
  functions: FunctionRow[];
  loops: LoopRow[];
  loop_details: [field: string, label: string, isShare: boolean][];
  calls: CallRow[];
  files: SourceFile[];
  listings: Listing[];
  graphs: Graph[];
}

interface ShortTrips {
  /** Null for the suite. */
  program: string | null;
  maxTrip: number;
  /** Of entries, iterations, work and time. */
  shares: (number | null)[];
  isEstimate: boolean;
}

interface Program {
  name: string;
  hidesSystem: boolean;
  work: Count | null;
  loopWork: Count | null;
  maxCount: Count | null;
  functions: number;
  functionsRun: number | null;
  loops: number;
  loopsRun: number | null;
  /** The counts from which a call is hot, and up to which it is cold. */
  thresholds: [Count, Count] | null;
  quality: Quality;
}

interface Place {
  program: number;
  fn: Reference;
  file: number | null;
  line: number | null;
  column: number | null;
  system: boolean;
  quality: Quality;
}

interface FunctionRow extends Place {
  name: string;
  symbol: string | null;
  entries: Count | null;
  max_count: Count | null;
  hotness: string;
  loops: number;
  work: Count | null;
  share: number | null;
  /** These only of machine code. */
  loads?: Count | null;
  stores?: Count | null;
  spills?: Count | null;
  reloads?: Count | null;
  vector_instructions?: Count | null;
}

interface LoopCopy {
  function: string;
  role: string;
  step: number | null;
  header_count: Count;
  instructions: Count;
}

interface Bucket {
  min: Count;
  max: Count;
  count: Count;
}

interface LoopRow extends Place {
  header: string;
  statement: string | null;
  depth: number;
  entries: Count | null;
  iterations: Count | null;
  trips_min: Count | null;
  trips_mean: number | null;
  trips_max: Count | null;
  trips_histogram: Bucket[] | null;
  work: Count | null;
  share: number | null;
  notes: string[];
  copies?: LoopCopy[];
  vector_share?: number | null;
  why?: string | null;
  time_share?: number | null;
  time_quality?: string | null;
  llvm_trip?: number | null;
  inline_chain?: { function: string; line: number | null }[];
  /** The other columns of the loop table, which `Counts.loop_details` lists. */
  [field: string]: unknown;
}

interface CallRow extends Place {
  /** Null for an indirect call. */
  callee: Reference | null;
  count: Count | null;
  hotness: string;
  advice: string;
  reason: string;
  loop_depth: number | null;
  /** What the remarks say, if there are any. */
  inlined: string | null;
  remark: string | null;
}

interface SourceFile {
  path: string;
  name: string;
  length: number | null;
  stretches: { first: number; lines: string[] }[];
  caveat: string | null;
}

type LineHeat = [line: number, count: Count | null, frequency: number | null, quality: Quality];

interface Listing {
  program: number;
  file: number;
  share: number | null;
  lines: LineHeat[];
}

interface Graph {
  fn: number;
  blocks: number;
  forms: number;
  levels: GraphLevel[];
}

interface GraphLevel {
  plan: { width: number; height: number; boxes: Plate[]; labels: Plate[]; wires: Wire[] };
  places: ([file: number, line: number] | null)[];
  share: number | null;
  loops: Cycle[];
}

interface Plate {
  rect: [x: number, y: number, width: number, height: number];
  lines: string[];
  heat: number | null;
}

interface Wire {
  line: string;
  arrow: string | null;
  width: number;
  heat: number | null;
  back: boolean;
}

interface Cycle {
  header: number;
  members: number[];
  row: number | null;
}

interface TimePart {
  name: string;
  seconds: number | null;
  share: number;
}

interface Passes {
  seconds: number | null;
  compilations: number | null;
  caption: string;
  phases: TimePart[];
  unexplained: TimePart;
  rows: PassRow[];
  files: Timed[];
  compiled: Timed[];
  headers: Timed[];
  templates: Timed[];
}

type TimedView = "files" | "compiled" | "headers" | "templates";

interface Timed {
  name: string;
  total: number;
  own: number;
  share: number;
  count: number;
  dearest: string | null;
  frontEnd: number | null;
  optimiser: number | null;
  codeGeneration: number | null;
  chain: string[];
}

interface Audit {
  errors: [start: number, end: number];
  functions: number;
  coverage: number;
  unsteady: number;
  passes: [name: string, added: number][];
  findings: Finding[];
}

interface Finding {
  pass: string;
  function: string;
  added: number;
  error_before: number;
  error_after: number;
  cause: string;
  explanation: string;
  reproducer: string | null;
  blocks: {
    block: string;
    file: string | null;
    line: number | null;
    actual: Count;
    expected: Count;
  }[];
}

interface PassRow {
  name: string;
  phase: string | null;
  wall: number | null;
  user: number | null;
  system: number | null;
  share: number;
  instances: Count | null;
  parts: { name: string; wall: number | null; user: number | null }[];
  /** The files, and the functions, in which it took longest. */
  places: [name: string, seconds: number][][];
}

interface Samples {
  /** What costs are in: "seconds", the name of an event, or null if only shares mean anything. */
  unit: string | null;
  count: Count | null;
  hasBaseline: boolean;
  hasSelf: boolean;
  names: string[];
  /** The first is the whole profile. Each comes after its parent, and after heavier siblings. */
  frames: Frame[];
  functions: SampledFunction[];
}

type Frame = [parent: number, name: number, total: number, own: number, old: number];

interface SampledFunction {
  name: string;
  binary: string | null;
  own: number | null;
  total: number | null;
  samples: Count | null;
  isLowerBound: boolean;
}

interface Assembly {
  name: string;
  fullName: string;
  symbol: string | null;
  binary: string;
  share: number;
  samples: Count;
  length: number;
  mayLackLoops: boolean;
  isCounted: boolean;
  instructions: Instruction[];
  chains: InlineFrame[][];
}

interface Instruction {
  /** Its place among all of the function's, some of which may be left out. */
  at: number;
  address: string;
  text: string;
  target: string | null;
  jump: number | null;
  depth: number;
  /** Of the loop that it heads, with the loops in that. */
  loopShare: number | null;
  samples: Count;
  share: number;
  chain: number;
}

interface InlineFrame {
  name: string | null;
  file: string | null;
  line: number | null;
  source: string | null;
}

interface Comparison {
  view: "loops" | "functions" | "calls" | "programs" | "passes" | "samples" | TimedView;
  measure: string;
  unit: string;
  test: "exact" | "welch" | "poisson" | "none";
  total: Figures;
  /** The functions that each hold most of the change with their callees, outermost first. */
  path: Change[];
  rows: Change[];
  geomean: number | null;
}

interface Figures {
  old: Count | null;
  new: Count | null;
  change: Count | null;
  verdict: string | null;
}

interface Change extends Figures {
  name: string;
  program: string | null;
  position: string | null;
  status: string | null;
  quality: Quality;
  why: string[];
  isLoop: boolean | null;
  assembly: [old: SideLine | null, now: SideLine | null, isAlike: boolean][];
}

type SideLine = [count: Count, line: number | null, text: string];

// The script's own.

type Child = Node | string | null | undefined | false;
type Attributes = Record<string, string | number | boolean | null | undefined>;

interface View {
  id: string;
  title: string;
  group: string;
  /** Path data, on a grid of 16. */
  icon: string;
  /** How many things it shows, or null for no number. Undefined if the inputs have nothing for it. */
  size(): number | null | undefined;
  /** What input would fill it. */
  needs?: string;
  render(route: Route): Child[];
}

interface Route {
  view: string;
  get(name: string): string | null;
  /** A place in a list of `length`, or null if the address has none. */
  index(name: string, length: number): number | null;
  /** Changes the address, but neither the history nor what is shown. */
  set(values: Attributes): void;
  /** The same, as a step that Back undoes. */
  push(values: Attributes): void;
}

interface Column<R> {
  id: string;
  title: string;
  hint?: string;
  /** A grid track. A column of numbers without one is as wide as its largest. */
  width?: string;
  /** What it sorts by: numbers fall and texts rise. */
  number?: (row: R) => Count | null;
  text?: (row: R) => string;
  cell(row: R): Child | Child[];
}

interface Filter<R> {
  element: HTMLElement;
  keeps(row: R): boolean;
}
