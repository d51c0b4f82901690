// What the page shows. Times are nanoseconds since the trace began.

export type TimeKind = "running" | "runnable" | "blocked";
export type Kind =
  TimeKind | "event" | "syscall" | "call" | "probe" | "return" | "fault" | "signal" | "process" | "request";

export const TIME_KINDS: TimeKind[] = ["running", "runnable", "blocked"];

export interface Thread {
  pid: number;
  /** 0 where several threads are added up. */
  tid: number;
  comm: string;
  /** Present in a profile. */
  profiled?: { threads: number; isIdle: boolean };
  events: TimedEvent[];
}

export type Stack = { name: string; place: string }[];

export interface TimedEvent {
  thread: Thread;
  kind: Kind;
  name: string;
  object: string;
  start: number;
  end: number;
  /** Whether its end was measured. */
  timed: boolean;
  failed: boolean;
  args: string;
  outcome: string;
  stack: Stack | undefined;
  waker: Thread | undefined;
  wakerStack: Stack | undefined;
}

/** A flame graph's frames from the bottom, and what was spent at their top. */
export interface Path {
  thread: Thread;
  kind: Kind;
  count: number;
  nanos: number;
  names: string[];
}

export type Times = [total: number, min: number, mean: number, p50: number, p99: number, max: number, overhead: number];

export interface SummaryRow {
  name: string;
  object: string;
  /** The process, thread or values that the summary is divided by. */
  group: string;
  stack: Stack | undefined;
  count: number;
  errors: [errno: string, count: number][];
  times: Times | null;
}

export type Unit = "count" | "nanoseconds" | "bytes";

/** Says that the paths are a report's. Their `nanos` are its weights, and if it compares, their `count` the old ones. */
export interface Report {
  measure: string;
  unit: Unit;
  compares: boolean;
}

export interface Trace {
  began: Date;
  nanos: number;
  threads: Thread[];
  paths: Path[];
  rows: SummaryRow[];
  losses: number[];
  /** From when the timeline has only the longest events. */
  thinnedFrom: number | undefined;
  report: Report | undefined;
  totals: string;
  warnings: string[];
}

export function labelOf(thread: Thread): string {
  return thread.tid === 0 ? thread.comm : `${thread.comm}/${thread.tid}`;
}
