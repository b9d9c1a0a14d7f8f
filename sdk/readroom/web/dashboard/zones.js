// Draws the zone and the excluded regions over the picture, and lets a pointer or the keyboard move them.

const zones = (() => {
  const WHOLE_PICTURE = [0, 0, 1, 1];
  const MIN_SIDE = 0.04; // as a fraction of the picture, like every length here
  const KEY_STEP = 0.01;
  const NEW_REGION_SIDE = 0.2;
  const NEW_REGION_OFFSET = 0.06;
  const DECIMALS = 3;
  const KEY_DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
  const layer = $("#zones");
  const nearInput = $("#min-distance");
  const farInput = $("#max-distance");
  let drag = null;

  // Returns the zone's own region, and then the excluded ones. `layer` has a child for each, in this order.
  function regions() {
    const { region, exclude } = setup.current().zone;
    return [region, ...exclude];
  }

  function setRegions([region, ...exclude]) {
    setup.setZone({ ...setup.current().zone, region, exclude });
  }

  function setRegion(index, region) {
    if (!isSame(region, regions()[index])) setRegions(regions().map((each, at) => (at === index ? region : each)));
  }

  function draw() {
    const all = regions();
    while (layer.children.length > all.length) layer.lastElementChild.remove();
    while (layer.children.length < all.length) layer.append(newRectangle(layer.children.length > 0));
    all.forEach(([x0, y0, x1, y1], index) => {
      const rectangle = layer.children[index];
      rectangle.style.inset = [y0, 1 - x1, 1 - y1, x0].map((share) => `${100 * share}%`).join(" ");
      rectangle.dataset.whole = isSame(all[index], WHOLE_PICTURE);
      rectangle.dataset.side = x0 + x1 > 1 ? "right" : "left"; // a tag that is too wide must grow into the picture
    });
    $("#whole-picture").disabled = isSame(all[0], WHOLE_PICTURE);
    const { min_distance_m: nearM, max_distance_m: farM } = setup.current().zone;
    if (![nearInput, farInput].includes(document.activeElement)) {
      nearInput.value = nearM;
      farInput.value = farM ?? "";
    }
  }

  function newRectangle(isExcluded) {
    const rectangle = $("#rectangle").content.firstElementChild.cloneNode(true);
    rectangle.classList.add(isExcluded ? "excluded" : "region");
    write($(".name", rectangle), isExcluded ? "Excluded" : "Zone");
    if (!isExcluded) $(".remove", rectangle).remove();
    return rectangle;
  }

  // Returns a region with some of its edges moved. `edges` is a handle's compass points, or nothing to move them all.
  function moved([x0, y0, x1, y1], edges, dx, dy) {
    let result;
    if (edges) {
      result = [
        edges.includes("w") ? clamp(x0 + dx, 0, Math.max(0, x1 - MIN_SIDE)) : x0,
        edges.includes("n") ? clamp(y0 + dy, 0, Math.max(0, y1 - MIN_SIDE)) : y0,
        edges.includes("e") ? clamp(x1 + dx, x0 + MIN_SIDE, 1) : x1,
        edges.includes("s") ? clamp(y1 + dy, y0 + MIN_SIDE, 1) : y1,
      ];
    } else {
      const right = clamp(dx, -x0, 1 - x1);
      const down = clamp(dy, -y0, 1 - y1);
      result = [x0 + right, y0 + down, x1 + right, y1 + down];
    }
    return result.map((edge) => Number(edge.toFixed(DECIMALS)));
  }

  function indexOf(target) {
    return [...layer.children].indexOf(target.closest(".rectangle"));
  }

  function beginDrag(event) {
    const index = indexOf(event.target);
    if (drag || index < 0 || event.button !== 0 || event.target.closest(".remove")) return;
    event.target.setPointerCapture(event.pointerId);
    drag = { index, start: event, region: regions()[index], edges: event.target.dataset.edges };
  }

  function continueDrag(event) {
    if (event.pointerId !== drag?.start.pointerId) return;
    const dx = (event.clientX - drag.start.clientX) / layer.clientWidth;
    const dy = (event.clientY - drag.start.clientY) / layer.clientHeight;
    setRegion(drag.index, moved(drag.region, drag.edges, dx, dy));
  }

  // The browser cancels a touch that turns out to be a scroll, which must leave the zone as it was.
  function endDrag(event) {
    if (event.pointerId !== drag?.start.pointerId) return;
    if (event.type === "pointercancel") setRegion(drag.index, drag.region);
    drag = null;
  }

  function pressKey(event) {
    const index = indexOf(event.target);
    const direction = KEY_DIRECTIONS[event.key];
    if (!direction) return;
    event.preventDefault();
    setRegion(index, moved(regions()[index], event.target.dataset.edges, ...direction.map((sign) => sign * KEY_STEP)));
  }

  function removeRegion(event) {
    if (event.target.closest(".remove")) setRegions(regions().filter((_, index) => index !== indexOf(event.target)));
  }

  // Each new region lies a little further in than the last, so that it hides none.
  function addRegion() {
    const offset = NEW_REGION_OFFSET * regions().length;
    const added = moved([0, 0, NEW_REGION_SIDE, NEW_REGION_SIDE], null, offset, 2 * offset);
    setRegions([...regions(), added]);
  }

  function changeRange() {
    const nearM = nearInput.valueAsNumber || 0;
    const farM = farInput.value === "" ? null : farInput.valueAsNumber;
    farInput.setCustomValidity(farM !== null && farM <= nearM ? "This must be more than the nearest distance." : "");
    if (!nearInput.reportValidity() || !farInput.reportValidity()) return;
    setup.setZone({ ...setup.current().zone, min_distance_m: nearM, max_distance_m: farM });
  }

  layer.addEventListener("pointerdown", beginDrag);
  layer.addEventListener("pointermove", continueDrag);
  layer.addEventListener("pointerup", endDrag);
  layer.addEventListener("pointercancel", endDrag);
  layer.addEventListener("keydown", pressKey);
  layer.addEventListener("click", removeRegion);
  $("#exclude").addEventListener("click", addRegion);
  $("#whole-picture").addEventListener("click", () => setRegion(0, WHOLE_PICTURE));
  nearInput.addEventListener("change", changeRange);
  farInput.addEventListener("change", changeRange);
  return { draw };
})();
