// The tiles of figures, the devices, and what is wrong.

const vitals = (() => {
  const SAMPLE_MS = 250, KEPT_SAMPLES = 60, SOUND_GONE_S = 1;
  const series = { fps: [], latency: [], level: [], pitch: [] };
  let sampledAt = -Infinity, heard = [], lastPitch = null;

  function reset() {
    [sampledAt, heard, lastPitch] = [-Infinity, [], null];
    series.level = [];
    series.pitch = [];
  }

  function take(view) {
    heard = heard.concat(view.voice).filter(([t]) => Math.abs(view.t - t) < SOUND_GONE_S);
  }

  function draw(view) {
    showDevices(view);
    $("#problems").hidden = view.healthy;
    write($("#problems"), view.problems.join("; "));
    if (performance.now() - sampledAt < SAMPLE_MS) return;
    sampledAt = performance.now();
    const { stats, dropped } = view, recent = heard.slice(-8), p95 = stats.latency_p95_ms;
    const level = recent.length ? Math.max(...recent.map((sample) => sample[1])) : null;
    const pitch = recent.findLast((sample) => sample[2])?.[2] ?? null;
    tile("fps", stats.fps, `${dropped.frames} dropped`, "figure");
    const tail = p95 == null ? "of live frames only" : `95% within ${Math.round(p95)} ms`;
    tile("latency", stats.latency_p50_ms, tail, "figure");
    tile("level", level, level == null ? "no sound" : "of full scale", "level", -80);
    lastPitch = pitch ?? lastPitch;
    tile("pitch", pitch, pitch ? "voiced" : lastPitch ? `last heard at ${lastPitch} Hz` : "no voice", "pitch");
  }

  function tile(id, value, note, colour, floor = 0) {
    write($(`#${id} b`), value == null ? "–" : `${Math.round(value)}`);
    write($(`#${id} small`), note);
    const values = (series[id] = [...series[id], value].slice(-KEPT_SAMPLES));
    const { pen, width, height } = cleared($(`#${id} canvas`));
    const range = Math.max(1, ...values.map((each) => (each ?? floor) - floor));
    const x = (index) => width * (1 - (values.length - 1 - index) / (KEPT_SAMPLES - 1));
    const y = (each) => height - (Math.max(0, each - floor) / range) * (height - 4);
    const points = values.map((each, index) => (each == null ? null : [x(index), y(each)]));
    fillUnder(pen, points, height, `${theme(colour)}26`);
    strokeThrough(pen, points, theme(colour), 1.5);
  }

  function showDevices({ devices, stats }) {
    const pills = Object.entries(devices)
      .filter(([name]) => name !== "processor")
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
