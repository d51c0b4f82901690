// The mouse and the keys on the timeline's canvas.

import { GUTTER, RULER, type Scene } from "./scene";
import type { TimedEvent } from "./trace";

/** A press that moves less than this is a click. */
const CLICK_PIXELS = 4;
const LINE_PIXELS = 30;

export interface Reactions {
  moved(): void;
  hovered(event: TimedEvent | undefined): void;
  clicked(event: TimedEvent | undefined): void;
}

export function listen(canvas: HTMLCanvasElement, scroller: HTMLElement, scene: Scene, on: Reactions): void {
  listenToPointer(canvas, scroller, scene, on);
  canvas.addEventListener("dblclick", (click) => {
    const event = scene.eventAt(click.offsetX, click.offsetY);
    if (event) scene.frame(event);
    on.moved();
  });
  canvas.addEventListener(
    "wheel",
    (wheel) => {
      // Over the threads' names it scrolls.
      if (wheel.offsetX < GUTTER) return;
      wheel.preventDefault();
      const unit = wheel.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : LINE_PIXELS;
      if (Math.abs(wheel.deltaX) > Math.abs(wheel.deltaY)) scene.pan(wheel.deltaX * unit);
      else scene.zoom(2 ** ((wheel.deltaY * unit) / 200), wheel.offsetX);
      on.moved();
    },
    { passive: false },
  );
  const keys: Record<string, () => void> = {
    w: () => scene.zoom(0.7),
    s: () => scene.zoom(1 / 0.7),
    a: () => scene.pan(-100),
    d: () => scene.pan(100),
    Escape: () => on.clicked(undefined),
  };
  canvas.addEventListener("keydown", (key) => {
    if (!key.ctrlKey && !key.metaKey) keys[key.key]?.();
    on.moved();
  });
}

function listenToPointer(canvas: HTMLCanvasElement, scroller: HTMLElement, scene: Scene, on: Reactions): void {
  let press: { x: number; y: number; lastX: number; lastY: number; isDrag: boolean } | undefined;
  canvas.addEventListener("pointerdown", ({ offsetX: x, offsetY: y, pointerId }) => {
    press = { x, y, lastX: x, lastY: y, isDrag: false };
    canvas.setPointerCapture(pointerId);
  });
  canvas.addEventListener("pointermove", ({ offsetX: x, offsetY: y, shiftKey }) => {
    if (!press) {
      on.hovered(scene.eventAt(x, y));
      return;
    }
    press.isDrag ||= Math.hypot(x - press.x, y - press.y) > CLICK_PIXELS;
    if (!press.isDrag) return;
    if (press.y < RULER || shiftKey) {
      scene.marquee = [Math.min(press.x, x), Math.max(press.x, x)];
    } else {
      scene.pan(press.lastX - x);
      scroller.scrollTop += press.lastY - y;
    }
    [press.lastX, press.lastY] = [x, y];
    on.moved();
  });
  canvas.addEventListener("pointerup", ({ offsetX: x, offsetY: y }) => {
    if (scene.marquee) scene.show(scene.timeAt(scene.marquee[0]), scene.timeAt(scene.marquee[1]));
    else if (press && !press.isDrag) on.clicked(scene.eventAt(x, y));
    press = scene.marquee = undefined;
    on.moved();
  });
}
