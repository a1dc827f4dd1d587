"""linesman script, counters and metrics."""
import collections
import json
import os
import re
import signal
import shutil
import struct

import pytest

from perf_data import PerfData
from support import (LINESMAN, ROOT, build, findings, linesman, need,
                     real_recording, record, report, run, text_report, under_agent)
from test_hardware import PAGE_FAULTS, imitate_pmu

PAGES = 10000
OLD_TOPDOWN = {"topdown-total-slots": 4, "topdown-fetch-bubbles": 1, "topdown-recovery-bubbles": 4,
               "topdown-slots-retired": 1, "topdown-slots-issued": 1}


@pytest.fixture(autouse=True)
def own_metrics(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    (tmp_path / "config/linesman").mkdir(parents=True)
    return tmp_path / "config/linesman/metrics.ini"


def script(*arguments):
    done = linesman("script", *arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


def samples(*arguments):
    return [json.loads(line) for line in script("--format", "json", *arguments).splitlines()]


def metric_lines(*arguments):
    return [" ".join(line.split()[1:]) for line in script("-F", "metric", *arguments).splitlines()]


def group(folder, events, *rows, enabled=1000000, running=1000000):
    """A perf.data in which a group changes by each row in turn. `events` may give scales."""
    data = PerfData("identifier ip tid time cpu period read")
    for name in events:
        number = data.event(name, config=len(data.events), flags=0)
        if isinstance(events, dict):
            data.update(number, 1, struct.pack("<d", events[name]))
    totals = [0] * len(events)
    for count, row in enumerate(rows, 1):
        totals = [total + change for total, change in zip(totals, row)]
        values = [word for number, total in enumerate(totals, 1) for word in (total, number)]
        data.sample(1, 7, 7, ip=0x1000, time=count * 10**9,
                    read=[len(events), count * enabled, count * running, *values])
    return data.write(folder / "group.data")


@pytest.fixture
def ipc(tmp_path):
    return group(tmp_path, ["cycles:HG", "cpu/instructions/u"], [200, 300], [0, 5])


def test_published_topdown_samples(tmp_path):
    path = group(tmp_path, OLD_TOPDOWN, [144324, 190350, 2055, 148729, 160852],
                 [270507, 357222, 3325, 323553, 341226])
    assert metric_lines(path) == [
        "33.0% frontend bound", "3.5% bad speculation", "25.8% retiring", "37.7% backend bound",
        "33.0% frontend bound", "2.9% bad speculation", "29.9% retiring", "34.2% backend bound"]
    assert samples(path)[1]["counters"][0] == {
        "event": "topdown-total-slots", "count": 270507, "value": 4 * 270507, "unit": ""}


@pytest.mark.parametrize("events, row, more", [
    ([f"cpu_core/topdown-{part}/" for part in ("fe-bound", "bad-spec", "retiring", "be-bound")],
     [60, 120, 180, 240], {"backend-bound": 40}),
    ({"dispatch-slots": 6, "de_no_dispatch_per_slot.no_ops_from_frontend": 1, "ex_ret_ops": 1,
      "de_no_dispatch_per_slot.backend_stalls": 1, "de_src_op_disp.all": 1},
     [100, 60, 180, 150, 300], {"backend-bound": 25, "smt-contention": 15})])
def test_topdown_since_ice_lake_and_on_zen(tmp_path, events, row, more):
    assert samples(group(tmp_path, events, row))[0]["metrics"] == pytest.approx(
        {"frontend-bound": 10, "bad-speculation": 20, "retiring": 30, **more})


def test_each_member_has_a_line_and_nothing_is_divided_by_zero(ipc):
    assert [line.split() for line in script("-F", "period,event,metric", ipc).splitlines()] == [
        ["200", "cycles:HG:"], ["300", "cpu/instructions/u:"],
        ["metric:", "1.50", "insn", "per", "cycle"],
        ["0", "cycles:HG:"], ["5", "cpu/instructions/u:"]]


def test_multiplexed_counts_are_extrapolated_and_marked(tmp_path):
    path = group(tmp_path, ["cycles", "faults"], [9, 10], [9, 10], running=250000)
    assert metric_lines(path) == 2 * ["40 faults (counted 25% of the time)",
                                      "40000 faults per second (counted 25% of the time)"]
    assert samples(path)[0]["counted_share"] == 0.25


def test_time_on_another_cpu_is_not_multiplexing(tmp_path):
    data = PerfData("identifier ip tid time cpu period read")
    data.event("faults", flags=0)
    data.sample(1, 7, 7, time=1, cpu=0, read=[1, 1000, 1000, 5, 1])
    data.sample(2, 7, 7, time=2, cpu=1, read=[1, 2000, 1000, 6, 2])
    (tmp_path / "moved.data").write_bytes(data.piped(ids_by_cpu=2))
    assert [(sample["counted_share"], sample["metrics"]["faults"])
            for sample in samples(tmp_path / "moved.data")] == [(1, 5), (1, 6)]


def test_a_real_group_gives_ipc():
    path = real_recording("simpleperf-group-read.data")
    first = samples(path)[0]
    cycles, instructions = (counter["count"] for counter in first["counters"])
    assert cycles == 3520 and first["metrics"]["ipc"] == pytest.approx(instructions / cycles)
    assert metric_lines(path)[0] == f"{instructions / cycles:.2f} insn per cycle"


@pytest.mark.parametrize("name", ["amd-zen4-lbrv2", "intel-skx-lbr-cycles",
                                  "intel-snb-lbr-callchain", "simpleperf-lbr-lost"])
def test_branch_stacks_equal_those_of_perf(name):
    need("perf")
    path = real_recording(f"{name}.data")
    theirs = run(["perf", "script", "-F", "brstack", "-i", path]).stdout
    # Later versions of perf add a field to each entry.
    ours, theirs = ([[entry.split("/")[:7] for entry in line.split()] for line in text.splitlines()]
                    for text in (script("-F", "brstack", path), theirs))
    assert any(ours) and ours == theirs


def test_the_layout_is_that_of_perf(sampling, counters, tmp_path):
    need("perf")
    path = tmp_path / "perf.data"
    run(["perf", "record", "-N", "--sample-cpu", "-e", "cpu-clock:u", "-o", path, counters],
        check=True)
    for fields in ("comm,tid,cpu,time,period,event,ip,sym,symoff,dso", "pid,ip,sym,dso"):
        ours, theirs = ([line for line in text.splitlines() if f"({counters})" in line]
                        for text in (script("-F", fields, path),
                                     run(["perf", "script", "-F", fields, "-i", path]).stdout))
        # Code outside any function, such as the PLT, is named in other ways.
        assert len(ours) == len(theirs) and len(set(ours) - set(theirs)) < 3 < len(ours)


@pytest.mark.parametrize("threads", [0, 3])
def test_counts_add_up_to_what_the_program_did(sampling, tmp_path, threads):
    program = build("programs/faults.c", tmp_path)
    done = run([program, threads, PAGES],
               under_agent(tmp_path / "out", events="task-clock,page-faults,context-switches"))
    assert done.returncode == 0 and "without counters" not in done.stderr
    text = script("-F", "tid,period,event,metric", tmp_path / "out")
    faults, switches = collections.Counter(), collections.Counter()
    for totals, pattern in ((faults, r"(\d+)\s+metric: +(\d+) +faults\n"),
                            (switches, r"(\d+) +(\d+) +context-switches:")):
        for tid, count in re.findall(pattern, text):
            totals[tid] += int(count)
    assert len(faults) == threads + 1
    assert all(PAGES <= count < PAGES + 100 for count in faults.values()), faults
    assert all(switches[tid] >= 50 for tid in faults), switches
    assert "faults per second" in text and "switches per second" in text


def test_a_group_that_slots_lead_is_sampled_by_its_clock(sampling, tmp_path):
    prefix = imitate_pmu(tmp_path, slots=PAGE_FAULTS)
    (tmp_path / "pmus/cpu/events/slots.scale").write_text("2.5e-1\n")
    (tmp_path / "pmus/cpu/events/slots.unit").write_text("quads\n")
    run([*prefix, LINESMAN, "record", "-e", "slots", "-o", tmp_path / "out", "--",
         build("programs/faults.c", tmp_path), 0, PAGES], check=True)
    slots = [sample["counters"][0] for sample in samples(tmp_path / "out") if "counters" in sample]
    assert len(slots) > 2 and (slots[0]["event"], slots[0]["unit"]) == ("slots", "quads")
    assert sum(counter["value"] for counter in slots) == pytest.approx(PAGES / 4, rel=0.01)


def test_a_finding_has_the_metrics_of_its_samples(sampling, counters, tmp_path, own_metrics):
    own_metrics.write_text("[busy]\nformula = task-clock / 1e6\nlabel = ms of its own\n")
    record([counters], None, under_agent(tmp_path / "out", events="faults"))
    finding = findings(report(tmp_path / "out"))[0]
    assert finding["metrics"]["faults-per-second"] < 1000 and finding["counted_share"] == 1
    assert finding["metrics"]["busy"] == pytest.approx(1000 * finding["cpu_seconds"], rel=0.5)
    assert re.search(r"Metrics: \d+ faults, .* ms of its own", text_report(tmp_path / "out"))


def test_a_recording_names_variables_and_hides_hits(counters_recording):
    assert findings(report(counters_recording))[0]["metrics"] == {}
    assert "watchpoint" not in script(counters_recording)
    hits = [sample for sample in samples("--hits", "-F", "+variable,+srcline", counters_recording)
            if sample["event"] == "watchpoint"]
    assert any(hit["variable"] and hit["srcline"].startswith("counters.c:") for hit in hits)
    symbol = hits[len(hits) // 2]["sym"]
    assert set(script("-F", "sym", "-S", f"{symbol},x", counters_recording).split()) == {symbol}


@pytest.fixture
def crowd(tmp_path):
    data = PerfData("identifier ip tid time cpu period")
    data.event("cycles", flags=0)
    for second, (pid, tid, name) in enumerate([(1, 1, "a"), (1, 2, "b"), (3, 3, "\x1b[2J\n")], 1):
        data.name(pid, tid, name)
        data.sample(1, pid, tid, ip=0x1000, time=second * 10**9 + 1500)
    return data.write(tmp_path / "crowd.data")


@pytest.mark.parametrize("options, tids", [
    ("--tid 1,3", "1 3"), ("--pid 1", "1 2"), ("--comm b --comm a", "1 2"), ("--pid 1 --tid 3", ""),
    ("--time 2,", "2 3"), ("--time ,2.000001", "1 2"), ("--time 1,1.5 --time 2.5,", "1 3"),
    ("--symbols main", "")])
def test_filters(crowd, options, tids):
    assert script("-F", "tid", *options.split(), crowd).split() == tids.split()


def test_fields_are_added_and_removed_and_names_are_harmless(crowd):
    assert script("-F", "+pid,-cpu,-dso", "-F", "-period", "--tid", 3, crowd) == (
        "           ?[2J?     3/3         3.000001: cycles:              1000 [unknown]\n")


@pytest.mark.parametrize("options, message", [
    ("-F symbol", "the nearest is 'sym'"), ("-F ,", "no field"), ("--tid x", "expected numbers"),
    ("--time 5", "START,END"), ("--time 2,1", "START,END"), ("--format xml", "text or json"),
    ("--metrics absent.ini", "cannot read absent.ini")])
def test_bad_options_are_explained(crowd, options, message):
    done = linesman("script", *options.split(), crowd)
    assert (done.returncode, done.stdout) == (2, "") and message in done.stderr


def test_a_closed_pipe_ends_quietly_and_a_full_disk_does_not(crowd):
    reading, writing = os.pipe()
    os.close(reading)
    done = linesman("script", crowd, stdout=writing, restore_signals=False)
    os.close(writing)
    assert (done.returncode, done.stderr) == (-signal.SIGPIPE, "")
    with open("/dev/full", "w") as full:
        assert "cannot write" in linesman("script", crowd, stdout=full).stderr


def test_users_add_change_and_turn_off_metrics(ipc, tmp_path, own_metrics):
    own_metrics.write_bytes(
        '\ufeff; mine\r\n  [ CPI ]  # inverse\r\n\tFormula = "CPU-Cycles/instructions" ; x\r\n'
        "  LABEL: 'per insn'\r\n[ipc]\r\ndecimals=1\r\n".encode())
    assert metric_lines(ipc) == ["1.5 insn per cycle", "0.67 per insn", "0.00 per insn"]
    extra = tmp_path / "extra.ini"
    extra.write_text("[ipc]\nformula =\n[cpi]\nformula = -min(cycles, 9) + 8 / 2 / 2 * (1 + 1)\n"
                     "[other]\nformula = cycels\n")
    assert metric_lines("--metrics", extra, ipc) == ["-5.00 per insn", "4.00 per insn"]
    assert "[other] needs 'cycels'" in linesman("script", "--metrics", extra, ipc).stderr


@pytest.mark.parametrize("text, fault", [
    ("formula = 1", "1: 'formula' needs a section"), ("\n[a]\nlabel = x", "2: [a] has no formula"),
    ("[a]\nformla = 1", "2: unknown key 'formla'; the nearest is 'formula'"),
    ("[a]\nformula = (cycles", "2: expected ')'"), ("[a]\nformula = 1,5", "2: expected +, -"),
    ("[a]\nformula = cycles-instructions", "2: 'cycles-instructions' is read as one name"),
    ("[a]\nformula = " + "(" * 500, "2: the formula is nested too deeply"),
    ("[ipc]\ndecimals = 9", "2: bad value '9'")])
def test_faults_in_metrics_have_their_line(ipc, own_metrics, text, fault):
    own_metrics.write_text(text)
    done = linesman("script", ipc)
    assert done.returncode == 2 and f"{own_metrics}:{fault}" in done.stderr


def test_the_built_in_metrics_are_found_when_installed_and_may_be_missing(ipc, tmp_path):
    (tmp_path / "bin").mkdir()
    installed = shutil.copy(LINESMAN, tmp_path / "bin")
    assert run([installed, "report", ipc]).returncode == 0
    assert "no built-in metrics" in run([installed, "script", ipc]).stderr
    (tmp_path / "share/linesman").mkdir(parents=True)
    shutil.copy(ROOT / "conf/metrics.ini", tmp_path / "share/linesman")
    assert "insn per cycle" in run([installed, "script", ipc]).stdout
