// Reads the server's stream, and connects again whenever it fails or falls silent.

(() => {
  const RETRY_MS = 1000, REFUSED_RETRY_MS = 5000, SILENCE_MS = 6000, MOST_HELD = 5000;
  const LINKS = { live: ["Live", "good"], lost: ["Reconnecting", "bad"], paused: ["Paused", ""] };
  const REFUSALS = {
    401: ["Needs a token", "The token is missing or wrong (401). Open this page as /?token=… with the server's token."],
    403: ["Refused", "The server does not let this page read it (403). Open it by the server's own address."],
    404: ["Dashboard off", "The server now runs without --dashboard (404)."],
    503: ["Server busy", "The server has too many connections (503)."],
  };
  const AFRESH = "afresh", NEW_STREAM = "new stream";
  let source = null, timer = null, view = null, isDue = false;
  let held = null; // while paused: the messages that wait

  function setLink(state, [title, advice] = LINKS[state].slice(0, 1)) {
    document.body.dataset.link = state;
    write($("#link"), title);
    $("#link").dataset.tone = LINKS[state][1];
    write($("#refusal"), advice ?? "");
    $("#refusal").hidden = !advice;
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

  // An EventSource gives up when it is refused, and does not say with what status.
  async function fail() {
    const failed = source;
    if (failed.readyState !== EventSource.CLOSED) return lose();
    const status = await fetch(failed.url, { method: "HEAD" }).then((answer) => answer.status, () => null);
    if (source !== failed) return;
    if (!(status in REFUSALS)) return lose();
    setLink("lost", REFUSALS[status]);
    after(REFUSED_RETRY_MS, connect);
  }

  // A hidden tab hangs up, so that the device encodes no pictures for it.
  function connect() {
    source?.close();
    source = null;
    clearTimeout(timer);
    if (document.hidden) return setLink("paused");
    source = new EventSource(`view${location.search}`);
    let resets = 0;
    source.onerror = fail;
    source.onmessage = ({ data }) => receive(JSON.parse(data));
    source.addEventListener("reset", () => receive(resets++ ? NEW_STREAM : AFRESH));
    source.addEventListener("view", ({ data }) => take(JSON.parse(data)));
    after(SILENCE_MS, lose);
  }

  // Each connection starts afresh, and is sent the history again.
  function receive(event) {
    if (held) return held.length < MOST_HELD && held.push(event);
    if (event === AFRESH) log.clear();
    if (!event.type) return [timeline, log, cards, signals, vitals].forEach((part) => part.reset());
    timeline.add(event);
    log.add(event);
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
