// Builds elements. Strings only ever become text nodes, so no name can turn into markup.

/** @param {Content[]} children */
const present = (children) => /** @type {(Node | string)[]} */ (children.filter(Boolean));

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {Content[]} children
 */
export function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...present(children));
  return node;
}

/** @param {Element} parent @param {Content[]} children */
export function fill(parent, ...children) {
  parent.replaceChildren(...present(children));
}

/** @param {string} className @param {() => void} action @param {Content[]} children */
export function button(className, action, ...children) {
  const node = element("button", className, ...children);
  node.type = "button";
  node.addEventListener("click", action);
  return node;
}

/** @param {string} selector of something that index.html has */
export function part(selector) {
  return /** @type {HTMLElement} */ (document.querySelector(selector));
}

/** @param {string} selector @param {(text: string) => void} action given the text in lower case */
export function onSearch(selector, action) {
  const input = /** @type {HTMLInputElement} */ (part(selector));
  input.addEventListener("input", () => action(input.value.trim().toLowerCase()));
}
