"""The agent's hardware sources: live where there is a PMU, and else replayed or imitated."""
import os
import re
import shlex

import pytest

from c2c_text import c2c
from support import (AGENT, BUILD, LINESMAN, environment, findings, linesman, real_recording,
                     record, report, run, text_report, under_agent)

PMUS = "/sys/bus/event_source/devices"


def hardware():
    return re.search(r"ok +PMU +(.*) works", run([LINESMAN, "doctor"]).stdout)


@pytest.mark.usefixtures("sampling")
def test_live_memory_samples(counters, tmp_path):
    if not hardware():
        pytest.skip("this machine has no PEBS, IBS or SPE that this user can open")
    record([counters], tmp_path)
    result = report(tmp_path)
    assert result["summary"]["source"] != "clock" and result["summary"]["memory_samples"] > 100
    assert any(access["memory"] for access in findings(result)[0]["accesses"])
    assert any("packets." in row for rows in c2c(tmp_path).rows.values() for row in rows)


def replayed(source, name, folder):
    done = run([BUILD / "tests/tools/replay", source, real_recording(name), folder])
    assert done.returncode == 0, done.stderr
    return folder


def test_real_ibs_records_pass_through_the_agent(tmp_path):
    name, line = "amd-zen4-ibs-c2c-ring.data", "0x624b89b17180"
    recording = replayed("ibs", name, tmp_path)
    ours, direct = c2c(recording).lines[line], c2c(real_recording(name)).lines[line]
    # The agent gets no physical addresses, and drops the kernel's samples.
    assert {key for key in ours if ours[key] != direct[key]} == {"node", "changes", "share"}
    result = report(recording)
    assert result["summary"]["source"] == "ibs" and result["summary"]["lost_samples"] == 0
    assert {access["cache_line"] for access in findings(result, "true-sharing")[0]["accesses"]} \
        == {line}


def test_real_pebs_records_pass_through_the_agent(tmp_path):
    name = "intel-skx-pebs-loads.data"
    recording = replayed("pebs", name, tmp_path)
    direct = c2c(real_recording(name), "--show-all").lines

    ours = c2c(recording, "--show-all").lines
    assert len(ours) == 5  # the other nine samples are in the kernel
    for level in ("loads", "fb", "l1", "l2", "llc"):
        assert [ours[line][level] for line in ours] == [direct[line][level] for line in ours]
    assert "Source: Intel PEBS" in text_report(recording)


def imitate_pmu(folder, **events):
    """A command prefix under which the kernel's software events pass for a PEBS PMU's."""
    files = {"type": 1, "caps/max_precise": 3, "format/event": "config:0-7",
             "format/ldlat": "config1:0-15",
             **{f"events/{name.replace('_', '-')}": f"event={n}" for name, n in events.items()}}
    return describe_pmu(folder, "cpu", files)


def describe_pmu(folder, pmu, files):
    for name, text in files.items():
        (folder / "pmus" / pmu / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "pmus" / pmu / name).write_text(f"{text}\n")
    mount = f"mount --bind {shlex.quote(str(folder))}/pmus {PMUS}"
    prefix = ["unshare", "-m" if os.geteuid() == 0 else "-rm",
              "sh", "-c", f'{mount} && exec "$@"', "-"]
    if run([*prefix, "true"]).returncode:
        pytest.skip("this user cannot mount over sysfs")
    return prefix


PAGE_FAULTS, NEVER, NO_SUCH_EVENT = 2, 9, 200


@pytest.mark.usefixtures("sampling")
@pytest.mark.parametrize("loads, source, reason", [
    (PAGE_FAULTS, "pebs", "the best that works"), (NEVER, "clock", "delivers no samples"),
    (NO_SUCH_EVENT, "clock", "the kernel refuses its events")])
def test_auto_takes_only_what_delivers(counters, tmp_path, loads, source, reason):
    prefix = imitate_pmu(tmp_path, mem_loads=loads, mem_loads_aux=NEVER, mem_stores=NEVER)
    record([*prefix, "env", f"LD_PRELOAD={AGENT}", counters], None,
           environment(LINESMAN_OUTPUT=tmp_path / "out"))
    result = report(tmp_path / "out")
    assert result["summary"]["source"] == source and reason in result["summary"]["source_reason"]
    assert findings(result) and result["summary"]["lost_samples"] == 0


@pytest.mark.usefixtures("sampling")
@pytest.mark.parametrize("stores", [NEVER, NO_SUCH_EVENT])
def test_events_that_threads_go_without_are_reported(counters, tmp_path, stores):
    prefix = imitate_pmu(tmp_path, mem_loads=PAGE_FAULTS, mem_stores=stores)
    record([*prefix, "env", f"LD_PRELOAD={AGENT}", counters], None,
           environment(LINESMAN_OUTPUT=tmp_path / "out"))
    warnings = " ".join(report(tmp_path / "out")["summary"]["warnings"])
    told = re.search(r"hardware samples are missing: .* for (\d+) of \1 threads", warnings)
    assert bool(told) == (stores == NO_SUCH_EVENT), warnings


@pytest.mark.usefixtures("sampling")
def test_spe_without_an_aux_area_gives_way_to_the_clock(counters, tmp_path):
    """A software event opens under SPE's name, and gets as far as the mapping."""
    terms = {f"format/{name}": f"config1:{bit}" for bit, name in
             enumerate(["ts_enable", "jitter", "load_filter", "store_filter"])}
    prefix = describe_pmu(tmp_path, "arm_spe_0",
                          {"type": 1, "format/min_latency": "config2:0-11", **terms})
    record([*prefix, "env", f"LD_PRELOAD={AGENT}", counters], None,
           environment(LINESMAN_OUTPUT=tmp_path / "out"))
    result = report(tmp_path / "out")
    assert result["summary"]["source"] == "clock" and result["summary"]["samples"] > 0
    assert "Arm SPE is present, but the kernel refuses" in result["summary"]["source_reason"]


@pytest.mark.usefixtures("sampling")
def test_a_named_source_that_cannot_open(tmp_path):
    found = hardware()
    source = "ibs" if found and "PEBS" in found[1] else "pebs"
    done = linesman("record", "--source", source, "-o", tmp_path, "--", "echo", "ran")
    assert done.returncode == 2 and not done.stdout and f"source is {source}, but" in done.stderr
    done = run(["echo", "ran"], under_agent(tmp_path, source=source))
    assert done.stdout == "ran\n" and done.stderr.count("\n") == 1
    assert f"not recording: source is {source}, but" in done.stderr
