// What the page uses of the modules that come without types.

declare module "*.css" {}

declare module "d3-flame-graph" {
  import type { Selection } from "d3-selection";

  export interface Placed<T> {
    data: T;
    parent: Placed<T> | null;
    highlight?: boolean;
  }

  export interface Chart<T> {
    (selection: Selection<HTMLElement, T, null, undefined>): void;
    width(pixels: number): this;
    cellHeight(pixels: number): this;
    minFrameSize(pixels: number): this;
    transitionDuration(millis: number): this;
    inverted(upsideDown: boolean): this;
    resetHeightOnZoom(resets: boolean): this;
    getName(name: (frame: Placed<T>) => string): this;
    setColorMapper(colour: (frame: Placed<T>) => string): this;
    setLabelHandler(label: (frame: Placed<T>) => string): this;
    setDetailsHandler(show: (label: string | null) => void): this;
    setSearchMatch(matches: (frame: Placed<T>) => boolean): this;
    onClick(zoomed: (frame: Placed<T>) => void): this;
    search(term: string): void;
    resetZoom(): void;
    update(): this;
    destroy(): this;
  }

  export default function flamegraph<T>(): Chart<T>;
}
