// Fetches the page again every second while it is live, and swaps in the sections that changed.
"use strict";

const main = document.querySelector("main");

function update(fresh) {
  main.toggleAttribute("data-live", fresh.hasAttribute("data-live"));
  const [before, after] = [[...main.children], [...fresh.children]];
  if (before.map((section) => section.id).join() !== after.map((section) => section.id).join()) {
    main.replaceChildren(...after);
    return;
  }
  before.forEach((section, place) => {
    if (section.isEqualNode(after[place])) return;
    const scrolled = section.querySelector(".scroll")?.scrollLeft;
    const focused = [...section.querySelectorAll("a")].indexOf(document.activeElement);
    section.replaceWith(after[place]);
    after[place].querySelector(".scroll")?.scrollTo(scrolled, 0);
    after[place].querySelectorAll("a")[focused]?.focus({ preventScroll: true });
  });
}

async function refresh() {
  if (!main.hasAttribute("data-live")) return;
  const offline = document.getElementById("offline");
  try {
    if (!document.hidden) {
      const html = await (await fetch(location.pathname)).text();
      const fresh = new DOMParser().parseFromString(html, "text/html").querySelector("main");
      // Swapping would undo a selection or a click that is under way.
      if (getSelection().isCollapsed && !main.matches(":active")) update(fresh);
      offline.hidden = true;
    }
  } catch {
    offline.hidden = false;
  }
  setTimeout(refresh, 1000);
}

setTimeout(refresh, 1000);
