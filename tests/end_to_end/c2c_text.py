"""Reads the text of `perf c2c report` and of `linesman c2c` into forms that can be compared."""
import re

from support import linesman

COUNTS = ("hitm local remote records loads stores l1_hit l1_miss no_level fb l1 l2 llc llc_hitm "
          "remote_hit remote_hitm local_dram remote_dram").split()
PERF_COLUMNS = ["node", "changes", "share", *COUNTS]
OWN_COLUMNS = ["node", "changes", "share", *COUNTS[3:9], *COUNTS[:3], *COUNTS[9:]]


class Tables:
    def __init__(self, text, columns=None):
        self.text = text
        head, _, rest = text.partition("Shared Data Cache Line Table")
        lines, _, pareto = rest.partition("Shared Cache Line Distribution Pareto")
        entries = re.findall(r"^  (\S.*?) +: +(.*)$", head, re.MULTILINE)
        self.sort = dict(entries)["Cachelines sort on"] if rest or columns else None
        self.summary = [entry for entry in entries if re.match(r"[-\d]", entry[1])]
        self.lines = {cells[1]: dict(zip(columns or PERF_COLUMNS, cells[2:]))
                      for cells in map(str.split, lines.splitlines())
                      if cells and cells[0].isdigit()}
        self.totals, self.rows = {}, {}
        for line in pareto.splitlines():
            cells = line.split()
            if cells and cells[0].isdigit():
                address = cells[6]
                self.totals[address], self.rows[address] = cells[1:6], []
            elif cells and (cells[0].endswith("%") or cells[0] == "-") and "|" not in line:
                self.rows[address].append(line)

    def numbers(self):
        """Each row as far as its symbol. perf leaves the order of equal rows to chance."""
        return {address: sorted(re.split(r" \[[.k]\] ", row)[0].split() for row in rows)
                for address, rows in self.rows.items()}

    def offsets(self):
        return {address: [row.split()[5] for row in rows] for address, rows in self.rows.items()}


def c2c(*arguments, **options):
    done = linesman("c2c", *arguments, **options)
    assert done.returncode == 0, done.stderr
    return Tables(done.stdout, OWN_COLUMNS)


def assert_same(ours, perfs):
    assert ours.summary == perfs.summary
    assert ours.lines == perfs.lines and ours.totals == perfs.totals
    assert [line["share"] for line in ours.lines.values()] == \
        [line["share"] for line in perfs.lines.values()]
    assert ours.numbers() == perfs.numbers() and ours.offsets() == perfs.offsets()
