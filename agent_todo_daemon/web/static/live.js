// Redraws the parts marked data-live whenever the daemon has looked at a queue.
let version = document.currentScript.dataset.version;
const drawn = new Map();

async function text(address) {
  const response = await fetch(new URL(address, location.origin));
  if (!response.ok) throw new Error(response.statusText);
  return response.text();
}

function redraw(page) {
  for (const part of document.querySelectorAll("[data-live]")) {
    const fresh = page.getElementById(part.id);
    // What someone is typing or selecting stays.
    const isTypedIn = [...part.querySelectorAll("input:not([type=hidden])")].some(
      (input) => input.value || input === document.activeElement,
    );
    const isSelected = !getSelection().isCollapsed && part.contains(getSelection().anchorNode);
    if (!fresh || isTypedIn || isSelected || fresh.innerHTML === drawn.get(part.id)) continue;
    const scrolled = part.querySelector(".needy")?.scrollTop;
    drawn.set(part.id, fresh.innerHTML);
    part.replaceChildren(...fresh.childNodes);
    if (scrolled) part.querySelector(".needy")?.scrollTo(0, scrolled);
  }
}

async function follow() {
  const offline = document.getElementById("offline");
  for (const part of document.querySelectorAll("[data-live]")) drawn.set(part.id, part.innerHTML);
  while (drawn.size) {
    if (document.hidden) {
      await new Promise((resume) => document.addEventListener("visibilitychange", resume, { once: true }));
    }
    try {
      version = await text(`/changes?after=${version}`);
      offline.hidden = true;
    } catch {
      offline.hidden = false;
      version = "";
      await new Promise((resume) => setTimeout(resume, 2000));
      continue;
    }
    // A page that fails now, such as that of a damaged queue, stays as it was.
    const page = await text(location.pathname).catch(() => "");
    redraw(new DOMParser().parseFromString(page, "text/html"));
  }
}

follow();
