// Reads the server's stream, hands it to the parts of the page, and connects again whenever it fails or falls silent.

(() => {
  const RETRY_MS = 1000;
  const REFUSED_RETRY_MS = 5000;
  const MAX_SILENCE_MS = 6000;
  const MAX_HELD_EVENTS = 5000;
  // The pill's text and tone in each state.
  const LINK_STATES = {
    connecting: ["Connecting", ""],
    live: ["Live", "good"],
    frozen: ["Page paused", "warn"],
    paused: ["Room paused", "warn"],
    lost: ["Reconnecting", "bad"],
  };
  // The pill's text, and advice, for each status with which the server may refuse the stream.
  const REFUSALS = {
    401: ["Wrong token", "The token is wrong, perhaps since readroom restarted. Open its new address, with ?token=…"],
    403: ["Refused", "The server does not let this page read it (403). Open it by the server's own address."],
    404: ["Dashboard off", "The server now runs without --dashboard (404)."],
    503: ["Server busy", "The server has too many connections (503)."],
  };
  const NOBODY = { people: [], outside: [], untracked: 0, speaker: null, focus: null };
  // These stand among the events for a connection's first reset, and for a later one.
  const NEW_CONNECTION = Symbol("new connection");
  const NEW_STREAM = Symbol("new stream");
  let source = null;
  let timer = null;
  let view = null;
  let isRedrawDue = false;
  let isConnected = false;
  let heldEvents = null; // a list while the page is paused

  function showLink(state, refusal = []) {
    const [usualTitle, tone] = LINK_STATES[state];
    const [title = usualTitle, advice] = refusal;
    document.body.dataset.link = state;
    write($("#link"), title);
    $("#link").dataset.tone = tone;
    writeOrHide($("#refusal"), advice);
  }

  function showConnected() {
    showLink(view.paused ? "paused" : heldEvents ? "frozen" : "live");
  }

  // Replaces whatever was scheduled before.
  function schedule(ms, action) {
    clearTimeout(timer);
    timer = setTimeout(action, ms);
  }

  function lose(refusal) {
    source.close();
    isConnected = false;
    showLink("lost", refusal);
    schedule(refusal ? REFUSED_RETRY_MS : RETRY_MS, connect);
    if (view && !heldEvents) {
      view = { ...view, ...NOBODY, isOffline: true };
      signals.reset();
      redraw();
    }
  }

  // An EventSource gives up when it is refused, and does not say with what status, so that is asked for separately.
  async function fail() {
    const failed = source;
    if (failed.readyState !== EventSource.CLOSED) return lose();
    const status = await fetch(failed.url, { method: "HEAD" }).then((response) => response.status, () => null);
    if (source === failed) lose(REFUSALS[status]);
  }

  // A hidden tab hangs up, so that the device encodes no pictures for it.
  function connect() {
    source?.close();
    source = null;
    clearTimeout(timer);
    if (document.hidden) return showLink("connecting");
    source = new EventSource(`view${location.search}`);
    let resetCount = 0;
    source.onerror = fail;
    source.onmessage = ({ data }) => receiveEvent(JSON.parse(data));
    source.addEventListener("reset", () => receiveEvent(resetCount++ ? NEW_STREAM : NEW_CONNECTION));
    source.addEventListener("view", ({ data }) => receiveView(JSON.parse(data)));
    schedule(MAX_SILENCE_MS, lose);
  }

  function receiveEvent(event) {
    if (heldEvents) {
      if (heldEvents.length < MAX_HELD_EVENTS) heldEvents.push(event);
    } else if (event.type) {
      for (const part of [timeline, log, cards, signals]) part.add(event);
    } else {
      if (event === NEW_CONNECTION) log.clear(); // each connection is sent the history again
      for (const part of [timeline, log, cards, signals, vitals]) part.reset();
    }
  }

  function receiveView(latest) {
    schedule(MAX_SILENCE_MS, lose);
    isConnected = true;
    setup.take(latest);
    if (heldEvents && latest.paused) togglePause(); // a paused room must leave no picture on the screen
    if (!heldEvents) {
      view = latest;
      for (const part of [signals, timeline, vitals]) part.take(view);
      if (view.picture) picture.take(view.picture).finally(redraw);
    }
    showConnected();
    redraw();
  }

  function togglePause() {
    if (!view) return;
    const missed = heldEvents;
    heldEvents = missed ? null : [];
    $("#pause").setAttribute("aria-pressed", !missed);
    write($("#pause"), missed ? "Pause" : "Resume");
    signals.releasePointer();
    if (isConnected) showConnected();
    if (missed?.length >= MAX_HELD_EVENTS) connect(); // some were not kept, and a new connection brings what holds
    else missed?.forEach(receiveEvent);
  }

  function redraw() {
    if (isRedrawDue || !view) return;
    isRedrawDue = true;
    requestAnimationFrame(() => {
      isRedrawDue = false;
      const isFrozen = Boolean(heldEvents);
      for (const part of [setup, zones, picture, cards, signals, timeline]) part.draw(view, isFrozen);
      if (!isFrozen) vitals.draw(view);
    });
  }

  for (const name of ["resize", "edit"]) addEventListener(name, redraw);
  $("#marks").addEventListener("change", redraw);
  for (const name of ["input", "pointermove", "pointerdown", "pointerout"]) $("#why").addEventListener(name, redraw);
  $("#pause").addEventListener("click", togglePause);
  document.addEventListener("visibilitychange", connect);
  connect();
})();
