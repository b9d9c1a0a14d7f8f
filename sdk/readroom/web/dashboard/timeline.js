// Draws the last seconds: a lane for each event type, above the voice's level and pitch.

const timeline = (() => {
  const KEPT_S = 30;
  const NARROW_WIDTH_PX = 500; // a narrower canvas shows half the time
  const PRUNE_AT_SPANS = 2000;
  const LANE_PX = 18;
  const VOICE_PX = 56;
  const AXIS_PX = 18;
  const NAMES_PX = 96;
  const MIN_LANES = 4;
  const MIN_LEVEL_DB = -70;
  const MIN_PITCH_HZ = 60;
  const MAX_PITCH_HZ = 500;
  const MAX_JOINED_GAP_S = 0.2;
  const TICK_S = 5;
  const spans = new Map(); // for each event's id: the event, and when it began and ended
  let voice = [];

  function reset() {
    spans.clear();
    voice = [];
  }

  function add(event) {
    const from = spans.get(event.id)?.from ?? event.onset;
    const to = event.phase === "start" ? Infinity : event.end ?? event.onset;
    spans.set(event.id, { event, from, to });
    if (spans.size > PRUNE_AT_SPANS) forget(event.t);
  }

  function take(view) {
    voice = voice.concat(view.voice).filter(([t]) => t > view.t - KEPT_S);
  }

  function forget(now) {
    for (const [id, { to }] of spans) if (to < now - KEPT_S) spans.delete(id);
  }

  function draw({ t: now }) {
    forget(now);
    const canvas = $("#timeline");
    const spanS = canvas.clientWidth < NARROW_WIDTH_PX ? KEPT_S / 2 : KEPT_S;
    const lanes = new Map();
    for (const each of spans.values()) {
      if (each.to >= now - spanS) lanes.set(each.event.type, [...(lanes.get(each.event.type) ?? []), each]);
    }
    const voiceTop = Math.max(lanes.size, MIN_LANES) * LANE_PX + 8;
    canvas.style.height = `${voiceTop + VOICE_PX + AXIS_PX}px`;
    const { pen, width, height } = clearCanvas(canvas);
    const first = Math.max(0, now - spanS);
    const shownS = Math.min(spanS, Math.max(now, 2 * TICK_S));
    const x = (t) => NAMES_PX + ((clamp(t, first, now) - first) / shownS) * (width - NAMES_PX - 6);
    write($("#span"), `last ${Math.round(shownS)} s`);
    pen.font = font(11);
    for (let t = Math.ceil(first / TICK_S) * TICK_S; t <= now; t += TICK_S) {
      strokeThrough(pen, [[x(t), 0], [x(t), height - AXIS_PX]], theme("line"), 1);
      const half = pen.measureText(formatTime(t)).width / 2;
      drawLabel(pen, formatTime(t), Math.min(x(t), width - half) - half, height - 6, theme("soft"));
    }
    const order = (type) => (type === "presence" ? "" : type);
    [...lanes.keys()].sort((a, b) => order(a).localeCompare(order(b))).forEach((type, index) => {
      drawLabel(pen, spaced(type), 0, (index + 0.5) * LANE_PX, theme("soft"));
      drawLane(pen, lanes.get(type), index * LANE_PX, x);
    });
    drawVoice(pen, voice.filter(([t]) => t >= first), voiceTop, x);
  }

  function drawLabel(pen, text, x, y, colour) {
    fillText(pen, text, x, y, colour, NAMES_PX - 8);
  }

  // Draws the events of one type. People share the lane, each in a strip of their own.
  function drawLane(pen, lane, top, x) {
    const people = [...new Set(lane.map(({ event }) => event.person))].sort((a, b) => a - b);
    const strip = (LANE_PX - 7) / people.length;
    const radius = people.length > 1 ? 3 : 4;
    for (const { event, from, to } of lane) {
      const colour = colourOf(event.person);
      const y = top + 4 + people.indexOf(event.person) * strip;
      const middle = y + (strip - 1) / 2;
      if (event.phase === "instant" && to === from) fillDot(pen, x(from), middle, radius, colour);
      else fillRounded(pen, x(from), y, Math.max(3, x(to) - x(from)), Math.max(1, strip - 1), 3, `${colour}b8`);
    }
  }

  function drawVoice(pen, samples, top, x) {
    const y = (share) => top + VOICE_PX * (1 - clamp(share, 0, 1));
    const levels = [];
    const pitches = [];
    samples.forEach(([t, level, pitch], index) => {
      if (index && t - samples[index - 1][0] > MAX_JOINED_GAP_S) [levels, pitches].forEach((line) => line.push(null));
      levels.push([x(t), y(1 - level / MIN_LEVEL_DB)]);
      pitches.push(pitch && [x(t), y(Math.log(pitch / MIN_PITCH_HZ) / Math.log(MAX_PITCH_HZ / MIN_PITCH_HZ))]);
    });
    fillUnder(pen, levels, y(0), `${theme("level")}70`);
    strokeThrough(pen, pitches, theme("pitch"), 1.75);
    drawLabel(pen, "voice level", 0, y(0.3), theme("soft"));
    drawLabel(pen, "pitch", 0, y(0.65), theme("pitch"));
  }

  return { reset, add, take, draw };
})();
