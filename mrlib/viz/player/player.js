"use strict";
const byId = (id) => document.getElementById(id);
const run = JSON.parse(byId("trace").textContent);
const stage = byId("stage");
const [MAP, SORT, GROUP, REDUCE] = [1, 4, 5, 6];
const CHIP = 19, TRAVEL = 1100, STAGGER = 700, PAUSE = 3800;
const last = run.sentences.length - 1;
const calm = matchMedia("(prefers-reduced-motion: reduce)");
let step = run.failed ? last : 0, chosen = null, timer = null;

function add(parent, tag, attributes = {}, text = "") {
  const element = document.createElementNS(stage.namespaceURI, tag);
  for (const name in attributes) element.setAttribute(name, attributes[name]);
  element.textContent = text;
  return parent.appendChild(element);
}

const pen = document.createElement("canvas").getContext("2d", { willReadFrequently: true });
const glyphs = new Map();
function glyph(letter) {
  if (!glyphs.has(letter)) {
    pen.clearRect(0, 0, 24, 24);
    pen.fillText(letter, 6, 16);
    glyphs.set(letter, pen.getImageData(0, 0, 24, 24).data.join());
  }
  return glyphs.get(letter);
}

// Escape each character for which the browser has only an empty box.
const spell = (text) =>
  text.replace(/[^\0-\x7f]/gu, (letter) =>
    glyph(letter) === glyph("\u{10fffd}") ? `\\u${letter.codePointAt(0).toString(16).padStart(4, 0)}` : letter,
  );

// Escapes are long, so a key that needs them is cut short, and numbered to tell it apart.
const escapedKeys = [];
function fit(line, width, isKey) {
  const spelled = spell(line), room = Math.floor((width - 6) / 6.5);
  if (spelled === line || spelled.length <= room) return spelled;
  if (isKey && !escapedKeys.includes(line)) escapedKeys.push(line);
  const ending = isKey ? `#${escapedKeys.indexOf(line) + 1}` : "…";
  return spelled.slice(0, Math.max(0, room - ending.length)) + ending;
}

// The entry of the latest step so far, in a table keyed by step.
const latest = (table, now) => table[Object.keys(table).findLast((key) => key <= now)];
const paint = (sprite) => {
  const [colour, on, line] = run.colours[sprite.colour] ?? [];
  return colour ? `--colour:${colour};--on:${on};--line:${line}` : "";
};

function drawPanels() {
  stage.setAttribute("viewBox", `-1 0 ${run.size[0] + 2} ${run.size[1]}`);
  for (const [text, x] of run.headings) add(stage, "text", { x, y: 10, class: "heading" }, text);
  for (const panel of run.panels) {
    const { x, y, w, h } = panel;
    panel.element = add(stage, "g", { class: "panel" });
    add(panel.element, "rect", { x, y, width: w, height: h, rx: 7 });
    add(panel.element, "text", { x: x + 9, y: y + 14, class: "name" }, panel.name);
    panel.label = add(panel.element, "text", { x: x + w - 9, y: y + 14, class: "tally" });
  }
}

function drawBox(sprite, lines, width, solid) {
  const box = add(sprite.element, "g", { class: solid ? "part solid" : "part" });
  const centred = solid || sprite.look === "pair";
  add(box, "rect", { width, height: sprite.h, rx: 4 });
  lines.forEach((line, row) => {
    const y = sprite.h / 2 + (row - (lines.length - 1) / 2) * 16;
    const place = centred ? { x: width / 2, y, "text-anchor": "middle" } : { x: 6, y };
    const text = add(box, "text", place, fit(line, width, solid));
    if (text.getComputedTextLength() > width - 8) {
      text.setAttribute("textLength", width - 10);
      text.setAttribute("lengthAdjust", "spacingAndGlyphs");
    }
  });
  return box;
}

function drawSprite(sprite, ghosts) {
  const item = run.items[sprite.item];
  sprite.h ??= CHIP;
  sprite.born = Number(Object.keys(sprite.at)[0]);
  sprite.element = add(stage, "g", { class: `sprite ${sprite.look}`, style: paint(sprite) });
  sprite.element.dataset.kind = item.kind;
  sprite.element.onclick = (event) => {
    event.stopPropagation();
    choose(chosen === sprite.item ? null : sprite.item);
  };
  if (sprite.look === "pair") {
    sprite.value = drawBox(sprite, [sprite.text[1]], sprite.w - sprite.key, false);
    sprite.box = drawBox(sprite, [sprite.text[0]], sprite.key, true);
  } else {
    sprite.box = drawBox(sprite, sprite.text, sprite.w, sprite.look === "key");
  }
  if (sprite.look === "remark") return;
  item.sprite = sprite;
  sprite.element.setAttribute("role", "button");
  sprite.element.setAttribute("tabindex", 0);
  add(sprite.element, "title", {}, `${item.kind} ${item.text}`);
  if (sprite.look === "key" || sprite.born > last) return;
  const [x, y] = sprite.at[sprite.born];
  sprite.ghost = add(ghosts, "rect", { x, y, width: sprite.w, height: sprite.h, rx: 4, class: "ghost" });
}

// Before a sprite appears, it waits on what it comes from.
function origin(sprite) {
  const parent = run.items[sprite.item].parents[0]?.sprite, own = sprite.at[sprite.born];
  if (!parent || sprite.look === "key" || sprite.look === "remark") return own;
  const [x, y] = latest(parent.at, sprite.born);
  return parent.look === "record" ? [x + parent.w - sprite.w, own[1]] : [x, y];
}

// Where a sprite's two boxes stand now.
function places(sprite, early) {
  const item = run.items[sprite.item];
  const at = latest(sprite.at, early ? sprite.born : step) ?? origin(sprite);
  if (step >= GROUP && sprite.slot) return [item.to[0].sprite.at[GROUP], sprite.slot];
  return [at, [at[0] + sprite.key, at[1]]];
}

// Slide along the same S-curve as the links.
function move(box, [x, y], delay) {
  const now = new DOMMatrix(getComputedStyle(box).transform);
  const target = `translate(${x}px, ${y}px)`;
  if (box.style.transform === target) return;
  const placed = box.style.transform;
  box.style.transform = target;
  for (const animation of box.getAnimations()) if (animation.id) animation.cancel();
  if (!placed || calm.matches || delay === null) return;
  // Pairs on their way down swing aside, so as not to hide those on their way up.
  const swing = step === SORT ? Math.max(0, Math.min(130, 1.5 * (y - now.f))) : 0;
  const frames = Array.from({ length: 13 }, (_, frame) => {
    const t = frame / 12, across = t * (1.5 - 1.5 * t + t * t), down = t * t * (3 - 2 * t);
    const left = now.e + (x - now.e) * across + swing * Math.sin(Math.PI * t);
    return { transform: `translate(${left}px, ${now.f + (y - now.f) * down}px)` };
  });
  box.animate(frames, { id: "move", duration: TRAVEL, delay, easing: "ease-in-out", fill: "backwards" });
}

function linkPath({ from, to }, lit) {
  const early = (sprite) => lit && sprite.born > step;
  let [[x1, y1]] = places(from, early(from));
  const [[x2, y2]] = places(to, to.born > step);
  x1 += from.w;
  y1 = from.look === "record" ? y2 : y1;
  if (to.look === "output") x1 = Math.max(x1, ...rowEnds(from, y1));
  const middle = (x1 + x2) / 2, half = CHIP / 2;
  return `M${x1} ${y1 + half}C${middle} ${y1 + half} ${middle} ${y2 + half} ${x2} ${y2 + half}`;
}

function rowEnds(key, y) {
  const values = run.items[key.item].from.map((item) => run.items[item].sprite);
  const remarks = run.sprites.filter((s) => s.item === key.item && s.at[GROUP]?.[1] === y);
  return [
    ...values.filter((s) => s.slot[1] === y).map((s) => s.slot[0] + s.w - s.key),
    ...remarks.map((s) => s.at[GROUP][0] + s.w),
  ];
}

function lineage(start) {
  const found = new Set([start]);
  for (const way of ["parents", "to"]) {
    const reached = new Set([start]);
    for (const item of reached) for (const next of item[way]) found.add(next), reached.add(next);
  }
  return found;
}

function describe(lit) {
  if (chosen === null) return "Click a record, pair or output to follow it. Keys: ← → step, space plays, Esc clears.";
  const item = run.items[chosen];
  const count = (kind) => {
    const number = [...lit].filter((other) => other.kind === kind).length;
    return `${number || "no"} ${kind}${number === 1 ? "" : "s"}`;
  };
  const past = item.kind === "record" ? [] : [`came from ${count("record")}`];
  const future = item.kind === "output" ? [] : [`led to ${count("output")}`];
  return `The ${item.kind} ${item.text} ${[...past, ...future].join(" and ")}${run.note ? " in this sample" : ""}.`;
}

function renderSprites(lit, animate) {
  const moving = run.sprites.filter((sprite) => sprite.born === step && step !== GROUP);
  for (const sprite of run.sprites) {
    const item = run.items[sprite.item], classes = sprite.element.classList;
    // What a chosen thing leads to is shown ahead of its step.
    const early = sprite.born > step && lit.has(item) && item.kind !== "group" && sprite.born <= last;
    const delay = animate ? (Math.max(0, moving.indexOf(sprite)) / (moving.length || 1)) * STAGGER : null;
    const [box, value] = places(sprite, early);
    sprite.shown = sprite.born <= step || early;
    classes.toggle("hidden", !sprite.shown);
    classes.toggle("lit", lit.has(item));
    classes.toggle("grouped", step >= GROUP && Boolean(sprite.slot));
    classes.toggle("chosen", sprite.item === chosen);
    if (sprite.state) classes.toggle(sprite.state, step >= (item.kind === "record" ? MAP : REDUCE));
    sprite.ghost?.classList.toggle("hidden", sprite.shown);
    move(sprite.box, box, delay);
    if (sprite.value) move(sprite.value, value, delay);
  }
}

function renderLinks(lit, animate) {
  for (const link of links) {
    const { from, to, element } = link;
    const on = lit.has(run.items[from.item]) && lit.has(run.items[to.item]);
    const path = linkPath(link, on);
    // A link whose pair has moved comes back once the pair has landed.
    if (animate && !calm.matches && to.born < step && path !== element.getAttribute("d")) {
      element.animate([{ opacity: 0 }, { opacity: 0, offset: 0.7 }, {}], TRAVEL * 1.4);
    }
    element.setAttribute("d", path);
    element.classList.toggle("hidden", !(from.shown && to.shown));
    element.classList.toggle("current", to.born === step);
    element.classList.toggle("lit", on);
  }
}

function render(animate) {
  const lit = chosen === null ? new Set() : lineage(run.items[chosen]);
  stage.classList.toggle("choosing", chosen !== null);
  renderSprites(lit, animate);
  renderLinks(lit, animate);
  for (const panel of run.panels) {
    panel.label.textContent = latest(panel.tally, step) ?? "";
    panel.element.classList.toggle("failed", panel.failed !== null && step >= panel.failed);
  }
  tabs.forEach((tab, number) => {
    tab.classList.toggle("passed", number <= step);
    if (number === step) tab.setAttribute("aria-current", "step");
    else tab.removeAttribute("aria-current");
  });
  byId("sentence").textContent = spell(run.sentences[step]);
  byId("sentence").className = run.failed && step === last ? "failed" : "";
  byId("status").textContent = spell(describe(lit));
  byId("status").className = chosen === null ? "" : "chosen";
}

function choose(item) {
  chosen = item;
  render(false);
}

function go(target) {
  step = Math.max(0, Math.min(last, target));
  render(true);
}

const travelling = () => document.getAnimations().filter((animation) => animation.id);

function setPlaying(playing) {
  clearInterval(timer);
  timer = playing ? setInterval(advance, PAUSE) : null;
  byId("play").textContent = playing ? "Pause" : "Play";
}

function advance() {
  go(step === last ? 0 : step + 1);
  if (step === last) setPlaying(false);
}

// Pausing stops the pairs in mid-air, and playing lets them go on.
function togglePlay() {
  const held = travelling().filter((animation) => animation.playState === "paused");
  setPlaying(timer === null);
  if (timer === null) travelling().forEach((animation) => animation.pause());
  else if (held.length) held.forEach((animation) => animation.play());
  else advance();
}

function jump(target) {
  setPlaying(false);
  travelling().forEach((animation) => animation.play());
  go(target);
}

function onKey(event) {
  const { target } = event, onSprite = target.closest(".sprite");
  const press = () => (onSprite ? onSprite.onclick(event) : togglePlay());
  const action = {
    ArrowRight: () => jump(step + 1),
    ArrowLeft: () => jump(step - 1),
    Home: () => jump(0),
    End: () => jump(last),
    Escape: () => choose(null),
    Enter: onSprite && press,
    " ": !target.matches("button") && press,
  }[event.key];
  if (!action || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  action();
}

for (const item of run.items) {
  item.to = [];
  item.parents = item.from.map((number) => run.items[number]);
  for (const parent of item.parents) parent.to.push(item);
}
drawPanels();
const underlay = add(stage, "g");
for (const sprite of run.sprites) drawSprite(sprite, underlay);
const links = run.items
  .filter((item) => item.kind !== "group")
  .flatMap(({ sprite, parents }) =>
    parents.map((parent) => ({
      from: parent.sprite,
      to: sprite,
      element: add(underlay, "path", { class: "link hidden", style: paint(sprite) }),
    })),
  );
const tabs = run.steps.map((name, number) => {
  const tab = byId("steps").appendChild(document.createElement("button"));
  tab.textContent = name;
  tab.disabled = number > last;
  tab.className = run.failed && number === last ? "failed" : "";
  tab.onclick = () => jump(number);
  return tab;
});
byId("note").textContent = run.note;
byId("back").onclick = () => jump(step - 1);
byId("next").onclick = () => jump(step + 1);
byId("play").onclick = togglePlay;
stage.onclick = () => choose(null);
document.onkeydown = onKey;
// A clicked button gives up the focus, so that space goes on meaning play.
document.onclick = (event) => event.detail && event.target.closest("button")?.blur();
render(false);
