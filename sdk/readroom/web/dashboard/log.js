// The list of events, the newest first.

const log = (() => {
  const MOST_ROWS = 100;
  const SELF_EVIDENT = ["side", "direction", "level", "label"];
  const UNTOLD = "v id type phase t onset person confidence at earlier end text language context".split(" ");
  const list = $("#log"), open = new Map(); // the rows of what has not ended, by id

  function clear() {
    open.clear();
    list.replaceChildren();
  }

  // What came before stays, under a line.
  function reset() {
    open.clear();
    if (list.firstChild && list.firstChild.className !== "break") insert(element("li", "break", "A new stream began"));
  }

  function add(event) {
    if (event.phase === "end") {
      if (open.has(event.id)) attribute(open.get(event.id), event.person); // an end may correct who it was
      open.delete(event.id);
    }
    if (event.phase === "end" ? event.type !== "presence" : event.type === "blink") return;
    const what = element("span", "", spaced(event.type), element("span", "", details(event)));
    const confidence = element("small", "confidence", event.confidence.toFixed(2));
    confidence.title = "Confidence";
    const time = element("time", "", clock(event.t, 1));
    if (event.at) time.title = new Date(event.at).toLocaleString();
    const row = element("li", "", time, element("b", "badge"), what, confidence);
    attribute(row, event.person);
    if (event.phase === "start") open.set(event.id, row);
    insert(row);
  }

  function attribute(row, person) {
    write($(".badge", row), `${person ?? "–"}`);
    row.style.setProperty("--colour", colourOf(person));
  }

  // Someone who has scrolled down to read keeps their place, and their rows for longer.
  function insert(row) {
    const { scrollTop, scrollHeight } = list;
    list.prepend(row);
    if (scrollTop > 0) list.scrollTop = scrollTop + list.scrollHeight - scrollHeight;
    while (list.children.length > MOST_ROWS * (scrollTop > 0 ? 10 : 1)) list.lastChild.remove();
  }

  function details(event) {
    switch (event.type) {
      case "presence": return event.phase === "end" ? "left" : "arrived";
      case "emotion": return event.label ?? "unsure";
      case "proximity": return `${event.zone}, ${event.distance_m} m`;
      case "turn": if (event.context) return `${event.context}${event.text ? ` “${event.text}”` : ""}`; break;
      case "device": return `${event.name}: ${spaced(event.state)}`;
    }
    if (event.type === "yes_no" && event.by) return `${event.value}, by ${spaced(event.by)}`;
    const quoted = event.text && `“${event.text}”`, named = SELF_EVIDENT.map((name) => event[name]).filter(Boolean);
    if (named.length) return [...named, quoted].filter(Boolean).join(" ");
    const rest = Object.keys(event).filter((name) => !UNTOLD.includes(name) && short(event[name]));
    return [quoted, ...rest.map((name) => `${spaced(name)} ${short(event[name])}`)].filter(Boolean).join(", ");
  }

  // Empty for what does not fit in a line.
  function short(value) {
    if (Array.isArray(value)) return value.map(short).join(" ");
    return typeof value === "object" ? "" : typeof value === "number" ? `${Number(value.toFixed(2))}` : `${value}`;
  }

  return { clear, reset, add };
})();
