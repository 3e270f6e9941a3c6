// Draw a scene as SVG, and move it from step to step.
const TRAVEL = 1100, STAGGER = 700;
const calm = matchMedia("(prefers-reduced-motion: reduce)");

function add(parent, tag, attributes = {}, text = "") {
  const element = document.createElementNS(parent.namespaceURI, tag);
  for (const name in attributes) element.setAttribute(name, attributes[name]);
  element.textContent = spell(text);
  return parent.appendChild(element);
}

// The entry of the latest step so far, in a table keyed by step.
const latest = (table, now) => table[Object.keys(table).findLast((key) => key <= now)];

function paint(node) {
  const [colour, on, line] = run.colours[node?.key?.colour ?? 0];
  return `--colour:${colour};--on:${on};--line:${line}`;
}

// Slide along the same S-curve as the links.
function move(box, [x, y], delay, sorting) {
  const target = `translate(${x}px, ${y}px)`;
  if (box.target === target) return;
  const now = delay === null || calm.matches ? null : new DOMMatrix(getComputedStyle(box).transform);
  box.style.transform = box.target = target;
  box.motion?.cancel();
  if (!now) return;
  // Pairs on their way down swing aside, so as not to hide those on their way up.
  const swing = sorting ? Math.max(0, Math.min(130, 1.5 * (y - now.f))) : 0;
  const frames = Array.from({ length: 13 }, (_, frame) => {
    const t = frame / 12, across = t * (1.5 - 1.5 * t + t * t), down = t * t * (3 - 2 * t);
    const left = now.e + (x - now.e) * across + swing * Math.sin(Math.PI * t);
    return { transform: `translate(${left}px, ${now.f + (y - now.f) * down}px)` };
  });
  box.motion = box.animate(frames, { id: "move", duration: TRAVEL, delay, easing: "ease-in-out", fill: "backwards" });
}

class Stage {
  constructor(svg, scene, onPress) {
    this.scene = scene;
    svg.replaceChildren();
    svg.setAttribute("viewBox", `-1 0 ${scene.width + 2} ${scene.height}`);
    svg.style.cssText = `width:${(scene.width + 2) * scene.zoom}px;height:${scene.height * scene.zoom}px`;
    this.world = add(svg, "g", { id: "world" });
    this.drawPanels();
    const underlay = add(this.world, "g");
    for (const link of scene.links) link.element = add(underlay, "path", { class: "link", style: paint(link.to.node) });
    for (const sprite of scene.sprites) this.drawSprite(sprite, underlay, onPress);
  }

  drawPanels() {
    const { job, columns, panels } = this.scene, pair = job.mapOnly ? "Output" : "Pairs";
    const headings = { record: "Records", pair, combined: "Combined", inbox: "Reducer's input", output: "Output" };
    for (const [name, x] of Object.entries(columns.x)) add(this.world, "text", { x, y: 10, class: "heading" }, headings[name]);
    for (const panel of panels) {
      const { x, y, w, h } = panel;
      panel.element = add(this.world, "g", { class: "panel" });
      add(panel.element, "rect", { x, y, width: w, height: h, rx: 7 });
      panel.title = add(panel.element, "text", { y: y + 13, class: "name" }, panel.name);
      panel.label = add(panel.element, "text", { y: y + 13, class: "tally" });
    }
  }

  drawBox(sprite, lines, width, solid) {
    const box = add(sprite.element, "g", { class: solid ? "part solid" : "part" });
    const centred = solid || sprite.look === "pair" || sprite.look === "mark";
    add(box, "rect", { width, height: sprite.h, rx: 4 });
    lines.forEach((line, row) => {
      const y = sprite.h / 2 + (row - (lines.length - 1) / 2) * 14.5;
      add(box, "text", centred ? { x: width / 2, y, "text-anchor": "middle" } : { x: 6, y }, line);
    });
    return box;
  }

  drawSprite(sprite, ghosts, onPress) {
    const { node, look, lines, w, h } = sprite, { key, value } = this.scene.columns;
    sprite.born = Number(Object.keys(sprite.at)[0]);
    sprite.element = add(this.world, "g", { class: `sprite ${look}`, style: paint(node), role: "button", tabindex: 0 });
    sprite.element.press = () => onPress(sprite);
    if (look === "pair") sprite.value = this.drawBox(sprite, sprite.valueLines, value, false);
    sprite.box = look === "pair" ? this.drawBox(sprite, lines, key, true) : this.drawBox(sprite, lines, w, look === "key");
    add(sprite.element, "title", {}, node ? title(node, 300) : `Not drawn: ${lines[0]}`);
    if (!node || look === "remark") return;
    sprite.element.dataset.kind = sprite.shuffled ? "shuffled" : node.kind;
    sprite.element.classList.toggle("closing", Boolean(node.closing));
    if (look === "key" || sprite.born > this.scene.job.last) return;
    const [x, y] = sprite.at[sprite.born];
    sprite.ghost = add(ghosts, "rect", { x, y, width: w, height: h, rx: 4, class: "ghost" });
  }

  show(step, chosen, lit, animate) {
    const left = this.scene.camera(step);
    this.world.style.transform = `translateX(${-left}px)`;
    this.world.classList.toggle("choosing", chosen !== null);
    this.showSprites(step, chosen, lit, animate, left);
    this.showLinks(step, lit, animate);
    for (const panel of this.scene.panels) this.showPanel(panel, step, left);
  }

  // A heading stays within what the screen shows of its panel, and drops counts if it must.
  showPanel(panel, step, left) {
    const start = Math.max(panel.x, left) + PAD, stop = Math.min(panel.x + panel.w, left + this.scene.width) - PAD;
    const room = stop - start - 7.6 * panel.name.length, counts = (latest(panel.tally, step) ?? "").split(" → ");
    while (counts.length && 6.6 * counts.join(" → ").length > room) counts.shift();
    panel.title.setAttribute("x", start);
    panel.title.classList.toggle("hidden", room < 0);
    panel.label.setAttribute("x", stop);
    panel.label.textContent = counts.join(" → ");
    panel.element.classList.toggle("failed", Boolean(panel.failed) && step >= STEPS.indexOf(panel.failed));
  }

  showSprites(step, chosen, lit, animate, left) {
    const { sprites, job, columns, width } = this.scene;
    const moving = sprites.filter((sprite) => sprite.born === step && sprite.node && step !== GROUP);
    for (const sprite of sprites) {
      const { node, born } = sprite, classes = sprite.element.classList;
      const on = node ? lit.has(node) : chosen !== null && sprite.hides().some((each) => lit.has(each));
      // What a chosen thing leads to is shown ahead of its step.
      const early = on && born > step && born <= job.last && Boolean(sprite.ghost);
      const grouped = step >= GROUP && Boolean(sprite.slot);
      const at = grouped ? sprite.group.at[GROUP] : (latest(sprite.at, early ? born : step) ?? sprite.origin ?? sprite.at[born]);
      const delay = animate ? (Math.max(0, moving.indexOf(sprite)) / (moving.length || 1)) * STAGGER : null;
      sprite.shown = early || (born <= step && !(step >= sprite.until));
      classes.toggle("hidden", !sprite.shown || at[0] < left || at[0] >= left + width - PAD);
      classes.toggle("lit", on);
      classes.toggle("grouped", grouped);
      classes.toggle("chosen", node === chosen);
      if (node?.state) classes.toggle(node.state, step >= (node.kind === "record" ? MAP : REDUCE));
      sprite.ghost?.classList.toggle("hidden", sprite.shown);
      move(sprite.box, at, delay, step === SORT);
      if (sprite.value) move(sprite.value, grouped ? sprite.slot : [at[0] + columns.key, at[1]], delay, step === SORT);
    }
  }

  showLinks(step, lit, animate) {
    for (const { from, to, born, paths, element } of this.scene.links) {
      const path = latest(paths, Math.max(step, born));
      // A link whose pair has moved comes back once the pair has landed.
      if (animate && !calm.matches && born < step && path !== element.getAttribute("d")) {
        element.animate([{ opacity: 0 }, { opacity: 0, offset: 0.7 }, {}], TRAVEL * 1.4);
      }
      element.setAttribute("d", path);
      element.classList.toggle("hidden", !(from.shown && to.shown));
      element.classList.toggle("current", born === step);
      element.classList.toggle("lit", lit.has(from.node) && lit.has(to.node));
    }
  }
}
