/* Shows each place in the code that a finding involves: its source, and the paths to it. */
/* global make, fold, scroller, groupBy, sum, report, percent, few, variableName, placeName */
/* exported codePart */

const OPEN_PLACES = 4;

function excerptOf({excerpt, line}) {
    return scroller(make('pre', excerpt.lines.map((text, i) => {
        const number = excerpt.first_line + i;
        return make(number === line ? 'mark' : 'span', make('i', number), text, '\n');
    })));
}

function framesOf({frames, user_frame: user}) {
    return frames.map((frame, i) => (i === user - 1 || i > user) &&
        make('p.note', i < user ? 'Inside ' : 'Inlined into ', make('code', frame.text)));
}

function stepsKey(path) {
    return JSON.stringify(path.steps.map(step => [step.address, step.how, step.callee, step.to_line]));
}

/* A path's share is of its own access, so accesses are put together only if their paths agree. */
function pathsOf(accesses) {
    const drawn = access => access.paths.filter(path => path.steps.length);
    const groups = groupBy(accesses.filter(access => drawn(access).length),
        access => drawn(access).map(path => [stepsKey(path), path.evidence, percent(path.share)]).join());
    return groups.map((group, i) => drawn(group[0]).map((path, k) => fold(
        make('span.note', `Path for ${percent(path.share)} of the accesses to `,
            make('code', variableName(group[0])), `, ${path.evidence}`,
            group.length > 1 && `; alike for ${group.length - 1} more`),
        i === 0 && k === 0, () => make('ol.steps', path.steps.map(step => make('li', step.text))))));
}

function placeOf(accesses, i) {
    const [first] = accesses, variables = [...new Set(accesses.map(variableName))];
    const title = [make('code', placeName(first)), make('span.note',
        ` · ${percent(sum(accesses, access => access.cpu_share))} · ${few(variables, 2)}`)];
    return fold(title, i < OPEN_PLACES, () => [
        first.excerpt ? excerptOf(first) : make('p.note', report.with_source
            ? 'No source: it is unknown, missing, a library\'s, or newer than the program.'
            : 'Source lines were left out.'),
        framesOf(first), pathsOf(accesses)]);
}

function allocationOf(accesses) {
    const frames = accesses[0].allocation;
    const verb = accesses[0].allocation_inferred ? 'likely from ' : 'allocated at ';
    const lead = i => i === 0 ? verb : frames[i - 1].inlined ? 'inlined into ' : 'called from ';
    return [make('p', make('code', few([...new Set(accesses.map(variableName))], 2))),
        make('ul.steps', frames.map((frame, i) => make('li', lead(i), frame.text)))];
}

function codePart({accesses, pictures, cache_lines: lines}) {
    const cost = group => sum(group, access => access.cpu_share);
    const places = groupBy(accesses, access => `${access.file} ${placeName(access)}`);
    const blocks = groupBy(accesses.filter(access => access.allocation.length),
        access => access.allocation.map(frame => frame.text).join());
    return [make('h3', 'Code'),
        pictures.length < lines && make('p.note', `These shares count only the ${pictures.length} lines above.`),
        places.sort((a, b) => cost(b) - cost(a)).map(placeOf),
        blocks.length > 0 && [make('h3', 'Allocation'), blocks.map(allocationOf)]];
}
