// What the width and the colour of a flame graph's frames stand for.

import { sum } from "d3-array";
import { NEUTRAL, shadeOf, shadeOfChange } from "./colours";
import type { Frame } from "./flame-tree";
import { bytes, count, counted, duration } from "./text";
import type { Path, Report, Trace } from "./trace";

export const KERNEL = "_[k]";

export interface Measure {
  label: string;
  weigh(path: Path): number;
  format(value: number): string;
  colour(frame: Frame): string;
  /** What the colours mean, if they are not those of the legend. */
  key?: string;
  /** What a frame's label says beside its value. */
  remark?(frame: Frame): string;
}

function colour(frame: Frame): string {
  return frame.kind ? shadeOf(frame.kind, frame.name, frame.name.endsWith(KERNEL)) : NEUTRAL;
}

const OF_TRACE: Measure[] = [
  {
    label: "Number of events",
    weigh: (path) => (path.kind === "event" ? path.count : 0),
    format: (value) => counted(value, "event"),
    colour,
  },
  { label: "Time in events", weigh: (path) => (path.kind === "event" ? path.nanos : 0), format: duration, colour },
  { label: "Threads' time", weigh: (path) => (path.kind === "event" ? 0 : path.nanos), format: duration, colour },
];

/** A differential graph has the widths of either recording, since each lacks what only the other has. */
function ofReport({ measure, unit, compares }: Report): Measure[] {
  const format = { count, nanoseconds: duration, bytes }[unit];
  const before = (path: Path) => path.count;
  const after = (path: Path) => path.nanos;
  if (!compares) return [{ label: measure, weigh: after, format, colour }];
  const change = {
    format,
    key: "Red has grown, and blue has shrunk. ",
    colour: ({ paths }: Frame) => shadeOfChange(sum(paths, before), sum(paths, after)),
    remark: ({ paths }: Frame) => ` (old ${format(sum(paths, before))}, new ${format(sum(paths, after))})`,
  };
  return [
    { label: `New ${measure}`, weigh: after, ...change },
    { label: `Old ${measure}`, weigh: before, ...change },
  ];
}

/** Those that the trace has anything for. */
export function measuresOf({ report, paths }: Trace): Measure[] {
  return (report ? ofReport(report) : OF_TRACE).filter((measure) => paths.some((path) => measure.weigh(path) > 0));
}
