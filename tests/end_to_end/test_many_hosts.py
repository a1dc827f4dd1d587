"""Recordings of many processes and machines: their names, merging them, and moving them."""
import os
import shutil
import socket

import pytest

from support import (AGENT, LINESMAN, build, environment, findings, linesman, need, record, report,
                     run, run_on_two_cpus, under_agent, variables)

pytestmark = pytest.mark.usefixtures("sampling")
EXAMPLE = "../examples/counters.c"
PACKETS = {"packets.received", "packets.sent"}


@pytest.mark.parametrize("variable", ["OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID"])
@pytest.mark.parametrize("through_record", [False, True])
def test_placeholders(tmp_path, variable, through_record):
    output = tmp_path / "%e.%h.%r.100%%/%p"
    command = ["bash", "-c", "echo $$"]
    done = (run([LINESMAN, "record", "-o", output, *command], environment(**{variable: 7}))
            if through_record else run(command, {**under_agent(output), variable: "7"}))
    assert list((tmp_path / f"bash.{socket.gethostname()}.7.100%/{done.stdout.strip()}")
                .glob("*/recording.zst"))


def test_a_rank_names_no_other_directory(tmp_path):
    run(["true"], {**under_agent(tmp_path / "in/%r"), "SLURM_PROCID": "../out"})
    assert os.listdir(tmp_path) == ["in"]


def test_an_unknown_placeholder_is_refused(tmp_path):
    done = linesman("record", "-o", tmp_path / "%x", "true")
    assert done.returncode == 2 and "%e, %p, %h, %r" in done.stderr and not os.listdir(tmp_path)


def test_two_ranks_under_mpirun(counters, tmp_path):
    need("mpirun")
    ranks = [tmp_path / "rank-0", tmp_path / "rank-1"]
    # The ranks take turns, since each needs both CPUs.
    run_on_two_cpus(["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none",
                     "-n", "2", "-x", f"LD_PRELOAD={AGENT}",
                     "-x", f"LINESMAN_OUTPUT={tmp_path}/rank-%r",
                     "flock", tmp_path / "turn", counters], cwd=tmp_path)
    alone = [report(rank)["summary"] for rank in ranks]
    merged = report(ranks[1], ranks[0])
    finding, = findings(merged)
    assert variables(finding) == PACKETS and finding["cache_lines"] == 2
    assert merged["summary"]["samples"] == sum(summary["samples"] for summary in alone)


def test_equal_addresses_in_two_runs_are_not_paired(tmp_path):
    program = build(EXAMPLE, tmp_path, "-DFIXED", "-no-pie")
    for name in "ab":
        record([program], tmp_path / name)
    merged = report(tmp_path / "a", tmp_path / "b", tmp_path / "a")
    assert merged["summary"]["inputs"] == 2 and not merged["findings"]


def test_a_missing_input_is_an_error(counters_recording, tmp_path):
    done = linesman("report", counters_recording, tmp_path / "absent")
    assert done.returncode == 2 and "absent" in done.stderr and not done.stdout


@pytest.mark.parametrize("manner", ["whole", "separate debug file", "no build id"])
def test_a_packed_recording_needs_nothing_else(tmp_path, manner):
    program = build(EXAMPLE, tmp_path / "build",
                    *["-Wl,--build-id=none"] * (manner == "no build id"))
    if manner == "separate debug file":
        run(["objcopy", "--only-keep-debug", program, f"{program}.debug"], check=True)
        run(["objcopy", "--strip-all", f"--add-gnu-debuglink={program}.debug", program], check=True)
    record([program], tmp_path / "here")
    assert linesman("pack", tmp_path / "here").returncode == 0
    shutil.rmtree(tmp_path / "build")
    (tmp_path / "here").rename(tmp_path / "there")
    result = report(tmp_path / "there")
    assert variables(findings(result)[0]) == PACKETS
    assert not any("counters" in warning for warning in result["summary"]["warnings"])
