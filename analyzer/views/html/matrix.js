/* Draws which threads contend with which: as numbers if they are few, or else as a map with the
 * numbers around a cursor. */
/* global make, styled, table, fold, scroller, steer, summary, percent, count, threadName */
/* exported matrixPart */

const MOST_IN_TABLE = 8, WINDOW = 5, LISTED_PAIRS = 10;

/* The square root keeps small cells visible beside a large one. */
function shade(share, highest) {
    return share ? 0.15 + 0.85 * Math.sqrt(share / highest) : 0;
}

/* `size` rows and columns, as near as can be around the chosen cell if there is one. */
function numbers({names, rows, highest}, size, [x, y] = [-1, -1]) {
    const around = centre => Array.from({length: size},
        (_, i) => i + Math.max(0, Math.min(names.length - size, centre - (size >> 1))));
    const heading = (i, scope) => Object.assign(make('th', names[i]), {scope});
    const cell = (row, column) => styled(
        make(row === y && column === x ? 'td.chosen' : 'td',
            rows[row][column] ? percent(rows[row][column]) : '·'),
        {'--shade': shade(rows[row][column], highest)});
    return make('table.matrix',
        make('tr', make('td.note', 'row loses to'), around(x).map(column => heading(column, 'col'))),
        around(y).map(row => make('tr', heading(row, 'row'), around(x).map(column => cell(row, column)))));
}

function map(matrix) {
    const {names, pairs, rows, highest} = matrix, size = names.length;
    const canvas = Object.assign(make('canvas'), {width: size, height: size});
    const pen = canvas.getContext('2d');
    pen.fillStyle = `rgb(${getComputedStyle(document.documentElement).getPropertyValue('--heat')})`;
    for (const {row, column, share} of pairs) {
        pen.globalAlpha = shade(share, highest);
        pen.fillRect(column, row, 1, 1);
    }
    const chart = make('div.map', canvas, make('div.cursor.across'), make('div.cursor.down'));
    const closeUp = scroller(null), readout = make('output');
    const start = pairs.length ? [pairs[0].column, pairs[0].row] : [0, 0];
    steer(chart, 'Thread matrix', [size, size], start, (x, y) => {
        styled(chart, {'--x': `${100 * x / size}%`, '--y': `${100 * y / size}%`, '--cell': `${100 / size}%`});
        closeUp.replaceChildren(numbers(matrix, WINDOW, [x, y]));
        readout.textContent = `${names[y]} loses ${percent(rows[y][x])} to ${names[x]}`;
    });
    return make('div.beside',
        make('div', chart, make('div.axis', make('span', names[0]), make('span', names[size - 1]))),
        make('div', readout, closeUp, make('p.note', `${size} rows and columns. The strongest shade is `,
            `${percent(highest)}. Point at the map, or use the arrow keys; Shift moves by ten.`)));
}

function matrixPart({matrix: {threads, others, rows}}) {
    const names = threads.map(threadName).concat(others ? count(others, 'other thread') : []);
    const pairs = rows.flatMap((shares, row) => shares.map((share, column) => ({row, column, share})))
        .filter(pair => pair.share).sort((a, b) => b.share - a.share);
    const matrix = {names, rows, pairs, highest: pairs.length ? pairs[0].share : 0};
    const costliest = () => table(['Thread', 'Loses to', '#Share'], pairs.slice(0, LISTED_PAIRS)
        .map(({row, column, share}) => [names[row], names[column], percent(share)]));
    return [make('h3', 'Thread by thread'),
        make('p.note', 'Derived, not measured for each pair: what a row\'s thread lost on each line is split ',
            `evenly among the threads that conflicted with it there. Cells are shares of all ${summary.shares_of}.`),
        names.length <= MOST_IN_TABLE ? scroller(numbers(matrix, names.length))
            : [map(matrix), fold('The costliest pairs', false, costliest)]];
}
