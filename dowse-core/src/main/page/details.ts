// The panel that tells all of one event.

import { byId, element } from "./dom";
import { duration, moment } from "./text";
import { labelOf, type Stack, type TimedEvent } from "./trace";

export function stackList(stack: Stack): HTMLElement {
  const lines = stack.map(({ name, place }) => element("li", "", name, element("span", "faint", `  ${place}`)));
  return element("ol", "stack", ...lines);
}

export function oneLine(event: TimedEvent): string {
  const time = event.timed ? `${duration(event.end - event.start)}  ` : "";
  return `${time}${event.name}(${event.args})${event.outcome && ` = ${event.outcome}`}`;
}

export function showDetails(event: TimedEvent | undefined): void {
  const panel = byId("details", HTMLElement);
  panel.hidden = !event;
  if (!event) return;
  const hasEnd = event.kind === "syscall" || event.kind === "call";
  const facts: [string, string][] = [
    ["arguments", event.args],
    ["result", event.outcome],
    ["duration", event.timed ? duration(event.end - event.start) : hasEnd ? "not known" : ""],
    ["start", moment(event.start, 1)],
    ["thread", `${labelOf(event.thread)}, in process ${event.thread.pid}`],
    ["object", event.object],
  ];
  const list = facts
    .filter(([, value]) => value !== "")
    .flatMap(([name, value]) => [
      element("dt", "", name),
      element("dd", name === "result" && event.failed ? "failure" : "", value),
    ]);
  const column = (title: string, stack: Stack | undefined) =>
    stack ? [element("div", "", element("h2", "", title), stackList(stack))] : [];
  const title = element(
    "h2",
    "",
    event.name,
    element("span", "faint", event.kind === event.name ? "" : ` ${event.kind}`),
  );
  panel.replaceChildren(
    element("div", "", title, element("dl", "", ...list)),
    ...column("Stack", event.stack),
    ...column("Woken from", event.wakerStack),
  );
}
