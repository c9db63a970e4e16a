// Makes elements. A string only ever becomes a text node or the value of an attribute.

/**
 * @template {Element} E
 * @param {E} element
 * @param {string | Attributes} attributes A string is the class.
 * @param {(Child | Child[])[]} children
 */
function filled(element, attributes, children) {
  const named = typeof attributes === "string" ? { class: attributes || null } : attributes;
  for (const [name, value] of Object.entries(named)) {
    if (value !== null && value !== undefined && value !== false) {
      element.setAttribute(name, String(value));
    }
  }
  return fill(element, ...children);
}

/**
 * Replaces an element's children.
 * @template {Element} E
 * @param {E} element
 * @param {(Child | Child[])[]} children
 */
export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {string | Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
export function h(tag, attributes = "", ...children) {
  return filled(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} T
 * @param {T} tag
 * @param {string | Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
export function svg(tag, attributes = "", ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * The page's policy forbids the style attribute, but not this.
 * @template {HTMLElement | SVGElement} E
 * @param {E} element
 * @param {Record<string, string | number>} properties
 */
export function styled(element, properties) {
  for (const [name, value] of Object.entries(properties)) {
    element.style.setProperty(name, String(value));
  }
  return element;
}

/** @param {string} path */
export function icon(path) {
  const attributes = { class: "icon", viewBox: "0 0 16 16", "aria-hidden": true };
  return svg("svg", attributes, svg("path", { d: path }));
}

/**
 * @param {string | Attributes} attributes
 * @param {Child | Child[]} label
 * @param {() => void} act
 */
export function button(attributes, label, act) {
  const element = h("button", attributes, label);
  element.addEventListener("click", act);
  return element;
}

/**
 * Acts on keys that are pressed within `target`, unless they are meant for the browser or a field.
 * @param {HTMLElement} target
 * @param {Record<string, () => void>} actions
 */
export function onKeys(target, actions) {
  target.addEventListener("keydown", (event) => {
    const from = /** @type {Element} */ (event.target);
    const isTyped = from !== target && from.matches("input:not([type=checkbox]), select");
    const isClick = from !== target && event.key === "Enter" && from.matches("a, button");
    const isChord = event.ctrlKey || event.metaKey || event.altKey;
    if (isTyped || isClick || isChord || !Object.hasOwn(actions, event.key)) return;
    event.preventDefault();
    event.stopPropagation();
    actions[event.key]();
  });
}

/**
 * Calls `act` when `element` first has a size, and whenever that changes.
 * @param {HTMLElement} element
 * @param {(isFirst: boolean) => void} act
 */
export function onLayout(element, act) {
  let isFirst = true;
  const observer = new ResizeObserver(() => {
    if (!element.isConnected) return observer.disconnect();
    act(isFirst);
    isFirst = false;
  });
  observer.observe(element);
}

/**
 * @template T
 * @param {() => T} make
 * @returns {() => T}
 */
export function once(make) {
  /** @type {[T] | undefined} */
  let made;
  return () => (made ??= [make()])[0];
}
