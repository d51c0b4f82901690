// Merges paths into the tree of a flame graph.

import { group, sum } from "d3-array";
import type { Kind, Path } from "./trace";

/** What d3-flame-graph lays out quickly enough, since it goes over the whole tree at each zoom. */
const MOST_FRAMES = 40_000;

export interface Frame {
  name: string;
  /** What most of its value is. Undefined for the root and for threads. */
  kind: Kind | undefined;
  value: number;
  /** The paths that pass through it. */
  paths: Path[];
  children: Frame[];
}

export interface Tree {
  root: Frame;
  /** The largest value among the frames that were left out, or 0. */
  leftOut: number;
}

interface Bundle {
  frame: Frame;
  depth: number;
}

/** A thread's waits share their frames, whether it was blocked or runnable, but share none with its running. */
function sideOf(path: Path): Kind {
  return path.kind === "runnable" ? "blocked" : path.kind;
}

/** The thread is next to the root, or if inverted at the far end. */
function nameAt(path: Path, depth: number, inverted: boolean): string | undefined {
  const index = inverted ? path.names.length - 1 - depth : depth - 1;
  return index === -1 ? path.thread.comm : path.names[index];
}

function divide({ frame: { paths }, depth }: Bundle, weigh: (path: Path) => number, inverted: boolean): Bundle[] {
  const isThread = (path: Path) => depth === (inverted ? path.names.length : 0);
  const groups = group(
    paths,
    (path) => (isThread(path) ? undefined : sideOf(path)),
    (path) => nameAt(path, depth, inverted),
  );
  const bundles: Bundle[] = [];
  for (const [side, named] of groups) {
    for (const [name, some] of named) {
      if (name === undefined) continue;
      const value = sum(some, weigh);
      if (value === 0) continue;
      const runnable = side === "blocked" ? sum(some, (path) => (path.kind === "runnable" ? weigh(path) : 0)) : 0;
      const kind = runnable > value / 2 ? "runnable" : side;
      bundles.push({ frame: { name, kind, value, paths: some, children: [] }, depth: depth + 1 });
    }
  }
  return bundles;
}

/** Running comes first, and otherwise the order is that of the names. */
function order(a: Frame, b: Frame): number {
  return Number(b.kind === "running") - Number(a.kind === "running") || (a.name < b.name ? -1 : 1);
}

/** It grows in rounds, each of which admits frames half as wide, so the narrowest are the ones left out. */
export function treeOf(paths: Path[], weigh: (path: Path) => number, inverted: boolean): Tree {
  const root: Frame = { name: "all", kind: undefined, value: sum(paths, weigh), paths, children: [] };
  const below = (bundle: Bundle) => divide(bundle, weigh, inverted).map((child) => ({ parent: bundle.frame, child }));
  let waiting = below({ frame: root, depth: 0 });
  const frames = [root];
  for (let least = root.value / 2; waiting.length > 0 && frames.length < MOST_FRAMES; least /= 2) {
    const later: typeof waiting = [];
    for (const next of waiting) {
      if (next.child.frame.value < least || frames.length >= MOST_FRAMES) {
        later.push(next);
        continue;
      }
      next.parent.children.push(next.child.frame);
      frames.push(next.child.frame);
      for (const deeper of below(next.child)) waiting.push(deeper);
    }
    waiting = later;
  }
  for (const frame of frames) frame.children.sort(order);
  return { root, leftOut: waiting.reduce((most, next) => Math.max(most, next.child.frame.value), 0) };
}
