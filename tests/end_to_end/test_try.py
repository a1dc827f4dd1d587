"""Heap blocks on lines of their own, without a rebuild."""
import re
import signal
import subprocess

import pytest

from support import (AGENT, HANG_SECONDS, LINESMAN, build, environment, find_library, findings,
                     line_number, report, run, run_on_two_cpus, under_agent)

pytestmark = pytest.mark.usefixtures("sampling")
EXAMPLE = "../examples/meters.c"


def try_with_both_cpus(*arguments, folder):
    return run_on_two_cpus([LINESMAN, "try", *arguments], environment(TMPDIR=folder), status=None)


@pytest.mark.parametrize("allocator", [None, "libjemalloc.so", "libtcmalloc_minimal.so"])
@pytest.mark.parametrize("enabled", ["true", "false"])
def test_every_way_to_allocate(tmp_path, allocator, enabled):
    program = build("programs/placement.cpp", tmp_path, "-fno-builtin")
    for sites, expected in (("all", "isolated"), ("", "packed"), ("other+0x10", "packed")):
        env = under_agent(tmp_path / "out", isolate=sites, enabled=enabled)
        env["LD_PRELOAD"] = f"{AGENT} {find_library(allocator) if allocator else ''}"
        done = run([program], env)
        assert (done.returncode, done.stdout) == (0, expected + "\n"), done.stderr
    assert (tmp_path / "out").exists() == (enabled == "true")


def test_try_separates_the_blocks_that_collide(tmp_path):
    program = build(EXAMPLE, tmp_path)
    done = try_with_both_cpus("--runs", "1", "--", program, folder=tmp_path)
    said = " ".join(done.stdout.split())
    assert done.returncode == 0, done.stderr
    assert f"from meter_new meters.c:{line_number(EXAMPLE, 'malloc(')}" in said
    assert re.search(r"Measured speed-up: [\d.]+ times \([\d.]+ to [\d.]+ in 1 pair", said)
    sites, folder = re.search(r"LINESMAN_ISOLATE=(\S+)\. The recordings are in (\S+)\.",
                              said).groups()
    assert re.fullmatch(r"meters\+0x[0-9a-f]+", sites)
    assert findings(report(f"{folder}/before")) and not findings(report(f"{folder}/after"))


def test_fields_of_one_object_leave_nothing_to_try(counters, tmp_path):
    done = try_with_both_cpus(counters, folder=tmp_path)
    assert done.returncode == 1 and "nothing to try" in done.stderr


def test_a_program_that_behaves_differently_is_not_timed(tmp_path):
    program = build("cases/pos_heap_neighbours.c", tmp_path)  # it insists on colliding
    done = try_with_both_cpus(program, folder=tmp_path)
    assert done.returncode == 2 and "cannot be compared" in done.stderr
    assert "speed-up" not in done.stdout


def test_too_little_data_gives_no_figure(tmp_path):
    done = run([LINESMAN, "try", "--isolate", "all", "true"], environment(TMPDIR=tmp_path))
    assert done.returncode == 3 and "Cannot tell" in done.stderr and not done.stdout
    assert f"linesman report {next(tmp_path.iterdir())}/before" in done.stderr


def start_try(script, folder, number, action):
    """Returns once the script has written an empty line to stderr."""
    process = subprocess.Popen([LINESMAN, "try", "--isolate", "all", "--", "sh", "-c", script],
                               env=environment(TMPDIR=folder), stderr=subprocess.PIPE, text=True,
                               preexec_fn=lambda: signal.signal(number, action))
    assert process.stderr.readline() == "\n"
    return process


@pytest.mark.parametrize("number, start", [
    (signal.SIGINT, ""), (signal.SIGTERM, ""), (signal.SIGHUP, ""),
    (signal.SIGTERM, "trap '' TERM;")])
def test_a_signal_ends_the_program_and_removes_the_folder(tmp_path, number, start):
    script = f"{start} sleep {2 * HANG_SECONDS} & echo >&2; wait"
    process = start_try(script, tmp_path, number, signal.SIG_DFL)
    assert list(tmp_path.iterdir())
    process.send_signal(number)
    # The pipe closes only when the shell and its child have both ended.
    process.communicate(timeout=HANG_SECONDS)
    assert process.returncode == -number
    assert not list(tmp_path.iterdir())


def test_an_ignored_signal_stays_ignored(tmp_path):
    (tmp_path / "wait").touch()
    script = f"echo >&2; while [ -e {tmp_path}/wait ]; do sleep 0.1; done"
    process = start_try(script, tmp_path, signal.SIGHUP, signal.SIG_IGN)
    process.send_signal(signal.SIGHUP)
    (tmp_path / "wait").unlink()
    process.communicate(timeout=HANG_SECONDS)
    assert process.returncode >= 0
