"""Addresses, names and verdicts on AArch64. An emulator has no cache, so costs are not checked."""
import json
import shutil

import pytest

from machine import (ARM_BUILD, NATIVE, ROOT, WITH_LSE, WITHOUT_LSE, build_for_arm, run_on_arm,
                     with_agent)
from support import assert_verdict, build, findings, header, line_number, names, record, report

LSE = "-march=armv8.1-a"
SIGNED = "-mbranch-protection=standard"


def accesses(result):
    """What two analyzers must agree on. Only one of them may have the C library's file."""
    return [(finding["kind"], {(access["variable"], access["offset"], access["size"], access["op"],
                                access["function"], access["line"])
                               for access in finding["accesses"]})
            for finding in result["findings"]]


def profile(source, folder, flags="", cpu=WITH_LSE):
    program = build_for_arm(source, folder, *flags.split())
    results = run_on_arm(folder, [with_agent(folder, program, "recording"),
                                  "./linesman report --format json results/recording"
                                  " >results/report"], cpu)
    result = report(results / "recording", "--symfs", ROOT)
    assert result["summary"]["samples"] > 100
    assert accesses(result) == accesses(json.loads((results / "report").read_text()))
    return result


@pytest.mark.parametrize("case, flags, cpu", [
    ("pos_adjacent_globals.c", "", WITHOUT_LSE),
    ("pos_arena.c", "", WITHOUT_LSE),
    ("pos_config_beside_counter.c", LSE, WITH_LSE),
    ("pos_counter_vector.cpp", "", WITHOUT_LSE),
    ("pos_heap_neighbours.c", "", WITHOUT_LSE),
    ("pos_heap_sums.c", SIGNED, WITH_LSE),
    ("pos_hidden_store.c", "", WITH_LSE),
    ("pos_mutex_pool.c", "", WITHOUT_LSE),
    ("pos_pointer_chase.c", "", WITHOUT_LSE),
    ("pos_stack_struct.cpp", "", WITHOUT_LSE),
    ("neg_mutex_with_data.c", "", WITHOUT_LSE),
    ("neg_padded_counters.c", LSE, WITH_LSE),
    ("neg_read_only.c", "", WITH_LSE),
    ("neg_shared_atomic.c", "", WITHOUT_LSE),
    ("neg_spinlock_with_data.c", "", WITHOUT_LSE),
    ("neg_strict_phases.c", "", WITHOUT_LSE),
])
def test_case(case, flags, cpu, tmp_path):
    kind, *expected = header(f"cases/{case}", "expect")
    result = profile(f"cases/{case}", tmp_path, flags, cpu)
    if kind != "false-sharing":
        assert_verdict(result, "no-false-sharing")
    if kind != "none":
        assert findings(result, kind), result["summary"]
        finding = findings(result, kind)[0]
        assert set(expected) <= names(finding)
        assert len({t["tid"] for a in finding["accesses"] for t in a["threads"]}) >= 2
        assert not any("__aarch64_" in str(a["function"]) for a in finding["accesses"])


def test_the_fix_leaves_nothing(tmp_path):
    assert_verdict(profile("cases/pos_config_beside_counter.c", tmp_path, "-DFIXED"),
                   "no-false-sharing")


def test_tagged_pointers_and_signed_return_addresses(tmp_path):
    source = "aarch64/tagged.c"
    found = findings(profile(source, tmp_path, SIGNED))[0]["accesses"]
    assert {(a["offset"], a["function"], a["line"]) for a in found} == {
        (0, "count_sent", line_number(source, "->sent")),
        (8, "count_received", line_number(source, "->received"))}
    assert all(a["allocated_by"][:3] == ["new_meter", "set_up", "main"] for a in found)
    for access in found:
        callers = {step["function"] for path in access["paths"] for step in path["steps"]}
        assert {"sender", "receiver"} & callers


@pytest.mark.skipif(NATIVE, reason="the recording is to be of another architecture")
def test_an_x86_recording_reads_the_same_on_arm(tmp_path):
    record([build("cases/pos_arena.c", tmp_path)], tmp_path / "recording")
    results = run_on_arm(tmp_path, ["./linesman report --format json recording >results/report"])
    result = report(tmp_path / "recording")
    assert findings(result)
    assert accesses(json.loads((results / "report").read_text())) == accesses(result)


def test_the_agents_unit_tests(tmp_path):
    programs = [shutil.copy(path, tmp_path) for path in ARM_BUILD.glob("tests/unit/agent/test_*")]
    log = (run_on_arm(tmp_path, programs) / "log").read_text()
    assert log.count("PASSED") == len(programs) > 0
