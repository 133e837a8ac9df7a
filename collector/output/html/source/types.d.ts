// The data in the page, as the C files in the folder above write it. Times are nanoseconds from
// the start of the recording, and null is "not measured". Threads, strings, frames, stacks and
// objects are row numbers of their tables. A thread of -1 is none, as is row 0 of the others.

/** Columns of integers, one after the other: zigzag varints, deflated, in base64. */
interface PackedTable {
  rows: number;
  /** A leading "+" marks a column of differences from the row before. */
  fields: string[];
  data: string;
}

type Table<Field extends string> = Record<Field, Float64Array> & { rows: number };

interface Tables {
  /** Pools count from 1, the busiest first. A thread outside --thread is in none, and has no row. */
  threads: Table<"name" | "tid" | "pool" | "poolName" | "process" | "end" | "running" | "preempted" | "blocked" | "estimated">;
  tracks: Table<"kind" | "owner" | "level" | "segments">;
  /** Track after track. With a count above 1, the rest describes the longest of those merged. */
  segments: Table<"gap" | "length" | "count" | "category" | "cpu" | "call" | "subject" | "stack">;
  /** For each merged segment, each category's thousandths of it. */
  mixes: Table<"share">;
  /** By thread, then by time. */
  waits: Table<"thread" | "begin" | "length" | "category" | "call" | "object" | "stack" | "timedOut" | "cut" | "waker" | "wakeLead" | "wakerStack" | "shares">;
  shares: Table<"thread" | "stack" | "ns" | "preempted" | "asleep" | "io" | "pooled">;
  holds: Table<"thread" | "begin" | "length" | "object">;
  /** Only the first tens of thousands. */
  tasks: Table<"thread" | "begin" | "level" | "id" | "dependencies">;
  dependencies: Table<"id">;
  /** `name` is `whole` without its parameters and templates. */
  frames: Table<"name" | "whole" | "place" | "inlined">;
  stacks: Table<"depth" | "site" | "caller" | "cut">;
  stackFrames: Table<"frame">;
  objects: Table<"name" | "group">;
}

interface Finding {
  kind: string;
  text: string;
  whatif: string | null;
  place: string;
  speedup: number | null;
  delay: number | null;
  begin: number;
  end: number;
  thread: number;
  object: number;
  /** Where the waits are that it is about, or 0. */
  stack: number;
  /** Of a deadlock: each thread waits for the next. */
  cycle: { thread: number; since: number; wanted: number; stack: number; held: number; heldStack: number }[];
  /** The speed-ups from saving a quarter, a half, three quarters and all; or none. */
  curve: number[];
}

interface RequestPart {
  kind: string;
  share: number;
  call: number;
  object: number;
  /** A string. */
  place: number;
  /** The thread that held the lock or ended the wait. */
  cause: number;
}

interface RequestKind {
  name: string;
  count: number;
  rate: number;
  lengths: Histogram;
  parts: RequestPart[];
  tailParts: RequestPart[];
}

interface SingleRequest {
  begin: number;
  end: number;
  thread: number;
  chain: string;
  parts: RequestPart[];
  /** It is the slowest of this many in its bin; 0 if it is one of the slowest of all. */
  peers: number;
}

/** Counts in buckets that double: the first holds durations from 2 ** first. */
interface Histogram {
  first: number;
  counts: number[];
  median: number;
  p99: number;
  max: number;
}

interface Site {
  stack: number;
  ns: number;
  preempted: number;
  asleep: number;
  io: number;
}

interface LockRow {
  name: string;
  kind: string;
  object: number;
  locks: number;
  acquisitions: number | null;
  sampled: boolean;
  handOver: number;
  unknown: number;
  acquisitionsEstimated: boolean;
  contentions: number;
  wait: number;
  hold: number | null;
  holdEstimated: boolean;
  waits: Histogram | null;
  holds: Histogram | null;
  waiters: Site[];
  holders: Site[];
}

interface WaitRow {
  call: number;
  category: number;
  estimated: boolean;
  stack: number;
  count: number;
  wait: number;
  waits: Histogram | null;
  wakers: Site[];
}

interface ParallelRegion {
  name: string;
  object: number;
  count: number;
  total: number;
  threads: number;
  /** These two are summed over its threads. */
  team: number;
  barriers: number;
}

interface Pool {
  name: string;
  threads: number;
  lifetime: number;
  /** By category. */
  ns: number[];
  estimated: boolean;
}

/** The first rows of a table of the report, or why there is none. */
interface Excerpt<Item> {
  rows: Item[];
  total: number;
  unavailable: string | null;
}

interface Series<Bins = Table<"value" | "extra" | "known">> {
  /** Thousandths of threads running and preempted, or of counts a second; a value's greatest and least. */
  kind: "parallelism" | "counter" | "value";
  name: string;
  estimated: boolean;
  binNs: number;
  bins: Bins;
}

interface Flame<Nodes = Table<"depth" | "name" | "whole" | "ns">> {
  unavailable: string | null;
  /** How many narrow frames are counted in their callers. */
  folded: number;
  /** Each node before its children, the root first. */
  nodes: Nodes;
}

interface Facts {
  version: string;
  command: string;
  started: string | null;
  hosts: string[];
  cores: number;
  from: number;
  to: number;
  events: number;
  paused: number;
  /** Its file's name, quoted for a shell. */
  trace: string;
  requestKinds: RequestKind[];
  requests: SingleRequest[];
  requestBinNs: number;
  threadCount: number;
  threadFilter: string | null;
  complete: boolean;
  failure: string | null;
  warnings: string[];
  findings: Finding[];
  verdict: string | null;
  notes: string[];
  locks: Excerpt<LockRow>;
  waitSites: Excerpt<WaitRow>;
  pools: Excerpt<Pool>;
  openmp: Excerpt<ParallelRegion>;
  /** What the page leaves out or lacks, in sentences. */
  omissions: string[];
  cpusPerHost: number;
  calls: string[];
  strings: string[];
}

interface PackedRun extends Facts {
  tables: Record<keyof Tables, PackedTable>;
  series: Series<PackedTable>[];
  flames: Flame<PackedTable>[];
}

interface Run extends Facts, Tables {
  series: Series[];
  flames: Flame[];
  /** `begin` and `end` are real times; `at` and `width` are folded ones. */
  pauses: { begin: number; end: number; at: number; width: number }[];
  allTracks: Track[];
  threadTracks: Track[][];
  /** What the tables leave to be added up. */
  segmentBegin: Float64Array;
  segmentMix: Uint32Array;
  waitShares: Uint32Array;
  stackStart: Uint32Array;
  /** Thread t has the rows from [t] up to [t + 1]. */
  threadWaits: Uint32Array;
  threadHolds: Uint32Array;
}

// What the scripts pass to one another.

type TrackKind = "states" | "core" | "regions" | "tasks" | "marks" | "samples" | "path";

/** Segments that do not overlap, in order: the rows from `first` up to `end`. */
interface Track {
  kind: TrackKind;
  owner: number;
  level: number;
  first: number;
  end: number;
}

interface Row {
  kind: "heading-row" | "series" | "path" | "core" | "pool" | "thread" | "regions" | "marks";
  name: string;
  aside: string;
  top: number;
  height: number;
  tracks: Track[];
  /** The thread that it belongs to, or -1. */
  thread: number;
  /** The name under which it opens and closes. */
  group?: string;
  open?: boolean;
  inset?: boolean;
  series?: Series;
}

/** Something on the timeline: a wait, or else a segment. The other's number is -1. */
interface Item {
  track: Track;
  segment: number;
  wait: number;
  begin: number;
  end: number;
}

type Content = Node | string | null | undefined | false;
