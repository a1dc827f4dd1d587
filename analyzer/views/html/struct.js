/* Lists a struct's fields, with its holes, its line boundaries and the threads that use each. */
/* global make, table, fold, summary, count, threadList */
/* exported structPart */

const MOST_FIELDS = 24; /* beyond which it starts folded */

function remark(kind, text) {
    const cell = make('td', text);
    cell.colSpan = 5;
    return make(`tr.${kind}`, cell);
}

function structRows(layout) {
    const size = summary.line_size, rows = [];
    let end = 0, lastBoundary = 0;
    for (const field of layout.fields) {
        const boundary = Math.floor((layout.offset + field.offset) / size) * size - layout.offset;
        if (field.offset > end)
            rows.push(remark('hole', `a hole of ${count(field.offset - end, 'byte')}`));
        if (boundary > lastBoundary)
            rows.push(remark('boundary', `a cache line starts at offset ${boundary}`));
        const used = field.writers.length + field.readers.length;
        const name = make(used ? 'strong' : 'span', field.declarator);
        rows.push([make('code', field.type, /\*$/.test(field.type) ? '' : ' ', name, ';'),
            field.offset, field.size, threadList(field.writers), threadList(field.readers)]);
        lastBoundary = Math.max(lastBoundary, boundary);
        end = Math.max(end, field.offset + field.size);
    }
    if (layout.size > end)
        rows.push(remark('hole', `${count(layout.size - end, 'byte')} of padding`));
    return rows;
}

function structPart({layout}) {
    if (!layout)
        return null;
    const size = summary.line_size, start = (layout.offset % size + size) % size;
    const title = [make('code', layout.type || 'struct'),
        make('span.note', ` · ${count(layout.size, 'byte')}, from byte ${start} of a line`)];
    return [make('h3', 'Struct'), fold(title, layout.fields.length <= MOST_FIELDS,
        () => table(['Field', '#Offset', '#Size', 'Written by', 'Only read by'], structRows(layout)))];
}
