// Elements are made here, from nodes and text, so that no name is ever parsed as markup.

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className: string,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

export function byId<T extends HTMLElement>(id: string, type: new () => T): T {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`the page has no ${id}`);
  return found;
}

export function say(id: string, text: string): void {
  byId(id, HTMLElement).textContent = text;
}

export function warn(text: string): void {
  byId("warnings", HTMLElement).append(element("li", "", text));
}

export function chip(colour: string, ...children: (Node | string)[]): HTMLElement {
  const made = element("label", "", ...children);
  made.style.background = colour;
  return made;
}
