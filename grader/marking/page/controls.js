// What the keys and the buttons do.

const undoable = [];
const SETTINGS = ["marker", "share", "shares"];

/** Every edit passes through here. All that is typed into one `box` is undone together. */
function change(edits, edit, before, box) {
  if (!box || undoable.at(-1)?.box !== box) {
    undoable.push({ edits, before, box, part: view.part, answer: view.answer });
  }
  write(edits, edit);
}

function write(edits, edit) {
  edits.write(edit, $("marker").value.trim());
  stored.unsaved = true;
  store();
  drawMarks();
}

function editMark(changes, box) {
  const students = studentsOf(view.answer).map((student) => student.id);
  const works = studentsOf(view.answer).map((student) => student.work);
  const before = { ...markOf(view.part, view.answer), students, works };
  change(marks, { ...before, ...changes }, before, box);
}

function editItem(id, changes, box) {
  const unmade = { part: view.part.id, id, text: "", share: 0, order: Date.now() };
  const before = items.get(view.part.id, id) ?? unmade;
  change(items, { ...before, ...changes }, before, box);
}

function toggle(id) {
  const given = markOf(view.part, view.answer).items;
  const standsAlone = (each) => each === NONE || each === FULL;
  const others = standsAlone(id) ? [] : given.filter((each) => !standsAlone(each));
  if (given.includes(id)) editMark({ items: given.filter((each) => each !== id) });
  else editMark({ items: [...others, id], ...(standsAlone(id) && { adjustment: 0 }) });
  drawFields();
}

function removeItem(item) {
  const holders = countOf(
    view.part.answers.filter((each) => markOf(view.part, each).items.includes(item.id)),
  );
  if (holders && !confirm(`Remove it from the ${holders} who have it?`)) return;
  editItem(item.id, { text: "" });
  drawEditor();
}

function settle(edits, edit) {
  write(edits, edit);
  showPart(view.part, view.answer.id);
}

function undo() {
  const last = undoable.pop();
  if (!last) return;
  write(last.edits, last.before);
  if (last.part === view.part && view.listed.includes(last.answer)) showAnswer(last.answer);
  else showPart(last.part, last.answer.id);
  drawEditor();
}

/** Pass on a box's points as a share of the part's. More than all of them is a slip: 20 for 2.0. */
function withShare(box, use) {
  Object.assign(box, { min: -view.part.scale, max: view.part.scale });
  if (box.validity.valid) return use(Number(box.value) / view.part.scale);
  if (box.validity.badInput) return; // a sign, with its number still to come
  box.reportValidity();
  if (undoable.at(-1)?.box !== box) return;
  const { edits, before } = undoable.pop(); // take back the 2 that came before the 0
  write(edits, before);
}

function step(by) {
  const answer = view.listed[view.listed.indexOf(view.answer) + by];
  if (answer) showAnswer(answer);
}

function stepPart(by) {
  const part = DATA.parts[DATA.parts.indexOf(view.part) + by];
  if (part) showPart(part);
}

function nextUnmarked() {
  const here = view.listed.indexOf(view.answer) + 1;
  const onward = [...view.listed.slice(here), ...view.listed.slice(0, here)];
  const answer = onward.find((each) => !isDone(view.part, each));
  if (answer) return showAnswer(answer);
  const part = DATA.parts.find((each) => each.worth && shareOf(each).some((a) => !isDone(each, a)));
  $("filter").value = $("search").value = "";
  if (part) showPart(part);
  else if (DATA.parts.some((each) => disputedItems(each).length))
    say("Markers changed a rubric differently: see the tab that has something to settle.");
  else
    say("All in your share that carries points is marked. Save your marks, and send in the file.");
}

function say(text) {
  Object.assign($("alert"), { textContent: text, hidden: !text });
}

function save() {
  saveFile($("marker").value.trim());
  drawStatus();
}

function toggleEditor() {
  view.isEditing = !view.isEditing;
  drawEditor();
  if (view.isEditing) $("items").querySelector("input")?.select();
}

function leaveBox() {
  document.querySelector("main").focus({ preventScroll: true });
}

const KEYS = {
  ArrowRight: () => step(1),
  j: () => step(1),
  ArrowLeft: () => step(-1),
  k: () => step(-1),
  "]": () => stepPart(1),
  "[": () => stepPart(-1),
  Enter: nextUnmarked,
  c: () => $("comment").focus(),
  a: () => $("adjustment").select(),
  i: () => $("new-text").focus(),
  e: toggleEditor,
  m: () => ($("question").open = $("solution").open = !$("question").open),
  o: () => $("whose").querySelector("a")?.click(),
  "/": () => $("search").select(),
  z: undo,
  "?": () => $("help").showModal(),
};

function actionFor(event) {
  const { key, target } = event,
    isCommand = (event.ctrlKey || event.metaKey) && !event.altKey;
  if ($("help").open || event.isComposing) return null;
  if (isCommand && key === "s") return save;
  if (key === "Escape") return () => (leaveBox(), view.isEditing && toggleEditor());
  if (target.matches("textarea, select, input:not([type=checkbox])")) {
    if (key !== "Enter" || target.matches("select, form *")) return null;
    if (isCommand) return () => (leaveBox(), nextUnmarked());
    return target.matches("#comment") ? null : () => (leaveBox(), view.isEditing && toggleEditor());
  }
  if (isCommand) return key === "z" ? undo : null;
  if (key === "Enter" && target.matches("button, a, summary")) return null;
  if (event.altKey && key.startsWith("Arrow")) return null;
  // By its place too: on some keyboards a digit needs Shift.
  const name = KEYS[key]
    ? key
    : /^Digit\d$/.test(event.code)
      ? event.code.at(-1)
      : key.length > 1
        ? key
        : key.toLowerCase();
  const item = view.answer && choices().find((each) => each.key === name);
  if (item) return () => event.repeat || toggle(item.id);
  return KEYS[name];
}

addEventListener("keydown", (event) => {
  const action = actionFor(event);
  if (!action) return;
  event.preventDefault();
  say("");
  action();
});

// After a click, Enter is to go on to the next answer, and not to press the same thing again.
addEventListener("click", (event) => {
  if (event.target.matches("main img")) event.target.classList.toggle("large");
  if (
    event.detail &&
    !document.activeElement.matches("dialog *, textarea, select, input:not([type=checkbox])")
  )
    leaveBox();
});
addEventListener("focusout", () => delete undoable.at(-1)?.box);
addEventListener("storage", (event) => {
  if (event.key !== stored.key || !event.newValue || !mergeSaved(JSON.parse(event.newValue).saved))
    return;
  stored.unsaved = true;
  showAnswer(view.answer);
  drawEditor();
});
addEventListener(
  "beforeunload",
  (event) => stored.unsaved && !stored.isWorking && event.preventDefault(),
);
addEventListener("pagehide", store);

const relist = () => showPart(view.part, view.answer?.id);
$("search").oninput = $("names").onchange = relist;
$("filter").onchange = () => (relist(), leaveBox());
for (const name of SETTINGS) {
  $(name).oninput = () => {
    stored.settings[name] = $(name).value;
    $("share").max = $("shares").value;
    relist();
    store();
  };
}
$("comment").oninput = () => editMark({ comment: $("comment").value.trim() }, $("comment"));
$("adjustment").oninput = () =>
  withShare($("adjustment"), (adjustment) => editMark({ adjustment }, $("adjustment")));
$("adjustment").onblur = () => view.answer && drawFields();
$("reuse").onchange = () => {
  editMark({ comment: `${$("comment").value.trim()}\n${$("reuse").value}`.trim() });
  drawFields();
  leaveBox();
};
$("start").onchange = () => editItem(START, { share: Number($("start").value) });
$("new-item").onsubmit = (event) => {
  event.preventDefault();
  const text = $("new-text").value.trim(),
    id = `${VISIT} ${Date.now()}`;
  if (!text) return;
  withShare($("new-points"), (share) => {
    // A rubric that starts by taking points off has to take them off full marks.
    if (share < 0 && !rubricOf(view.part).length && !view.part.isHeld)
      editItem(START, { share: 1 });
    editItem(id, { text, share });
    if (!view.isEditing) toggle(id);
    $("new-item").reset();
    drawEditor();
    leaveBox();
  });
};
$("files").onchange = async () => {
  const said = [];
  for (const file of $("files").files) said.push(await addFile(file));
  $("files").value = "";
  say(said.join("\n"));
  store();
  relist();
};
$("add-files").onclick = () => $("files").click();
$("save").onclick = save;
$("edit").onclick = toggleEditor;
$("previous").onclick = () => step(-1);
$("next").onclick = () => step(1);
$("next-unmarked").onclick = nextUnmarked;
$("show-help").onclick = () => $("help").showModal();

restore();
for (const name of SETTINGS) $(name).value = stored.settings[name] ?? $(name).value;
showPart(
  DATA.parts.find((part) => part.id === stored.settings.part) ?? view.part,
  stored.settings.answer,
);
leaveBox(); // so that the up and down keys scroll the answer
store();
