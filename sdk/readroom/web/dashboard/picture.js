// The picture, with the marks that were found in that very frame.

const stage = (() => {
  const STALE_MS = 2000, TITLE_PX = 22, GAP_PX = 3;
  let shown = null, shownAt = -Infinity, decoding = false;

  async function take(picture) {
    if (decoding) return;
    decoding = true;
    try {
      const bytes = picture.jpeg && Uint8Array.from(atob(picture.jpeg), (letter) => letter.charCodeAt(0));
      const image = bytes && (await createImageBitmap(new Blob([bytes], { type: "image/jpeg" })));
      shown?.image?.close();
      [shown, shownAt] = [{ ...picture, image }, performance.now()];
    } finally {
      decoding = false;
    }
  }

  function draw(view, isPaused) {
    const isStale = !isPaused && performance.now() - shownAt > STALE_MS;
    $("#stage").dataset.stale = isStale;
    $("#no-picture").hidden = !isStale;
    write($("#clock"), clock(view.t, 1));
    const { pen, width, height } = cleared($("#picture"));
    if (!shown) return;
    const scale = Math.min(width / shown.size[0], height / shown.size[1]);
    const [across, down] = shown.size.map((side) => side * scale);
    const [left, top] = [(width - across) / 2, (height - down) / 2];
    pen.translate(left, top);
    pen.save();
    fillRounded(pen, 0, 0, across, down, 0, theme("page"));
    pen.clip();
    if (shown.image) pen.drawImage(shown.image, 0, 0, across, down);
    const titles = [];
    for (const marks of $("#marks").checked ? shown.marks : []) {
      const colour = colourOf(marks.id), scaled = (line) => line.map(([x, y]) => [x * scale, y * scale]);
      const box = marks.box.map((edge, index) => Math.min(1, Math.max(0, edge)) * (index % 2 ? down : across));
      for (const line of marks.face) strokeThrough(pen, scaled(line), colour, 1.25);
      for (const line of marks.limbs) strokeThrough(pen, scaled(line), `${colour}d0`, line.length > 2 ? 1.5 : 3);
      const person = view.people.find(({ id }) => id === marks.id), isSpeaker = view.speaker === marks.id;
      if (isSpeaker) drawFrame(pen, box, colour);
      else drawCorners(pen, box, colour);
      const parts = [marks.id, isSpeaker && "speaking", person?.emotion?.label, person?.engagement];
      titles.push({ id: marks.id, box, isSpeaker, parts: parts.filter(Boolean) });
    }
    const controls = [$("#clock"), $("#marks-switch")].map((each) => ({
      x: each.offsetLeft - left, y: each.offsetTop - top, width: each.offsetWidth, height: each.offsetHeight,
    }));
    drawTitles(pen, titles, controls, across, down);
    pen.restore();
  }

  function drawFrame(pen, [x0, y0, x1, y1], colour) {
    const corners = [[x0, y0], [x1, y0], [x1, y1], [x0, y1], [x0, y0]];
    strokeThrough(pen, corners, `${colour}50`, 10);
    strokeThrough(pen, corners, colour, 3);
  }

  function drawCorners(pen, [x0, y0, x1, y1], colour) {
    const arm = Math.min(22, (x1 - x0) / 4, (y1 - y0) / 4);
    for (const [x, inward] of [[x0, arm], [x1, -arm]]) {
      for (const [y, downward] of [[y0, arm], [y1, -arm]]) {
        strokeThrough(pen, [[x + inward, y], [x, y], [x, y + downward]], colour, 2.5);
      }
    }
  }

  // Every id gets a place of its own, the speaker's first. Then the titles grow in turn, while there is room.
  function drawTitles(pen, titles, controls, across, down) {
    pen.font = font(12, 600);
    const taken = [...controls];
    const isFree = (place, own) => taken.every((other) => other === own || !overlap(place, other));
    const placeOf = (title, count, y) => {
      const text = title.parts.slice(0, count).join(" · "), width = pen.measureText(text).width + 16;
      return { text, x: Math.max(0, Math.min(title.box[0], across - width)), y, width, height: TITLE_PX };
    };
    for (const title of titles.sort((a, b) => b.isSpeaker - a.isSpeaker)) {
      const least = title.isSpeaker ? 2 : 1;
      const best = Math.max(GAP_PX, title.box[1] - TITLE_PX - 2 * GAP_PX);
      const rows = [best, ...taken.flatMap(({ y, height }) => [y + height + GAP_PX, y - TITLE_PX - GAP_PX])];
      const places = rows.filter((y) => y >= 0 && y + TITLE_PX <= down).map((y) => placeOf(title, least, y));
      places.sort((a, b) => Math.abs(a.y - best) - Math.abs(b.y - best));
      taken.push((title.place = places.find((place) => isFree(place)) ?? placeOf(title, least, best)));
    }
    for (let count = 2; titles.some(({ parts }) => count <= parts.length); count++) {
      for (const title of titles) {
        const longer = placeOf(title, count, title.place.y);
        const fits = longer.x >= title.box[0] - TITLE_PX && longer.width <= across;
        if (fits && isFree(longer, title.place)) Object.assign(title.place, longer);
      }
    }
    for (const { id, place } of titles) {
      fillRounded(pen, place.x, place.y, place.width, TITLE_PX, 6, colourOf(id));
      Object.assign(pen, { fillStyle: theme("page") }).fillText(place.text, place.x + 8, place.y + 12);
    }
  }

  function overlap(a, b) {
    return a.x < b.x + b.width + 1 && b.x < a.x + a.width + 1 && a.y < b.y + b.height && b.y < a.y + a.height;
  }

  return { take, draw };
})();
