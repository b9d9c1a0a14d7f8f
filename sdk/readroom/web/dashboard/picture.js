// Draws the camera's picture, with the marks that were found in that very frame.

const picture = (() => {
  const STALE_AFTER_MS = 3000;
  const MARGIN_PX = 10; // keeps the handles of a zone that fills the picture within reach
  const TITLE_HEIGHT_PX = 22;
  const TITLE_GAP_PX = 3;
  const TITLE_PADDING_PX = 8;
  const MAX_CORNER_PX = 22;
  let shown = null;
  let shownAt = -Infinity;
  let size = null; // of the last picture, which the zone keeps to while there is none
  let isDecoding = false;

  // Decodes a picture from the stream. One that comes while the last is being decoded is skipped.
  async function take(sent) {
    if (isDecoding) return;
    isDecoding = true;
    try {
      const bytes = sent.jpeg && Uint8Array.from(atob(sent.jpeg), (letter) => letter.charCodeAt(0));
      const image = bytes && (await createImageBitmap(new Blob([bytes], { type: "image/jpeg" })));
      forget();
      shown = { ...sent, image };
      shownAt = performance.now();
      size = sent.size;
    } finally {
      isDecoding = false;
    }
  }

  function forget() {
    shown?.image?.close();
    shown = null;
  }

  // Returns why no picture can be expected, or null.
  function outage(view) {
    if (view.isOffline) return "No connection to readroom";
    if (view.paused) return "The room is paused: nothing is perceived, recorded or served";
    const camera = view.devices.camera ?? "connected";
    return camera === "connected" ? null : `No picture (camera: ${spaced(camera)})`;
  }

  function draw(view, isFrozen) {
    if (outage(view) || (!isFrozen && performance.now() - shownAt > STALE_AFTER_MS)) forget();
    writeOrHide($("#no-picture"), shown ? null : outage(view) ?? "No picture");
    write($("#clock"), formatTime(view.t, true));
    const { pen, width, height } = clearCanvas($("#picture"));
    const titlePen = clearCanvas($("#titles")).pen; // a canvas of their own lies above the zone's lines
    $("#zones").hidden = !size || Boolean(outage(view));
    if (!size) return;
    const scale = Math.min((width - 2 * MARGIN_PX) / size[0], (height - 2 * MARGIN_PX) / size[1]);
    const area = { width: size[0] * scale, height: size[1] * scale };
    area.left = (width - area.width) / 2;
    area.top = (height - area.height) / 2;
    for (const [name, px] of Object.entries(area)) $("#zones").style[name] = `${px}px`;
    $("#stage").style.setProperty("--shape", Math.max(size[0] / size[1], 1));
    if (!shown) return;
    for (const each of [pen, titlePen]) each.translate(area.left, area.top);
    pen.save();
    fillRounded(pen, 0, 0, area.width, area.height, 0, theme("page"));
    pen.clip();
    if (shown.image) pen.drawImage(shown.image, 0, 0, area.width, area.height);
    dimOutsideZone(pen, area);
    if ($("#marks").checked) {
      const titles = [
        ...shown.marks.map((marks) => drawPerson(pen, marks, view, area, scale)),
        ...view.outside.map((outsider) => drawOutsider(pen, outsider, area)),
      ];
      drawTitles(titlePen, titles, area);
    }
    pen.restore();
  }

  function dimOutsideZone(pen, area) {
    const [x0, y0, x1, y1] = inPixels(setup.current().zone.region, area);
    pen.beginPath();
    pen.rect(0, 0, area.width, area.height);
    pen.rect(x0, y0, x1 - x0, y1 - y0);
    pen.fillStyle = `${theme("page")}80`;
    pen.fill("evenodd");
  }

  // Draws a person's box and landmarks, and returns their title.
  function drawPerson(pen, marks, view, area, scale) {
    const colour = colourOf(marks.id);
    const scaled = (line) => line.map(([x, y]) => [x * scale, y * scale]);
    for (const line of marks.face) strokeThrough(pen, scaled(line), colour, 1.25);
    for (const line of marks.limbs) strokeThrough(pen, scaled(line), `${colour}d0`, line.length > 2 ? 1.5 : 3);
    const box = inPixels(marks.box, area);
    const isSpeaker = view.speaker === marks.id;
    if (isSpeaker) {
      strokeThrough(pen, outline(box), `${colour}50`, 10);
      strokeThrough(pen, outline(box), colour, 3);
    } else {
      drawCorners(pen, box, colour);
    }
    const person = view.people.find(({ id }) => id === marks.id);
    const parts = [marks.id, isSpeaker && "speaking", person?.emotion?.label, person?.engagement].filter(Boolean);
    return { box, colour, parts, essentialParts: isSpeaker ? 2 : 1 };
  }

  // Draws someone whom the zone keeps out, with a dot on the point that was tested, and returns their title.
  function drawOutsider(pen, outsider, area) {
    const colour = theme("outside");
    const box = inPixels(outsider.box, area);
    strokeThrough(pen, outline(box), colour, 2, [6, 6]);
    fillDot(pen, ...inPixels(outsider.head, area), 6, theme("page"));
    fillDot(pen, ...inPixels(outsider.head, area), 4, colour);
    return { box, colour, parts: [outsideReason(outsider)], essentialParts: 1 };
  }

  function inPixels(fractions, area) {
    return fractions.map((each, index) => clamp(each, 0, 1) * (index % 2 ? area.height : area.width));
  }

  function outline([x0, y0, x1, y1]) {
    return [[x0, y0], [x1, y0], [x1, y1], [x0, y1], [x0, y0]];
  }

  function drawCorners(pen, [x0, y0, x1, y1], colour) {
    const arm = Math.min(MAX_CORNER_PX, (x1 - x0) / 4, (y1 - y0) / 4);
    for (const [x, inward] of [[x0, arm], [x1, -arm]]) {
      for (const [y, downward] of [[y0, arm], [y1, -arm]]) {
        strokeThrough(pen, [[x + inward, y], [x, y], [x, y + downward]], colour, 2.5);
      }
    }
  }

  // Gives every title a place of its own, the speaker's first. The titles then grow part by part, while there is room.
  function drawTitles(pen, titles, area) {
    pen.font = font(12, 600);
    const origin = $("#zones").getBoundingClientRect();
    const taken = [...document.querySelectorAll("#clock, .tag, .corner")].map((each) => {
      const { x, y, width, height } = each.getBoundingClientRect();
      return { x: x - origin.x, y: y - origin.y, width, height };
    });
    const isFree = (place, own) => taken.every((other) => other === own || !overlap(place, other));
    const placeOf = (title, partCount, y) => {
      const text = title.parts.slice(0, partCount).join(" · ");
      const width = pen.measureText(text).width + 2 * TITLE_PADDING_PX;
      return { text, x: Math.max(0, Math.min(title.box[0], area.width - width)), y, width, height: TITLE_HEIGHT_PX };
    };
    for (const title of titles.sort((a, b) => b.essentialParts - a.essentialParts)) {
      const bestY = Math.max(TITLE_GAP_PX, title.box[1] - TITLE_HEIGHT_PX - 2 * TITLE_GAP_PX);
      const besideOthers = taken.flatMap(({ y, height }) => [
        y + height + TITLE_GAP_PX,
        y - TITLE_HEIGHT_PX - TITLE_GAP_PX,
      ]);
      const places = [bestY, ...besideOthers]
        .filter((y) => y >= 0 && y + TITLE_HEIGHT_PX <= area.height)
        .sort((a, b) => Math.abs(a - bestY) - Math.abs(b - bestY))
        .map((y) => placeOf(title, title.essentialParts, y));
      title.place = places.find((place) => isFree(place)) ?? placeOf(title, title.essentialParts, bestY);
      taken.push(title.place);
    }
    for (let partCount = 2; titles.some(({ parts }) => partCount <= parts.length); partCount++) {
      for (const title of titles) {
        const longer = placeOf(title, partCount, title.place.y);
        const fits = longer.x >= title.box[0] - TITLE_HEIGHT_PX && longer.width <= area.width;
        if (fits && isFree(longer, title.place)) Object.assign(title.place, longer);
      }
    }
    for (const { colour, place } of titles) {
      fillRounded(pen, place.x, place.y, place.width, TITLE_HEIGHT_PX, 6, colour);
      fillText(pen, place.text, place.x + TITLE_PADDING_PX, place.y + TITLE_HEIGHT_PX / 2 + 1, theme("page"));
    }
  }

  function overlap(a, b) {
    return a.x < b.x + b.width + 1 && b.x < a.x + a.width + 1 && a.y < b.y + b.height && b.y < a.y + a.height;
  }

  return { take, draw };
})();
