/* Draws each cache line's bytes against the threads that use them, and lists its accesses. */
/* global make, styled, table, fold, groupBy, summary, percent, count, few, threadName, threadList,
   variableName, placeName */
/* exported linesPart */

const MARKS = {W: ['write', 'written'], r: ['read', 'only read'], '?': ['unknown', 'used']};

function byteRange(offset, size) {
    return size > 1 ? `${offset}–${offset + size - 1}` : `${offset}`;
}

function span(kind, offset, size, text, title) {
    const element = styled(make(kind, text), {'grid-column': `${offset + 1} / span ${size}`});
    element.title = title;
    return element;
}

function pictureRow(label, kind, spans) {
    const name = make('div.label', label);
    name.title = label;
    return [name, make(`div.bytes.${kind}`, spans)];
}

function threadRow(rows) {
    const runs = [...rows[0].marks.matchAll(/W+|r+|\?+/g)].map(run => {
        const [kind, verb] = MARKS[run[0][0]];
        const title = `bytes ${byteRange(run.index, run[0].length)} ${verb}`;
        const element = span(`span.mark.${kind}`, run.index, run[0].length, run[0][0], title);
        element.setAttribute('role', 'img');
        return element;
    });
    return pictureRow(few(rows.map(row => threadName(row.thread)), 1), 'track', runs);
}

/* A label starts at the member or index, and of variables that overlap only the first gets one. The
 * table has them all in full. */
function variableRow(accesses) {
    let end = 0;
    const spans = [];
    for (const access of accesses) {
        if (access.offset < end)
            continue;
        const name = variableName(access);
        end = access.offset + access.size;
        spans.push(span('span', access.offset, access.size, name.replace(/^[^.[]+(?=[.[])\.?/, ''), name));
    }
    return pictureRow('', 'variables', spans);
}

function picture(line, accesses) {
    const size = summary.line_size;
    const ticks = Array.from({length: 8}, (_, i) => span('span', i * size / 8, size / 8, i * size / 8, ''));
    const rows = line.rows.length > 8 ? groupBy(line.rows, row => row.marks) : line.rows.map(row => [row]);
    return styled(make('div.picture', pictureRow('', 'ruler', ticks), variableRow(accesses),
        rows.map(threadRow)), {'--bytes': size});
}

function evidence({memory, samples, watchpoint_hits: hits}) {
    const remote = memory && memory.hitm + memory.peer;
    return [
        memory ? count(memory.samples, 'memory sample') : count(samples, 'sample'),
        hits && count(hits, 'hit'),
        remote && `${remote} from another core's cache`,
        memory && memory.mean_cycles && `mean latency ${memory.mean_cycles} cycles`,
    ].filter(Boolean).join(', ');
}

function accessTable(accesses) {
    return table(['Bytes', 'Variable', 'Access', 'Threads', 'Code', '#Share'], accesses.map(access => [
        make('span.whole', access.exact_bytes ? '' : 'some of ', byteRange(access.offset, access.size)),
        [make('code', variableName(access)), access.variable && make('small', access.storage)],
        make('span.whole', access.op),
        threadList(access.threads),
        [make('code', placeName(access)), make('small', evidence(access))],
        `${access.cpu_share_estimated ? 'about ' : ''}${percent(access.cpu_share)}`,
    ]));
}

function linesPart(finding) {
    const rest = [...finding.accesses], shown = finding.pictures.length;
    return [
        make('h3', shown < finding.cache_lines
            ? `The ${shown} costliest of ${count(finding.cache_lines, 'cache line')}`
            : shown > 1 ? 'Cache lines' : 'Cache line'),
        make('p.note', make('span.mark.write.key', 'W'), ' written ', make('span.mark.read.key', 'r'),
            ' only read'),
        finding.pictures.map((line, i) => {
            const accesses = rest.splice(0, line.access_count);
            const title = [make('code', line.address), make('span.note',
                ` · ${percent(line.cpu_share)} · ${count(line.rows.length, 'thread')}`)];
            return fold(title, i === 0, () => [picture(line, accesses), accessTable(accesses)]);
        }),
    ];
}
