// Reads the server's stream, and connects again whenever it fails or falls silent.

(() => {
  const RETRY_MS = 1000, SILENCE_MS = 6000, MOST_HELD = 5000;
  const LINKS = { live: ["Live", "good"], lost: ["Reconnecting", "bad"], paused: ["Paused", ""] };
  let source = null, timer = null, view = null, isDue = false;
  let held = null; // while paused: the messages that wait

  function setLink(state) {
    document.body.dataset.link = state;
    write($("#link"), LINKS[state][0]);
    $("#link").dataset.tone = LINKS[state][1];
  }

  function after(ms, action) {
    clearTimeout(timer);
    timer = setTimeout(action, ms);
  }

  function lose() {
    source.close();
    setLink("lost");
    after(RETRY_MS, connect);
  }

  // A hidden tab hangs up, so that the device encodes no pictures for it.
  function connect() {
    source?.close();
    clearTimeout(timer);
    if (document.hidden) return setLink("paused");
    source = new EventSource(`view${location.search}`);
    source.onerror = lose;
    source.onmessage = ({ data }) => receive(JSON.parse(data));
    source.addEventListener("reset", () => receive(null));
    source.addEventListener("view", ({ data }) => take(JSON.parse(data)));
    after(SILENCE_MS, lose);
  }

  // Null begins a new stream.
  function receive(event) {
    if (held) return held.length < MOST_HELD && held.push(event);
    if (!event) return [timeline, cards, signals].forEach((part) => part.reset());
    timeline.add(event);
    if (event.type === "transcript") cards.hear(event);
  }

  function togglePause() {
    const waiting = held;
    held = waiting ? null : [];
    $("#pause").setAttribute("aria-pressed", !waiting);
    write($("#pause"), waiting ? "Pause" : "Resume");
    signals.follow();
    if (waiting?.length >= MOST_HELD) connect(); // which sends what still holds
    else waiting?.forEach(receive);
  }

  function take(latest) {
    after(SILENCE_MS, lose);
    setLink("live");
    if (held) return;
    view = latest;
    signals.take(view);
    timeline.hear(view.voice, view.t);
    vitals.take(view);
    if (view.picture) stage.take(view.picture).finally(redraw);
    else redraw();
  }

  function redraw() {
    if (isDue || !view) return;
    isDue = true;
    requestAnimationFrame(() => {
      isDue = false;
      for (const part of [stage, cards, signals, ...(held ? [] : [vitals])]) part.draw(view, Boolean(held));
      timeline.draw(view.t);
    });
  }

  addEventListener("resize", redraw);
  $("#marks").addEventListener("change", redraw);
  for (const name of ["change", "pointermove", "pointerdown", "pointerout"]) $("#why").addEventListener(name, redraw);
  $("#pause").addEventListener("click", togglePause);
  document.addEventListener("visibilitychange", connect);
  connect();
})();
