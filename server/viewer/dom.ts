type Child = Node | string | false | undefined;
type Attributes = Record<string, string | number | boolean>;

/** Makes an element. Strings become text nodes, so nothing from the data is ever read as markup. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const node = document.createElement(tag);
  setAttributes(node, attributes);
  node.append(...children.filter((child) => child !== false && child !== undefined));
  return node;
}

export function button(label: string, onClick: () => void, kind = ''): HTMLButtonElement {
  const node = element('button', { type: 'button', class: kind }, label);
  node.addEventListener('click', onClick);
  return node;
}

export function swatch(colour: string): HTMLElement {
  const node = element('span', { class: 'swatch' });
  node.style.background = colour;
  return node;
}

/** A drawing of one path, stretched to whatever size the style sheet gives it. */
export function drawing(width: number, height: number, path: string): SVGElement {
  const [svg, shape] = ['svg', 'path'].map((tag) =>
    document.createElementNS('http://www.w3.org/2000/svg', tag),
  );
  const viewBox = `0 0 ${width} ${height}`;
  setAttributes(svg, { viewBox, preserveAspectRatio: 'none', 'aria-hidden': 'true' });
  shape.setAttribute('d', path);
  svg.append(shape);
  return svg;
}

export function byId<T extends HTMLElement>(id: string): T {
  return document.getElementById(id) as T;
}

/** Leaves equal text alone: rewriting it would drop a selection and make a screen reader repeat it. */
export function setText(node: HTMLElement, text: string): void {
  if (node.textContent !== text) node.textContent = text;
}

function setAttributes(node: Element, attributes: Attributes): void {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false) node.setAttribute(name, value === true ? '' : String(value));
  }
}
