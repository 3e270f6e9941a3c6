// Measure, cut and wrap the text that goes on the stage.
const CODE = 'ui-monospace, Menlo, Consolas, "DejaVu Sans Mono", monospace';
const INSET = 12; // of a chip's width, around its text
const pen = document.createElement("canvas").getContext("2d", { willReadFrequently: true });
// Measured large, since some browsers round each small letter to whole pixels.
const ruler = document.createElement("canvas").getContext("2d");
ruler.font = `120px ${CODE}`;
pen.font = `12px ${CODE}`;

const number = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${count ? number(count) : "no"} ${noun}${count === 1 ? "" : "s"}`;
const sum = (counts) => counts.reduce((total, count) => total + count, 0);

function remembered(work) {
  const known = new Map();
  return (text) => known.get(text) ?? known.set(text, work(text)).get(text);
}

const glyph = remembered((letter) => {
  pen.clearRect(0, 0, 24, 24);
  pen.fillText(letter, 6, 16);
  return pen.getImageData(0, 0, 24, 24).data.join();
});

// Escape each character for which the browser has only an empty box.
const spell = (text) =>
  text.replace(/[^\0-\x7f]/gu, (letter) =>
    glyph(letter) === glyph("\u{10fffd}") ? `\\u${letter.codePointAt(0).toString(16).padStart(4, 0)}` : letter,
  );

// What matters in a record or an output is as often at its end as at its start, so both stay.
function ends(text, count) {
  const letters = [...text], tail = Math.floor(count / 2);
  if (letters.length <= count + 1) return text;
  return `${letters.slice(0, count - tail).join("")}…${letters.slice(letters.length - tail).join("")}`;
}

const widthOf = remembered((text) => Math.ceil(ruler.measureText(spell(ends(text, 200))).width / 10) + INSET);
const widest = (texts) => Math.max(0, ...texts.map(widthOf));

function clip(text, width) {
  let count = Math.ceil(width / 6);
  while (count > 0 && widthOf(ends(text, count)) > width) count--;
  return ends(text, count);
}

function wrap(text, width, most) {
  if (most < 2 || widthOf(text) <= width) return [clip(text, width)];
  const letters = [...text];
  let count = Math.ceil(width / 6);
  while (count > 1 && widthOf(letters.slice(0, count).join("")) > width) count--;
  const space = letters.lastIndexOf(" ", count);
  if (space > count / 2) count = space;
  const rest = letters.slice(count).join("").trimStart();
  return [letters.slice(0, count).join(""), ...wrap(rest, width, most - 1)];
}

// A column is spelled one way throughout: in full if all of it fits, and otherwise tightly.
function speller(nodes, width) {
  const fits = widest(nodes.map((node) => node.text)) <= width;
  return (node) => (fits ? node.text : (node.tight ?? node.text));
}

// Keys that are cut down to the same name are numbered.
function keyNames(keys, width, most) {
  const names = new Map(), taken = new Set(), text = speller(keys, width);
  for (const key of new Set(keys)) {
    const lines = wrap(text(key), width, most), name = lines.join("\n"), mark = `#${names.size + 1}`;
    if (taken.has(name)) lines.push(clip(lines.pop(), width - widthOf(mark) + INSET) + mark);
    names.set(key, lines);
    taken.add(name);
  }
  return names;
}
