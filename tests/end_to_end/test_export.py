"""export, as pprof and flamegraph.pl read it."""
import gzip
import os
import pty
import re
import shutil
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import pytest

from perf_data import PerfData
from support import BUILD, line_number, linesman, missing, need, real_recording, report, run

SOURCE = "../examples/counters.c"
NAMES = [b"a;b 7", b"x\nfake 99", b"\x1b[31mred", b"\xff\xfebad", b"<b>&\"'", b"# no"]


def folded(recording, *options):
    done = linesman("export", "--format", "folded", *options, recording, errors="strict")
    assert done.returncode == 0, done.stderr
    lines = [line.rsplit(" ", 1) for line in done.stdout.splitlines()]
    stacks = {tuple(stack.split(";")): int(weight) for stack, weight in lines}
    assert len(stacks) == len(lines)
    return stacks


def pprof(recording, folder, *options):
    need("go")
    path = folder / "profile.pb.gz"
    assert linesman("export", "--format", "pprof", "-o", path, recording).returncode == 0
    done = run(["go", "tool", "pprof", *options, path], errors="strict")
    assert done.returncode == 0, done.stderr
    return done.stdout


def flame_graph(recording, *options):
    """The titles of its boxes."""
    script = shutil.which("flamegraph.pl") or "/usr/share/perl5/Devel/NYTProf/flamegraph.pl"
    if not Path(script).exists():
        missing("flamegraph.pl is not installed; Debian has it in libdevel-nytprof-perl")
    text = linesman("export", "--format", "folded", *options, recording).stdout
    done = run(["perl", script], input=text, stdin=None)
    assert (done.returncode, done.stderr) == (0, "")
    titles = ElementTree.fromstring(done.stdout.encode()).findall(".//{*}title")
    return {title.text.rsplit(" (", 1)[0] for title in titles}


@pytest.fixture
def odd_names(tmp_path):
    data = PerfData("identifier ip tid time period")
    event = data.event("cycles")
    data.name(1, 1, "app", is_exec=True)
    for tid, name in enumerate(NAMES, 2):
        data.fork(1, 1, tid, tid)
        data.name(1, tid, name, tid)
        data.map(1, tid << 16, 4096, f"/gone/lib;\n{tid}.so", code=True, inode=tid, time=tid)
        data.sample(event, 1, tid, ip=(tid << 16) + 8, time=100 + tid)
    return data.write(tmp_path / "perf.data")


@pytest.fixture
def two_events(tmp_path):
    data = PerfData("identifier ip tid time period")
    cycles, faults = data.event("cycles"), data.event("page-faults", kind=1, config=2)
    for time, (event, period) in enumerate([(cycles, 5000), (faults, 3), (cycles, 1 << 33)], 1):
        data.sample(event, 1, 1, ip=0x1000, time=time, period=period)
    return data.write(tmp_path / "perf.data")


def test_folded_stacks_run_from_thread_to_variable(counters_recording):
    plain, stacks = folded(counters_recording), folded(counters_recording, "--variables")
    assert sum(plain.values()) == sum(stacks.values())
    assert not any("[data]" in stack[-1] for stack in plain)
    assert {(stack[0], *stack[-2:]) for stack in sorted(stacks, key=stacks.get)[-2:]} == {
        ("receiver", "receive", "[data] packets.received"),
        ("sender", "transmit", "[data] packets.sent")}


def test_only_clock_samples_count(counters_recording, tmp_path):
    totals = report(counters_recording)["summary"]
    rows = re.findall(r"^ +(\d+) +(\d+): ", pprof(counters_recording, tmp_path, "-raw"), re.M)
    assert totals["watchpoint_hits"] > 0
    assert sum(int(samples) for samples, _ in rows) == totals["samples"]
    assert sum(int(time) for _, time in rows) == sum(folded(counters_recording).values())


def test_pprof_has_lines_labels_and_build_ids(counters, counters_recording, tmp_path):
    raw = pprof(counters_recording, tmp_path, "-raw")
    build_id = re.search(r"Build ID: (\w+)", run(["readelf", "-n", counters]).stdout)[1]
    assert re.search(rf"Mappings\n1: \S+ {counters} {build_id} \[FN\]\[FL\]\[LN\]\[IN\]", raw)
    assert "PeriodType: cpu nanoseconds" in raw and re.search(r"Time: 20.*\nDuration: ", raw)
    assert "thread:[sender] variable:[packets.sent]" in raw
    top = pprof(counters_recording, tmp_path, "-top", "-lines", "-tagfocus=variable=packets.sent")
    assert f"counters.c:{line_number(SOURCE, 'packets.sent++')}" in top and "receive" not in top


def test_inlined_frames_and_array_elements(tmp_path):
    source, program = tmp_path / "inlined.c", tmp_path / "inlined"
    source.write_text("""struct { long hits; } slots[8];
        static inline void inner(int i) { __asm__ volatile("here: incq %0" : "+m"(slots[i])); }
        int main(int count, char **words) { inner(count); }""")
    assert run(["gcc", "-O2", "-g", "-no-pie", source, "-o", program]).returncode == 0
    at = {name: int(value, 16) for value, name in
          re.findall(r"^(\w+) \w (\w+)$", run(["nm", program]).stdout, re.M)}
    data = PerfData()
    event = data.event("mem-stores")
    data.map(1, 0x401000, 4096, program, offset=4096, code=True, inode=1)
    data.map(1, 0x403000, 8192, program, offset=8192, inode=1)
    for slot in range(8):
        data.sample(event, 1, 1, ip=at["here"], addr=at["slots"] + 8 * slot, time=1, source=4)
    path = data.write(tmp_path / "perf.data")
    assert folded(path, "--variables") == {("main", "main", "inner", "[data] slots[].hits"): 8000}
    assert re.search(r"inner \(inline\)\n +main\n", pprof(path, tmp_path, "-traces"))


def test_a_large_recording_is_added_up_exactly(tmp_path):
    """It is read and compressed on two threads, and most of its names come from a cache."""
    samples = 30_000
    assert run([BUILD / "tests/tools/generate_recording", 8, samples, tmp_path]).returncode == 0
    recording, expected, labelled = next(tmp_path.glob("generated-*")), Counter(), Counter()
    for line in linesman("script", "-F", "period,variable", recording).stdout.splitlines():
        period, name = line.split(maxsplit=1)
        expected[re.sub(r"\[[\d.]+]", "[]", name)] += int(period)
    for stack, weight in folded(recording, "--variables").items():
        named = re.fullmatch(r"\[data] (?!heap block)(.*)", stack[-1])
        labelled[named[1] if named else "-"] += weight
    assert labelled == expected and len(expected) > 10
    rows = re.findall(r"^ +(\d+) +(\d+): ", pprof(recording, tmp_path, "-raw"), re.M)
    assert sum(int(count) for count, _ in rows) == samples
    assert sum(int(time) for _, time in rows) == sum(expected.values())


def test_flame_graph(counters_recording):
    assert {"sender", "transmit", "[data] packets.sent"} <= flame_graph(counters_recording,
                                                                        "--variables")


def test_names_stay_text_when_folded(odd_names):
    stacks = folded(odd_names)
    assert [(len(stack), weight) for stack, weight in stacks.items()] == [(2, 1000)] * len(NAMES)
    assert all(name.isprintable() for stack in stacks for name in stack)
    assert {"a:b 7", "x?fake 99", "?[31mred", "_ no"} <= flame_graph(odd_names)


def test_names_stay_text_in_pprof(odd_names, tmp_path):
    raw = pprof(odd_names, tmp_path, "-raw")
    assert set(re.findall(r"thread:\[(.*)\]$", raw, re.M)) == {
        "a;b 7", "x?fake 99", "?[31mred", "\ufffd\ufffdbad", "<b>&\"'", "# no"}
    assert "/gone/lib;?2.so" in raw


def test_events_are_not_mixed(two_events):
    assert list(folded(two_events).values()) == [5000 + (1 << 33)]
    assert list(folded(two_events, "--event", "page-*").values()) == [3]
    assert "only 'cycles'; --event can choose 'page-faults'" in linesman(
        "export", "-f", "folded", two_events).stderr


@pytest.mark.parametrize("name", ["intel-snb-lbr-callchain.data", "amd-zen4-ibs-c2c-ring.data"])
def test_real_recordings(name, tmp_path):
    raw = pprof(real_recording(name), tmp_path, "-raw")
    assert sum(map(int, re.findall(r"^ +\d+ +(\d+): ", raw, re.M))) == sum(
        folded(real_recording(name)).values()) > 0


def test_pprof_goes_to_stdout_unless_that_is_a_terminal(two_events, tmp_path):
    with open(tmp_path / "out", "wb") as file:
        assert linesman("export", "-f", "pprof", two_events, stdout=file).returncode == 0
    assert b"cycles" in gzip.decompress((tmp_path / "out").read_bytes())
    screen, terminal = pty.openpty()
    for options in ([], ["-o", os.ttyname(terminal)]):
        done = linesman("export", "-f", "pprof", *options, two_events, stdout=terminal)
        assert done.returncode == 2 and "this is a terminal" in done.stderr
    os.close(screen)
    os.close(terminal)


@pytest.mark.parametrize("options, message", [
    ([], "needs --format"), (["-f", "svg"], "expected pprof or folded"),
    (["-f", "pprof", "-e", "none"], "--event can choose 'cycles', 'page-faults'"),
    (["-f", "folded", "-o", "/dev/full"], "No space left"),
    (["-f", "pprof", "-o", "absent/out"], "cannot write absent/out")])
def test_a_failure_leaves_the_file_alone(two_events, tmp_path, options, message):
    (tmp_path / "out").write_text("earlier")
    done = linesman("export", "-o", "out", *options, two_events, cwd=tmp_path)
    assert done.returncode == 2 and message in done.stderr
    assert (tmp_path / "out").read_text() == "earlier"
