// Where the marks are kept: in the browser after every change, and in a file when asked.

const ROSTER = new Set(DATA.students.map((student) => student.alias));
const PREFIX = `mrgrade ${DATA.saved.assignment} `;
const stored = { key: PREFIX + VISIT, isWorking: true, settings: {}, unsaved: false };

/** A browser may give all local pages one store. A regraded class keeps most of its students. */
function isThisClass(roster) {
  const shared = roster.filter((alias) => ROSTER.has(alias)).length;
  return 2 * shared > Math.min(roster.length, ROSTER.size);
}

function restore() {
  mergeSaved(DATA.saved);
  try {
    for (const key of Object.keys(localStorage).filter((key) => key.startsWith(PREFIX))) {
      const kept = JSON.parse(localStorage.getItem(key));
      if (!isThisClass(kept.roster)) continue;
      const news = mergeSaved(kept.saved);
      Object.assign(stored, { key, settings: kept.settings, unsaved: kept.unsaved && news > 0 });
    }
  } catch {
    stored.isWorking = false;
  }
}

function store() {
  try {
    const kept = localStorage.getItem(stored.key);
    if (kept) mergeSaved(JSON.parse(kept).saved); // another tab's work
    const { settings, unsaved } = stored;
    const value = { roster: [...ROSTER], settings, unsaved, saved: asSaved() };
    localStorage.setItem(stored.key, JSON.stringify(value));
    stored.isWorking = true;
  } catch {
    stored.isWorking = false;
  }
}

function saveFile(marker) {
  const name = ["marks", DATA.saved.assignment, marker].filter(Boolean).join("-");
  const text = JSON.stringify(asSaved(), (_, value) => value?.toWellFormed?.() ?? value, 1);
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
  link.download = `${name.replace(/[^\p{L}\p{N}_-]+/gu, "_")}.json`;
  link.click();
  stored.unsaved = false;
  store();
}

/** Gives a sentence on how it went. */
async function addFile(file) {
  let saved;
  try {
    saved = JSON.parse(await file.text());
    if (!isWellFormed(saved)) throw new TypeError();
  } catch {
    return `${file.name} is not a file of marks that this page saved.`;
  }
  if (saved.assignment !== DATA.saved.assignment) {
    return `${file.name} holds marks for ${saved.assignment}, and was not added.`;
  }
  const news = mergeSaved(saved);
  stored.unsaved ||= news > 0;
  return `${file.name}: ${news || "nothing"} new.`;
}

function isWellFormed(saved) {
  const has = (edit, types) =>
    Object.entries(types).every(([name, type]) => typeof edit[name] === type);
  const isEdit = (edit) => edit.seen && has(edit, { part: "string", id: "string", seen: "object" });
  const isItem = (item) => isEdit(item) && has(item, { text: "string", share: "number" });
  const isMark = (mark) =>
    isEdit(mark) &&
    [mark.items, mark.students].every(Array.isArray) &&
    has(mark, { adjustment: "number", comment: "string" });
  return (
    saved.format === DATA.saved.format && saved.items.every(isItem) && saved.marks.every(isMark)
  );
}
