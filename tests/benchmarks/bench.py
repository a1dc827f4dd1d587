"""Measures the agent and the analyzer against their targets. docs/speed.md has the method."""
import argparse
import shutil
import tempfile
from pathlib import Path

import agent_rows as agent
import analyzer_rows as analyzer
from measure import Bench, NotMeasured, parse_options, print_columns, print_row

USUAL = [agent.pigz, agent.xz, agent.sysbench, agent.redis, agent.containers, agent.mean,
         agent.short, agent.sqlite, agent.parser, agent.compiler, agent.malloc, agent.true,
         agent.make, agent.forks, agent.thread, agent.memory, agent.size, agent.collector,
         analyzer.script, analyzer.c2c, analyzer.report, analyzer.dwarf]
ON_REQUEST = [analyzer.report100, analyzer.commands]
ROWS = {row.__name__: row for row in USUAL + ON_REQUEST}


def main() -> None:
    options = parse_options(argparse.ArgumentParser(description=__doc__), list(ROWS),
                            (row.__name__ for row in USUAL), pairs=3)
    print_columns("Row", "Target", f"Median of {options.pairs} (range)", "", "")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options.pairs, Path(folder) / "row")
        for name in options.only:
            bench.scratch.mkdir()
            try:
                ROWS[name](bench)
            except NotMeasured as reason:
                print_row(name, "", f"not measured: {reason}", None)
            shutil.rmtree(bench.scratch)


if __name__ == "__main__":
    main()
