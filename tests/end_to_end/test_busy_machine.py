"""The verdict where the threads seldom or never run together, as on a CI runner."""
import subprocess

import pytest

from support import (FAILED, HANG_SECONDS, PASSED, UNDECIDED, build, check, environment, findings,
                     need_two_cpus, on_cpus, report, run, text_report, with_agent)

pytestmark = pytest.mark.usefixtures("sampling")
BUGS = ["pos_adjacent_globals", "pos_config_beside_counter", "pos_omp_histogram_steps",
        "pos_fork_scoreboard", "pos_more_threads_than_cpus"]
HARMLESS = ["neg_condvar_turns", "neg_yield_turns", "neg_strict_phases", "neg_semaphore_pipeline",
            "neg_same_cpu"]


def record_on(cpus, case, folder):
    program = build(f"cases/{case}.c", folder)
    run(on_cpus(cpus, *with_agent(program, folder / "out")), check=True)
    return folder / "out"


def on_one_cpu(case, folder):
    return record_on(1, case, folder)


def beside_a_hog(case, folder):
    need_two_cpus()
    command = on_cpus(2, build("programs/busy.c", folder), 0, HANG_SECONDS * 1000)
    with subprocess.Popen(command, env=environment()) as hog:
        try:
            recording = record_on(2, case, folder)
            assert hog.poll() is None
            return recording
        finally:
            hog.kill()


@pytest.mark.parametrize("case", BUGS)
def test_a_bug_on_one_cpu_fails_as_expected_and_not_as_measured(case, tmp_path):
    recording = on_one_cpu(case, tmp_path)
    status, said = check(recording)
    assert status == FAILED, said
    result = report(recording)
    finding = findings(result)[0]
    assert (finding["shown_by"], finding["cpu_share"], finding["gain"]) == ("ownership", 0, None)
    assert 0 < finding["expected_share"]["low"] <= finding["expected_share"]["high"]
    headline = result["summary"]["headline"]
    assert "expected" in headline and text_report(recording).startswith(headline)


@pytest.mark.parametrize("case", BUGS)
def test_a_bug_beside_a_hog_fails(case, tmp_path):
    status, said = check(beside_a_hog(case, tmp_path))
    assert status == FAILED, said


@pytest.mark.parametrize("case", HARMLESS)
@pytest.mark.parametrize("recorded", [on_one_cpu, beside_a_hog])
def test_a_harmless_program_never_fails(recorded, case, tmp_path):
    status, said = check(recorded(case, tmp_path))
    assert status in (PASSED, UNDECIDED), said
