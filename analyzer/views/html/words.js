/* The report's data, and the terms that all parts of the page use alike. */
/* global make, fold */
/* exported report, summary, percent, count, threadName, threadList, variableName, placeName,
   kindName, few */

const report = JSON.parse(document.getElementById('report').textContent);
const summary = report.summary;

function percent(share) {
    if (share > 0 && share < 0.001)
        return `${Number((100 * share).toPrecision(1))}%`;
    return `${(100 * share).toFixed(share > 0 && share < 0.095 ? 1 : 0)}%`;
}

function count(number, noun) {
    return `${number.toLocaleString('en')} ${noun}${number === 1 ? '' : 's'}`;
}

function few(names, most) {
    const rest = names.length - most;
    return names.slice(0, most).join(', ') + (rest > 0 ? ` and ${rest} more` : '');
}

/* Only a label: in merged recordings, two threads can have the same one. */
function threadName(thread) {
    return `${thread.name} ${summary.processes > 1 ? `${thread.pid}/` : ''}${thread.tid}`;
}

function threadList(threads) {
    const names = threads.map(threadName);
    return names.length <= 3 ? names.join(', ')
        : fold(few(names, 1), false, () => make('p', names.join(', ')));
}

function variableName(access) {
    return access.variable || access.storage;
}

function placeName(access) {
    return access.frames.length ? access.frames[access.user_frame].text : 'unknown code';
}

function kindName(finding) {
    return finding.kind === 'false-sharing' ? 'False sharing' : 'True sharing';
}
