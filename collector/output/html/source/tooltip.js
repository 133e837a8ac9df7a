// The one tooltip that follows the pointer.

import { fill, part } from "./dom.js";

const TOOLTIP_GAP = 14;

/** @param {{clientX: number, clientY: number}} pointer @param {Content[]} content none hides it */
export function showTooltip({ clientX, clientY }, content) {
  const tooltip = part("#tooltip");
  tooltip.hidden = content.length === 0;
  fill(tooltip, ...content);
  const { offsetWidth, offsetHeight } = tooltip;
  const left = Math.min(clientX + TOOLTIP_GAP, document.documentElement.clientWidth - offsetWidth - 4);
  const fitsBelow = clientY + TOOLTIP_GAP + offsetHeight < innerHeight;
  const top = fitsBelow ? clientY + TOOLTIP_GAP : clientY - TOOLTIP_GAP - offsetHeight;
  tooltip.style.translate = `${Math.max(left, 0)}px ${Math.max(top, 0)}px`;
}

export function hideTooltip() {
  part("#tooltip").hidden = true;
}

/** @param {HTMLElement} node @param {(event: PointerEvent) => Content[]} describe */
export function explainOnHover(node, describe) {
  node.addEventListener("pointermove", (event) => showTooltip(event, event.buttons ? [] : describe(event)));
  node.addEventListener("pointerleave", hideTooltip);
}
