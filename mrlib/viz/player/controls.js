// The buttons, the keys and the lists, and the state that they change.
const PAUSE = 3800, MOST_LISTED = 200;
const byId = (id) => document.getElementById(id);
const embedded = location.href === "about:srcdoc";
let run, job, step, stage, chosen = null, lit = new Set(), timer = null;

function button(parent, text, onclick, attributes = {}) {
  return Object.assign(add(parent, "button", attributes, text), { onclick });
}

// In a notebook the frame takes the height that it needs. A page of its own fits the window.
function measureScreen() {
  const { clientWidth, clientHeight } = byId("room"), narrow = innerWidth < 760;
  const width = Math.max(260, clientWidth - 4); // a notebook may load the frame before showing it
  const most = Math.max(1, Math.min(embedded ? 1.1 : 2.2, width / 920));
  const least = narrow ? 1 : Math.max(1, Math.min(most, clientHeight / 640));
  const zooms = [0, 1, 2, 3, 4].map((notch) => most - ((most - least) * notch) / 4);
  const inNotebook = narrow ? 680 : 560;
  return { width, narrow, zooms: [...new Set(zooms)], height: embedded ? inNotebook : clientHeight };
}

function layOut() {
  const counters = job.counters && `Counters, when the job ends: ${job.counters}`;
  byId("counters").textContent = byId("counters").title = spell(counters);
  byId("steps").replaceChildren();
  for (const at of job.steps) {
    const tab = button(byId("steps"), STEPS[at], () => jump(job, at), { "data-step": at });
    tab.disabled = at > job.last;
    tab.classList.toggle("failed", job.failed && at === job.last);
  }
  stage = new Stage(byId("stage"), bestScene(job, measureScreen(), chosen, lit), press);
  render(false);
  askForHeight();
}

function askForHeight() {
  if (embedded) parent.postMessage({ height: document.body.offsetHeight }, "*");
}

function note() {
  const { nodes, whole } = stage.scene, count = (kind) => ofKind(nodes, kind).filter((node) => !node.closing).length;
  const [records, pairs] = [counted(job.records, "record"), counted(job.pairs, "pair")];
  if (whole) return "";
  return `Drawn: ${count("record")} of ${records}, ${count("pair")} of ${pairs}. Counts are for the whole run.`;
}

function render(animate) {
  const { scene } = stage, failing = job.failed && step === job.last;
  stage.show(step, chosen, lit, animate);
  for (const tab of byId("steps").children) {
    tab.classList.toggle("passed", tab.dataset.step <= step);
    tab.setAttribute("aria-current", tab.dataset.step == step && "step");
  }
  [...byId("jobs").children].forEach((tab, at) => tab.setAttribute("aria-pressed", at === job.position));
  byId("sentence").textContent = spell(`${job.sentences[step]} ${failing ? "" : example(scene, STEPS[step])}`.trim());
  byId("sentence").className = failing ? "failed" : "";
  byId("status").textContent = chosen ? spell(describe(chosen, scene, lit, scene.narrow ? 32 : 60)) : "";
  byId("note").textContent = note();
  byId("details").hidden = !chosen;
  byId("earlier").hidden = !chosen || !job.position || job.position > chosen.job.position;
  byId("earlier").textContent = `Back to job ${job.number - 1}`;
}

function choose(node) {
  [chosen, lit] = [node, lineage(node)];
  render(false);
}

function press(sprite) {
  if (sprite.node) return choose(sprite.node === chosen ? null : sprite.node);
  const nodes = sprite.hides();
  list([[`Not drawn here. ${job.whole ? "Choose one to follow it." : EXCERPT}`, nodes]]);
}

const EXCERPT = "This page holds only part of so large a run; to_frame() has all of it.";

// Draw the job afresh around a node, which may not have been on the stage.
function follow(node) {
  closeList();
  setPlaying(false);
  [chosen, lit, job] = [node, lineage(node), node.job];
  const own = { record: MAP, pair: MAP, combined: COMBINE }[node.kind];
  step = Math.min(job.last, (stage.scene.narrow && own) || REDUCE);
  layOut();
}

function list(sections, text = "") {
  const box = byId("entries");
  box.replaceChildren();
  if (text) add(box, "pre", {}, text);
  if (text.includes("…")) add(box, "p", {}, "Where … marks a cut, to_frame() has the rest.");
  for (const [heading, nodes] of sections) {
    add(box, "p", {}, heading);
    const label = (node) => (run.jobs.length > 1 ? `job ${node.job.number}: ` : "") + title(node, 200);
    for (const node of nodes.slice(0, MOST_LISTED)) button(box, label(node), () => follow(node), { style: paint(node) });
    if (nodes.length > MOST_LISTED) add(box, "p", {}, `And ${number(nodes.length - MOST_LISTED)} more, which Find can reach.`);
  }
  byId("list").hidden = false;
  box.scrollTop = 0;
}

function closeList() {
  byId("list").hidden = true;
  byId("find").value = "";
  document.activeElement.blur();
}

function find() {
  const query = byId("find").value;
  if (!query.trim()) return void (byId("list").hidden = true);
  const found = search(query, job), partial = run.jobs.some((each) => !each.whole);
  list([[`${found.length ? "Choose one to follow it." : "Nothing matches."} ${partial ? EXCERPT : ""}`, found]]);
}

function details() {
  const related = (each, kind) => ofKind(each.nodes, kind).filter((node) => lit.has(node) && node !== chosen);
  const sections = run.jobs.flatMap((each) => {
    const of = run.jobs.length > 1 ? ` of job ${each.number}` : "", some = each.whole ? "" : " that this page holds";
    return [
      [`Its records${of}${some}:`, related(each, "record")],
      [`Its outputs${of}${some}:`, related(each, each.mapOnly ? "pair" : "output")],
    ];
  });
  list(sections.filter(([, nodes]) => nodes.length), fullText(chosen));
}

function go(target, at) {
  const same = target === job;
  [job, step] = [target, at];
  if (same) render(true);
  else layOut();
}

// The job and the step that lie so many steps on, through the whole chain.
function along(distance) {
  const all = run.jobs.flatMap((each) => each.steps.filter((at) => at <= each.last).map((at) => [each, at]));
  const now = all.findIndex(([each, at]) => each === job && at === step);
  return all[Math.max(0, Math.min(all.length - 1, now + distance))];
}

const atEnd = () => job === run.jobs.at(-1) && step === job.last;
const travelling = () => document.getAnimations().filter((animation) => animation.id);

function setPlaying(playing) {
  clearInterval(timer);
  timer = playing ? setInterval(advance, PAUSE) : null;
  byId("play").textContent = playing ? "Pause" : "Play";
}

function advance() {
  go(...along(atEnd() ? -Infinity : 1));
  if (atEnd()) setPlaying(false);
}

// Pausing stops the pairs in mid-air, and playing lets them go on.
function togglePlay() {
  const held = travelling().filter((animation) => animation.playState === "paused");
  setPlaying(timer === null);
  if (timer === null) travelling().forEach((animation) => animation.pause());
  else if (held.length) held.forEach((animation) => animation.play());
  else advance();
}

function jump(target, at) {
  setPlaying(false);
  travelling().forEach((animation) => animation.play());
  go(target, at);
}

// The frame's own listener, in embed.js, hands the keyboard on to the notebook.
function leave({ key, shiftKey, ctrlKey, metaKey, altKey }) {
  document.activeElement.blur();
  if (embedded) parent.postMessage({ key: { key, shiftKey, ctrlKey, metaKey, altKey } }, "*");
}

function escape(event) {
  if (!byId("list").hidden) return closeList();
  choose(null);
  leave(event);
}

function onKey(event) {
  const { target, key } = event, modified = event.altKey || event.ctrlKey || event.metaKey;
  const typing = { Enter: () => byId("list").hidden || byId("entries").querySelector("button")?.click() };
  const playing = {
    ArrowRight: () => jump(...along(1)),
    ArrowLeft: () => jump(...along(-1)),
    Home: () => jump(...along(-Infinity)),
    End: () => jump(...along(Infinity)),
    Enter: target.press,
    " ": !target.matches("button") && togglePlay,
    "/": () => byId("find").focus(),
  };
  let action = !modified && { Escape: escape, ...(target.matches("input") ? typing : playing) }[key];
  if (key === "Enter" && (modified || event.shiftKey)) action = leave;
  if (!action) return;
  event.preventDefault();
  action(event);
}

async function start() {
  run = await unpack(byId("trace").textContent);
  connect(run);
  for (const each of run.jobs.length > 1 ? run.jobs : []) {
    const tab = button(byId("jobs"), `Job ${each.number}`, () => jump(each, chosen ? each.last : SPLIT), { title: each.name });
    if (run.jobs.length <= 4) add(tab, "span", {}, `: ${each.name}`);
  }
  byId("back").onclick = () => jump(...along(-1));
  byId("next").onclick = () => jump(...along(1));
  byId("earlier").onclick = () => jump(run.jobs[job.position - 1], run.jobs[job.position - 1].last);
  byId("play").onclick = togglePlay;
  byId("details").onclick = details;
  byId("close").onclick = closeList;
  byId("find").oninput = find;
  byId("stage").onclick = ({ target }) => (target.closest(".sprite")?.press ?? (() => choose(null)))();
  document.onkeydown = onKey;
  onmessage = askForHeight;
  // A clicked button gives up the focus, so that space goes on meaning play.
  document.onclick = (event) => event.detail && event.target.closest("button")?.blur();
  job = run.jobs.find((each) => each.failed) ?? run.jobs[0];
  step = job.failed ? job.last : SPLIT;
  // A phone's keyboard changes the height while the student types.
  let width = innerWidth;
  onresize = () => {
    if (width !== innerWidth || !(embedded || document.activeElement === byId("find"))) layOut();
    width = innerWidth;
  };
  // A frame that loads out of sight has its width, but its contents have none until it is shown.
  let room = byId("room").clientWidth;
  new ResizeObserver(() => {
    if (!room && byId("room").clientWidth) requestAnimationFrame(layOut);
    room = byId("room").clientWidth;
  }).observe(byId("room"));
  layOut();
}

document.body.classList.toggle("embedded", embedded);
start();
