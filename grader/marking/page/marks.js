// The marks and the rubrics: how edits merge, and what an answer scores.
// saved.py and scoring.py have the same rules.

const DATA = JSON.parse(document.getElementById("data").textContent);
const START = "(start)",
  NONE = "(none)",
  FULL = "(full)";
const VISIT = crypto.getRandomValues(new Uint32Array(1))[0].toString(36);

/** Holds the last version of each item or mark; or several, where markers disagree. */
class Edits {
  constructor(valueOf) {
    this.valueOf = (edit) => JSON.stringify(valueOf(edit));
    this.parts = new Map();
  }

  of(part) {
    if (!this.parts.has(part)) this.parts.set(part, new Map());
    return this.parts.get(part);
  }

  versions(part, id) {
    return this.of(part).get(id) ?? [];
  }

  get(part, id) {
    return this.versions(part, id)[0];
  }

  all() {
    return [...this.parts.values()].flatMap((edits) => [...edits.values()].flat());
  }

  /** Says whether the edit was news. */
  merge(edit) {
    const known = this.versions(edit.part, edit.id);
    if (known.some((other) => buildsOn(other, edit))) return false;
    const rivals = known.filter((other) => !buildsOn(edit, other));
    const same = rivals.filter((other) => this.valueOf(other) === this.valueOf(edit));
    const merged = { ...edit, seen: allSeen([edit, ...same]) };
    this.of(edit.part).set(edit.id, [...rivals.filter((other) => !same.includes(other)), merged]);
    return true;
  }

  /** Make an edit that replaces every version there is. */
  write(edit, by) {
    const seen = allSeen(this.versions(edit.part, edit.id));
    seen[VISIT] = (seen[VISIT] ?? 0) + 1;
    this.of(edit.part).set(edit.id, [{ ...edit, by, seen }]);
  }
}

function buildsOn(edit, other) {
  return Object.entries(other.seen).every(([visit, count]) => (edit.seen[visit] ?? 0) >= count);
}

function allSeen(edits) {
  const counts = edits.flatMap((edit) => Object.entries(edit.seen));
  return Object.fromEntries(counts.sort((a, b) => a[1] - b[1]));
}

const items = new Edits((item) => [item.text, item.share]);
const marks = new Edits((mark) => [[...mark.items].sort(), mark.adjustment, mark.comment]);

/** Take in a saved file. Gives the number of edits that were news. */
function mergeSaved(saved) {
  // An unedited item that this page lacks has left exercises.py, and stays only where it is given.
  const given = new Set(
    saved.marks.flatMap((mark) => mark.items.map((id) => `${mark.part} ${id}`)),
  );
  const wanted = (item) =>
    saved === DATA.saved || Object.keys(item.seen).length || given.has(`${item.part} ${item.id}`);
  const news = saved.items.filter(wanted).filter((item) => items.merge(item));
  return news.length + saved.marks.filter((mark) => marks.merge(mark)).length;
}

function asSaved() {
  return { ...DATA.saved, items: items.all(), marks: marks.all() };
}

function rubricOf(part) {
  const listed = [...items.of(part.id).values()].map(([item]) => item).filter((item) => item.text);
  return listed.sort((a, b) => a.order - b.order);
}

function markOf(part, answer) {
  const blank = { part: part.id, id: answer.id, items: [], adjustment: 0, comment: "" };
  return marks.get(part.id, answer.id) ?? blank;
}

/** The points that a mark gives, or null while it gives none. */
function scoreOf(part, answer, mark = markOf(part, answer)) {
  const given = mark.items.map((id) => items.get(part.id, id)).filter((item) => item?.text);
  let points = answer.graded ?? (items.get(part.id, START)?.share ?? 0) * part.scale;
  if (mark.items.includes(FULL)) points = part.scale;
  else if (mark.items.includes(NONE)) points = answer.graded ?? 0;
  else if (given.length || mark.adjustment)
    for (const item of given) points += item.share * part.scale;
  else return null;
  return Math.min(part.scale, Math.max(0, points + mark.adjustment * part.scale));
}

function isDisputed(part, answer) {
  return marks.versions(part.id, answer.id).length > 1;
}

function disputedItems(part) {
  return [...items.of(part.id).values()].filter((versions) => versions.length > 1);
}

function isMarkedElsewhere(answer) {
  return answer.elsewhere?.length === answer.students.length;
}

function isDone(part, answer) {
  if (isDisputed(part, answer)) return false;
  const isRemarked = !part.worth && markOf(part, answer).comment !== "";
  return isMarkedElsewhere(answer) || isRemarked || scoreOf(part, answer) !== null;
}
