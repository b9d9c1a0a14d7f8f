// Shows the frame rate, latency and voice as tiles, the state of each device, and any problem.

const vitals = (() => {
  const SAMPLE_INTERVAL_MS = 250;
  const KEPT_SAMPLES = 60;
  const MAX_VOICE_AGE_S = 1;
  const RECENT_HOPS = 8; // about one sample interval of sound
  const MIN_LEVEL_DB = -80;
  const UNLISTED_DEVICES = ["processor", "perception"]; // the effort and the link's pill show these
  const series = { fps: [], latency: [], level: [], pitch: [] };
  let sampledAt = -Infinity;
  let heard = [];
  let lastPitch = null;

  function reset() {
    sampledAt = -Infinity;
    heard = [];
    lastPitch = null;
    series.level = [];
    series.pitch = [];
  }

  function take(view) {
    heard = view.paused ? [] : heard.concat(view.voice).filter(([t]) => Math.abs(view.t - t) < MAX_VOICE_AGE_S);
  }

  function draw(view) {
    showDevices(view);
    writeOrHide($("#problems"), view.problems.join("; "));
    if (performance.now() - sampledAt < SAMPLE_INTERVAL_MS) return;
    sampledAt = performance.now();
    const { stats, dropped } = view;
    const recent = heard.slice(-RECENT_HOPS);
    const p95 = stats.latency_p95_ms;
    const level = recent.length ? Math.max(...recent.map(([, levelDb]) => levelDb)) : null;
    const pitch = recent.findLast(([, , pitchHz]) => pitchHz)?.[2] ?? null;
    drawTile("fps", stats.fps, `${dropped.frames} dropped`, "figure");
    const tail = p95 == null ? "of live frames only" : `95% within ${Math.round(p95)} ms`;
    drawTile("latency", stats.latency_p50_ms, tail, "figure");
    drawTile("level", level, level == null ? "no sound" : "of full scale", "level", MIN_LEVEL_DB);
    lastPitch = pitch ?? lastPitch;
    drawTile("pitch", pitch, pitch ? "voiced" : lastPitch ? `last heard at ${lastPitch} Hz` : "no voice", "pitch");
  }

  // Adds a value to a tile's series, and draws the tile. `floor` is the value at the bottom of its plot.
  function drawTile(id, value, note, colour, floor = 0) {
    write($(`#${id} b`), value == null ? "–" : `${Math.round(value)}`);
    write($(`#${id} small`), note);
    const values = (series[id] = [...series[id], value].slice(-KEPT_SAMPLES));
    const { pen, width, height } = clearCanvas($(`#${id} canvas`));
    const range = Math.max(1, ...values.map((each) => (each ?? floor) - floor));
    const x = (index) => width * (1 - (values.length - 1 - index) / (KEPT_SAMPLES - 1));
    const y = (each) => height - (Math.max(0, each - floor) / range) * (height - 4);
    const points = values.map((each, index) => (each == null ? null : [x(index), y(each)]));
    fillUnder(pen, points, height, `${theme(colour)}26`);
    strokeThrough(pen, points, theme(colour), 1.5);
  }

  function showDevices({ devices, stats }) {
    const pills = Object.entries(devices)
      .filter(([name]) => !UNLISTED_DEVICES.includes(name))
      .map(([name, state]) => [`${name}: ${state}`, state === "connected" ? "good" : "bad"]);
    pills.push([`effort: ${stats.effort}`, stats.effort === "full" ? "good" : "warn"]);
    $("#devices").replaceChildren(...pills.map(([text, tone]) => {
      const pill = element("span", "pill", spaced(text));
      pill.dataset.tone = tone;
      return pill;
    }));
  }

  return { reset, take, draw };
})();
