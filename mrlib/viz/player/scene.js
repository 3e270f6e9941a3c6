// Lay out some of a job's nodes: where each thing stands at each step, and marks for the rest.
// A sprite's `at` and a link's `paths` are keyed by step, and each appears at its first.
const STEPS = ["split", "map", "combine", "shuffle", "sort", "group", "reduce"];
const [SPLIT, MAP, COMBINE, SHUFFLE, SORT, GROUP, REDUCE] = STEPS.keys();
const TOP = 22, HEAD = 26, GAP = 7; // above the panels, a panel's heading, and between panels
const MOST_PANELS = 8;

class Scene {
  constructor(job, nodes, screen, zoom, { lanes, lines }) {
    const { narrow } = screen, width = screen.width / zoom;
    Object.assign(this, { job, nodes, zoom, lanes, lines, narrow, width, kept: new Set(nodes) });
    Object.assign(this, { panels: [], sprites: [], links: [], exits: new Map() });
    this.chip = lines > 1 ? 30 : 19;
    this.row = this.chip + 3;
    this.thin = narrow ? 24 : 15; // a row that holds only a mark
    this.whole = job.whole && nodes.length === job.nodes.length;
    const strip = (kind, way) => {
      const marks = ofKind(nodes, kind).map((node) => this.more(node, way)).filter(Boolean);
      return marks.length && widest(marks);
    };
    this.strips = { pair: strip("record", "to"), combined: strip("combined", "from"), inbox: strip("group", "from") };
    const columns = (this.columns = new Columns(this, this.strips));
    Object.assign(this, { legible: columns.legible, cut: columns.cut });
    this.sender = job.combines ? "combined" : "pair";
    const left = this.stack("map task", job.tasks, 0, columns.right(this.sender) + PAD, this.mapTask);
    const x = columns.x.inbox - PAD;
    this.height = Math.max(left, this.stack("partition", job.partitions, x, columns.right("output") + PAD - x, this.partition));
  }

  drawn(nodes) {
    return nodes.filter((node) => this.kept.has(node));
  }

  more(node, way) {
    const hidden = (node.size ?? 0) - this.drawn(node[way]).length;
    return hidden > 0 ? `+${number(hidden)}` : "";
  }

  // The left edge of what a narrow screen shows at a step.
  camera(step) {
    const column = ["record", "record", this.job.combines ? "pair" : "record", this.sender][step] ?? "inbox";
    return this.narrow ? this.columns.x[column] - PAD : 0;
  }

  // Call `place` for each thing that is drawn, and `skip` for each stretch that is not.
  walk(things, total, place, skip) {
    let next = 0;
    for (const thing of [...things, { at: total, end: true }]) {
      if (thing.at > next) skip(next, thing.at);
      next = thing.at + 1;
      if (!thing.end) place(thing);
    }
  }

  // A mark stands for what is left out. `hides` has those of them that the page knows.
  mark(text, at, hides, more = {}) {
    this.sprites.push({ look: "mark", lines: [text], w: widthOf(text) - 2, h: this.chip, at, hides, ...more });
  }

  gap(count, noun, x, y, step, hides, more) {
    this.mark(`⋯ ${counted(count, noun)}`, { [step]: [x, y - 2] }, hides, { h: this.thin, ...more });
    return this.thin;
  }

  hidden(kind, task, start = 0, stop = Infinity) {
    return () => ofKind(this.job.nodes, kind).filter((node) => node.task === task && node.at >= start && node.at < stop && !this.kept.has(node));
  }

  stack(noun, tasks, x, w, fill) {
    const mapping = noun === "map task", kinds = mapping ? ["record", "pair", "combined"] : ["group"];
    const total = mapping ? this.job.taskCount : this.job.partitionCount;
    const holds = (task) => this.nodes.some((node) => (kinds.includes(node.kind) ? node.task : mapping ? -1 : node.partition) === task.at);
    const shown = tasks.filter((task) => total <= (this.whole ? MOST_PANELS : 3) || task.failed || holds(task));
    let y = TOP;
    const place = (task) => {
      const h = fill.call(this, task, y + HEAD) + 3 - y;
      this.panels.push({ ...task, name: `${noun[0].toUpperCase()}${noun.slice(1)} ${task.at}`, x, y, w, h });
      y += h + GAP;
    };
    const hides = (start, stop) => () => ofKind(this.job.nodes, kinds[0]).filter((node) => node.task >= start && node.task < stop);
    this.walk(shown, total, place, (start, stop) => (y += this.gap(stop - start, noun, x + PAD, y, SPLIT, hides(start, stop)) + 2));
    return y - GAP + 2;
  }

  // Links run only between columns, so that they cross no text.
  link(from, to, step, [x0, y0], column, next, targets) {
    const left = this.columns.right(column), right = this.columns.x[next], middle = (left + right) / 2;
    const a = y0 + this.chip / 2, paths = {};
    for (const [when, [x, y]] of Object.entries(targets)) {
      const b = y + this.chip / 2;
      paths[when] = `M${x0} ${a}H${left}C${middle} ${a} ${middle} ${b} ${right} ${b}H${x}`;
    }
    this.links.push({ from, to, born: step, paths });
  }

  // Set pairs out in rows, and give each one's place and the end of its row.
  flow(pairs, x, y) {
    const pitch = this.columns.pair + SPACE;
    return pairs.map((pair, position) => {
      const row = Math.floor(position / this.lanes), level = y + row * this.row;
      const count = Math.min(this.lanes, pairs.length - row * this.lanes);
      return { pair, at: [x + (position % this.lanes) * pitch, level], end: [x + count * pitch - SPACE, level] };
    });
  }

  tall(pairs) {
    return Math.ceil(pairs.length / this.lanes) * this.row;
  }

  add(node, look, lines, w, at, more = {}) {
    const sprite = { node, look, lines, w, h: this.chip, at, ...more };
    this.sprites.push(sprite);
    return sprite;
  }

  pair(node, at, more) {
    const { names, value, valueText, pair } = this.columns;
    return this.add(node, "pair", names.get(node.key), pair, at, { ...more, valueLines: wrap(valueText(node), value, this.lines) });
  }

  mapTask(task, top) {
    const own = (kind) => ofKind(this.nodes, kind).filter((node) => node.task === task.at);
    let y = top;
    const skip = (start, stop) => (y += this.gap(stop - start, "record", PAD, y, SPLIT, this.hidden("record", task.at, start, stop)));
    this.walk(own("record"), task.records, (record) => (y += this.record(record, y)), skip);
    return this.job.combines ? Math.max(y, this.combined(task, own("combined"), top, y)) : y;
  }

  record(record, y) {
    const { x, sizes } = this.columns, pairs = ofKind(this.drawn(record.to), "pair"), more = this.more(record, "to");
    const h = Math.max(this.row, this.tall(pairs)) - this.row + this.chip;
    const lines = wrap(record.text, sizes.record, Math.min(8, Math.floor(h / 15)));
    const sprite = this.add(record, "record", lines, sizes.record, { [SPLIT]: [PAD, y] }, { h });
    if (more) this.mark(more, { [MAP]: [x.pair, y] }, () => record.to.filter((pair) => !this.kept.has(pair)));
    for (const { pair, at, end } of this.flow(pairs, x.pair + this.strips.pair, y)) {
      const chip = this.pair(pair, { [MAP]: at }, { origin: [PAD + sizes.record - this.columns.pair, at[1]] });
      const entry = [more && at[1] === y ? x.pair : x.pair + this.strips.pair, at[1]];
      this.link(sprite, chip, MAP, [PAD + sizes.record, at[1]], "record", "pair", { [MAP]: entry });
      this.exits.set(pair, { chip, end });
    }
    return h + this.row - this.chip;
  }

  // A combined pair's mark counts the pairs that went into it and are not drawn, so it has a row.
  combined(task, pairs, top, bottom) {
    const x = this.columns.x.combined, hidden = task.sent - pairs.length;
    const rows = this.strips.combined ? pairs.map((pair) => [pair]) : [pairs];
    let y = top + Math.max(0, bottom - top - sum(rows.map((row) => this.tall(row))) - (hidden ? this.thin : 0)) / 2;
    for (const row of rows) {
      for (const { pair, at, end } of this.flow(row, x + this.strips.combined, y)) {
        const parents = this.drawn(pair.from).map((parent) => this.exits.get(parent)), more = this.more(pair, "from");
        const chip = this.pair(pair, { [COMBINE]: at }, { origin: parents[0]?.chip.at[MAP] });
        if (more) this.mark(more, { [COMBINE]: [x, at[1]] }, () => pair.from.filter((each) => !this.kept.has(each)));
        const entry = { [COMBINE]: [more ? x : x + this.strips.combined, at[1]] };
        for (const parent of parents) this.link(parent.chip, chip, COMBINE, parent.end, "pair", "combined", entry);
        this.exits.set(pair, { chip, end });
      }
      y += this.tall(row);
    }
    return y + (hidden && this.gap(hidden, "pair", x, y, COMBINE, this.hidden("combined", task.at)));
  }

  partition(task, top) {
    const x = this.columns.x.inbox, arrived = this.nodes.filter((node) => node.partition === task.at);
    const chips = new Map();
    for (const { pair, at } of this.flow(arrived, x, top)) {
      const { chip } = this.exits.get(pair);
      chips.set(pair, this.pair(pair, { [SHUFFLE]: at }, { origin: Object.values(chip.at)[0], shuffled: true }));
    }
    const groups = ofKind(this.nodes, "group").filter((group) => group.task === task.at);
    let bottom = top + this.tall(arrived), y = top;
    if (task.load > arrived.length) {
      const hides = () => this.job.nodes.filter((node) => node.partition === task.at && !this.kept.has(node));
      bottom += this.gap(task.load - arrived.length, "pair", x, bottom, SHUFFLE, hides, { until: task.keys ? SORT : undefined });
    }
    const noun = this.job.secondary ? "group" : "key";
    const skip = (start, stop) => (y += this.gap(stop - start, noun, x, y, SORT, this.hidden("group", task.at, start, stop)));
    this.walk(groups, task.keys, (group) => (y += this.group(group, chips, y)), skip);
    for (const [pair, chip] of chips) {
      const { chip: sent, end } = this.exits.get(pair);
      const targets = Object.fromEntries(Object.entries(chip.at).map(([step, [, level]]) => [step, [x, level]]));
      if (chip.group) targets[GROUP] = chip.group.at[GROUP];
      this.link(sent, chip, SHUFFLE, end, this.sender, "inbox", targets);
    }
    return Math.max(y, bottom);
  }

  // A group forms where its sorted pairs stand.
  group(group, chips, y) {
    const { x, sizes, key, value, names } = this.columns, pairs = this.drawn(group.from), more = this.more(group, "from");
    const sprite = group.closing
      ? this.add(group, "record", [group.text], widthOf(group.text), { [REDUCE]: [x.inbox, y] })
      : this.add(group, "key", names.get(group.key), key, { [GROUP]: [x.inbox, y] });
    const across = Math.max(this.lanes, Math.floor((sizes.inbox - this.strips.inbox - key + 2) / (value + 2)));
    let end = x.inbox + sprite.w, sorted = [end, y], last = [end, y];
    this.flow(pairs, x.inbox, y).forEach(({ pair, at, end: rowEnd }, position) => {
      const slot = [x.inbox + key + 2 + (position % across) * (value + 2), y + Math.floor(position / across) * this.row];
      Object.assign(chips.get(pair), { group: sprite, slot }).at[SORT] = at;
      [sorted, last] = [rowEnd, [slot[0] + value, slot[1]]];
      if (slot[1] === y) end = last[0];
    });
    if (more) this.mark(more, { [SORT]: sorted, [GROUP]: last }, () => group.from.filter((pair) => !this.kept.has(pair)));
    if (more && last[1] === y) end += widthOf(more);
    return Math.max(this.row, this.tall(pairs), this.outputs(sprite, [end, y]));
  }

  outputs(sprite, [end, top]) {
    const { x, sizes, outputText } = this.columns, group = sprite.node;
    let y = top;
    const place = (output) => {
      const at = { [REDUCE]: [x.output, y] }, lines = wrap(outputText(output), sizes.output, this.lines);
      const chip = this.add(output, "output", lines, sizes.output, at, { origin: [x.inbox, top] });
      this.link(sprite, chip, REDUCE, [end, top], "inbox", "output", at);
      y += this.row;
    };
    const hides = (start, stop) => () => group.to.filter((output) => output.at >= start && output.at < stop);
    this.walk(this.drawn(group.to), group.emitted, place, (start, stop) => (y += this.gap(stop - start, "output", x.output, y, REDUCE, hides(start, stop))));
    const remark = { failed: "✕ failed here", unreached: "not reached" }[group.state] ?? (group.emitted || this.job.streaming ? "" : "nothing");
    if (remark) this.add(group, "remark", [remark], sizes.output, { [REDUCE]: [x.output, y] });
    return y - top + (remark ? this.row : 0);
  }
}
