import { sum } from "d3-array";
import flamegraph, { type Chart } from "d3-flame-graph";
import { select } from "d3-selection";
import { colourOf, FOUND } from "./colours";
import { byId, chip, element, say } from "./dom";
import { type Frame, treeOf } from "./flame-tree";
import { KERNEL, type Measure, measuresOf } from "./measures";
import { duration, finder, percent } from "./text";
import { ThreadFilter } from "./thread-filter";
import { type Kind, type Path, TIME_KINDS, type Trace } from "./trace";

/** The flame graph and its controls. */
export class FlameView {
  readonly filter: ThreadFilter;
  private readonly holder = byId("flame", HTMLElement);
  private readonly menu = byId("flame-measure", HTMLSelectElement);
  private readonly search = byId("flame-search", HTMLInputElement);
  private readonly invert = byId("flame-invert", HTMLInputElement);
  private readonly icicle = byId("flame-icicle", HTMLInputElement);
  private readonly measures: Measure[];
  private readonly hiddenKinds = new Set<Kind>();
  private chart: Chart<Frame> | undefined;
  private shown: Path[] = [];
  private finds = finder("");

  constructor(private readonly trace: Trace) {
    const draw = () => this.draw();
    const threads = [...new Set(trace.paths.map((path) => path.thread))];
    this.filter = new ThreadFilter(byId("flame-threads", HTMLSelectElement), threads, draw);
    this.measures = measuresOf(trace);
    for (const measure of this.measures) this.menu.add(new Option(measure.label));
    this.menu.hidden = this.measures.length < 2 && !trace.report;
    for (const control of [this.menu, this.invert, this.icicle]) control.addEventListener("change", draw);
    this.search.addEventListener("input", () => this.find());
    byId("flame-reset", HTMLElement).addEventListener("click", () => this.chart?.resetZoom());

    let width = 0;
    new ResizeObserver(() => {
      if (this.holder.clientWidth === 0 || this.holder.clientWidth === width) return;
      width = this.holder.clientWidth;
      requestAnimationFrame(() => (this.chart ? this.chart.width(width).update() : this.draw()));
    }).observe(byId("flame-scroller", HTMLElement));
  }

  private get measure(): Measure | undefined {
    return this.measures[this.menu.selectedIndex];
  }

  private draw(): void {
    this.chart?.destroy();
    this.chart = undefined;
    const measure = this.measure;
    if (!measure) return;
    const threads = new Set(this.filter.threads);
    const chosen = this.trace.paths.filter(
      (path) => threads.has(path.thread) && (measure.weigh(path) > 0 || measure.remark),
    );
    this.drawLegend(chosen);
    this.shown = chosen.filter((path) => !this.hiddenKinds.has(path.kind));
    const { root, leftOut } = treeOf(this.shown, measure.weigh, this.invert.checked);
    const hint =
      root.value === 0
        ? "Nothing is left to show with these filters."
        : `${measure.format(root.value)} in all. ${measure.key ?? ""}Click a frame to zoom.` +
          (leftOut > 0 ? ` Frames of up to ${measure.format(leftOut)} are left out; filter to see them.` : "");
    say("flame-hover", hint);
    if (root.value === 0) return;

    this.holder.classList.toggle("icicle", this.icicle.checked);
    this.chart = flamegraph<Frame>()
      .width(this.holder.clientWidth)
      .cellHeight(18)
      .minFrameSize(2)
      .transitionDuration(0)
      .resetHeightOnZoom(true)
      .inverted(this.icicle.checked)
      .getName(({ data }) => (data.name.endsWith(KERNEL) ? data.name.slice(0, -KERNEL.length) : data.name))
      .setColorMapper((frame) => (frame.highlight ? FOUND : measure.colour(frame.data)))
      .setLabelHandler(
        ({ data }) =>
          `${data.name}: ${measure.format(data.value)}, ${percent(data.value, root.value)}${measure.remark?.(data) ?? ""}`,
      )
      .setDetailsHandler((label) => say("flame-hover", label ?? hint))
      .setSearchMatch((frame) => frame.parent !== null && this.finds(frame.data.name));
    select(this.holder).datum(root).call(this.chart);
    this.find();
    const scroller = byId("flame-scroller", HTMLElement);
    scroller.scrollTop = this.icicle.checked ? 0 : scroller.scrollHeight;
  }

  private drawLegend(paths: Path[]): void {
    const chips = TIME_KINDS.flatMap((kind) => {
      const nanos = sum(paths, (path) => (path.kind === kind ? path.nanos : 0));
      const box = Object.assign(element("input", ""), { type: "checkbox", checked: !this.hiddenKinds.has(kind) });
      box.name = kind;
      box.addEventListener("change", () => {
        if (!this.hiddenKinds.delete(kind)) this.hiddenKinds.add(kind);
        this.draw();
      });
      return nanos > 0 ? [chip(colourOf(kind), box, ` ${kind} ${duration(nanos)}`)] : [];
    });
    byId("flame-kinds", HTMLElement).replaceChildren(...chips);
  }

  /** The share is of the paths, so it also counts frames that are too narrow to be drawn. */
  private find(): void {
    const measure = this.measure;
    const matches = finder(this.search.value);
    const known = new Map<string, boolean>();
    this.finds = (name) => known.get(name) ?? known.set(name, matches(name)).get(name) === true;
    this.chart?.search(this.search.value);
    if (!measure || this.search.value === "") {
      say("flame-found", "");
      return;
    }
    const found = this.shown.filter((path) => this.finds(path.thread.comm) || path.names.some(this.finds));
    const value = sum(found, measure.weigh);
    say("flame-found", `Found: ${measure.format(value)}, ${percent(value, sum(this.shown, measure.weigh))}`);
  }
}
