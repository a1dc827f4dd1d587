"""Arm SPE on generated traces: in a perf.data, where perf is the judge, and through the agent."""
import json
import platform
import random
import subprocess

import pytest

from c2c_text import Tables, c2c
from perf_data import words
from spe_data import (BRANCH, LEVELS, LOAD, NEOVERSE_N1, NOBODY, STORE, TICK, TRUNCATED,
                      UNKNOWN_CORE, ZERO, Operation, SpeData)
from support import BUILD, SANITIZED, findings, linesman, need, report, run, text_report
from test_perf_data import BASE, Program, assert_names_the_meters

CODE, LINE, PID, STEP = 0x400000, 0x7f0000001000, 7, 250_000


def start(path="/no/such/file", code=CODE, **options):
    data = SpeData(PID, **options)
    data.name(PID, PID, "meters", is_exec=True, time=ZERO + 100)
    data.map(PID, code, 0x1000, path, offset=0x1000, code=True, inode=3, time=ZERO + 100)
    data.map(PID, LINE, 0x1000, time=ZERO + 100)
    for tid, name in ((8, "front"), (9, "back")):
        data.fork(PID, PID, tid, ZERO + 200)
        data.name(PID, tid, name, time=ZERO + 300)
    return data


def medley(count=3000):
    """Every kind of operation and level, with tags, and three threads that move among four CPUs."""
    choice = random.Random(1)
    return [Operation(ZERO + STEP * (i + 1), choice.choice([7, 8, 9]), choice.randrange(4),
                      CODE + 4 * choice.randrange(4),
                      LINE + 8 * choice.randrange(32) | choice.choice([0, 0x0b]) << 56,
                      choice.choice([LOAD, LOAD, STORE, BRANCH]), choice.choice(list(LEVELS)),
                      choice.randrange(1, 400)) for i in range(count)]


def contention(front=CODE, back=CODE + 16, line=LINE, offset=8, far="peer", far_every=20, turn=1):
    choice = random.Random(2)
    return [Operation(ZERO + STEP * (i + 1), 8, 0, front, line, STORE)
            if (choice.random() < 0.5 if turn == 1 else i // turn % 2) else
            Operation(ZERO + STEP * (i + 1), 9, 1, back, line + offset,
                      *((LOAD, far, 90) if i % far_every == far_every - 1 else ()))
            for i in range(3000)]


def samples(path):
    done = linesman("script", "-f", "json", "-F", "pid,tid,cpu,time,addr,ip", path)
    assert done.returncode == 0, done.stderr
    return [(s["pid"], s["tid"], s["cpu"], round(s["time"] * 1e9), int(s["addr"], 16),
             int(s["ip"], 16)) for s in map(json.loads, done.stdout.splitlines())]


def accesses(operations):
    return [(PID, op.tid, op.cpu, op.time, op.address % 2**56, op.ip)
            for op in operations if op.kind != BRANCH]


def perf_on(file, *arguments):
    need("perf")
    done = run(["perf", *arguments, "-i", file])
    if "ARM SPE data" not in run(["perf", "report", "-D", "-i", file]).stdout:
        pytest.skip("this perf cannot decode SPE")
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("threads_by", ["context", "cpu switches"])
def test_samples_equal_perf_scripts(tmp_path, threads_by):
    file = start().trace(medley(), threads_by).write(tmp_path / "data")
    text = perf_on(file, "script", "--itrace=M", "--ns", "-F", "pid,tid,cpu,time,addr,ip")
    perfs = [(*map(int, ids.split("/")), int(cpu.strip("[]")), int(time[:-1].replace(".", "")),
              int(address, 16), int(ip, 16))
             for ids, cpu, time, address, ip in map(str.split, text.splitlines())]
    assert samples(file) == perfs == accesses(medley())


@pytest.mark.parametrize("processor", [NEOVERSE_N1, UNKNOWN_CORE], ids=hex)
def test_levels_and_latencies_equal_perf_c2cs(tmp_path, processor):
    file = start(processor=processor).trace(medley()).write(tmp_path / "data")
    perfs = Tables(perf_on(file, "c2c", "report", "--stdio", "--no-source", "-d", "peer"))
    ours = c2c(file, "-d", "peer")
    end = ours.summary.index(("Unable to parse data source", "0"))
    shown = [entry for entry in ours.summary[:end] if entry[1] != "-"]
    assert len(shown) > 25 and set(shown) - set(perfs.summary[:end]) == set()
    if processor == NEOVERSE_N1:
        assert len(ours.totals) == 4 and ours.totals == perfs.totals
        assert ours.numbers() == perfs.numbers()


def test_threads_follow_from_the_switches_of_one_process(tmp_path):
    file = start().trace(medley(), "thread switches").write(tmp_path / "data")
    assert samples(file) == accesses(medley())


def test_a_buffer_for_each_thread(tmp_path):
    data, operations = start(), medley()
    for tid in (7, 8, 9):
        data.buffer(b"".join(op.packets() for op in operations if op.tid == tid), NOBODY, tid)
    assert samples(data.write(tmp_path / "data")) == [
        (pid, tid, None, *rest) for pid, tid, _, *rest in accesses(operations)]


def test_large_buffers_that_come_rounds_late_through_a_pipe(tmp_path):
    data, operations = start(), medley(30_000)
    for cpu in range(4):
        data.trace([op for op in operations if op.cpu == cpu], batch=len(operations))
        data.end_round()
        data.end_round()
    assert samples(data.write(tmp_path / "data")) == accesses(operations)
    piped = subprocess.check_output([SANITIZED, "report", "-f", "json", "-"], input=data.piped())
    assert json.loads(piped)["summary"]["samples"] == len(accesses(operations))


def test_damage_is_told(tmp_path):
    data, [first, second] = start(), contention()[:2]
    data.buffer(first.packets(True)[:16] + second.packets(True), 0)
    data.kernel_record(11, words(0, 0, TRUNCATED), 8, 0, second.time)
    result = report(data.write(tmp_path / "data"))["summary"]
    assert result["samples"] == 1
    assert "1 of its SPE records" in result["warnings"][0] and "full" in result["warnings"][1]
    piped = start().trace(contention()).piped()
    (tmp_path / "short").write_bytes(piped[:-100])
    result = report(tmp_path / "short")["summary"]
    assert 2990 < result["samples"] < 3000 and "cut short" in " ".join(result["warnings"])


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return Program(tmp_path_factory.mktemp("meters"))


@pytest.mark.parametrize("processor, version, sort", [
    (NEOVERSE_N1, 1, "Peer Snoop"), (NEOVERSE_N1, 2, "Peer Snoop"),
    (UNKNOWN_CORE, 1, "LLC hits by several threads")])
def test_false_sharing_is_found_without_hitm(program, tmp_path, processor, version, sort):
    """The binary is this machine's, so that the accesses have names."""
    data = start(program.path, BASE + 0x1000, processor=processor, version=version,
                 architecture=platform.machine())
    places = map(program.symbols.get, ("count_request", "read_replies", "meters"))
    file = data.trace(contention(*places)).write(tmp_path / "data")
    assert_names_the_meters(report(file))
    tables = c2c(file)
    assert tables.sort == sort and "meters.replies" in tables.text


@pytest.mark.parametrize("options, false_sharing", [
    ({}, True), ({"offset": 0}, False), ({"turn": 500}, False), ({"far_every": 5000}, False)],
    ids=["other bytes", "same bytes", "long turns", "short turns"])
def test_verdicts_without_the_binary(tmp_path, options, false_sharing):
    file = start().trace(contention(**options)).write(tmp_path / "data")
    assert len(findings(report(file))) == false_sharing


def test_without_timestamps_nothing_is_taken_for_simultaneous(tmp_path):
    data, operations = start(), contention()
    for cpu in (0, 1):
        data.buffer(b"".join(op.packets(True, False) for op in operations if op.cpu == cpu), cpu)
    result = report(data.write(tmp_path / "data"))
    assert result["summary"]["samples"] == len(operations) and not findings(result)


def replayed(operations, folder, processor=NEOVERSE_N1, flags=0):
    """Each thread's stretch ends when it changes CPU or has 20 records, and only its first is
    announced at once. The agent's clock is a second ahead of SPE's."""
    stretches, open_ones = [], {}
    for op in operations:
        if op.tid not in open_ones or open_ones[op.tid][0].cpu != op.cpu \
                or len(open_ones[op.tid]) == 20:
            stretches.append([])
            open_ones[op.tid] = stretches[-1]
        open_ones[op.tid].append(op)
    content, seen = b"", set()
    for stretch in stretches:
        last, trace = stretch[-1], b"".join(op.packets() for op in stretch)
        delay = 1000 * TICK if last.tid in seen else 0
        seen.add(last.tid)
        content += words(last.tid, last.cpu, last.time + 10**9 + delay, flags, len(trace)) + trace
    (folder / "stretches").write_bytes(content)
    done = run([BUILD / "tests/tools/replay_spe", hex(processor), folder / "stretches",
                folder / "out"])
    assert done.returncode == 0, done.stderr
    return folder / "out"


def test_an_aux_area_passes_through_the_agent(tmp_path):
    operations = medley(12_000)  # each thread's area wraps several times
    recording = replayed(operations, tmp_path)
    ours, expected = samples(recording), accesses(operations)
    assert [(s[1:3], s[4:]) for s in ours] == [(s[1:3], s[4:]) for s in expected]
    assert all(0 <= got[3] - 10**9 - sent[3] <= 1000 * TICK for got, sent in zip(ours, expected))
    direct = c2c(start().trace(operations).write(tmp_path / "data"))
    assert c2c(recording).totals == direct.totals and len(direct.totals) == 4
    assert report(recording)["summary"]["lost_samples"] == 0


@pytest.mark.parametrize("processor, sort", [
    (NEOVERSE_N1, "Peer Snoop"), (UNKNOWN_CORE, "LLC hits by several threads")])
def test_the_agents_spe_samples_show_false_sharing(tmp_path, processor, sort):
    recording = replayed(contention(), tmp_path, processor)
    [finding] = findings(report(recording))
    assert {access["cache_line"] for access in finding["accesses"]} == {hex(LINE)}
    assert c2c(recording).sort == sort and "Source: Arm SPE" in text_report(recording)


def test_the_agent_counts_a_full_area(tmp_path):
    recording = replayed(contention()[:1], tmp_path, flags=TRUNCATED)
    assert report(recording)["summary"]["lost_samples"] == 1
