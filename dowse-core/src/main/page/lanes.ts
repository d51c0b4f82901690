// Lays out each thread's events in lanes, in which none overlap: a call above what happened inside it.

import { bisector } from "d3-array";
import type { Thread, TimedEvent } from "./trace";

export const MOST_LANES = 256;

export interface Track {
  thread: Thread;
  lanes: TimedEvent[][];
  /** How many events found no lane. */
  tooDeep: number;
}

export function trackOf(thread: Thread): Track {
  // Of two with the same times, the outer came later.
  const events = thread.events.toReversed().sort((a, b) => a.start - b.start || b.end - a.end || 0);
  const lanes: TimedEvent[][] = [];
  const ends: number[] = [];
  let tooDeep = 0;
  for (const event of events) {
    const free = ends.findIndex((end) => end <= event.start);
    const lane = free < 0 ? ends.length : free;
    if (lane === MOST_LANES) {
      tooDeep++;
      continue;
    }
    ends[lane] = event.end;
    lanes[lane] ??= [];
    lanes[lane].push(event);
  }
  // A thread that only woke others still needs a place for its arrows to start.
  return { thread, lanes: lanes.length > 0 ? lanes : [[]], tooDeep };
}

const byEnd = bisector((event: TimedEvent) => event.end);

/** The index of a lane's first event that does not end before this time. */
export function firstFrom(lane: TimedEvent[], nanos: number, least = 0): number {
  return byEnd.left(lane, nanos, least);
}

/** The event at this time, or else the nearest that is within reach. */
export function nearest(lane: TimedEvent[], nanos: number, reach: number): TimedEvent | undefined {
  const index = firstFrom(lane, nanos);
  const distance = (event: TimedEvent) => Math.max(event.start - nanos, nanos - event.end, 0);
  return lane
    .slice(Math.max(index - 1, 0), index + 1)
    .filter((event) => distance(event) <= reach)
    .sort((a, b) => distance(a) - distance(b))[0];
}
