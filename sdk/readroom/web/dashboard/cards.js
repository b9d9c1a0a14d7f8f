// Shows a card for each person, with what they last said.

const cards = (() => {
  const ENGAGEMENT_TONES = { engaged: "good", engaging: "warn", disengaging: "warn" };
  const CAPTION_S = 5;
  const cardsById = new Map();
  const lastWords = new Map();
  let lastTranscript = null;

  function add(event) {
    if (event.type !== "transcript") return;
    lastTranscript = event;
    lastWords.set(event.person, event.text);
  }

  function reset() {
    lastTranscript = null;
    lastWords.clear();
  }

  function draw(view) {
    const here = new Set(view.people.map((person) => person.id));
    for (const [id, card] of cardsById) {
      if (here.has(id)) continue;
      card.remove();
      cardsById.delete(id);
    }
    for (const id of lastWords.keys()) if (!here.has(id)) lastWords.delete(id);
    for (const person of view.people) fill(cardsById.get(person.id) ?? newCard(person.id), person, view);
    writeOrHide($("#nobody"), view.isOffline ? null : absenceText(view));
    $("#nobody").dataset.outside = view.outside.length > 0;
    write($("#head-count"), headCount(view));
    const isCaptionDue = lastTranscript && view.t - lastTranscript.t <= CAPTION_S && !view.paused && !view.isOffline;
    writeOrHide($("#caption"), isCaptionDue ? lastTranscript.text : null);
  }

  function headCount({ people, untracked }) {
    const hidden = people.filter((person) => !person.in_view).length;
    const others = [hidden && `${hidden} hidden`, untracked && `${untracked} more seen`].filter(Boolean);
    return [`${people.length - hidden} followed`, ...others].join(", ");
  }

  function newCard(id) {
    const card = $("#card").content.firstElementChild.cloneNode(true);
    card.style.setProperty("--colour", colourOf(id));
    write($(".badge", card), `${id}`);
    write($("h3", card), `Person ${id}`);
    cardsById.set(id, card);
    return $("#cards").appendChild(card);
  }

  function fill(card, person, view) {
    const { head, distance_m: metres, engagement } = person;
    card.dataset.speaking = view.speaker === person.id;
    card.dataset.inView = person.in_view;
    write($(".summary", card), summary(person, view));
    write($(".distance", card), metres == null ? "–" : `${metres.toFixed(1)} m`);
    write($(".bearing", card), bearingText(person.bearing_deg));
    write($(".head", card), head ? `${Math.round(head.yaw)}°, ${Math.round(head.pitch)}°` : "no face seen");
    write($(".said", card), lastWords.get(person.id) ?? "");
    writeOrHide($(".engagement", card), engagement);
    $(".engagement", card).dataset.tone = ENGAGEMENT_TONES[engagement] ?? "";
    const cues = person.active.filter((name) => name !== "presence");
    $(".cues", card).replaceChildren(...cues.map((name) => element("span", "", spaced(name))));
    // Only the label is shown, as on the picture and in events. It changes slowly, so the top score may differ.
    writeOrHide($(".emotion", card), person.emotion?.label && `Looks ${person.emotion.label}`);
  }

  function summary(person, view) {
    if (!person.in_view) return view.outside.length ? "hidden, or outside the zone" : "hidden, and remembered";
    const companions = view.people.filter(({ id, group }) => id !== person.id && group != null && group === person.group);
    return [
      view.focus === person.id && "in focus",
      view.speaker === person.id ? "speaking" : `here for ${formatTime(person.dwell_s)}`,
      companions.length && `with ${companions.map(({ id }) => id).join(", ")}`,
    ].filter(Boolean).join(" · ");
  }

  function bearingText(degrees) {
    if (degrees == null) return "–";
    const rounded = Math.round(degrees);
    return rounded ? `${Math.abs(rounded)}° ${rounded > 0 ? "right" : "left"}` : "0°";
  }

  return { add, reset, draw };
})();
