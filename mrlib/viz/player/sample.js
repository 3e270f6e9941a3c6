// Choose as much of one job as fits the screen.
const MOST_DRAWN = 500, FEW = 3;

function gather(things, by) {
  const heaps = new Map();
  for (const thing of things) heaps.get(by(thing))?.push(thing) ?? heaps.set(by(thing), [thing]);
  return heaps;
}

// The first of each task, then the second of each, and so on.
function inTurns(nodes) {
  const tasks = [...gather(nodes, (node) => node.task).values()];
  const turns = tasks.flatMap((task) => task.map((node, turn) => [turn, node]));
  return turns.sort(([a], [b]) => a - b).map(([, node]) => node);
}

// A job's nodes, in the order in which they earn a place.
function ranking(job, chosen, lit) {
  const pairs = ofKind(job.nodes, "pair"), records = inTurns(ofKind(job.nodes, "record"));
  const followed = job.nodes.filter((node) => lit.has(node));
  const byKey = gather(pairs, (pair) => pair.key.family);
  const leading = [...byKey.keys()].sort((a, b) => a - b).flatMap((family) => {
    const all = inTurns(byKey.get(family));
    return all.length > 2 * FEW ? all.slice(0, FEW) : all;
  });
  const closes = records.some((record) => record.closing);
  const order = [
    ...(chosen?.job === job ? [chosen] : []),
    ...job.nodes.filter((node) => node.state === "failed"),
    ...["pair", "record", "output"].flatMap((kind) => inTurns(ofKind(followed, kind))),
    ...(closes ? [...records.slice(0, FEW), ...job.nodes.filter((node) => node.closing)] : []),
    ...(job.mapOnly ? records.flatMap((record) => [record, ...record.to.slice(0, FEW)]) : leading),
    ...inTurns(pairs),
    ...records,
    ...job.nodes,
  ];
  return [...new Set(order)].slice(0, MOST_DRAWN);
}

// Those nodes, and all that is needed to draw each one's way from a record to an output.
function withPaths(job, wanted, lit) {
  const kept = new Set(wanted), own = (nodes) => nodes.filter((node) => node.job === job);
  const first = (nodes, count) => [...nodes.filter((node) => lit.has(node)), ...nodes].slice(0, count);
  for (const node of kept) {
    if (!node.from.some((parent) => kept.has(parent))) first(own(node.from), 1).forEach((each) => kept.add(each));
    if (node.kind !== "record") first(own(node.to), FEW).forEach((each) => kept.add(each));
  }
  return job.nodes.filter((node) => kept.has(node));
}

// With `lit` given, that lineage is drawn first. `screen` holds the sizes that there is room for.
function bestScene(job, screen, chosen = null, lit = new Set()) {
  // Pairs stand in lanes, side by side, and a chip has one or two lines of text.
  const wide = [[1, 1], [2, 1], [1, 2], [3, 1], [4, 1]];
  const shapes = (screen.narrow ? [[1, 2]] : wide).map(([lanes, lines]) => ({ lanes, lines }));
  const fits = (scene) => scene.legible && scene.height * scene.zoom <= screen.height;
  if (job.whole && job.nodes.length <= MOST_DRAWN) {
    const scenes = shapes.flatMap((shape) =>
      screen.zooms.map((zoom) => new Scene(job, job.nodes, screen, zoom, shape)),
    );
    const [best] = scenes.filter(fits).sort((a, b) => a.cut - b.cut);
    if (best) return best;
  }
  const order = ranking(job, chosen, lit), zoom = screen.zooms.slice(-2)[0];
  const fullest = (shape) => {
    const scene = (count) => new Scene(job, withPaths(job, order.slice(0, count), lit), screen, zoom, shape);
    let low = 1, high = order.length;
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if (fits(scene(middle))) low = middle;
      else high = middle - 1;
    }
    return scene(low);
  };
  // More lanes must earn their place, since they cut text short and blur where a link ends.
  const worth = (scene) => (scene.nodes.length * 0.85 ** scene.lanes) / (1 + 2 * scene.cut);
  return shapes.slice(0, 3).map(fullest).filter((scene) => scene.legible).sort((a, b) => worth(b) - worth(a))[0];
}
