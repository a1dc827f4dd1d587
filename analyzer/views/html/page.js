/* Puts the page together: the verdict, the ranking, each finding, and what was recorded. */
/* global make, styled, table, fold, report, summary, percent, count, few, threadName, variableName,
   kindName, linesPart, structPart, codePart, timelinePart, matrixPart */

const OPEN_FINDINGS = 3;

function facts(pairs) {
    return make('dl.facts', pairs.filter(Boolean).map(([name, value]) =>
        make('div', make('dt', name), make('dd', value))));
}

function verdictPart() {
    const sign = {'false-sharing': '✕', 'no-false-sharing': '✓', 'cannot-tell': '?'}[summary.verdict];
    const icon = make('span.sign', sign);
    icon.setAttribute('aria-hidden', true);
    return make(`header.${summary.verdict}`,
        make('p.brand', make('strong', 'linesman'), summary.program && ` · ${summary.program}`),
        make('h1', icon, make('span', summary.headline)),
        summary.explanation && make('p', summary.explanation),
        summary.warnings.map(warning => make('p.warning', make('strong', 'Warning: '), warning)));
}

function subjectOf(finding) {
    return few([...new Set(finding.accesses.map(variableName))], 2);
}

function gainOf({gain}) {
    const decimals = gain && gain.high < 1.5 ? 2 : 1;
    return gain && `${gain.low.toFixed(decimals)} to ${gain.high.toFixed(decimals)} times as fast`;
}

function meter(share) {
    return make('span.whole', styled(make('span.meter'), {'--share': `${100 * share}%`}), percent(share));
}

function rangeOf({low, high}) {
    return `${percent(low)} to ${percent(high)}`;
}

function isExpected(finding) {
    return finding.shown_by === 'ownership';
}

function rankingPart(findings) {
    const gains = findings.some(finding => finding.gain);
    const rows = findings.map((finding, i) => {
        const link = make('a.whole', `${i + 1}. ${kindName(finding)}`);
        link.href = `#finding-${i + 1}`;
        link.addEventListener('click', () => {
            document.querySelector(`${link.hash} > details`).open = true;
        });
        const share = isExpected(finding) ? `${rangeOf(finding.expected_share)} expected on more CPUs`
            : meter(finding.cpu_share);
        return [link, make('code', subjectOf(finding)), share]
            .concat(gains ? [gainOf(finding)] : []);
    });
    return make('section', make('h2', 'Findings, costliest first'),
        table(['Finding', 'Data', `Share of ${summary.shares_of}`].concat(gains ? 'Estimated gain' : []), rows));
}

function findingBody(finding) {
    const estimated = finding.estimated_cpu_seconds / finding.cpu_seconds;
    return [
        facts([
            !isExpected(finding) && [`Share of ${summary.shares_of}`, percent(finding.cpu_share)],
            !isExpected(finding) && ['Likely range', rangeOf(finding.cpu_share_range)],
            finding.expected_share && ['Expected on more CPUs', rangeOf(finding.expected_share)],
            finding.cpu_seconds > 0 && ['CPU time', `${finding.cpu_seconds.toFixed(2)} s`],
            finding.thread_share > 2 * finding.cpu_share &&
                [`Lost by ${threadName(finding.worst_thread)}`, percent(finding.thread_share)],
            finding.true_sharing_share >= 0.01 &&
                ['True sharing that remains', percent(finding.true_sharing_share)],
            ['Cache lines', finding.cache_lines],
            ['Shown by', finding.shown_by],
            finding.gain && ['Estimated gain', gainOf(finding)],
            ...finding.metric_facts]),
        estimated > 0.01 && make('p.note', `${percent(estimated)} of that is an estimate for further lines `,
            'that the same code touches. The timeline and the matrix leave it out.'),
        make('p.advice', make('strong', 'Advice: '), finding.advice),
        [linesPart, structPart, codePart, timelinePart, matrixPart].map(part => part(finding)),
    ];
}

function findingPart(finding, i) {
    const title = make('h2', make('span.kind', `${i + 1}. ${kindName(finding)}`), ' ',
        make('code', subjectOf(finding)));
    const section = make(`section.finding.${finding.kind}`,
        fold(title, i < OPEN_FINDINGS, () => findingBody(finding)));
    section.id = `finding-${i + 1}`;
    return section;
}

function latentPart(latent) {
    const party = ({allocation: at, ...data}) => [make('code', variableName(data)),
        make('small', `used by ${threadName(data.thread)}`,
            at.function && `, allocated in ${at.function}`, at.line && ` at line ${at.line}`)];
    return make('section', make('h2', 'Latent'),
        make('p.note', latent.length ? 'These' : 'No',
            ' heap blocks would share a line if the allocator shifted them.'),
        latent.length > 0 && table(['Block', 'Neighbour', '#Bytes apart', '#Share'],
            latent.map(item => [...item.parties.map(party), item.distance, percent(item.cpu_share)])));
}

function typesPart({types}) {
    return make('section', make('h2', 'Totals by type'), types.map((type, i) => fold(
        [make('code', type.type), make('span.note', ` · ${percent(type.share)}`)], i < OPEN_FINDINGS,
        () => table(['Field', '#Offset', 'Access', '#Samples', 'Share'], type.fields.map(field =>
            [make('code', field.name), field.offset, field.op, field.samples, meter(field.share)])))));
}

function recordingPart() {
    const number = (name, value) => value > 0 && [name, value.toLocaleString('en')];
    return make('section', make('h2', 'The recording'),
        facts([
            ['Source', summary.source], ['Samples', summary.samples.toLocaleString('en')],
            number('Memory samples', summary.memory_samples), number('Lost samples', summary.lost_samples),
            number('Watchpoint hits', summary.watchpoint_hits), number('Threads', summary.threads),
            number('Processes', summary.processes),
            summary.cpu_seconds > 0 && ['CPU time', `${summary.cpu_seconds.toFixed(2)} s`],
            ['Line size', count(summary.line_size, 'byte')]]),
        summary.source_reason && make('p.note', `This source was used because ${summary.source_reason}.`),
        make('p.note', make('code', summary.recording)));
}

document.title = `${summary.program ? `${summary.program} · ` : ''}linesman report`;
document.querySelector('main').replaceWith(make('main',
    verdictPart(),
    report.by_type && typesPart(report.by_type),
    report.findings.length > 1 && rankingPart(report.findings),
    report.findings.map(findingPart),
    report.latent && latentPart(report.latent),
    recordingPart()));
