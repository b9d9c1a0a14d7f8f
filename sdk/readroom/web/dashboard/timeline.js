// The last seconds as a lane for each event type over the voice.

const timeline = (() => {
  const KEPT_S = 30, MOST_HAPPENINGS = 2000;
  const LANE_PX = 18, VOICE_PX = 56, AXIS_PX = 18, NAMES_PX = 96, FEWEST_LANES = 4;
  const LEVEL_DB = [-70, 0], PITCH_HZ = [60, 500], SOUND_GAP_S = 0.2, TICK_S = 5;
  const happenings = new Map();
  let voice = [];

  function reset() {
    happenings.clear();
    voice = [];
  }

  function add(event) {
    const from = happenings.get(event.id)?.from ?? event.onset;
    const to = event.phase === "start" ? Infinity : event.end ?? event.onset;
    happenings.set(event.id, { event, from, to });
    if (happenings.size > MOST_HAPPENINGS) forget(event.t);
  }

  function hear(samples, now) {
    voice = voice.concat(samples).filter(([t]) => t > now - KEPT_S);
  }

  function forget(now) {
    for (const [id, { to }] of happenings) if (to < now - KEPT_S) happenings.delete(id);
  }

  function draw(now) {
    forget(now);
    const canvas = $("#timeline"), spanS = canvas.clientWidth < 500 ? KEPT_S / 2 : KEPT_S;
    const lanes = new Map();
    for (const each of happenings.values()) {
      if (each.to >= now - spanS) lanes.set(each.event.type, [...(lanes.get(each.event.type) ?? []), each]);
    }
    const voiceTop = Math.max(lanes.size, FEWEST_LANES) * LANE_PX + 8;
    canvas.style.height = `${voiceTop + VOICE_PX + AXIS_PX}px`;
    const { pen, width, height } = cleared(canvas);
    const first = Math.max(0, now - spanS), shownS = Math.min(spanS, Math.max(now, 2 * TICK_S));
    const x = (t) => NAMES_PX + ((Math.min(now, Math.max(first, t)) - first) / shownS) * (width - NAMES_PX - 6);
    write($("#span"), `last ${Math.round(shownS)} s`);
    pen.font = font(11);
    for (let t = Math.ceil(first / TICK_S) * TICK_S; t <= now; t += TICK_S) {
      strokeThrough(pen, [[x(t), 0], [x(t), height - AXIS_PX]], theme("line"), 1);
      const half = pen.measureText(clock(t)).width / 2;
      name(pen, clock(t), Math.min(x(t), width - half) - half, height - 6, theme("soft"));
    }
    const order = (type) => (type === "presence" ? "" : type);
    [...lanes.keys()].sort((a, b) => order(a).localeCompare(order(b))).forEach((type, index) => {
      name(pen, spaced(type), 0, (index + 0.5) * LANE_PX, theme("soft"));
      drawLane(pen, lanes.get(type), index * LANE_PX, x);
    });
    drawVoice(pen, voice.filter(([t]) => t >= first), voiceTop, x);
  }

  function name(pen, text, x, y, colour) {
    Object.assign(pen, { fillStyle: colour }).fillText(text, x, y, NAMES_PX - 8);
  }

  // People share a lane, each in a strip of their own.
  function drawLane(pen, lane, top, x) {
    const people = [...new Set(lane.map(({ event }) => event.person))].sort((a, b) => a - b);
    const strip = (LANE_PX - 7) / people.length, dot = people.length > 1 ? 3 : 4;
    for (const { event, from, to } of lane) {
      const colour = colourOf(event.person), y = top + 4 + people.indexOf(event.person) * strip;
      const middle = y + (strip - 1) / 2;
      if (event.phase === "instant" && to === from) fillRounded(pen, x(from) - dot, middle - dot, 2 * dot, 2 * dot, dot, colour);
      else fillRounded(pen, x(from), y, Math.max(3, x(to) - x(from)), Math.max(1, strip - 1), 3, `${colour}b8`);
    }
  }

  function drawVoice(pen, samples, top, x) {
    const y = (share) => top + VOICE_PX * (1 - Math.min(1, Math.max(0, share)));
    const levels = [], pitches = [];
    samples.forEach(([t, level, pitch], index) => {
      if (index && t - samples[index - 1][0] > SOUND_GAP_S) [levels, pitches].forEach((line) => line.push(null));
      levels.push([x(t), y((level - LEVEL_DB[0]) / (LEVEL_DB[1] - LEVEL_DB[0]))]);
      pitches.push(pitch && [x(t), y(Math.log(pitch / PITCH_HZ[0]) / Math.log(PITCH_HZ[1] / PITCH_HZ[0]))]);
    });
    fillUnder(pen, levels, y(0), `${theme("level")}70`);
    strokeThrough(pen, pitches, theme("pitch"), 1.75);
    name(pen, "voice level", 0, y(0.3), theme("soft"));
    name(pen, "pitch", 0, y(0.65), theme("pitch"));
  }

  return { reset, add, hear, draw };
})();
