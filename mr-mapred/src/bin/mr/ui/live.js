// Fetches the page again every second while it is live, and changes only what differs. Nodes live on, so the
// focus, the selection, open figures and a click that is under way stay with the thing that they were on.
"use strict";

const main = document.querySelector("main");
const PATIENCE_MS = 3000;

function update(fresh) {
  const focused = document.activeElement;
  const selection = getSelection();
  const { anchorNode, anchorOffset, focusNode, focusOffset, isCollapsed } = selection;
  patch(main, fresh, new Map([...main.querySelectorAll("[id]")].map((node) => [node.id, node])));

  // A job's row loses both when it moves to another table.
  if (document.activeElement !== focused) focused?.focus({ preventScroll: true });
  if (!isCollapsed && (selection.anchorNode !== anchorNode || selection.focusNode !== focusNode)) {
    const end = (node, offset) => [node, Math.min(offset, node.length ?? node.childNodes.length)];
    selection.setBaseAndExtent(...end(anchorNode, anchorOffset), ...end(focusNode, focusOffset));
  }
}

// Makes `node` like `fresh`. Children are matched by id wherever they were, or else in order among their kind.
function patch(node, fresh, byId) {
  if (node.isEqualNode(fresh)) return;
  if (node instanceof Text) return patchText(node, fresh.data);
  for (const name of node.getAttributeNames()) {
    if (name !== "open" && !fresh.hasAttribute(name)) node.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) node.setAttribute(name, value);

  const unnamed = Map.groupBy([...node.childNodes].filter((child) => !child.id), (child) => child.nodeName);
  const match = (child) => (child.id ? byId.get(child.id) : unnamed.get(child.nodeName)?.shift());
  const pairs = new Map([...fresh.childNodes].map((child) => [match(child) ?? child.cloneNode(), child]));
  [...node.childNodes].filter((child) => !pairs.has(child)).forEach((child) => child.remove());
  let next = node.firstChild;
  for (const child of pairs.keys()) {
    if (child === next) next = next.nextSibling;
    else node.insertBefore(child, next);
  }
  pairs.forEach((model, child) => patch(child, model, byId));
}

// Leaves the common start alone, as a selection may end in it.
function patchText(node, text) {
  let same = 0;
  while (same < text.length && node.data[same] === text[same]) same++;
  node.replaceData(same, node.length, text.slice(same));
}

async function refresh() {
  if (!main.hasAttribute("data-live")) return;
  const offline = document.getElementById("offline");
  try {
    if (!document.hidden) {
      const reply = await fetch(location.pathname, { signal: AbortSignal.timeout(PATIENCE_MS) });
      update(new DOMParser().parseFromString(await reply.text(), "text/html").querySelector("main"));
      offline.hidden = true;
    }
  } catch {
    offline.hidden = false;
  }
  setTimeout(refresh, 1000);
}

setTimeout(refresh, 1000);
