// The tables: of a profile's threads, and of events.

import { max, rollup, sum } from "d3-array";
import { colourOf } from "./colours";
import { stackList } from "./details";
import { element } from "./dom";
import { type Column, numbers, table } from "./table";
import { count, counted, duration, fileName } from "./text";
import { type Kind, labelOf, type SummaryRow, type Thread, TIME_KINDS, type Trace } from "./trace";

/** The probes' cost is named if it is at least this much of a row's time. */
const NOTABLE_COST = 0.2;

function link(text: string, view: string, follow: () => void): HTMLElement {
  const made = Object.assign(element("a", "link", text), { href: `#${view}` });
  made.addEventListener("click", follow);
  return made;
}

function bar(parts: [Kind, number][], whole: number): HTMLElement {
  const pieces = parts.map(([kind, value]) => {
    const piece = element("span", "");
    Object.assign(piece.style, { width: `${(100 * value) / (whole || 1)}%`, background: colourOf(kind) });
    return piece;
  });
  return element("div", "bar", ...pieces);
}

export function threadTable(trace: Trace, showThread: (thread: Thread) => void): HTMLElement {
  const times = rollup(
    trace.paths,
    (paths) => sum(paths, (path) => path.nanos),
    (path) => path.thread,
    (path) => path.kind,
  );
  const time = (thread: Thread, kind: Kind) => times.get(thread)?.get(kind);
  const total = (thread: Thread) => sum(TIME_KINDS, (kind) => time(thread, kind));
  const threads = trace.threads.filter((thread) => thread.profiled);
  const longest = max(threads, total) ?? 0;
  const note = ({ profiled }: Thread) =>
    profiled?.isIdle ? " idle" : profiled && profiled.threads > 1 ? ` ${counted(profiled.threads, "thread")}` : "";
  const columns: Column<Thread>[] = [
    {
      title: "thread",
      key: labelOf,
      cell: (thread) =>
        element(
          "span",
          "",
          link(labelOf(thread), "flame", () => showThread(thread)),
          element("span", "faint", note(thread)),
        ),
    },
    numbers("process", (thread) => thread.pid || undefined, String),
    ...TIME_KINDS.map((kind) => numbers(kind, (thread: Thread) => time(thread, kind), duration)),
    numbers("total", total, duration),
    {
      title: "",
      key: total,
      cell: (thread) =>
        bar(
          TIME_KINDS.map((kind) => [kind, time(thread, kind) ?? 0]),
          longest,
        ),
    },
  ];
  return table(
    "Threads",
    columns,
    threads.toSorted((a, b) => (time(b, "running") ?? 0) - (time(a, "running") ?? 0)),
  );
}

function nameCell(row: SummaryRow, showLongest: ((row: SummaryRow) => void) | undefined): HTMLElement {
  const name = showLongest ? link(row.name, "timeline", () => showLongest(row)) : row.name;
  const cell = element("div", "", name, element("span", "faint", ` ${fileName(row.object)}`), ` ${row.group}`);
  if (row.stack) {
    const innermost = row.stack.slice(0, 4).map((line) => line.name);
    cell.append(element("details", "", element("summary", "faint", innermost.join(" ← ")), stackList(row.stack)));
  }
  return cell;
}

function remarks({ errors, times }: SummaryRow): string {
  const cost = times && times[0] > 0 ? times[6] / times[0] : 0;
  return [
    ...errors.toSorted((a, b) => b[1] - a[1]).map(([errno, times]) => `${errno} ${count(times)}`),
    ...(cost >= NOTABLE_COST ? [`about ${Math.round(10 * cost) * 10}% is probe cost`] : []),
  ].join(", ");
}

/** With `showLongest`, each name leads to the timeline. */
export function eventTable(rows: SummaryRow[], showLongest: ((row: SummaryRow) => void) | undefined): HTMLElement {
  const total = (row: SummaryRow) => row.times?.[0] ?? 0;
  const longest = max(rows, total) ?? 0;
  const columns: Column<SummaryRow>[] = [
    { title: "name", key: (row) => row.name, cell: (row) => nameCell(row, showLongest) },
    numbers("count", (row) => row.count, count),
    numbers("errors", (row) => sum(row.errors, (error) => error[1]), count),
    ...["total", "min", "mean", "p50", "p99", "max"].map((title, index) =>
      numbers(title, (row: SummaryRow) => row.times?.[index], duration),
    ),
    { title: "", key: total, cell: (row) => bar([[row.object ? "call" : "syscall", total(row)]], longest) },
    { title: "", key: remarks, cell: (row) => element("span", "faint", remarks(row)) },
  ];
  return table(
    "Events",
    columns,
    rows.toSorted((a, b) => total(b) - total(a) || b.count - a.count),
  );
}
