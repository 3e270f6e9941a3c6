// The run as a graph, and what can be said of one thing in it. graph.py describes the nodes.
function connect(run) {
  run.jobs.forEach((job, position) => Object.assign(job, { position, nodes: [] }));
  for (const node of run.nodes) {
    const lookUp = (ids = []) => ids.map((id) => run.nodes[id]);
    Object.assign(node, { job: run.jobs[node.job], from: lookUp(node.from), to: [], later: [] });
    node.key = node.job.keys[node.key];
    node.earlier = [...node.from, ...lookUp(node.also)];
    node.job.nodes.push(node);
  }
  for (const node of run.nodes) {
    for (const parent of node.from) parent.to.push(node);
    for (const ancestor of node.earlier) ancestor.later.push(node);
  }
}

const ofKind = (nodes, kind) => [...nodes].filter((node) => node.kind === kind);

function lineage(start) {
  const found = new Set();
  for (const way of start ? ["earlier", "later"] : []) {
    const reached = new Set([start]);
    for (const node of reached) {
      found.add(node);
      for (const next of node[way]) reached.add(next);
    }
  }
  return found;
}

function fullText(node) {
  if (node.closing) return node.text;
  if (node.kind === "record" || node.kind === "output") return node.text;
  if (node.kind !== "group") return `(${node.key.full}, ${node.full ?? node.text})`;
  const values = node.from.map((pair) => pair.full ?? pair.text);
  if (node.size > values.length) values.push(`… ${number(node.size)} in all`);
  return `(${node.key.full}, [${values.join(", ")}])`;
}

function title(node, room = 60) {
  if (node.closing) return `${node.text} of ${node.kind === "record" ? "map task" : "partition"} ${node.task}`;
  return `${node.kind === "combined" ? "combined pair" : node.kind} ${ends(fullText(node), room)}`;
}

// For each job up to its own, how many of that job's records a node came from.
const recordCounts = (node) => node.records ?? recordCounts(node.from[0]);

function past(node, scene, lit) {
  const counts = recordCounts(node), own = counts.at(-1), parts = [];
  if (node.kind !== "record" || node.closing) {
    const records = ofKind(scene.nodes, "record").filter((each) => lit.has(each) && !each.closing);
    const drawn = scene.job === node.job && records.length < own ? ` (${records.length || "none"} drawn)` : "";
    parts.push(`came from ${counted(own, "record")}${drawn}`);
    if (node.from[0]?.closing) parts[0] += ", counting all that its task received";
    else if (node.kind === "output") parts[0] += ", counting all that its reducer call received";
  }
  if (counts.length > 1) parts.push(`goes back to ${counted(counts[0], "record")} of job 1`);
  return parts;
}

function describe(node, scene, lit, room) {
  const parts = past(node, scene, lit), chained = run.jobs.length > 1;
  if (node.kind !== "output" && (node.kind === "record" || !node.job.mapOnly)) {
    const groups = node.closing ? [node] : ofKind(lit, "group").filter((group) => group.job === node.job);
    const outputs = node.outputs ?? sum(groups.map((group) => group.emitted));
    parts.push(`led to ${counted(outputs, "output")}${chained ? " of its job" : ""}`);
  }
  const place = chained ? `In job ${node.job.number}, the` : "The";
  return `${place} ${title(node, room)} ${parts.join(parts[0].includes(", counting") ? ". It " : " and ")}.`;
}

// Keys come before outputs and records, and an exact match before all.
function search(query, current) {
  const wanted = query.trim().toLowerCase(), kinds = ["group", "output", "record", "pair", "combined"];
  const names = (node) => (node.kind === "output" || !node.key ? [node.text] : [node.key.text, node.key.full]);
  const exact = (node) => [fullText(node), ...names(node)].some((name) => name.toLowerCase() === wanted);
  const matches = (node) => (node.kind === "group" ? node.key.full : fullText(node)).toLowerCase().includes(wanted);
  const rank = (node) => 10 * !exact(node) + 5 * (node.job !== current) + kinds.indexOf(node.kind);
  const found = run.nodes.filter((node) => !node.closing && matches(node)).map((node) => [rank(node), node]);
  return found.sort(([a], [b]) => a - b).map(([, node]) => node);
}

// A step's sentence ends with an example, which is taken from what is drawn.
function example(scene, step) {
  const { job } = scene, room = scene.narrow ? 20 : 40, name = (node) => ends(node.key.full, room);
  const groups = ofKind(scene.nodes, "group").filter((group) => !group.closing && group.size);
  const [busiest] = groups.toSorted((a, b) => b.size - a.size);
  const [pair] = ofKind(scene.nodes, "pair"), [output] = scene.drawn(busiest?.to ?? []);
  if (step === "reduce" && scene.whole && job.result) return job.result;
  if (step === "map" && pair) return `One is ${ends(fullText(pair), 40)}.`;
  if (!busiest) return "";
  const subject = `the ${job.secondary ? "group" : "key"} ${name(busiest)}`;
  const inPartition = groups.filter((group) => group.task === busiest.task);
  const row = job.secondary ? scene.drawn(busiest.from) : inPartition;
  if (step === "shuffle" && busiest.size > 1 && !job.failed) {
    const quantity = busiest.size === 2 ? "Both" : `All ${number(busiest.size)}`;
    return `${quantity} pairs with ${subject} meet in partition ${busiest.task}.`;
  }
  if (step === "sort" && row[0]?.key !== row.at(-1)?.key) {
    return `In partition ${busiest.task}, ${name(row[0])} now comes before ${name(row.at(-1))}.`;
  }
  if (step === "group") return `There ${busiest.size === 1 ? "is" : "are"} ${counted(busiest.size, "value")} for ${subject}.`;
  if (step !== "reduce" || !output) return "";
  return `For ${subject}, it emits ${ends(output.text, room)}${busiest.emitted > 1 ? " and more" : ""}.`;
}
