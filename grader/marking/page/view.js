// Draws the page from the marks. Only DATA's pieces and prompts, made safe in Python, are HTML.

const $ = (id) => document.getElementById(id);
const view = { part: DATA.parts[0], answer: undefined, listed: [], isEditing: false };

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function button(onclick, state, ...children) {
  const made = element("button", { onclick }, ...children);
  for (const [name, value] of Object.entries(state)) made.setAttribute(name, value);
  return made;
}

const rounded = (points) => Math.round((points + 1e-9) * 100) / 100;
const signed = (points) => (points < 0 ? "−" : "+") + Math.abs(rounded(points));
const htmlOf = (pieces) => pieces.map((number) => DATA.pieces[number]).join("");
const studentsOf = (answer) => answer.students.map((number) => DATA.students[number]);
const nameOf = ({ id, name }) => (name && name !== id ? `${name} (${id})` : id);
const countOf = (answers) => answers.reduce((sum, answer) => sum + answer.students.length, 0);

/** This marker's answers: an even slice, which a late submission shifts by one at most. */
function shareOf(part) {
  const shares = Math.max(1, Math.trunc($("shares").value));
  const share = Math.min(shares, Math.max(1, Math.trunc($("share").value)));
  const edge = (number) => Math.ceil((part.answers.length * number) / shares);
  return part.answers.slice(edge(share - 1), edge(share));
}

function textOf(answer) {
  if (answer.text === undefined) {
    const words = answer.pieces
      .map((number) => DATA.pieces[number])
      .filter((html) => !html.startsWith("<img"));
    const holder = element("template", { innerHTML: words.join(" ") }).content;
    for (const ours of holder.querySelectorAll(".notice")) ours.remove();
    answer.text = holder.textContent.replace(/\s+/g, " ").trim();
  }
  return answer.text;
}

/** Students sign their work. An id that could be a plain word is left, as it may be one. */
function withoutNames(text, answer) {
  if ($("names").checked) return text;
  answer.signatures ??= studentsOf(answer)
    .flatMap(({ id, name }) => {
      const words = name.split(/[\s,]+/);
      const forms = [id, name, words.join(" "), [...words.slice(1), words[0]].join(" ")];
      return forms.filter((form) => form.length > 4 && /[\d\s@]/.test(form));
    })
    .map((form) => form.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"))
    .join("|");
  return answer.signatures ? text.replace(new RegExp(answer.signatures, "giu"), "[name]") : text;
}

function passesFilter(answer) {
  const { part } = view,
    filter = $("filter").value,
    mark = markOf(part, answer);
  const wanted = $("search").value.trim().toLowerCase();
  if (wanted) {
    const names = $("names").checked ? studentsOf(answer).map(nameOf) : [];
    if (![textOf(answer), mark.comment, ...names].join(" ").toLowerCase().includes(wanted))
      return false;
  }
  if (filter === "unmarked") return !isDone(part, answer);
  if (filter === "disputed") return isDisputed(part, answer);
  if (filter === "commented") return mark.comment !== "";
  return !filter.startsWith("item ") || mark.items.includes(filter.slice(5));
}

/** List a question's answers. The list stays as it is while they are marked. */
function showPart(part, wanted) {
  if (part !== view.part) $("filter").value = $("search").value = "";
  view.part = part;
  view.listed = shareOf(part).filter(passesFilter);
  $("prompt").innerHTML = part.prompt;
  $("model").innerHTML = htmlOf(part.model);
  $("solution").hidden = !part.model.length;
  $("worthless").hidden = part.worth > 0;
  $("list").replaceChildren(...view.listed.map(listRow));
  if (!view.listed.length) $("list").append(element("p", { className: "soft" }, "No answers."));
  const first = view.listed.find((answer) => !isDone(part, answer)) ?? view.listed[0];
  showAnswer(view.listed.find((answer) => answer.id === wanted) ?? first);
  drawEditor();
}

function listRow(answer) {
  const excerpt =
    withoutNames(textOf(answer).slice(0, 120), answer) ||
    (answer.pieces.length ? "(a picture)" : "(blank)");
  const label = $("names").checked ? studentsOf(answer).map(nameOf).join(", ") : excerpt;
  const size = answer.students.length > 1 ? `×${answer.students.length}` : "";
  const parts = [element("span", {}, label), element("small", {}, size), element("b")];
  return button(() => showAnswer(answer), { tabindex: -1 }, ...parts);
}

function showAnswer(answer) {
  view.answer = answer;
  $("work").hidden = $("panel").hidden = !answer;
  if (answer) {
    $("answer").innerHTML = htmlOf(answer.pieces) || '<p class="soft">Left blank.</p>';
    const texts = document.createTreeWalker($("answer"), NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) texts.currentNode.data = withoutNames(texts.currentNode.data, answer);
    drawHeading(answer);
    drawFields();
    document.querySelector("main").scrollTop = 0;
    const row = $("list").children[view.listed.indexOf(answer)];
    if (innerWidth > 720) row.scrollIntoView({ block: "nearest" });
  }
  Object.assign(stored.settings, { part: view.part.id, answer: answer?.id });
  drawMarks();
}

function drawHeading(answer) {
  const students = studentsOf(answer),
    isGroup = students.length > 1;
  const links = students.map((student, number) => {
    const anonymous = isGroup ? `${number ? "" : "Notebooks: "}${number + 1}` : "Whole notebook";
    const href = `${student.notebook}#${encodeURIComponent(view.part.id)}`;
    return element(
      "a",
      { href, target: "_blank" },
      $("names").checked ? nameOf(student) : anonymous,
    );
  });
  const size = isGroup ? `, given by ${students.length} students` : "";
  $("whose").replaceChildren(
    `Answer ${view.listed.indexOf(answer) + 1} of ${view.listed.length}${size}`,
    ...links,
  );
  $("notices").replaceChildren(...noticesOn(answer).map(notice));
}

function notice(text) {
  const pieces = text.split(/`([^`]+)`/);
  const marked = pieces.map((piece, number) => (number % 2 ? element("code", {}, piece) : piece));
  return element("p", { className: "notice" }, ...marked);
}

function noticesOn(answer) {
  const { part } = view,
    notices = [];
  if (answer.cause) notices.push(withoutNames(answer.cause, answer));
  if (answer.elsewhere) {
    const whom = isMarkedElsewhere(answer) ? "This has" : `${answer.elsewhere.length} of them have`;
    notices.push(
      `${whom} a mark from a spreadsheet, which stands: ${[...new Set(answer.elsewhere)].join(", ")}.`,
    );
  }
  const ids = studentsOf(answer).map((student) => student.id);
  const earlier = [...marks.of(part.id).values()]
    .flat()
    .find((mark) => mark.students.some((id) => ids.includes(id)));
  if (earlier && !marks.get(part.id, answer.id)) {
    notices.push(
      `This has changed since it was marked, so the mark no longer counts. It was: ${described(earlier)}`,
    );
  }
  return notices;
}

function described(mark) {
  const given = mark.items.map((id) => view.part.texts[id] ?? items.get(mark.part, id)?.text);
  const adjustment = mark.adjustment
    ? `adjusted by ${signed(mark.adjustment * view.part.scale)}`
    : "";
  return (
    [...given, adjustment, mark.comment && `“${mark.comment}”`].filter(Boolean).join("; ") ||
    "no mark"
  );
}

function drawFields() {
  const mark = markOf(view.part, view.answer);
  $("comment").value = mark.comment;
  $("adjustment").value = rounded(mark.adjustment * view.part.scale) || "";
}

/** All that a change of a mark can alter, but no box that is being typed in. */
function drawMarks() {
  const { part, answer } = view;
  $("parts").replaceChildren(...DATA.parts.map(partTab));
  view.listed.forEach((listed, number) => {
    const row = $("list").children[number],
      score = scoreOf(part, listed);
    const done = isDone(part, listed) ? "✓" : "";
    const label = isDisputed(part, listed) ? "?" : score === null ? done : String(rounded(score));
    if (row.lastChild.textContent !== label) row.lastChild.textContent = label;
    if ((row.getAttribute("aria-current") === "true") !== (listed === answer))
      row.setAttribute("aria-current", listed === answer);
  });
  drawStatus();
  drawFilter();
  if (!answer) return;
  const score = scoreOf(part, answer);
  $("score").textContent = `${score === null ? "–" : rounded(score)} of ${rounded(part.scale)}`;
  drawRubric();
  drawRivals();
  const comments = new Set(part.answers.map((each) => markOf(part, each).comment).filter(Boolean));
  const options = [...comments].map((comment) => new Option(comment.slice(0, 70), comment));
  $("reuse").replaceChildren(new Option("Add an earlier comment…", ""), ...options);
  $("reuse").hidden = !comments.size;
}

function partTab(part) {
  const share = shareOf(part),
    done = share.filter((answer) => isDone(part, answer)).length;
  const disputes =
    disputedItems(part).length + part.answers.filter((answer) => isDisputed(part, answer)).length;
  const notes = [
    `${done}/${share.length}`,
    disputes && `${disputes} to settle`,
    !part.worth && "no points",
  ];
  const progress = element("small", {}, notes.filter(Boolean).join(" · "));
  const title = part.isHeld ? `Held: ${part.id}` : part.id;
  return button(() => showPart(part), { "aria-current": part === view.part }, title, progress);
}

function drawStatus() {
  const kept = stored.isWorking
    ? "Kept in this browser, not yet in a file"
    : "This browser keeps nothing: save before you close";
  $("status").textContent = stored.unsaved ? kept : "";
}

function drawFilter() {
  const chosen = $("filter").value;
  const fixed = {
    "": "All answers",
    unmarked: "Not yet marked",
    commented: "With a comment",
    disputed: "Markers disagree",
  };
  const byItem = choices().map((item) => [`item ${item.id}`, `With: ${item.text.slice(0, 60)}`]);
  const options = [...Object.entries(fixed), ...byItem];
  $("filter").replaceChildren(
    ...options.map(([value, text]) => new Option(text, value, false, value === chosen)),
  );
}

/** The rubric's items and the two that every rubric has, each with its key. */
function choices() {
  const { part, answer } = view;
  const own = rubricOf(part).map((item, number) => ({
    ...item,
    key: number < 9 ? String(number + 1) : "",
    points: signed(item.share * part.scale),
  }));
  return [
    ...own,
    { id: NONE, key: "0", text: part.texts[NONE], points: String(rounded(answer?.graded ?? 0)) },
    { id: FULL, key: "f", text: part.texts[FULL], points: String(rounded(part.scale)) },
  ];
}

function drawRubric() {
  const { part, answer } = view,
    focused = [...$("rubric").children].indexOf(document.activeElement);
  const rows = choices().map((item) => {
    const holders = countOf(
      part.answers.filter((each) => markOf(part, each).items.includes(item.id)),
    );
    return button(
      () => toggle(item.id),
      { "aria-pressed": markOf(part, answer).items.includes(item.id) },
      element("kbd", {}, item.key || " "),
      element("span", {}, item.text),
      element("b", { className: item.share < 0 ? "loss" : "" }, item.points),
      element("small", { title: "Students who have it" }, holders ? `×${holders}` : ""),
    );
  });
  $("rubric").replaceChildren(...rows);
  rows[focused]?.focus();
}

function drawRivals() {
  const { part, answer } = view;
  const dispute = (title, edits, versions, describe) => {
    const choice = (edit) =>
      button(() => settle(edits, edit), {}, `${edit.by || "A marker"}: ${describe(edit)}`);
    return element(
      "div",
      { className: "notice" },
      `${title} Choose what stands.`,
      ...versions.map(choice),
    );
  };
  const ofItem = (item) => {
    if (item.id === START) return item.share ? "count down from full marks" : "count up from 0";
    return item.text ? `${item.text} (${signed(item.share * part.scale)})` : "removed";
  };
  const shown = disputedItems(part).map((versions) =>
    dispute("Markers changed the rubric differently.", items, versions, ofItem),
  );
  if (isDisputed(part, answer)) {
    const ofMark = (mark) => `${rounded(scoreOf(part, answer, mark) ?? 0)}, ${described(mark)}`;
    shown.push(
      dispute("This was marked twice.", marks, marks.versions(part.id, answer.id), ofMark),
    );
  }
  $("rivals").replaceChildren(...shown);
}

function drawEditor() {
  const { part, isEditing } = view;
  $("edit").setAttribute("aria-pressed", isEditing);
  $("editor").hidden = !isEditing;
  $("rubric").hidden = isEditing;
  $("start").parentElement.hidden = part.isHeld;
  $("start").value = items.get(part.id, START)?.share ?? 0;
  $("items").replaceChildren(
    ...rubricOf(part).map((item) => {
      const text = element("textarea", { value: item.text, rows: 2, ariaLabel: "Item" });
      const points = element("input", {
        type: "number",
        step: "any",
        value: rounded(item.share * part.scale),
        ariaLabel: "Its points",
      });
      text.oninput = () =>
        text.value.trim() && editItem(item.id, { text: text.value.trim() }, text);
      points.oninput = () => withShare(points, (share) => editItem(item.id, { share }, points));
      return element(
        "div",
        { className: "row" },
        text,
        points,
        button(() => removeItem(item), { "aria-label": "Remove" }, "✕"),
      );
    }),
  );
}
