"""`linesman branches`."""
import re

import pytest

from perf_data import PerfData
from support import build, linesman, perf, real_recording, run, under_agent


def tree(*arguments):
    done = linesman("branches", *arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


def top_chains(text, depth):
    """The share and first nodes of the three top lines, as (share, address, cycles)."""
    chains = []
    for part in re.split(r"\n(?= +\d+\.\d\d%  )", text)[1:4]:
        nodes = re.findall(r"(?:--(\S+)%--|---|  )(0x\w+)(?: \(.*?(?:\bcycles:(\d+).*?)?\))?$",
                           part.split("\n", 1)[1], re.M)
        chains.append((part.split()[0], nodes[:depth]))
    return chains


@pytest.mark.parametrize("name, depth", [("intel-skx-lbr-cycles.data", 10),
                                         ("intel-snb-lbr-callchain.data", 6)])
def test_top_chains_agree_with_perfs(name, depth):
    file = real_recording(name)
    ours = top_chains(tree(file), depth)
    perfs = top_chains(perf("report", "--branch-history", "--stdio", "--no-children", "-i", file),
                       depth)
    assert len(ours) == 3 and len(ours[0][1]) == depth and ours[0] == perfs[0]
    assert [(share, [node[1] for node in nodes[:4]]) for share, nodes in ours] == \
        [(share, [node[1] for node in nodes[:4]]) for share, nodes in perfs]


def generated(folder, *samples):
    """Each sample is a list of (from, to, cycles, mispredicted), the latest first."""
    data = PerfData("ip tid time period branches")
    data.event("cycles", kind=0, branch_filter=8)
    for time, records in enumerate(samples, 1):
        data.sample(1, 7, 7, time=time, ip=0x999, branches=[len(records), *(
            word for a, b, cycles, missed in records
            for word in (a, b, cycles << 4 | 2 >> missed))])
    return [line.strip(" |") for line in tree(data.write(folder / "data")).splitlines()[3:]]


def test_merged_chains_add_counts_and_average_known_cycles(tmp_path):
    chains = [[(0x10, 0x20, cycles, cycles == 40), (0x30 + other, 0x40, 0, False)]
              for cycles, other in ((10, 0), (40, 0), (0, 0), (10, 1))]
    assert generated(tmp_path, *chains) == [
        "100.00%  0x999  [unknown]", "0x20", "0x10 (predicted:75.0% cycles:20)", "0x40", "",
        "--75.00%--0x30", "", "--25.00%--0x31"]


def test_loops_are_folded(tmp_path):
    def looping(rounds):
        return [(0x10, 0x20, 3, False), (0x30, 0x40, 7, False)] * rounds + [(0x50, 0x60, 1, False)]
    assert generated(tmp_path, looping(4), looping(8))[1:] == [
        "0x20", "0x10 (cycles:3 iter:6 avg_cycles:10)", "0x40", "0x30 (cycles:7)", "0x60",
        "0x50 (cycles:1)"]


@pytest.mark.usefixtures("sampling")
@pytest.mark.parametrize("branches", ["true", "false"])
def test_a_single_thread(tmp_path, branches):
    run([build("../examples/branches.c", tmp_path)],
        under_agent(tmp_path / "out", branches=branches))
    done = linesman("branches", tmp_path / "out")
    assert ("only its first samples" in done.stderr) == (branches == "false")
    if "# Recorded" not in done.stdout:
        assert "inferred" in done.stdout and "cycles:" not in done.stdout
        assert len(set(re.findall(r"%--f1 branches.c:(\d+) calls f2\n"
                                  r"[ |]+main branches.c:\d+ calls f1",
                                  done.stdout))) == 2
