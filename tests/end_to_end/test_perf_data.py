"""perf.data as input: its forms, real recordings, and findings from generated memory samples."""
import json
import random
import re
import shutil
import subprocess

import pytest

from c2c_text import Tables, assert_same, c2c
from perf_data import PerfData, record, source, words
from support import (SANITIZED, build, findings, linesman, need, real_recording, report, run,
                     variables)

BASE, HEAP = 0x550000000000, 0x7f0000000000
NEAR, FAR = "HIT L1", "HIT L3"


@pytest.mark.parametrize("name", ["ring", "seqlock"])
def test_real_ibs_tables_equal_perfs(name):
    file = real_recording(f"amd-zen4-ibs-c2c-{name}.data")
    assert_same(c2c(file), Tables(file.with_suffix(".report.txt").read_text()))


def test_every_real_recording_opens_whole():
    index = real_recording("SOURCES.md")
    counts = re.findall(r"^\| (\S+\.data) \|(?:[^|]*\|){3} ([\d,]+)", index.read_text(), re.M)
    assert {name for name, _ in counts} == {file.name for file in index.parent.glob("*.data")}
    for name, count in counts:
        summary = report(index.parent / name)["summary"]
        assert summary["samples"] == int(count.replace(",", "")), name
        assert not any("incomplete" in warning for warning in summary["warnings"]
                       if "Names" not in warning)
        assert (summary["lost_samples"] > 0) == ("lost" in name)
        assert c2c(index.parent / name).summary[0][1] == count.replace(",", "")


class Program:
    """Generates samples of tests/programs/meters.c."""

    def __init__(self, folder):
        self.path = build("programs/meters.c", folder, "-fcf-protection=none")
        self.symbols = {name: BASE + int(address, 16) for address, name in
                        re.findall(r"^(\w+) \w (\w+)$", run(["nm", self.path]).stdout, re.M)}

    def start(self, path=None, **options):
        data = PerfData(**options)
        data.event("ibs_op//", kind=11, flags=0)
        data.name(7, 7, "meters", is_exec=True)
        data.map(7, BASE + 0x1000, 0x1000, path or self.path, offset=0x1000, code=True, inode=3)
        for tid, name in ((8, "front"), (9, "back")):
            data.fork(7, 7, tid, 1)
            data.name(7, tid, name, time=2)
        return data

    def add(self, data, time, tid, function, address, level=NEAR, pid=7, cpu=None):
        operation = "LOAD" if function == "read_replies" else "STORE"
        data.sample(1, pid, tid, time=10 + time * 250_000, ip=self.symbols[function], addr=address,
                    cpu=tid % 8 if cpu is None else cpu, source=source(f"{operation} {level}"),
                    weight=90 if (operation, level) == ("LOAD", FAR) else 0)

    def contend(self, data, turn=1, offset=8, far_every=20, cpu=None):
        """No sample is a HITM. One thread counts requests while the other reads."""
        choice, meters = random.Random(2), self.symbols["meters"]
        for time in range(1000):
            level = FAR if time % far_every == far_every - 1 else NEAR
            if choice.random() < 0.5 if turn == 1 else time // turn % 2:
                self.add(data, time, 8, "count_request", meters, level, cpu=cpu)
            else:
                self.add(data, time, 9, "read_replies", meters + offset, level, cpu=cpu)
        return data


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return Program(tmp_path_factory.mktemp("meters"))


def assert_names_the_meters(result):
    [finding] = findings(result)
    assert [(a["variable"], a["op"], a["size"], a["threads"][0]["name"], a["function"])
            for a in finding["accesses"]] == [
        ("meters.requests", "read-write", 8, "front", "count_request"),
        ("meters.replies", "read", 8, "back", "read_replies")]
    assert "alignas(64) on replies" in finding["advice"] and finding["cpu_share"] > 0.9
    assert finding["gain"] is None and finding["cpu_seconds"] is None
    assert result["summary"]["shares_of"] == "sampled latency"


@pytest.mark.parametrize("attribute_size", [80, 112, 136, 256])
def test_false_sharing_is_found_without_hitm(program, tmp_path, attribute_size):
    file = program.contend(program.start(attribute_size=attribute_size)).write(tmp_path / "data")
    assert_names_the_meters(report(file))
    assert "meters.replies" in c2c(file).text


@pytest.mark.parametrize("form", ["pipe", "file", "compressed"])
def test_standard_input(program, tmp_path, form):
    data = program.contend(program.start())
    if form == "compressed":
        need("zstd")
        packed = subprocess.check_output(["zstd"], input=b"".join(data.records))
        data.records = [record(81, packed[at:at + 1000]) for at in range(0, len(packed), 1000)]
    piped = data.write(tmp_path / "data").read_bytes() if form == "file" else data.piped()
    assert_names_the_meters(json.loads(
        subprocess.check_output([SANITIZED, "report", "-f", "json", "-"], input=piped)))


def test_mappings_that_come_after_their_samples(program, tmp_path):
    data = program.start(path="/no/such/file")
    program.contend(data).end_round()
    data.map(7, BASE + 0x1000, 0x1000, program.path, offset=0x1000, code=True, inode=4, time=5)
    assert_names_the_meters(report(data.write(tmp_path / "data")))


def test_symfs(program, tmp_path):
    file = program.contend(program.start(path="/opt/meters")).write(tmp_path / "data")
    result = report(file)
    [finding] = findings(result)
    assert variables(finding) == {None} and not finding["accesses"][0]["exact_bytes"]
    assert "--symfs" in result["summary"]["warnings"][0]
    (tmp_path / "opt").mkdir()
    shutil.copy(program.path, tmp_path / "opt")
    assert_names_the_meters(report(file, "--symfs", tmp_path))


@pytest.mark.parametrize("options, true_sharing", [
    ({"offset": 0}, True), ({"turn": 100}, False), ({"far_every": 5000}, False),
    ({"cpu": 3}, False)], ids=["same bytes", "long turns", "short turns", "one CPU"])
def test_what_is_not_false_sharing(program, tmp_path, options, true_sharing):
    result = report(program.contend(program.start(), **options).write(tmp_path / "data"))
    assert not findings(result) and bool(findings(result, "true-sharing")) == true_sharing


def test_a_handed_over_buffer_is_not_false_sharing(program, tmp_path):
    choice, data = random.Random(3), program.start()
    for time in range(4000):
        tid, function = choice.choice([(8, "set_replies"), (9, "read_replies")])
        program.add(data, time, tid, function, HEAP + 8 * choice.randrange(8 * 400), FAR)
    result = report(data.write(tmp_path / "data"))
    assert not findings(result) and result["coverage"]["lines"][0]["verdict"] == "true-sharing"


@pytest.mark.parametrize("shared", [True, False])
def test_processes_meet_only_in_shared_memory(program, tmp_path, shared):
    data = program.start()
    data.fork(7, 20, 20, 3)
    places = {7: HEAP, 20: HEAP + 0x10000 * shared}
    for pid, start in places.items():
        data.map(pid, start, 0x1000, "/dev/shm/meters", inode=5, shared=shared, time=4)
    for time in range(600):
        pid = (7, 20)[time % 2]
        program.add(data, time, pid, "set_replies", places[pid] + 8 + 16 * (time % 2), "MISS L1",
                    pid=pid)
    found = findings(report(data.write(tmp_path / "data")))
    assert [variables(finding) for finding in found] == [{"struct meters::replies"}] * shared


def test_losses_and_damage_are_told(program, tmp_path):
    data = program.start()
    data.side_record(2, words(1, 17), 7)
    data.side_record(5, words(0, 1, 1), 7)
    (tmp_path / "data").write_bytes(program.contend(data).piped()[:-20])
    result = report(tmp_path / "data")
    assert_names_the_meters(result)
    assert re.search("cut short.*17 samples were lost.*throttled sampling 1 time",
                     " ".join(result["summary"]["warnings"]))


def test_a_killed_perf_is_told(program, tmp_path):
    data = program.contend(program.start())
    content = data.write(tmp_path / "data").read_bytes()
    end = int.from_bytes(content[40:48], "little") + sum(map(len, data.records))
    (tmp_path / "data").write_bytes(content[:48] + words(0) + content[56:end])
    result = report(tmp_path / "data")
    assert_names_the_meters(result)
    assert "incomplete: perf record was killed" in result["summary"]["warnings"][0]


def test_a_directory_of_parts_is_merged_by_time(program, tmp_path):
    data = program.contend(program.start(path="/no/such/file"))
    data.map(7, BASE + 0x1000, 0x1000, program.path, offset=0x1000, code=True, inode=4, time=5)
    whole = linesman("script", data.write(tmp_path / "whole")).stdout
    data.records, rest = data.records[:-1001], data.records[-1001:]
    parts = data.write_parts(tmp_path / "parts", [rest[:-1:2], [], rest[1::2] + rest[-1:]])
    assert linesman("script", parts).stdout == whole
    assert_names_the_meters(report(parts))
    (parts / "data.1").write_bytes(rest[0][:-8])
    assert "data.1: it is cut short" in report(parts)["summary"]["warnings"][0]


@pytest.mark.parametrize("kind, address, words_said", [
    (1, 0, "have no data addresses"), (0, 0, "have no data addresses"),
    (1, HEAP, "not of loads and stores")], ids=["cpu-clock", "cycles", "page-faults"])
def test_a_data_source_alone_makes_no_memory_sample(tmp_path, kind, address, words_said):
    data = PerfData()
    data.event("other", kind=kind)
    for time in range(1, 400):
        data.sample(1, 7, 7 + time % 2, time=time, addr=address, cpu=time % 2,
                    source=source("NO_OP NA"))
    file = data.write(tmp_path / "data")
    assert words_said in linesman("report", file).stdout
    tables = c2c(file)
    assert dict(tables.summary)["Load Local HITM"] == "-" and "latency" not in tables.sort
    assert [(line["records"], line["loads"], line["hitm"]) for line in tables.lines.values()] == \
        [("399", "-", "-")] * bool(address)


@pytest.mark.parametrize("seed", range(20))
def test_random_damage_is_survived(program, tmp_path, seed):
    choice, file = random.Random(seed), program.contend(program.start()).write(tmp_path / "data")
    content = bytearray(file.read_bytes())
    for _ in range(12):
        content[choice.choice([choice.randrange(8, 700), -choice.randrange(1, 900)])] = \
            choice.choice([0, 255, choice.randrange(256)])
    file.write_bytes(content)
    for command in ("report", "c2c"):
        assert linesman(command, file).returncode in (0, 2)
