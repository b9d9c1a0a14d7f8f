// Plots one person's score for one cue against its threshold, explains it, and offers the cue's sensitivity.

const signals = (() => {
  const KEPT_S = 15;
  const MAX_JOINED_GAP_S = 1;
  const FIRING_LEAD_S = 1; // an instant may fire this long before a sample shows the high score
  const MARGIN_PX = 8;
  const AXIS_WIDTH_PX = 30;
  const DOT_RADIUS_PX = 4;
  const FIRST_CUE = "wave";
  const personSelect = $("#signal-person");
  const cueSelect = $("#signal-cue");
  const slider = $("#sensitivity");
  const canvas = $("#signal");
  const lastInstants = new Map(); // for each person, the time of their last event of each type
  let samples = [];
  let shownId = null;
  let isPicked = false; // the user chose `shownId`, so the focus does not take it away
  let pickedCue = null;
  let pointerX = null;

  function reset() {
    samples = [];
    lastInstants.clear();
  }

  function add({ type, phase, person, t }) {
    if (type === "presence" && phase === "end") lastInstants.delete(person);
    else if (phase === "instant") lastInstants.set(person, { ...lastInstants.get(person), [type]: t });
  }

  function take(view) {
    const previous = samples.at(-1);
    if (view.paused || view.t < previous?.t) samples = [];
    samples = samples.filter(({ t }) => t > view.t - KEPT_S && t !== view.t);
    const people = view.people.map((person) => [person.id, { ...person, instants: lastInstants.get(person.id) }]);
    samples.push({ t: view.t, people: new Map(people) });
    choosePerson(view, previous);
  }

  // Follows whoever has the focus, or else stays with one person. Someone who has gone gives way as soon as another is
  // in view, unless the user went back to look at them and nobody has come since.
  function choosePerson(view, previous) {
    const inView = view.people.filter((person) => person.in_view).map(({ id }) => id);
    const wasInView = (id) => previous?.people.get(id)?.in_view;
    const hasGone = !inView.includes(shownId);
    if (hasGone && (wasInView(shownId) || inView.some((id) => !wasInView(id)))) isPicked = false;
    if (isPicked) return;
    if (inView.includes(view.focus)) shownId = view.focus;
    else if (hasGone && inView.length) shownId = inView.at(-1);
  }

  // Fills a list. It is rebuilt only when its values change, since that would close it while it is open.
  function offer(select, values, label, chosen) {
    if (!isSame(values, [...select.options].map((option) => option.value))) {
      select.replaceChildren(...values.map((value) => new Option(label(value), value)));
    }
    if (select.value !== chosen) select.value = chosen;
    select.hidden = !values.length;
  }

  function draw(view) {
    const ids = [...new Set(samples.flatMap((sample) => [...sample.people.keys()]))];
    if (!ids.includes(shownId)) {
      isPicked = false;
      shownId = ids.at(-1) ?? null;
    }
    offer(personSelect, ids.map(String), (id) => `Person ${id}`, `${shownId}`);
    const lastSeen = samples.findLast(({ people }) => people.has(shownId))?.people.get(shownId);
    const scored = Object.keys(lastSeen?.signals ?? {});
    const cues = [...new Set([...Object.keys(setup.current().sensitivities), ...scored])].sort();
    const usualCue = scored.length && !scored.includes(FIRST_CUE) ? scored[0] : FIRST_CUE;
    const cue = cues.includes(pickedCue) ? pickedCue : usualCue;
    offer(cueSelect, cues, spaced, cue);
    drawSlider(cue);
    const shown = plot(samples.map((sample) => pointOf(sample, cue)), view.t);
    write($("#signal-text"), shown ? `${formatTime(shown.t, true)}  ${explain(shown)}` : whyNoScore(view, cue));
  }

  function drawSlider(cue) {
    const sensitivity = setup.current().sensitivities[cue];
    slider.disabled = sensitivity == null;
    if (slider.valueAsNumber !== sensitivity) slider.value = sensitivity ?? 0.5;
    write($("#sensitivity-value"), sensitivity?.toFixed(2) ?? "fixed");
  }

  // Returns a sample's score for the shown person, or null if it has none.
  function pointOf({ t, people }, cue) {
    const person = people.get(shownId);
    const signal = person?.in_view && person.signals[cue];
    if (!signal) return null;
    const level = cue === "engagement" ? person.engagement : null;
    const isOn = person.active.includes(cue) || level === "engaged";
    return { t, ...signal, level, isOn, firedT: person.instants?.[cue] };
  }

  // Draws the points, and returns the one under the pointer, or else the latest.
  function plot(points, now) {
    const { pen, width, height } = clearCanvas(canvas);
    const known = points.filter(Boolean);
    if (!known.length) return null;
    const x = (t) => AXIS_WIDTH_PX + (1 - (now - t) / KEPT_S) * (width - AXIS_WIDTH_PX - MARGIN_PX);
    const y = (score) => MARGIN_PX + (1 - Math.min(1, score)) * (height - 2 * MARGIN_PX);
    const colour = colourOf(shownId);
    const { threshold } = known.at(-1);
    const joined = points.map((each, index) => (each?.t - points[index - 1]?.t > MAX_JOINED_GAP_S ? null : each));
    fillUnder(pen, joined.map((each) => (each?.isOn ? [x(each.t), 0] : null)), height, `${colour}26`);
    strokeThrough(pen, [[AXIS_WIDTH_PX, y(threshold)], [width, y(threshold)]], theme("warn"), 1, [4, 5]);
    pen.font = font(11);
    fillText(pen, threshold.toFixed(2), 0, y(threshold), theme("warn"));
    strokeThrough(pen, joined.map((each) => each && [x(each.t), y(each.score)]), colour, 2);
    const distance = (each) => Math.abs(x(each.t) - pointerX);
    const shown = pointerX == null ? points.at(-1) : known.reduce((a, b) => (distance(b) < distance(a) ? b : a));
    if (!shown) return null;
    fillDot(pen, x(shown.t), y(shown.score), DOT_RADIUS_PX, theme("ink"));
    const lastLow = known.findLast((each) => each.t < shown.t && each.score < each.threshold);
    return { ...shown, highSinceT: lastLow?.t ?? -Infinity };
  }

  function explain({ score, threshold, reason, level, isOn, firedT, highSinceT }) {
    const figures = `${score.toFixed(2)} against ${threshold.toFixed(2)}`;
    const because = reason ? ` (${reason})` : "";
    if (score < threshold) {
      if (isOn) return `The score has dropped to ${score.toFixed(2)}${because}, so this ends if it stays low.`;
      return `${figures}, held back: ${reason ?? "the score is too low"}`;
    }
    if (level === "engaging") return `${figures}: engaging, and engaged once that has held`;
    if (isOn) return `${figures}: ${level ?? "on"}`;
    if (!level && firedT >= highSinceT - FIRING_LEAD_S) return `${figures}: fired at ${formatTime(firedT, true)}`;
    return `${figures}: high enough; it fires once that has held`;
  }

  function whyNoScore(view, cue) {
    if (view.isOffline) return "";
    const person = view.people.find(({ id }) => id === shownId);
    if (person?.in_view) return `No score for ${spaced(cue)}: it is turned off, or is decided without one.`;
    if (person) return absenceText(view) || `Person ${shownId} is hidden.`;
    return absenceText(view) || (shownId == null ? "Nobody is followed." : `Person ${shownId} has left.`);
  }

  function releasePointer() {
    pointerX = null;
  }

  personSelect.addEventListener("input", () => {
    shownId = Number(personSelect.value);
    isPicked = true;
  });
  cueSelect.addEventListener("input", () => (pickedCue = cueSelect.value));
  slider.addEventListener("input", () => {
    pickedCue = cueSelect.value;
    setup.setSensitivity(pickedCue, slider.valueAsNumber);
  });
  for (const name of ["pointermove", "pointerdown"]) {
    canvas.addEventListener(name, (event) => (pointerX = event.offsetX));
  }
  // A finger's choice stays while the page is paused, since it can't hover.
  canvas.addEventListener("pointerleave", (event) => {
    if (event.pointerType === "mouse" || document.body.dataset.link !== "frozen") releasePointer();
  });
  return { reset, add, take, draw, releasePointer };
})();
