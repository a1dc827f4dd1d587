/* Draws when a finding cost its time, against all that was sampled. */
/* global make, styled, steer, report, summary, percent */
/* exported timelinePart */

function moment(slice) {
    const seconds = summary.seconds * slice / report.timeline.length;
    return summary.seconds < 2 ? `${Number((1000 * seconds).toPrecision(3))} ms`
        : `${seconds.toFixed(summary.seconds < 20 ? 2 : 1)} s`;
}

function timelinePart(finding) {
    const all = report.timeline, lost = finding.timeline, highest = Math.max(...all);
    if (all.length < 2)
        return null;
    const bar = (kind, share) => styled(make(kind), {height: `${100 * share / highest}%`});
    const slices = all.map((share, i) => make('div', bar('div.all', share), bar('div.lost', lost[i])));
    const chart = make('div.timeline', slices), readout = make('output');
    steer(chart, 'Timeline', [all.length, 1], [lost.indexOf(Math.max(...lost)), 0], x => {
        slices.forEach((slice, i) => slice.classList.toggle('chosen', i === x));
        readout.textContent = `${moment(x)} to ${moment(x + 1)}: ` + (all[x]
            ? `${percent(lost[x] / all[x])} of the ${summary.shares_of} then` : 'no samples');
    });
    return [make('h3', 'Timeline'),
        make('p.note', `Pale bars are all ${summary.shares_of}. The solid part went to this finding.`),
        chart, make('div.axis', [0, 0.5, 1].map(part => make('span', moment(part * all.length)))), readout];
}
