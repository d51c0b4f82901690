import type { Kind } from "./trace";

/** Hue, saturation and lightness. Time on the CPU is warm, and time off it is cold. */
const BASES: Record<Kind, [number, number, number]> = {
  running: [24, 95, 68],
  runnable: [140, 45, 68],
  blocked: [211, 80, 76],
  event: [36, 90, 68],
  syscall: [42, 92, 66],
  call: [265, 65, 80],
  probe: [300, 50, 70],
  return: [180, 45, 60],
  request: [66, 62, 60],
  fault: [15, 55, 62],
  signal: [335, 75, 68],
  process: [215, 12, 66],
};

export const NEUTRAL = "#dfe4ea";
export const FOUND = "#f08cf0";
export const FAILED = "#f59a92";
export const LOSS = "#d92d20";

export function colourOf(kind: Kind): string {
  const [hue, saturation, lightness] = BASES[kind];
  return `hsl(${hue} ${saturation}% ${lightness}%)`;
}

/** Red for what has grown and blue for what has shrunk, the deeper the more of it has changed. */
export function shadeOfChange(before: number, after: number): string {
  const change = (after - before) / Math.max(before, after, 1);
  return `hsl(${change > 0 ? 8 : 211} 85% ${94 - 30 * Math.abs(change)}%)`;
}

/** Near its kind's colour, and the same wherever the name comes. The kernel's frames are paler. */
export function shadeOf(kind: Kind, name: string, isKernel = false): string {
  let hash = 0;
  for (let at = 0; at < name.length; at++) hash = (Math.imul(hash, 31) + name.charCodeAt(at)) >>> 0;
  const [hue, saturation, lightness] = BASES[kind];
  return `hsl(${hue + (hash % 17) - 8} ${saturation}% ${lightness + ((hash >>> 8) % 7) - 3 + (isKernel ? 11 : 0)}%)`;
}
