// Names and numbers, as people read them.

const ESCAPES: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

/** Control and invisible characters become escapes, as in dowse's text. */
export function visible(text: string): string {
  return text.replace(
    /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu,
    (character) =>
      ESCAPES[character] ??
      Array.from(new TextEncoder().encode(character), (byte) => `\\x${byte.toString(16).padStart(2, "0")}`).join(""),
  );
}

/** Three figures and a unit. */
export function duration(nanos: number): string {
  if (nanos < 999.5) return `${Math.round(nanos)} ns`;
  const [value, unit] =
    nanos < 999.5e3 ? [nanos / 1e3, "µs"] : nanos < 999.5e6 ? [nanos / 1e6, "ms"] : [nanos / 1e9, "s"];
  return `${value.toFixed(value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2)} ${unit}`;
}

/** A time since the trace began, with the figures that tell it from one that is `step` later. */
export function moment(nanos: number, step: number): string {
  const [size, unit] = step >= 1e8 ? [1e9, "s"] : [1e6, "ms"];
  const decimals = Math.max(0, Math.ceil(Math.log10(size / Math.max(step, 1)) - 1e-9));
  return `${(nanos / size).toFixed(decimals)} ${unit}`;
}

export function count(number: number): string {
  return number.toLocaleString("en-US");
}

export function bytes(number: number): string {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(1, number)) / 10));
  return power === 0 ? `${number} B` : `${(number / 1024 ** power).toFixed(1)} ${"KMGT"[power - 1]}B`;
}

export function counted(number: number, noun: string): string {
  return `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
}

export function percent(part: number, whole: number): string {
  return `${((100 * part) / (whole || 1)).toFixed(1)}%`;
}

export function fileName(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

/** Finds the text as it is, and also as a regular expression if it is one. No text finds nothing. */
export function finder(text: string): (name: string) => boolean {
  if (text === "") return () => false;
  try {
    const pattern = new RegExp(text, "i");
    // "[runnable]" is a frame's name, and as a class of characters it would find nearly all.
    return /^\[[^\]]*\]$/.test(text)
      ? (name) => name.includes(text)
      : (name) => name.includes(text) || pattern.test(name);
  } catch {
    return (name) => name.includes(text);
  }
}
