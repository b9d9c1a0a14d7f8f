// Holds what the parts of the page share. page.py joins the scripts into one, in the order that it lists.
"use strict";

const PERSON_COLOURS = ["#4ade9e", "#62b6ff", "#fbbf54", "#f08be6", "#b39bff", "#ff8f80"];
const bodyStyle = getComputedStyle(document.body);
const $ = (selector, within = document) => within.querySelector(selector);
const theme = (name) => bodyStyle.getPropertyValue(`--${name}`).trim();
const font = (px, weight = 400) => `${weight} ${px}px ${bodyStyle.fontFamily}`;
const spaced = (name) => name.replaceAll("_", " ");
const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
const isSame = (a, b) => JSON.stringify(a) === JSON.stringify(b);

// Returns the colour of a person's id, or grey for null.
function colourOf(person) {
  return person == null ? theme("soft") : PERSON_COLOURS[(person - 1) % PERSON_COLOURS.length];
}

// Returns a new element. Strings among the children become text, never markup.
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

// Sets an element's text. Unchanged text is left alone, so that it can be selected and is not read aloud again.
function write(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

// Sets an element's text, and hides the element if there is none.
function writeOrHide(target, text) {
  write(target, text ?? "");
  target.hidden = !text;
}

// Returns seconds as m:ss or h:mm:ss, with tenths if asked.
function formatTime(seconds, withTenths = false) {
  const whole = Math.floor(seconds);
  const twoDigits = (number) => String(Math.floor(number)).padStart(2, "0");
  const minutes = whole < 3600 ? Math.floor(whole / 60) : `${Math.floor(whole / 3600)}:${twoDigits((whole / 60) % 60)}`;
  return `${minutes}:${twoDigits(whole % 60)}${withTenths ? `.${Math.floor(seconds * 10) % 10}` : ""}`;
}

// Returns why the zone keeps someone out, in a few words.
function outsideReason({ reason, distance_m: metres }) {
  const distance = metres == null ? "" : ` (${metres.toFixed(1)} m)`;
  return {
    region: "outside the zone",
    excluded: "in an excluded region",
    too_far: `too far for the zone${distance}`,
    too_near: `too near for the zone${distance}`,
  }[reason];
}

// Returns a sentence on who is seen but gives no events, or on why nobody is there, or else an empty text.
function absenceText(view) {
  if (view.paused) return "The room is paused.";
  const reasons = [...new Set(view.outside.map(({ reason }) => outsideReason({ reason })))].join(" or ");
  const seen = (count) => (count === 1 ? "Someone is seen" : `${count} people are seen`);
  if (reasons) return `${seen(view.outside.length)}, but ${reasons}, so no events come from them.`;
  if (view.people.length) return "";
  return view.untracked ? `${seen(view.untracked)}, but not followed.` : "Nobody in view";
}

// Clears a canvas, and returns a pen that draws on it in CSS pixels, with its size in those.
function clearCanvas(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  const size = [Math.round(width * devicePixelRatio), Math.round(height * devicePixelRatio)];
  if (canvas.width !== size[0] || canvas.height !== size[1]) [canvas.width, canvas.height] = size;
  const pen = canvas.getContext("2d");
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  pen.clearRect(0, 0, width, height);
  pen.lineCap = pen.lineJoin = "round";
  pen.textBaseline = "middle";
  return { pen, width, height };
}

// Draws a line through points. A null among them leaves a gap.
function strokeThrough(pen, points, colour, lineWidth, dashes = []) {
  pen.beginPath();
  points.forEach((point, index) => {
    if (!point) return;
    if (points[index - 1]) pen.lineTo(...point);
    else pen.moveTo(...point);
  });
  pen.strokeStyle = colour;
  pen.lineWidth = lineWidth;
  pen.setLineDash(dashes);
  pen.stroke();
}

// Fills the area between points and the height `floor`. A null among them leaves a gap.
function fillUnder(pen, points, floor, colour) {
  pen.beginPath();
  points.forEach((point, index) => {
    if (!point) return;
    if (!points[index - 1]) pen.moveTo(point[0], floor);
    pen.lineTo(...point);
    if (!points[index + 1]) pen.lineTo(point[0], floor);
  });
  pen.fillStyle = colour;
  pen.fill();
}

function fillRounded(pen, x, y, width, height, radius, colour) {
  pen.beginPath();
  pen.roundRect(x, y, width, height, radius);
  pen.fillStyle = colour;
  pen.fill();
}

function fillDot(pen, x, y, radius, colour) {
  fillRounded(pen, x - radius, y - radius, 2 * radius, 2 * radius, radius, colour);
}

function fillText(pen, text, x, y, colour, maxWidth) {
  pen.fillStyle = colour;
  pen.fillText(text, x, y, maxWidth);
}
