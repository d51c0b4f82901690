import { element } from "./dom";
import { count } from "./text";

const ROWS_AT_ONCE = 500;

export interface Column<Row> {
  title: string;
  cell(row: Row): Node | string;
  /** Numbers sort from the largest, and text from the first. */
  key(row: Row): number | string;
  isNumber?: boolean;
}

export function numbers<Row>(
  title: string,
  value: (row: Row) => number | undefined,
  format: (value: number) => string,
): Column<Row> {
  const cell = (row: Row) => {
    const known = value(row);
    return known === undefined ? "–" : format(known);
  };
  return { title, cell, key: (row) => value(row) ?? -1, isNumber: true };
}

/** A table that a click on a heading sorts. The rows come in their first order. */
export function table<Row>(title: string, columns: Column<Row>[], rows: Row[]): HTMLElement {
  const body = element("tbody", "");
  const more = element("button", "");
  let sorted = rows;
  const addRows = () => {
    for (const row of sorted.slice(body.rows.length, body.rows.length + ROWS_AT_ONCE)) {
      body
        .insertRow()
        .append(...columns.map((column) => element("td", column.isNumber ? "number" : "", column.cell(row))));
    }
    more.hidden = body.rows.length === rows.length;
    more.textContent = `Show more (${count(body.rows.length)} of ${count(rows.length)})`;
  };
  const headings = columns.map((column) => {
    const heading = element("th", column.isNumber ? "number" : "", column.title);
    heading.addEventListener("click", () => {
      for (const other of headings) other.ariaSort = null;
      heading.ariaSort = column.isNumber ? "descending" : "ascending";
      sorted = rows.toSorted((a, b) => {
        const [first, second] = [column.key(a), column.key(b)];
        return typeof first === "number" ? Number(second) - first : first.localeCompare(String(second));
      });
      body.replaceChildren();
      addRows();
    });
    return heading;
  });
  more.addEventListener("click", addRows);
  addRows();
  const head = element("thead", "", element("tr", "", ...headings));
  return element("div", "", element("h2", "", title), element("table", "", head, body), more);
}
