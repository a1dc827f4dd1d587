"""Measures the agent and the analyzer against their targets. docs/speed.md has the method."""
import argparse
import shutil
import tempfile
from pathlib import Path

import agent_rows as agent
import analyzer_rows as analyzer
from measure import Bench, NotMeasured, print_columns, print_row

USUAL = [agent.pigz, agent.xz, agent.sysbench, agent.redis, agent.containers, agent.mean,
         agent.short, agent.malloc, agent.true, agent.thread, agent.memory, agent.size,
         agent.collector, analyzer.script, analyzer.c2c, analyzer.report, analyzer.dwarf]
ON_REQUEST = [analyzer.report100, analyzer.commands]
ROWS = {row.__name__: row for row in USUAL + ON_REQUEST}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default=",".join(row.__name__ for row in USUAL),
                        help=f"some of {', '.join(ROWS)}, with commas between")
    parser.add_argument("--pairs", type=int, default=3)
    options = parser.parse_args()
    chosen = options.only.split(",")
    if unknown := set(chosen) - set(ROWS):
        parser.error(f"there is no row {min(unknown)}; choose from {', '.join(ROWS)}")
    if options.pairs < 1:
        parser.error("there must be at least one pair")

    print_columns("Row", "Target", f"Median of {options.pairs} (range)", "", "")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options.pairs, Path(folder) / "row")
        for name in sorted(set(chosen), key=list(ROWS).index):
            bench.scratch.mkdir()
            try:
                ROWS[name](bench)
            except NotMeasured as reason:
                print_row(name, "", f"not measured: {reason}", None)
            shutil.rmtree(bench.scratch)


if __name__ == "__main__":
    main()
