import { group } from "d3-array";
import { count } from "./text";
import { labelOf, type Thread } from "./trace";

const MOST_LISTED = 2000;

/** A menu of all threads, those that are not idle, each process, those that share a name, and each thread. */
export class ThreadFilter {
  private readonly choices: Thread[][] = [];

  constructor(
    private readonly menu: HTMLSelectElement,
    threads: Thread[],
    changed: () => void,
  ) {
    const busy = threads.filter((thread) => !thread.profiled?.isIdle);
    if (busy.length > 0 && busy.length < threads.length) {
      this.offer(`Threads that were not idle (${count(busy.length)} of ${count(threads.length)})`, busy);
    }
    this.offer(`All threads (${count(threads.length)})`, threads);
    const isPart = (some: Thread[]) => some.length > 1 && some.length < threads.length;
    for (const [pid, some] of group(threads, (thread) => thread.pid)) {
      if (pid !== 0 && isPart(some)) this.offer(`Process ${pid} (${count(some.length)} threads)`, some);
    }
    for (const [name, some] of group(threads, (thread) => thread.comm.replace(/\d+/g, "*"))) {
      if (isPart(some)) this.offer(`${name} (${count(some.length)} threads)`, some);
    }
    for (const thread of threads.slice(0, MOST_LISTED)) this.offer(labelOf(thread), [thread]);
    menu.addEventListener("change", changed);
  }

  private offer(label: string, threads: Thread[]): number {
    this.menu.add(new Option(label));
    return this.choices.push(threads) - 1;
  }

  get threads(): Thread[] {
    return this.choices[this.menu.selectedIndex] ?? [];
  }

  choose(thread: Thread): void {
    const listed = this.choices.findLastIndex((some) => some.length === 1 && some[0] === thread);
    this.menu.selectedIndex = listed >= 0 ? listed : this.offer(labelOf(thread), [thread]);
    this.menu.dispatchEvent(new Event("change"));
  }
}
