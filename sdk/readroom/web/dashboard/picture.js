// The picture, with the marks that were found in that very frame.

const stage = (() => {
  const STALE_MS = 2000;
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
    pen.translate((width - across) / 2, (height - down) / 2);
    pen.save();
    fillRounded(pen, 0, 0, across, down, 0, theme("page"));
    pen.clip();
    if (shown.image) pen.drawImage(shown.image, 0, 0, across, down);
    for (const marks of $("#marks").checked ? shown.marks : []) {
      const colour = colourOf(marks.id), scaled = (line) => line.map(([x, y]) => [x * scale, y * scale]);
      const box = marks.box.map((edge, index) => Math.min(1, Math.max(0, edge)) * (index % 2 ? down : across));
      for (const line of marks.face) strokeThrough(pen, scaled(line), colour, 1.25);
      for (const line of marks.limbs) strokeThrough(pen, scaled(line), `${colour}d0`, line.length > 2 ? 1.5 : 3);
      drawCorners(pen, box, colour);
      drawTitle(pen, box, across, marks.id, view.people.find((person) => person.id === marks.id));
    }
    pen.restore();
  }

  function drawCorners(pen, [x0, y0, x1, y1], colour) {
    const arm = Math.min(22, (x1 - x0) / 4, (y1 - y0) / 4);
    for (const [x, inward] of [[x0, arm], [x1, -arm]]) {
      for (const [y, downward] of [[y0, arm], [y1, -arm]]) {
        strokeThrough(pen, [[x + inward, y], [x, y], [x, y + downward]], colour, 2.5);
      }
    }
  }

  function drawTitle(pen, [x0, y0], across, id, person) {
    const text = [id, person?.emotion?.label, person?.engagement].filter(Boolean).join(" · ");
    pen.font = font(12, 600);
    const width = pen.measureText(text).width + 16, x = Math.min(x0, across - width), y = Math.max(4, y0 - 28);
    fillRounded(pen, x, y, width, 22, 6, colourOf(id));
    Object.assign(pen, { fillStyle: theme("page") }).fillText(text, x + 8, y + 12);
  }

  return { take, draw };
})();
