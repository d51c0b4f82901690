import { greatest, min, sum } from "d3-array";
import { colourOf, FAILED } from "./colours";
import { oneLine, showDetails } from "./details";
import { byId, chip, element, say, warn } from "./dom";
import { listen } from "./gestures";
import { MOST_LANES, type Track, trackOf } from "./lanes";
import { Painter } from "./painter";
import { Scene } from "./scene";
import { count, counted, duration, finder } from "./text";
import { ThreadFilter } from "./thread-filter";
import type { TimedEvent, Trace } from "./trace";

const HINT = "Click an event for its details. The wheel zooms; drag to move, or along the ruler to pick a range.";

/** The timeline and its controls. */
export class TimelineView {
  private readonly canvas = byId("timeline", HTMLCanvasElement);
  private readonly scroller = byId("timeline-scroller", HTMLElement);
  private readonly search = byId("timeline-search", HTMLInputElement);
  private readonly tracks: Track[];
  private readonly filter: ThreadFilter;
  private readonly scene: Scene;
  private readonly painter: Painter;
  private fullHeight = 0;
  private isDue = false;
  private matches: { events: TimedEvent[]; at: number } | undefined;

  constructor(trace: Trace) {
    const events = trace.threads.flatMap((thread) => thread.events);
    const wakers = new Set(events.map((event) => event.waker));
    const threads = trace.threads
      .filter((thread) => thread.events.length > 0 || wakers.has(thread))
      .sort((a, b) => Number(a.events.length === 0) - Number(b.events.length === 0) || a.pid - b.pid || a.tid - b.tid);
    this.tracks = threads.map(trackOf);
    const tooDeep = sum(this.tracks, (track) => track.tooDeep);
    if (tooDeep > 0) warn(`The timeline leaves out ${counted(tooDeep, "event")} nested over ${MOST_LANES} deep.`);

    const pen = this.canvas.getContext("2d");
    if (!pen) throw new Error("this browser has no canvas");
    this.scene = new Scene(min(events, (event) => event.start) ?? 0, trace.nanos);
    this.painter = new Painter(pen, this.scene, trace);
    this.filter = new ThreadFilter(byId("timeline-threads", HTMLSelectElement), threads, () => this.arrange());
    const kinds = [...new Set(events.map((event) => event.kind))].sort();
    byId("timeline-kinds", HTMLElement).append(
      ...kinds.map((kind) => chip(colourOf(kind), kind)),
      ...(events.some((event) => event.failed) ? [chip(FAILED, "failed")] : []),
      ...(trace.losses.length > 0 ? [element("span", "failure", "│ events lost")] : []),
    );
    say("timeline-hover", HINT);
    this.listen();
    this.arrange();
  }

  private listen(): void {
    const scene = this.scene;
    listen(this.canvas, this.scroller, scene, {
      moved: () => this.repaint(),
      clicked: (event) => this.select(event),
      hovered: (event) => {
        this.canvas.style.cursor = event ? "pointer" : "";
        say("timeline-hover", event ? oneLine(event) : HINT);
      },
    });
    const buttons = { in: () => scene.zoom(0.5), out: () => scene.zoom(2), reset: () => scene.showAll() };
    for (const [name, act] of Object.entries(buttons)) {
      byId(`timeline-${name}`, HTMLElement).addEventListener("click", () => {
        act();
        this.repaint();
      });
    }
    this.search.addEventListener("input", () => this.forgetMatches());
    this.search.addEventListener("keydown", (key) => key.key === "Enter" && this.findNext(key.shiftKey ? -1 : 1));
    this.scroller.addEventListener("scroll", () => this.repaint());
    new ResizeObserver(() => this.repaint()).observe(this.scroller);
  }

  private arrange(): void {
    const threads = new Set(this.filter.threads);
    this.fullHeight = this.scene.arrange(this.tracks.filter((track) => threads.has(track.thread)));
    this.forgetMatches();
  }

  private forgetMatches(): void {
    this.matches = this.scene.found = undefined;
    say("timeline-found", "");
    this.repaint();
  }

  private findNext(step: number): void {
    if (!this.matches) {
      const finds = finder(this.search.value);
      const events = this.filter.threads
        .flatMap((thread) => thread.events.filter((e) => finds(e.name) || finds(e.args) || finds(e.outcome)))
        .sort((a, b) => a.start - b.start);
      this.matches = { events, at: step > 0 ? -1 : 0 };
      this.scene.found = events.length > 0 ? new Set(events) : undefined;
    }
    const { events } = this.matches;
    this.matches.at = (this.matches.at + step + events.length) % events.length;
    const event = events[this.matches.at];
    say("timeline-found", event ? `Found: ${count(this.matches.at + 1)} of ${count(events.length)}` : "Found: none");
    if (event) this.reveal(event);
  }

  /** Goes to the longest event of this name. */
  revealLongest(name: string, object: string): void {
    const named = this.tracks.flatMap(({ thread }) =>
      thread.events.filter((e) => e.name === name && e.object === object),
    );
    const longest = greatest(named, (event) => (event.timed ? event.end - event.start : 0));
    if (!longest) return;
    if (!this.scene.rowOf(longest.thread)) this.filter.choose(longest.thread);
    this.reveal(longest);
  }

  private reveal(event: TimedEvent): void {
    this.scene.frame(event);
    this.select(event);
    this.paint();
    this.scroller.scrollTop = this.scene.rowOf(event.thread)?.top ?? 0;
  }

  private select(event: TimedEvent | undefined): void {
    this.scene.selected = event;
    showDetails(event);
    this.repaint();
  }

  private repaint(): void {
    if (this.isDue) return;
    this.isDue = true;
    requestAnimationFrame(() => {
      this.isDue = false;
      this.paint();
    });
  }

  /** The canvas stays in view, and the element below it only gives the scroll bar its length. */
  private paint(): void {
    const { canvas, scene, scroller } = this;
    [scene.width, scene.height] = [scroller.clientWidth, scroller.clientHeight];
    Object.assign(canvas, { width: scene.width * devicePixelRatio, height: scene.height * devicePixelRatio });
    Object.assign(canvas.style, { width: `${scene.width}px`, height: `${scene.height}px` });
    byId("timeline-height", HTMLElement).style.height = `${Math.max(this.fullHeight - scene.height, 0)}px`;
    scene.scroll = scroller.scrollTop;
    this.painter.paint();
    say("timeline-range", `${duration(scene.to - scene.from)} in view`);
  }
}
