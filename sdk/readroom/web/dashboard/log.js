// Lists the events, the newest first.

const log = (() => {
  const MAX_ROWS = 100;
  const MAX_ROWS_WHILE_SCROLLED = 1000;
  const UNNAMED_FIELDS = ["side", "direction", "level", "label"]; // fields whose value is shown without its name
  const HIDDEN_FIELDS = "v id type phase t onset person confidence at earlier end text language context".split(" ");
  const list = $("#log");
  const openRows = new Map(); // the rows of events that have not ended, by id

  function clear() {
    openRows.clear();
    list.replaceChildren();
  }

  // Marks the start of a new stream. The earlier rows stay, below the mark.
  function reset() {
    openRows.clear();
    if (list.firstChild && list.firstChild.className !== "break") insert(element("li", "break", "A new stream began"));
  }

  function add(event) {
    if (event.phase === "end") {
      if (openRows.has(event.id)) showPerson(openRows.get(event.id), event.person); // an end may correct who it was
      openRows.delete(event.id);
    }
    const isListed = event.phase === "end" ? event.type === "presence" : event.type !== "blink";
    if (!isListed) return;
    const what = element("span", "", spaced(event.type), element("span", "", details(event)));
    const confidence = element("small", "confidence", event.confidence.toFixed(2));
    confidence.title = "Confidence";
    const time = element("time", "", formatTime(event.t, true));
    if (event.at) time.title = new Date(event.at).toLocaleString();
    const row = element("li", "", time, element("b", "badge"), what, confidence);
    showPerson(row, event.person);
    if (event.phase === "start") openRows.set(event.id, row);
    insert(row);
  }

  function showPerson(row, person) {
    write($(".badge", row), `${person ?? "–"}`);
    row.style.setProperty("--colour", colourOf(person));
  }

  // Adds a row at the top. Someone who has scrolled down to read keeps their place, and their rows for longer.
  function insert(row) {
    const { scrollTop, scrollHeight } = list;
    list.prepend(row);
    if (scrollTop > 0) list.scrollTop = scrollTop + list.scrollHeight - scrollHeight;
    while (list.children.length > (scrollTop > 0 ? MAX_ROWS_WHILE_SCROLLED : MAX_ROWS)) list.lastChild.remove();
  }

  // Returns an event's payload in a few words.
  function details(event) {
    switch (event.type) {
      case "presence": return event.phase === "end" ? "left" : "arrived";
      case "focus": return event.person == null ? "nobody" : "is now served";
      case "emotion": return event.label ?? "unsure";
      case "proximity": return `${event.zone}, ${event.distance_m} m`;
      case "turn": if (event.context) return `${event.context}${event.text ? ` “${event.text}”` : ""}`; break;
      case "device": return `${event.name}: ${spaced(event.state)}`;
    }
    if (event.type === "yes_no" && event.by) return `${event.value}, by ${spaced(event.by)}`;
    const quoted = event.text && `“${event.text}”`;
    const named = UNNAMED_FIELDS.map((name) => event[name]).filter(Boolean);
    if (named.length) return [...named, quoted].filter(Boolean).join(" ");
    const rest = Object.keys(event).filter((name) => !HIDDEN_FIELDS.includes(name) && short(event[name]));
    return [quoted, ...rest.map((name) => `${spaced(name)} ${short(event[name])}`)].filter(Boolean).join(", ");
  }

  // Returns a value as text, or an empty text for an object, which would not fit in a line.
  function short(value) {
    if (Array.isArray(value)) return value.map(short).join(" ");
    if (typeof value === "number") return `${Number(value.toFixed(2))}`;
    return typeof value === "object" ? "" : `${value}`;
  }

  return { clear, reset, add };
})();
