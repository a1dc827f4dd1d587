"""`linesman c2c` against perf itself, on generated samples."""
import itertools
import random
import re

import pytest

from c2c_text import Tables, assert_same, c2c
from perf_data import BLOCK, CPUS, LEVELS, PerfData, source
from support import linesman, perf

CODE, HEAP, SHARED = 0x400000, 0x10000000, 0x20000000


def two_processes(**options):
    data = PerfData(**options)
    data.event("cpu/mem-loads,ldlat=30/P", config=0x1cd)
    data.event("cpu/mem-stores/P", config=0x82d0)
    for pid in (100, 200):
        data.name(pid, pid, "server")
        data.name(pid, pid + 1, "worker")
        data.map(pid, CODE, 0x10000, "/no/such/server", code=True, inode=7)
        data.map(pid, HEAP, 0x1000000)
        data.map(pid, SHARED, 0x10000, "/dev/shm/board", inode=9, shared=True)
    return data


@pytest.fixture(scope="module")
def every_source(tmp_path_factory):
    choice, data = random.Random(1), two_processes()
    sources = [" ".join(parts) for parts in itertools.product(
        ["LOAD", "STORE"], ["HIT", "MISS", "NA"], list(LEVELS)[3:] + [""],
        ["SNOOP_NONE", "SNOOP_HIT", "SNOOP_MISS", "HITM", "PEER", "FORWARD"],
        ["", "REMOTE", "REMOTE ONE_HOP"])] + ["NO_OP", "PREFETCH HIT L1"]
    for time, names in enumerate(sources * 6, 1000):
        names += choice.choice([""] * 5 + [" LOCKED", " BLOCK_DATA", " BLOCK_ADDRESS"])
        pid = choice.choice([100, 200])
        # Lines of different processes get different addresses, by which the tables are matched.
        line = choice.choice([HEAP + pid * 0x1000, SHARED, 0x7000000 + pid * 0x1000]) \
            + 64 * int(choice.expovariate(0.4))
        address = 0 if choice.random() < 0.02 else line + 8 * choice.randrange(4)
        data.sample(1 + ("STORE" in names), pid, pid + choice.randrange(2), time=time,
                    ip=CODE + 16 * choice.randrange(3), addr=address, cpu=choice.randrange(CPUS),
                    weight=choice.randrange(900), source=source(names),
                    physical=address and address % 4096 + 4096 + BLOCK * (line // 64 % 2))
    return data.write(tmp_path_factory.mktemp("c2c") / "perf.data")


def perf_c2c(file, *options):
    text = perf("c2c", "report", "-i", file, "--stdio", *options)
    if "Load HIT Local Peer" not in text:
        pytest.skip("this perf is older than 6.0, or cannot run")
    return Tables(text)


@pytest.mark.parametrize("options", [
    "-d tot", "-d lcl", "-d rmt", "-d peer", "-d tot -c pid,iaddr", "-d lcl -c tid,iaddr",
    "-d rmt --no-source --full-symbols"])
def test_the_tables_equal_perfs(every_source, options):
    perfs = perf_c2c(every_source, *options.split())
    assert len(perfs.lines) > 10
    assert_same(c2c("-i", every_source, "--stdio", *options.split()), perfs)


def test_all_lines_equal_perfs(every_source):
    perfs, ours = perf_c2c(every_source, "--show-all"), c2c(every_source, "--show-all")
    del perfs.lines["0x0"]  # where perf puts the samples that have no address
    assert ours.lines == perfs.lines and len(ours.lines) > len(c2c(every_source).lines)


@pytest.mark.parametrize("option", ["-N", "-NN"])
def test_nodes_equal_perfs(every_source, option):
    def nodes(tables):
        return sorted("".join(re.findall(r"\d\{.*?\}", row)).replace(" ", "")
                      for rows in tables.rows.values() for row in rows)
    ours = nodes(c2c("-i", every_source, option))
    assert all(ours) and ours == nodes(perf_c2c(every_source, option))


def test_statistics_alone(every_source):
    ours = c2c("report", "-i", every_source, "--stats")
    assert ours.summary == perf_c2c(every_source, "--stats").summary and not ours.lines


def hot_line(folder, load, threads=2, store="STORE HIT L1", **options):
    """One line that takes most samples, among others that one thread has to itself."""
    data = two_processes(**options)
    for time in range(1, 900):
        tid = 100 + time % threads
        names = store if time % 5 == 0 else load if time % 3 else "LOAD HIT L1"
        address = HEAP + 8 * (tid - 100) if time % 3 else HEAP + 4096 * (tid - 99) + time % 512
        data.sample(1 + ("STORE" in names), 100, tid, time=time * 1000, ip=CODE + tid, addr=address,
                    cpu=tid - 100, weight=80 if names == load else 5, source=source(names),
                    callchain=[3, 2 ** 64 - 512, CODE + tid, CODE + 0x801 + 0x100 * (time % 4 > 0)])
    return data.write(folder / "perf.data")


@pytest.mark.parametrize("load, sort", [
    ("LOAD HIT REM_CCE1 HITM", "Total HITMs"), ("LOAD HIT L3 HITM", "Local HITMs"),
    ("LOAD HIT L2 PEER", "Peer Snoop"), ("LOAD HIT L3", "LLC hits by several threads"),
    ("LOAD HIT LFB", "Sampled latency")])
def test_the_hot_line_shows_by_default(tmp_path, load, sort):
    tables = c2c(hot_line(tmp_path, load))
    assert tables.sort == sort and list(tables.lines) == [hex(HEAP)]
    assert set(tables.offsets()[hex(HEAP)]) == {"0x0", "0x8"}


def test_a_sort_without_data_names_one_that_has(tmp_path):
    tables = c2c(hot_line(tmp_path, "LOAD HIT L3 HITM"), "-d", "rmt")
    assert "-d rmt has no data here, but -d lcl has" in tables.text and tables.lines


def with_strays(folder, load, count):
    """A line that two threads keep writing, and a few loads of another."""
    data = two_processes()
    for time in range(1, 2000):
        names, line = (load, HEAP + 4096) if time <= count else ("STORE MISS L1", HEAP)
        data.sample(1 + ("STORE" in names), 100, 100 + time % 2, time=time * 1000, ip=CODE,
                    addr=line + 8 * (time % 2), cpu=time % 2, source=source(names))
    return data.write(folder / "perf.data")


@pytest.mark.parametrize("load", ["LOAD HIT REM_CCE1 HITM", "LOAD HIT L3 HITM", "LOAD HIT L2 PEER",
                                  "LOAD HIT L3"])
def test_strays_do_not_hide_the_hot_line(tmp_path, load):
    tables = c2c(with_strays(tmp_path, load, 2))
    assert next(iter(tables.lines)) == hex(HEAP) and "has too few samples" in tables.text


@pytest.mark.parametrize("count, options", [(2, ["-d", "lcl"]), (30, [])])
def test_a_sort_that_misses_the_hot_line_says_so(tmp_path, count, options):
    tables = c2c(with_strays(tmp_path, "LOAD HIT L3 HITM", count), *options)
    assert tables.sort == "Local HITMs" and "shows with -d time" in tables.text


def test_perfs_other_options_are_accepted(every_source):
    done = linesman("c2c", "report", "-f", "-vv", "-k", "vmlinux", "-i", every_source)
    assert done.stdout == c2c(every_source).text and "-k is ignored" in done.stderr


def test_one_thread_still_shows_its_lines(tmp_path):
    tables = c2c(hot_line(tmp_path, "LOAD HIT L3", threads=1))
    assert "No line was seen in use by several threads" in tables.text
    assert next(iter(tables.lines)) == hex(HEAP)


def test_what_was_not_measured_is_absent(tmp_path):
    file = hot_line(tmp_path, "LOAD HIT L3 HITM", store="LOAD HIT L1",
                    fields="identifier ip tid time addr source")
    tables = c2c(file)
    line = tables.lines[hex(HEAP)]
    assert {line[key] for key in ("node", "changes", "stores", "l1_hit")} == {"-"}
    assert line["remote"] == "0" and tables.rows[hex(HEAP)][0].split()[9:12] == ["-"] * 3


def test_lines_in_pairs(every_source):
    single, double = (c2c(every_source, "--show-all", *more).lines
                      for more in ([], ["--double-cl"]))
    assert all(int(address, 16) % 128 == 0 for address in double)
    assert int(double[hex(SHARED)]["loads"]) == \
        int(single[hex(SHARED)]["loads"]) + int(single[hex(SHARED + 64)]["loads"])


def test_callers(tmp_path):
    file = hot_line(tmp_path, "LOAD HIT L3 HITM",
                    fields="identifier ip tid time addr source callchain")
    assert re.search(r"\|--5\d\.\d\d%\n +\| +server\+0x[89]00\n", c2c("-i", file, "-g").text)
    assert "|" not in c2c("-i", file).text + c2c("-i", file, "-g", "none").text


@pytest.mark.usefixtures("sampling")
def test_clock_samples_show_cpu_time_and_variables(counters_recording):
    tables = c2c(counters_recording, "-d", "time")
    address, line = next(iter(tables.lines.items()))
    assert tables.sort == "CPU time" and float(line["share"][:-1]) > 50
    assert [row.split()[-1] for row in tables.rows[address]] == ["packets.received", "packets.sent"]
    if "the clock" in tables.text:
        assert line["hitm"] == line["l1"] == dict(tables.summary)["Load Local HITM"] == "-"


@pytest.mark.parametrize("arguments, words", [
    ("-d far", "expected tot, lcl"), ("-c colour", "expected some of pid"),
    ("record ls", "linesman record"), ("-i /etc/passwd", "not a perf.data")])
def test_mistakes_are_explained(arguments, words):
    done = linesman("c2c", *arguments.split())
    assert done.returncode == 2 and words in done.stderr
