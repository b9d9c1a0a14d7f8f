// Holds the zone and the sensitivities, sends each edit to the room at once, and saves them.

const setup = (() => {
  const SETTLE_MS = 1000; // a view that was made before an edit may still be on its way this long after it
  const DOWNLOAD_NAME = "readroom.toml";
  let reported = null; // the server's last word: the values in force, those saved, and the file's name
  let edits = {}; // what the page has changed, shown in place of `reported` until that has caught up
  let unsent = null;
  let sending = null;
  let settledAt = 0;
  let downloaded = null;
  let outcome = null; // of the last save or refused edit: its text, its tone, and the values that it was about

  function take(view) {
    reported = view.setup;
    const hasCaughtUp = isSame(current(), reported.current);
    if (!sending && (hasCaughtUp || performance.now() > settledAt)) edits = {};
  }

  // Returns the zone and the sensitivities to show.
  function current() {
    const { zone, sensitivities } = reported.current;
    return { zone: edits.zone ?? zone, sensitivities: { ...sensitivities, ...edits.sensitivities } };
  }

  function setZone(zone) {
    edits.zone = zone;
    send({ zone });
  }

  function setSensitivity(cue, sensitivity) {
    edits.sensitivities = { ...edits.sensitivities, [cue]: sensitivity };
    send({ tuning: { ...unsent?.tuning, [cue]: { sensitivity } } });
  }

  // One request goes at a time, with the latest of each value, so that a drag can't arrive out of order.
  function send(fields) {
    unsent = { ...unsent, ...fields };
    sending ??= sendAll().finally(() => (sending = null));
    dispatchEvent(new Event("edit"));
  }

  async function sendAll() {
    while (unsent) {
      const body = unsent;
      unsent = null;
      try {
        await post("control", body);
      } catch (error) {
        edits = {};
        report(`Not changed: ${error.message}`, "bad");
      }
    }
    settledAt = performance.now() + SETTLE_MS;
  }

  async function post(route, body) {
    const request = { method: "POST", body: JSON.stringify(body) };
    const response = await fetch(`${route}${location.search}`, request).catch(() => {
      throw new Error("the server does not answer");
    });
    if (!response.ok) throw new Error((await response.text()).replace("readroom: ", "").trim());
    return response.json();
  }

  async function save() {
    await sending;
    try {
      const { download, problem } = await post("save", {});
      if (!download) return report(`Saved to ${reported.file}`, "good");
      offerDownload(download);
      if (problem) return report(`${problem}. Copy the downloaded lines into it.`, "bad");
      downloaded = current();
      report(`Downloaded. Start readroom with --config ${DOWNLOAD_NAME} to use it.`, "good");
    } catch (error) {
      report(`Not saved: ${error.message}`, "bad");
    }
  }

  function offerDownload(text) {
    const link = element("a");
    link.href = `data:application/toml;charset=utf-8,${encodeURIComponent(text)}`;
    link.download = DOWNLOAD_NAME;
    link.click();
  }

  function revert() {
    const { zone, sensitivities } = downloaded ?? reported.saved;
    const changed = Object.entries(sensitivities).filter(([cue, value]) => current().sensitivities[cue] !== value);
    for (const [cue, value] of changed) setSensitivity(cue, value);
    setZone(zone);
  }

  function report(text, tone) {
    outcome = { text, tone, values: current() };
    draw();
  }

  function draw() {
    const isUnsaved = !isSame(current(), downloaded ?? reported.saved);
    if (outcome && !isSame(outcome.values, current())) outcome = null;
    const { text, tone } = outcome ?? { text: isUnsaved ? "Changes are in use, but not saved" : "", tone: "warn" };
    write($("#save-state"), text);
    $("#save-state").dataset.tone = tone;
    $("#saving").hidden = !text;
    $("#revert").hidden = $("#save").hidden = !isUnsaved;
    write($("#save"), reported.file ? `Save to ${reported.file}` : "Save as a file");
  }

  $("#save").addEventListener("click", save);
  $("#revert").addEventListener("click", revert);
  return { take, current, setZone, setSensitivity, draw };
})();
