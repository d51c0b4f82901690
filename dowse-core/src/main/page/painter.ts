// Paints the timeline. The work grows with the pixels in view, not with the events.

import { tickStep, ticks } from "d3-array";
import { FAILED, LOSS, NEUTRAL, shadeOf } from "./colours";
import { firstFrom, nearest } from "./lanes";
import { GUTTER, LANE, PADDING, type Row, RULER, type Scene } from "./scene";
import { moment } from "./text";
import { labelOf, type TimedEvent, type Trace } from "./trace";

const INK = "#1c2430";
const FAINT = "#667085";
const LINE = "#e6eaef";
const PANEL = "#f6f8fa";

const BAR = LANE - 2;
const NARROWEST = 2;

export class Painter {
  constructor(
    private readonly pen: CanvasRenderingContext2D,
    private readonly scene: Scene,
    private readonly trace: Trace,
  ) {}

  paint(): void {
    const { pen, scene } = this;
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.font = "11.5px system-ui, sans-serif";
    pen.textBaseline = "middle";
    this.box("white", 0, 0, scene.width, scene.height);
    const rows = scene.rows.filter((row) => scene.yOf(row, 0) + row.height > 0 && scene.yOf(row, 0) < scene.height);
    const wanted = Math.max((scene.width - GUTTER) / 130, 2);
    const times = ticks(scene.from, scene.to, wanted).filter((time) => time >= 0 && time <= this.trace.nanos);

    this.thinnedPart();
    for (const time of times) this.box(LINE, Math.round(scene.xOf(time)), 0, 1, scene.height);
    for (const row of rows) this.row(row);
    for (const time of this.trace.losses) this.box(LOSS, scene.xOf(time), 0, 1, scene.height);
    if (scene.selected) this.selection(scene.selected);

    this.box(PANEL, 0, 0, GUTTER, scene.height);
    for (const row of rows) {
      const top = scene.yOf(row, 0) - PADDING;
      const middle = Math.min(Math.max(top, RULER) + PADDING + BAR / 2, top + row.height - LANE / 2);
      this.label(INK, labelOf(row.track.thread), 16, middle, GUTTER - 22);
      this.box(LINE, 0, top + row.height - 1, scene.width, 1);
    }
    this.ruler(times, tickStep(scene.from, scene.to, wanted));
  }

  private ruler(times: number[], step: number): void {
    const scene = this.scene;
    this.box(PANEL, 0, 0, scene.width, RULER);
    this.box(LINE, 0, RULER - 1, scene.width, 1);
    for (const time of times) {
      this.box(FAINT, Math.round(scene.xOf(time)), RULER - 7, 1, 7);
      this.label(FAINT, moment(time, step), scene.xOf(time) + 4, RULER / 2, 130);
    }
    if (scene.marquee) {
      this.box("#1f62c433", scene.marquee[0], 0, scene.marquee[1] - scene.marquee[0], scene.height);
    }
  }

  private thinnedPart(): void {
    if (this.trace.thinnedFrom === undefined) return;
    const left = Math.max(this.scene.xOf(this.trace.thinnedFrom), GUTTER);
    this.box("#fff6d9", left, 0, this.scene.width, this.scene.height);
    this.label(FAINT, "only the longest events", left + 6, this.scene.height - 12, this.scene.width - left);
  }

  private row(row: Row): void {
    const scene = this.scene;
    row.track.lanes.forEach((lane, depth) => {
      const y = scene.yOf(row, depth);
      if (y + LANE < 0 || y > scene.height) return;
      let index = firstFrom(lane, scene.from);
      for (let event = lane[index]; event && event.start <= scene.to; event = lane[index]) {
        const [left, right] = this.edges(event);
        const next = firstFrom(lane, scene.timeAt(right), index + 1);
        // One bar stands for all that end within it, so a match among them must not be hidden.
        const match = scene.found && lane.slice(index, next).find((each) => scene.found?.has(each));
        this.bar(match ?? event, left, right, y, scene.found !== undefined && !match);
        index = next;
      }
    });
  }

  private edges(event: TimedEvent): [number, number] {
    const left = Math.max(Math.floor(this.scene.xOf(event.start)), GUTTER - 2);
    return [left, Math.max(Math.min(Math.floor(this.scene.xOf(event.end)), this.scene.width + 2), left + NARROWEST)];
  }

  private bar(event: TimedEvent, left: number, right: number, y: number, isFaint: boolean): void {
    const width = right - left;
    const colour = isFaint ? NEUTRAL : event.failed ? FAILED : shadeOf(event.kind, event.name);
    // The end of a bar that was not timed is only when it was found to be over.
    this.pen.globalAlpha = event.timed || width <= NARROWEST ? 1 : 0.55;
    this.box(colour, left, y, width > 4 ? width - 1 : width, BAR);
    this.pen.globalAlpha = 1;
    if (width > 28) {
      const text = width > 160 && event.args !== "" ? `${event.name}(${event.args.slice(0, 300)})` : event.name;
      this.label(INK, text, left + 4, y + BAR / 2 + 1, width - 8);
    }
  }

  private selection(event: TimedEvent): void {
    const { pen, scene } = this;
    const row = scene.rowOf(event.thread);
    if (!row || event.end < scene.from || event.start > scene.to) return;
    const y = scene.yOf(
      row,
      row.track.lanes.findIndex((lane) => lane.includes(event, firstFrom(lane, event.end))),
    );
    const [left, right] = this.edges(event);
    pen.strokeStyle = INK;
    pen.lineWidth = 1.5;
    pen.strokeRect(left - 1, y - 0.5, right - left + 1, BAR + 1);

    const waker = scene.rowOf(event.waker);
    if (!waker || event.start < scene.from) return;
    const busy = waker.track.lanes.findLastIndex((lane) => nearest(lane, event.start, 0));
    const source = scene.yOf(waker, Math.max(busy, 0)) + BAR / 2;
    const [tip, back] = source < y ? [y, -7] : [y + BAR, 7];
    pen.beginPath();
    pen.arc(left, source, 2, 0, 2 * Math.PI);
    pen.moveTo(left, source);
    pen.lineTo(left, tip);
    pen.moveTo(left - 4, tip + back);
    pen.lineTo(left, tip);
    pen.lineTo(left + 4, tip + back);
    pen.stroke();
  }

  private box(colour: string, x: number, y: number, width: number, height: number): void {
    this.pen.fillStyle = colour;
    this.pen.fillRect(x, y, width, height);
  }

  private label(colour: string, text: string, x: number, y: number, room: number): void {
    const pen = this.pen;
    pen.save();
    pen.beginPath();
    pen.rect(x, y - LANE / 2, room, LANE);
    pen.clip();
    pen.fillStyle = colour;
    pen.fillText(text, x, y);
    pen.restore();
  }
}
