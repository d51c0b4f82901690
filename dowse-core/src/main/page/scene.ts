// Where things are on the timeline's canvas.

import { nearest, type Track } from "./lanes";
import type { Thread, TimedEvent } from "./trace";

export const RULER = 24;
export const GUTTER = 190;
export const LANE = 19;
export const PADDING = 5;

const SHORTEST_VIEW = 200;
const REACH = 3;

export interface Row {
  track: Track;
  /** From the top of the first row. */
  top: number;
  height: number;
}

export class Scene {
  rows: Row[] = [];
  width = 0;
  height = 0;
  scroll = 0;
  from = 0;
  to = 0;
  selected: TimedEvent | undefined;
  /** While it is set, other events are faint. */
  found: Set<TimedEvent> | undefined;
  /** The range that is being dragged out, in pixels. */
  marquee: [number, number] | undefined;

  constructor(
    private readonly first: number,
    private readonly last: number,
  ) {
    this.showAll();
  }

  /** Gives the height of them all. */
  arrange(tracks: Track[]): number {
    let top = 0;
    this.rows = tracks.map((track) => {
      const row = { track, top, height: track.lanes.length * LANE + 2 * PADDING };
      top += row.height;
      return row;
    });
    return RULER + top;
  }

  showAll(): void {
    this.show(-Infinity, Infinity);
  }

  /** Stays within the trace, with a margin. */
  show(from: number, to: number): void {
    const margin = Math.max((this.last - this.first) / 100, SHORTEST_VIEW);
    const [least, most] = [this.first - margin, this.last + margin];
    const span = Math.min(Math.max(to - from, SHORTEST_VIEW), most - least);
    this.from = Math.min(Math.max(from, least), most - span);
    this.to = this.from + span;
  }

  /** Keeps the time at `x` where it is. */
  zoom(factor: number, x = (GUTTER + this.width) / 2): void {
    const at = this.timeAt(x);
    const bounded = Math.max(factor, SHORTEST_VIEW / (this.to - this.from));
    this.show(at - (at - this.from) * bounded, at + (this.to - at) * bounded);
  }

  pan(pixels: number): void {
    this.show(this.from + pixels * this.nanosPerPixel, this.to + pixels * this.nanosPerPixel);
  }

  /** Gives it the middle third. */
  frame(event: TimedEvent): void {
    const end = Math.min(event.end, this.last);
    const side = end - event.start || Math.min(this.to - this.from, 1e6) / 2;
    this.show(event.start - side, end + side);
  }

  get nanosPerPixel(): number {
    return (this.to - this.from) / Math.max(this.width - GUTTER, 1);
  }

  xOf(nanos: number): number {
    return GUTTER + (Math.min(nanos, this.last) - this.from) / this.nanosPerPixel;
  }

  timeAt(x: number): number {
    return this.from + (x - GUTTER) * this.nanosPerPixel;
  }

  yOf(row: Row, lane: number): number {
    return RULER + row.top - this.scroll + PADDING + lane * LANE;
  }

  rowOf(thread: Thread | undefined): Row | undefined {
    return this.rows.find((row) => row.track.thread === thread);
  }

  eventAt(x: number, y: number): TimedEvent | undefined {
    const row = x >= GUTTER && y >= RULER ? this.rows.findLast((each) => this.yOf(each, 0) <= y) : undefined;
    const lane = row?.track.lanes[Math.floor((y - this.yOf(row, 0)) / LANE)];
    return lane && nearest(lane, this.timeAt(x), REACH * this.nanosPerPixel);
  }
}
