// Undo packing.py.
async function unpack(text) {
  const bytes = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  const data = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
  const rows = {};
  for (const [kind, table] of Object.entries(data.tables)) {
    const nodes = table.kind.map(() => ({}));
    for (const [name, column] of Object.entries(table)) {
      let last = 0;
      const step = (size) => (last += size);
      const read = { at: step, from: (steps) => steps.map(step), also: (steps) => steps.map(step) }[name];
      column.forEach((value, row) => (nodes[row][name] = read ? read(value) : (value ?? undefined)));
    }
    rows[kind] = nodes.values();
  }
  return { ...data, nodes: data.nodes.map((kind) => rows[kind].next().value) };
}
