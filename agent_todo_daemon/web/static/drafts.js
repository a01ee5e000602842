// Keeps what is typed into the fields marked data-draft until the daemon has it, for as long as
// the tab is open. Sending one form, following a link or reloading then loses no other's text.
(() => {
  const SENT = "drafts sent";
  const fieldsIn = (root) => [...root.querySelectorAll("[data-draft]")];
  const keyOf = (field) => `draft ${field.dataset.draft}`;
  const property = (field) => (field.type === "checkbox" ? "checked" : "value");
  const save = (field) => sessionStorage.setItem(keyOf(field), JSON.stringify(field[property(field)]));

  function restore(field) {
    const draft = sessionStorage.getItem(keyOf(field));
    if (draft === null || JSON.parse(draft) === field[property(field)]) return;
    field[property(field)] = JSON.parse(draft);
    field.closest("details")?.setAttribute("open", "");
  }

  // A refused form comes back with its text. Mark that as typed, or a live update would clear it.
  function adopt(field) {
    const text = field.value;
    field.defaultValue = "";
    field.value = text;
    save(field);
  }

  const isFresh = performance.getEntriesByType("navigation")[0]?.type !== "back_forward";
  if (isFresh && "formArrived" in document.currentScript.dataset) {
    for (const key of JSON.parse(sessionStorage.getItem(SENT) ?? "[]")) sessionStorage.removeItem(key);
    for (const box of document.querySelectorAll("[data-live] textarea[data-draft]")) if (box.value) adopt(box);
  }
  sessionStorage.removeItem(SENT);
  fieldsIn(document).forEach(restore);

  addEventListener("input", ({ target }) => target.dataset.draft && save(target));
  addEventListener("submit", ({ target }) => sessionStorage.setItem(SENT, JSON.stringify(fieldsIn(target).map(keyOf))));
  addEventListener("reset", ({ target }) => fieldsIn(target).forEach((field) => sessionStorage.removeItem(keyOf(field))));
  addEventListener("keydown", (event) => {
    const form = event.target.closest(".reply");
    if (form && event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit(form.querySelector("button"));
  });

  // The notice of what a form did is for this once, and not for a reload.
  const address = new URL(location);
  if (address.searchParams.has("said")) {
    address.searchParams.delete("said");
    history.replaceState(null, "", address);
  }
})();
