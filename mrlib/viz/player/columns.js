// The widths of the chips, and where the columns stand.
const PAD = 9, SPACE = 4; // inside a panel, and between chips
const LINK = 22, GUTTER = 64; // at the least: between columns, and between the two sides

// The greatest size, up to `most`, that passes the test.
function greatest(most, passes) {
  let size = most;
  while (size > 56 && !passes(size)) size -= 2;
  return size;
}

class Columns {
  // `strips` has the room that each column of pairs needs for its marks, such as "+7".
  constructor(scene, strips) {
    const { job, nodes, lanes, width } = scene;
    const pairs = [...ofKind(nodes, "pair"), ...ofKind(nodes, "combined")];
    const keys = [...pairs, ...ofKind(nodes, "group").filter((group) => !group.closing)].map((node) => node.key);
    const texts = (things) => widest(things.map((thing) => thing.text));
    const key = Math.max(scene.thin + 4, texts(keys)), value = Math.max(scene.thin + 4, texts(pairs));
    const want = { record: texts(ofKind(nodes, "record")), pair: key + value, output: texts(ofKind(nodes, "output")) };
    const names = ["record", "pair", ...(job.combines ? ["combined"] : []), ...(job.partitions.length ? ["inbox", "output"] : [])];
    const sizesAt = (most) => {
      const block = lanes * (Math.min(want.pair, most) + SPACE) - SPACE;
      const least = scene.narrow ? 118 : 0;
      return {
        record: Math.max(130, Math.min(want.record, 2.2 * most)),
        pair: Math.max(least, 48, block + strips.pair),
        combined: Math.max(least, 70, block + strips.combined),
        inbox: Math.max(118, block + strips.inbox),
        output: Math.max(104, Math.min(want.output, 1.4 * most)),
      };
    };
    const gaps = { pair: LINK, combined: LINK, inbox: GUTTER + 2 * PAD, output: LINK };
    const total = (sizes) => 2 * PAD + sum(names.map((name) => sizes[name] + (gaps[name] ?? 0)));
    const halved = ({ pair, combined, inbox }) => Math.max(pair, combined, inbox) <= width / 2 - 3 * PAD;
    const most = greatest(600, (size) => (scene.narrow ? halved(sizesAt(size)) : total(sizesAt(size)) <= width));
    const sizes = (this.sizes = sizesAt(most));
    this.pair = Math.min(want.pair, most);
    this.value = Math.min(value, Math.max(Math.floor(this.pair / 2), this.pair - key));
    this.key = this.pair - this.value;
    this.legible = lanes === 1 || (total(sizes) <= width && most >= Math.min(want.pair, 130) && sizes.record >= Math.min(want.record, 240));
    if (scene.narrow) this.fillWindows(names, gaps, width - 2 * PAD);
    else this.spread(names, gaps, width - total(sizes), scene, strips);
    this.x = {};
    let x = PAD;
    for (const name of names) [this.x[name], x] = [x + (gaps[name] ?? 0), x + (gaps[name] ?? 0) + sizes[name]];
    const lost = (size, wanted) => Math.max(0, 1 - (size + (scene.lines - 1) * Math.max(0, size - 40)) / wanted);
    this.cut = lost(this.value, value) + lost(this.key, key) + lost(sizes.record, want.record) + lost(sizes.output, want.output);
    this.names = keyNames(keys, this.key, scene.lines);
    this.valueText = speller(pairs, this.value + (scene.lines - 1) * (this.value - 60));
    this.outputText = speller(ofKind(nodes, "output"), sizes.output * scene.lines);
  }

  // A narrow screen shows two columns at a time, so each two neighbours fill its width.
  fillWindows(names, gaps, room) {
    const { sizes } = this;
    sizes.record = room - LINK - sizes.pair;
    sizes.output = room - LINK - sizes.inbox;
    for (const name of ["combined", "inbox"]) gaps[name] = room - sizes[name] - sizes[names[names.indexOf(name) - 1]];
  }

  // Spare room goes to a group's values, and then to the links.
  spread(names, gaps, spare, scene, strips) {
    const values = Math.max(0, ...ofKind(scene.nodes, "group").map((group) => scene.drawn(group.from).length));
    const wanted = this.key + values * (this.value + 2) + strips.inbox - this.sizes.inbox;
    const wider = Math.max(0, Math.min(wanted, spare / 2));
    this.sizes.inbox += wider;
    const link = Math.max(0, Math.min(60, (spare - wider) / (names.length + 2)));
    for (const name of ["pair", "combined", "output"]) gaps[name] += link;
    gaps.inbox += spare - wider - link * (names.length - 2);
  }

  right(name) {
    return this.x[name] + this.sizes[name];
  }
}
