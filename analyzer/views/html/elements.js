/* Builds the page's elements. Strings only ever become text nodes, so no name can be markup. */
/* exported make, styled, table, fold, scroller, steer, groupBy, sum */
'use strict';

/* `kind` is a tag with its classes, as in "td.number". Children that are null or false are left out. */
function make(kind, ...children) {
    const [tag, ...classes] = kind.split('.');
    const element = document.createElement(tag);
    if (classes.length)
        element.className = classes.join(' ');
    for (const child of children.flat(Infinity)) {
        if (child || child === 0)
            element.append(child);
    }
    return element;
}

/* The policy forbids style attributes, but not this. */
function styled(element, properties) {
    for (const [name, value] of Object.entries(properties))
        element.style.setProperty(name, value);
    return element;
}

/* Browsers let the keyboard reach an element that scrolls. */
function scroller(content) {
    return make('div.scroller', content);
}

/* A heading that starts with "#" is over numbers. A row is a list of cells, or a finished row. On a
 * narrow screen each cell is shown under its heading. */
function table(headings, rows) {
    const titles = headings.map(heading => heading.replace(/^#/, ''));
    const cell = (tag, content, i) => {
        const element = make(headings[i][0] === '#' ? `${tag}.number` : tag, content);
        element.dataset.title = titles[i];
        return element;
    };
    const line = row => Array.isArray(row) ? make('tr', row.map((x, i) => cell('td', x, i))) : row;
    return scroller(make('table.list',
        make('thead', make('tr', titles.map((title, i) => cell('th', title, i)))),
        make('tbody', rows.map(line))));
}

/* The content is built when it is first opened, so that a large report loads quickly. */
function fold(title, open, build) {
    const details = make('details', make('summary', title), open && build());
    details.open = open;
    if (!open)
        details.addEventListener('toggle', () => details.append(make('div', build())), {once: true});
    return details;
}

/* Lets the pointer and the keys choose one of a chart's cells, and calls show(column, row). */
function steer(chart, label, [columns, rows], [x, y], show) {
    const go = (column, row) => {
        x = Math.max(0, Math.min(columns - 1, column));
        y = Math.max(0, Math.min(rows - 1, row));
        show(x, y);
    };
    const point = event => {
        const box = chart.getBoundingClientRect();
        go(Math.floor((event.clientX - box.left) / box.width * columns),
            Math.floor((event.clientY - box.top) / box.height * rows));
    };
    chart.tabIndex = 0;
    chart.setAttribute('role', 'application');
    chart.setAttribute('aria-label', `${label}. The arrow keys move through it.`);
    chart.addEventListener('pointermove', point);
    chart.addEventListener('pointerdown', point);
    chart.addEventListener('keydown', event => {
        const step = event.shiftKey ? 10 : 1;
        const target = {
            ArrowLeft: [x - step, y], ArrowRight: [x + step, y], ArrowUp: [x, y - step],
            ArrowDown: [x, y + step], Home: [0, 0], End: [columns, rows],
        }[event.key];
        if (target && !event.altKey && !event.ctrlKey && !event.metaKey) {
            event.preventDefault();
            go(...target);
        }
    });
    go(x, y);
}

function groupBy(items, keyOf) {
    const groups = new Map();
    for (const item of items) {
        const key = keyOf(item);
        if (!groups.has(key))
            groups.set(key, []);
        groups.get(key).push(item);
    }
    return [...groups.values()];
}

function sum(items, valueOf) {
    return items.reduce((total, item) => total + valueOf(item), 0);
}
