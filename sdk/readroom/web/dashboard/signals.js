// One person's score for one cue, against its threshold, and what holds it back.

const signals = (() => {
  const KEPT_S = 15, GAP_S = 1, MARGIN_PX = 8, AXIS_PX = 30, FIRST_CUE = "wave";
  const [who, what, canvas] = [$("#signal-person"), $("#signal-cue"), $("#signal")];
  let samples = [], pointed = null;

  function reset() {
    samples = [];
  }

  function take(view) {
    if (view.t < samples.at(-1)?.t) reset();
    if (view.t === samples.at(-1)?.t) samples.pop();
    samples = samples.filter(({ t }) => t > view.t - KEPT_S);
    samples.push({ t: view.t, people: new Map(view.people.map((person) => [`${person.id}`, person])) });
  }

  // Rebuilt only when they change, or an open list would close.
  function offer(select, values, label, preferred) {
    if (`${values}` === `${[...select.options].map((option) => option.value)}`) return;
    const chosen = [select.value, preferred, values.at(-1)].find((value) => values.includes(value));
    select.replaceChildren(...values.map((value) => new Option(label(value), value, false, value === chosen)));
  }

  function draw(view) {
    const people = samples.flatMap((sample) => [...sample.people.values()]);
    offer(who, [...new Set(people.map(({ id }) => `${id}`))], (id) => `Person ${id}`);
    const newest = people.findLast(({ id }) => `${id}` === who.value);
    if (newest) offer(what, Object.keys(newest.signals).sort(), spaced, FIRST_CUE);
    const series = samples.map(({ t, people }) => {
      const person = people.get(who.value), signal = person?.signals[what.value];
      return signal && { t, ...signal, isOn: person.active.includes(what.value) };
    });
    const { pen, width, height } = cleared(canvas), known = series.filter(Boolean);
    if (!known.length) return write($("#signal-text"), "Nobody in view");
    const x = (t) => AXIS_PX + (1 - (view.t - t) / KEPT_S) * (width - AXIS_PX - MARGIN_PX);
    const y = (score) => MARGIN_PX + (1 - Math.min(1, score)) * (height - 2 * MARGIN_PX);
    const colour = colourOf(Number(who.value)), { threshold } = known.at(-1);
    const joined = series.map((each, index) => (each?.t - series[index - 1]?.t > GAP_S ? null : each));
    fillUnder(pen, joined.map((each) => (each?.isOn ? [x(each.t), 0] : null)), height, `${colour}26`);
    pen.setLineDash([4, 5]);
    strokeThrough(pen, [[AXIS_PX, y(threshold)], [width, y(threshold)]], theme("warn"), 1);
    pen.setLineDash([]);
    Object.assign(pen, { font: font(11), fillStyle: theme("warn") }).fillText(threshold.toFixed(2), 0, y(threshold));
    strokeThrough(pen, joined.map((each) => each && [x(each.t), y(each.score)]), colour, 2);
    const apart = (each) => Math.abs(x(each.t) - pointed);
    const shown = pointed == null ? series.at(-1) : known.reduce((a, b) => (apart(b) < apart(a) ? b : a));
    if (shown) fillRounded(pen, x(shown.t) - 4, y(shown.score) - 4, 8, 8, 4, theme("ink"));
    write($("#signal-text"), shown ? `${clock(shown.t, 1)}  ${explain(shown)}` : `Person ${who.value} is not in view`);
  }

  function explain({ score, threshold, reason, isOn }) {
    const figures = `${score.toFixed(2)} against ${threshold.toFixed(2)}`;
    if (isOn) return `${figures}: on`;
    return reason ? `${figures}, held back: ${reason}` : `${figures}: high enough; it fires once that has held`;
  }

  for (const name of ["pointermove", "pointerdown"]) canvas.addEventListener(name, (move) => (pointed = move.offsetX));
  canvas.addEventListener("pointerleave", (leave) => leave.pointerType === "mouse" && (pointed = null));

  return { reset, take, draw, follow: () => (pointed = null) };
})();
