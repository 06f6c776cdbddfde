// The address says what is shown:
// ask, confirm, photo/INDEX[/BOX or "asked"], photos[/FILTER[/PAGE]], boxes[/LABEL NUMBER[/PAGE]].

export function route() {
  const [view, which = "", rest = ""] = location.hash.slice(1).split("/");
  return { view: ["confirm", "photo", "photos", "boxes"].includes(view) ? view : "ask", which, rest };
}

export function query() {
  const { view, which, rest } = route();
  return new URLSearchParams({ view, which, page: view === "photo" ? 0 : rest });
}

export const go = (...parts) => (location.hash = parts.join("/"));
