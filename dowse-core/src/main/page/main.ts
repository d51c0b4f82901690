// Reads the page's data, and offers the views that it has something for.

import "./page.css";
import { byId, element, say, warn } from "./dom";
import { FlameView } from "./flame-view";
import { readTrace } from "./records";
import { eventTable, threadTable } from "./summary-view";
import { duration } from "./text";
import { TimelineView } from "./timeline-view";
import type { SummaryRow, Trace } from "./trace";

const TITLES = { flame: "Flame graph", timeline: "Timeline", summary: "Summary", about: "About" };
type View = keyof typeof TITLES;

function describe(trace: Trace): void {
  const leaders = trace.threads.filter(
    (thread) => thread.tid === thread.pid && (thread.profiled || thread.events.length > 0),
  );
  const names = [...new Set((leaders.length > 0 ? leaders : trace.threads).map((thread) => thread.comm))];
  const subject = names.slice(0, 3).join(", ") + (names.length > 3 ? ", …" : "");
  document.title = `dowse: ${subject}`;
  say("subject", subject);
  const began = `${trace.began.toISOString().slice(0, 19).replace("T", " ")} UTC`;
  say("facts", trace.totals && `${trace.nanos > 0 ? `${duration(trace.nanos)} from ` : ""}${began} · ${trace.totals}`);
  trace.warnings.forEach(warn);
}

/** The address can name a view; otherwise it is the first. */
function offer(views: View[]): (view: View) => void {
  const tabs = views.map((view) => ({
    view,
    tab: Object.assign(element("a", "", TITLES[view]), { href: `#${view}` }),
  }));
  byId("tabs", HTMLElement).append(...tabs.map(({ tab }) => tab));
  const show = (shown: View | undefined) => {
    for (const { view, tab } of tabs) {
      byId(`${view}-view`, HTMLElement).hidden = view !== shown;
      tab.ariaCurrent = String(view === shown);
    }
  };
  const follow = () => show(views.find((view) => `#${view}` === location.hash) ?? views[0]);
  for (const { view, tab } of tabs) tab.addEventListener("click", () => show(view));
  addEventListener("hashchange", follow);
  follow();
  return show;
}

function present(trace: Trace): void {
  describe(trace);
  const isProfile = trace.threads.some((thread) => thread.profiled);
  const flames = trace.paths.length > 0 ? new FlameView(trace) : undefined;
  const timeline = trace.threads.some((thread) => thread.events.length > 0) ? new TimelineView(trace) : undefined;
  // A profile's timeline may have nothing but the comings and goings of its processes.
  const drawn: View[] = isProfile ? ["flame", "timeline"] : ["timeline", "flame"];
  const tables: View[] = trace.report && flames && trace.rows.length === 0 ? [] : ["summary"];
  const show = offer([...drawn.filter((view) => (view === "flame" ? flames : timeline)), ...tables, "about"]);

  const summary = byId("summary-view", HTMLElement);
  if (isProfile) {
    summary.append(
      threadTable(trace, (thread) => {
        show("flame");
        flames?.filter.choose(thread);
      }),
    );
  }
  if (trace.rows.length > 0) {
    const showLongest = (row: SummaryRow) => {
      show("timeline");
      timeline?.revealLongest(row.name, row.object);
    };
    summary.append(eventTable(trace.rows, timeline && showLongest));
  }
  if (summary.childElementCount === 0) summary.append(element("p", "", "There are no events to add up."));
  else if (!flames) summary.append(element("p", "faint", "Trace with --stack to get a flame graph too."));
}

addEventListener("DOMContentLoaded", async () => {
  try {
    present(await readTrace());
  } catch (error) {
    say("facts", "");
    warn(`This page is damaged, or the browser is too old for it: ${error}`);
  }
  document.body.dataset.loaded = "true";
});
