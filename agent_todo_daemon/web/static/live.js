// Redraws the parts marked data-live whenever the daemon has looked at a queue.
// The element with the focus, fields with typed text, open <details> and scrolled boxes are not
// replaced: they stay in the page, and everything round them is renewed.
let version = document.currentScript.dataset.version;
const drawn = new Map();

function liveParts() {
  return [...document.querySelectorAll("[data-live]")];
}

function isEdited(element) {
  if (element.matches("select")) {
    const first = [...element.options].findIndex((option) => option.defaultSelected);
    return element.selectedIndex !== Math.max(first, 0);
  }
  if (element.matches("[type=checkbox], [type=radio]")) return element.checked !== element.defaultChecked;
  return element.matches("input, textarea") && element.value !== element.defaultValue;
}

// What an element and its next drawing have in common.
function identity(element) {
  return JSON.stringify([
    element.tagName,
    element.closest("[id]")?.id,
    element.closest("[data-key]")?.dataset.key,
    element.closest("form")?.getAttribute("action"),
    element.getAttribute("name"),
    element.getAttribute("href"),
    element.matches("button, [type=radio], [type=checkbox]") && element.getAttribute("value"),
    element.matches("a, button, input, select, textarea") || element.className,
  ]);
}

function twinOf(element, part, fresh) {
  const wanted = identity(element);
  const [olds, twins] = [part, fresh].map((root) =>
    [...root.querySelectorAll(element.tagName)].filter((other) => identity(other) === wanted),
  );
  return olds.length === twins.length ? twins[olds.indexOf(element)] : undefined;
}

// Pairs an element and its ancestors with their twins, unless the page has changed shape there.
function pairUp(element, twin, pairs) {
  const chain = [];
  for (; !pairs.has(twin); element = element.parentElement, twin = twin.parentElement) {
    if (element?.tagName !== twin?.tagName || [...pairs.values()].includes(element)) return false;
    chain.push([twin, element]);
  }
  if (pairs.get(twin) !== element) return false;
  for (const pair of chain) pairs.set(...pair);
  return true;
}

function renew(element, twin, pairs) {
  if (element.matches("input, select, textarea")) return element;
  for (const name of new Set([...element.getAttributeNames(), ...twin.getAttributeNames()])) {
    if (name === "open" || name === "tabindex") continue;
    if (twin.hasAttribute(name)) element.setAttribute(name, twin.getAttribute(name));
    else element.removeAttribute(name);
  }
  const children = [...twin.childNodes].map((child) =>
    pairs.has(child) ? renew(pairs.get(child), child, pairs) : child,
  );
  // Moving an element would take its focus or its scrolling, so the others move round it.
  const kept = children.filter((child) => child.parentNode === element);
  const fixed = kept.find((child) => child.contains(document.activeElement)) ?? kept[0];
  if (fixed) {
    for (const child of [...element.childNodes]) if (child !== fixed) child.remove();
    fixed.before(...children.slice(0, children.indexOf(fixed)));
    fixed.after(...children.slice(children.indexOf(fixed) + 1));
  } else {
    element.replaceChildren(...children);
  }
  return element;
}

function redraw(part, fresh) {
  const isSelected = !getSelection().isCollapsed && part.contains(getSelection().anchorNode);
  const isWriting = document.activeElement.matches("input, textarea");
  if (!fresh || (isSelected && !isWriting) || fresh.innerHTML === drawn.get(part.id)) return;
  const elements = [...part.querySelectorAll("*")];
  const pairs = new Map([[fresh, part]]);
  const keep = (element) => pairUp(element, twinOf(element, part, fresh), pairs);
  // If typed text has no place in the new drawing, the old one stays until it is sent or cleared.
  if (!elements.filter(isEdited).every(keep)) return;
  const focused = elements.find((element) => element === document.activeElement);
  const losesFocus = focused && !keep(focused);
  elements.filter((element) => element.open || element.scrollTop || element.scrollLeft).forEach(keep);
  drawn.set(part.id, fresh.innerHTML);
  renew(part, fresh, pairs);
  if (losesFocus) {
    part.tabIndex = -1; // Tab then goes on from here, not from the top of the page.
    part.focus({ preventScroll: true });
  }
}

async function text(address) {
  // Asking for a page keeps the browser's own password prompt away when the session has ended.
  const response = await fetch(new URL(address, location.origin), { headers: { Accept: "text/html" } });
  if (response.status === 401 && ![...document.querySelectorAll("form *")].some(isEdited)) {
    location.replace(location.pathname + location.search);
  }
  if (!response.ok) throw new Error(response.statusText);
  return response.text();
}

async function follow() {
  const offline = document.getElementById("offline");
  for (const part of liveParts()) drawn.set(part.id, part.innerHTML);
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
    const html = await text(location.pathname + location.search).catch(() => "");
    const page = new DOMParser().parseFromString(html, "text/html");
    for (const part of liveParts()) redraw(part, page.getElementById(part.id));
  }
}

follow();
