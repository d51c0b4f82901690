// Reads the chunks that PageWriter.java adds to the page. Names, threads and stacks are referred to by number, or -1.

import { count, duration, visible } from "./text";
import type { Kind, Stack, SummaryRow, Thread, Times, Trace, Unit } from "./trace";

type EventFields = [
  thread: number,
  kind: Kind,
  name: number,
  object: number,
  start: number,
  /** Null if it outlasted the trace. */
  nanos: number | null,
  timed: boolean,
  failed: boolean,
  args: string,
  outcome: string,
  stack: number,
  waker: number,
  wakerStack: number,
];

type PageRecord =
  | [tag: "start", epochMillis: number]
  | [tag: "name", text: string]
  | [tag: "thread", thread: number, pid: number, tid: number, comm: string]
  | [tag: "stack", stack: number, lines: [name: number, place: number][]]
  | [tag: "event", ...EventFields]
  | [tag: "loss", at: number]
  | [tag: "profiled", thread: number, threads: number, isIdle: boolean]
  | [tag: "report", measure: string, unit: Unit, compares: boolean]
  | [tag: "path", thread: number, kind: Kind, count: number, nanos: number, names: number[]]
  | [
      tag: "row",
      name: string,
      object: string,
      group: string,
      stack: number,
      count: number,
      errors: SummaryRow["errors"],
      times: Times | null,
    ]
  | [tag: "extent", nanos: number, events: number, firstKept: number, wholeUntil: number]
  | [tag: "end", totals: string, warnings: string[]];

class Reader {
  readonly trace: Trace = {
    began: new Date(0),
    nanos: 0,
    threads: [],
    paths: [],
    rows: [],
    losses: [],
    thinnedFrom: undefined,
    report: undefined,
    totals: "",
    warnings: [],
  };
  private readonly names: string[] = [];
  private readonly stacks = new Map<number, Stack>();
  private events = 0;

  private name(number: number): string {
    return this.names[number] ?? "";
  }

  private thread(number: number): Thread {
    this.trace.threads[number] ??= { pid: 0, tid: 0, comm: "", events: [] };
    return this.trace.threads[number];
  }

  take(record: PageRecord): void {
    const trace = this.trace;
    switch (record[0]) {
      case "start":
        trace.began = new Date(record[1]);
        break;
      case "name":
        this.names.push(visible(record[1]));
        break;
      case "thread":
        Object.assign(this.thread(record[1]), { pid: record[2], tid: record[3], comm: visible(record[4]) });
        break;
      case "stack":
        this.stacks.set(
          record[1],
          record[2].map(([name, place]) => ({ name: this.name(name), place: this.name(place) })),
        );
        break;
      case "event":
        this.takeEvent(record);
        break;
      case "loss":
        trace.losses.push(record[1]);
        break;
      case "profiled": {
        // It comes more than once for a thread that others have been added to.
        const thread = this.thread(record[1]);
        const { threads = 0, isIdle = true } = thread.profiled ?? {};
        thread.profiled = { threads: threads + record[2], isIdle: isIdle && record[3] };
        break;
      }
      case "report":
        trace.report = { measure: record[1], unit: record[2], compares: record[3] };
        break;
      case "path": {
        const [, thread, kind, count, nanos, names] = record;
        trace.paths.push({ thread: this.thread(thread), kind, count, nanos, names: names.map((n) => this.name(n)) });
        break;
      }
      case "row": {
        const [, name, object, group, stack, count, errors, times] = record;
        const texts = { name: visible(name), object: visible(object), group: visible(group) };
        trace.rows.push({ ...texts, stack: this.stacks.get(stack), count, errors, times });
        break;
      }
      case "extent":
        this.takeExtent(record[1], record[2], record[3], record[4]);
        break;
      case "end":
        trace.totals = record[1];
        trace.warnings.push(...record[2].map(visible));
        break;
    }
  }

  private takeEvent(record: ["event", ...EventFields]): void {
    const [, number, kind, name, object, start, nanos, timed, failed, args, outcome, stack, waker, wakerStack] = record;
    const thread = this.thread(number);
    this.events++;
    this.trace.nanos = Math.max(this.trace.nanos, start + (nanos ?? 0));
    thread.events.push({
      thread,
      kind,
      name: this.name(name),
      object: this.name(object),
      start,
      end: start + (nanos ?? Infinity),
      timed,
      failed,
      args,
      outcome,
      stack: this.stacks.get(stack),
      waker: this.trace.threads[waker],
      wakerStack: this.stacks.get(wakerStack),
    });
  }

  private takeExtent(nanos: number, events: number, firstKept: number, wholeUntil: number): void {
    this.trace.nanos = Math.max(this.trace.nanos, nanos);
    if (this.events < events) {
      this.trace.thinnedFrom = wholeUntil;
      this.trace.warnings.push(
        `The timeline shows ${count(this.events)} of ${count(events)} events: all that ended in the first ` +
          `${duration(wholeUntil)}, then the ${count(this.events - firstKept)} longest. ` +
          "The other views count them all, and so does the perfetto format.",
      );
    }
  }
}

async function inflate(base64: string): Promise<PageRecord[]> {
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length).map((_, at) => binary.charCodeAt(at));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

export async function readTrace(): Promise<Trace> {
  const reader = new Reader();
  for (const chunk of document.querySelectorAll(".chunk")) {
    const text = chunk.textContent ?? "";
    chunk.remove();
    // A whole chunk ends with a full stop.
    if (!text.endsWith(".")) break;
    for (const record of await inflate(text.slice(0, -1))) reader.take(record);
  }
  if (reader.trace.totals === "") {
    reader.trace.warnings.push("This page was cut short: it lacks the last events, and the account of what was lost.");
  }
  return reader.trace;
}
