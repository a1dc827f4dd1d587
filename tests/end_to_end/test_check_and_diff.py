"""The way from a failing check to a passing one, and what a check accepts."""
import json
import re
import shutil

import pytest

from support import (ERROR, FAILED, PASSED, ROOT, UNDECIDED, assert_verdict, build, check, findings,
                     line_number, linesman, on_cpus, record, report, run, run_on_two_cpus,
                     under_agent, with_agent)

pytestmark = pytest.mark.usefixtures("sampling")
EXAMPLE = "../examples/counters.c"


def changes(old, new):
    done = linesman("diff", "--format", "json", old, new)
    assert done.returncode == 0, done.stderr
    return {(change["change"], *sorted(change["names"]))
            for change in json.loads(done.stdout)["changes"] if change["kind"] == "false-sharing"}


@pytest.fixture(scope="module")
def meters_recording(sampling, tmp_path_factory):
    folder = tmp_path_factory.mktemp("meters")
    record([build("../examples/meters.c", folder)], folder / "out")
    return folder / "out"


@pytest.fixture
def saved(counters_recording, tmp_path):
    (tmp_path / "saved.json").write_text(json.dumps(report(counters_recording)))
    return tmp_path / "saved.json"


def test_the_whole_loop(tmp_path):
    source = tmp_path / "counters.c"
    shutil.copy(ROOT / "examples/counters.c", source)
    record([build(source, tmp_path)], tmp_path / "before")
    status, said = check(tmp_path / "before")
    assert status == FAILED and "packets.received" in said and "packets.sent" in said
    assert linesman("pack", tmp_path / "before").returncode == 0

    word, number = re.search(r"(alignas\(64\)) on \w+ at counters.c:(\d+)", said).groups()
    lines = source.read_text().splitlines()
    lines[int(number) - 1] = f"{word} {lines[int(number) - 1]}"
    source.write_text("\n".join(lines))
    record([build(source, tmp_path)], tmp_path / "after")

    assert changes(tmp_path / "before", tmp_path / "after") == {
        ("fixed", "packets.received", "packets.sent")}
    assert changes(tmp_path / "after", tmp_path / "before") == {
        ("new", "packets.received", "packets.sent")}
    assert check(tmp_path / "after")[0] == PASSED


def test_a_rebuilt_program_is_not_taken_for_a_fix(tmp_path):
    record([build(EXAMPLE, tmp_path)], tmp_path / "before")
    record([build(EXAMPLE, tmp_path, "-O1")], tmp_path / "after")
    done = linesman("diff", tmp_path / "before", tmp_path / "after")
    assert done.returncode == ERROR and "linesman pack" in done.stderr
    (tmp_path / "late.json").write_text(json.dumps(report(tmp_path / "before")))
    assert check("--baseline", tmp_path / "late.json", tmp_path / "after")[0] == ERROR
    assert linesman("pack", tmp_path / "before").returncode == ERROR


def test_findings_match_across_builds(saved, tmp_path):
    moved = tmp_path / "counters.c"
    moved.write_text("\n\nchar before[4096] = {1};\n" + (ROOT / "examples/counters.c").read_text()
                     .replace("#define _GNU_SOURCE", ""))
    record([build(moved, tmp_path, "-O1", "-no-pie", "-D_GNU_SOURCE")], tmp_path / "out")
    (change, *names), = changes(saved, tmp_path / "out")
    assert change not in ("fixed", "new") and names == ["packets.received", "packets.sent"]
    status, said = check("--baseline", saved, tmp_path / "out")
    assert status == PASSED and "baseline" in said


@pytest.mark.parametrize("cpus", [1, 2])
def test_a_program_does_not_differ_from_itself(counters, counters_recording, tmp_path, cpus):
    command = on_cpus(cpus, *with_agent(counters, tmp_path))
    (run_on_two_cpus if cpus == 2 else run)(command, check=True)
    for old, new in ((counters_recording, tmp_path), (tmp_path, counters_recording)):
        assert changes(old, new) == {("unchanged", "packets.received", "packets.sent")}


def test_a_slowed_thread_fails_however_small_its_part(tmp_path):
    record([build("cases/pos_readers_beside_lock.c", tmp_path)], tmp_path / "out")
    status, said = check(tmp_path / "out")
    assert status == FAILED, said
    assert findings(report(tmp_path / "out"))[0]["thread_share"] >= 0.1


def test_only_new_findings_fail(saved, meters_recording):
    status, said = check("--baseline", saved, meters_recording)
    assert status == FAILED and "count" in said


def test_the_budget(counters_recording):
    assert check("--budget", "100%", counters_recording)[0] == PASSED
    assert check("--budget", "0.5", counters_recording)[0] == FAILED
    assert check("--budget", "lots", counters_recording)[0] == ERROR


@pytest.mark.parametrize("text, status", [
    ("[default]\nsuppress = packets.*", PASSED),
    ("[default]\nsuppress = other\nsuppress = transmit\nsuppress = third", PASSED),
    ("[app:counters]\nsuppress = other , packets.sent", PASSED),
    ("[default]\nsuppress = pair<int, *", FAILED),
    ("[default]\nsuppress = pair<int, long>::*, packets.*", PASSED),
    ("[app:other]\nsuppress = packets.*", FAILED),
    ("[default]\nsuppress = packets_elsewhere", FAILED),
    ("[default]\nsupress = packets.*", ERROR)])
def test_suppressions(counters_recording, tmp_path, text, status):
    (tmp_path / "ci.ini").write_text(text)
    assert check("--config", tmp_path / "ci.ini", counters_recording)[0] == status


def test_too_little_data_is_no_pass(saved, tmp_path):
    run(["true"], under_agent(tmp_path / "out"))
    for options in ([], ["--budget", "100"], ["--baseline", saved]):
        status, said = check(*options, tmp_path / "out")
        assert status == UNDECIDED and "Cannot tell" in said
    assert "fixed" not in {change[0] for change in changes(saved, tmp_path / "out")}


def test_a_recording_that_filled_up_before_the_bug_is_no_pass(tmp_path):
    output = tmp_path / "out"
    record([build("programs/late.c", tmp_path), output / "*/full"], None,
           under_agent(output, max_size="64K", frequency=10000))
    assert_verdict(report(output), "cannot-tell", "max-size")
    assert check(output)[0] == UNDECIDED


def test_a_damaged_recording_is_no_pass(counters_recording, tmp_path):
    copy = shutil.copytree(counters_recording, tmp_path / "copy")
    stream = max(copy.glob("*/thread*"), key=lambda path: path.stat().st_size)
    stream.write_bytes(stream.read_bytes()[:-9])
    assert check("--budget", "100", copy)[0] == UNDECIDED


@pytest.mark.parametrize("text", ["{", '{"schema": 1}', '{"schema": 99, "findings": []}', "{}"])
def test_a_bad_baseline_is_an_error(counters_recording, tmp_path, text):
    (tmp_path / "bad.json").write_text(text)
    done = linesman("check", "--baseline", tmp_path / "bad.json", counters_recording)
    assert done.returncode == ERROR and "bad.json" in done.stderr


def test_sarif_points_at_the_source(counters_recording, saved):
    done = linesman("check", "--format", "sarif", counters_recording, cwd=ROOT)
    assert done.returncode == FAILED
    result, = json.loads(done.stdout)["runs"][0]["results"]
    places = [place["physicalLocation"] for place in
              result["locations"] + result["relatedLocations"]]
    assert {(place["artifactLocation"]["uri"], place["region"]["startLine"]) for place in places} \
        == {("examples/counters.c", line_number(EXAMPLE, text))
            for text in ("received++", "sent++")}
    done = linesman("check", "-f", "sarif", "--baseline", saved, counters_recording)
    assert json.loads(done.stdout)["runs"][0]["results"][0]["baselineState"] == "unchanged"


def test_names_in_a_saved_report_stay_text(saved, meters_recording):
    saved.write_text(saved.read_text().replace("packets.sent", r"\u001b[2J\u0007x"))
    done = linesman("diff", saved, meters_recording)
    assert "[2J" in done.stdout and not re.search("[\x1b\x07]", done.stdout)


def test_one_input_does_not_vouch_for_another(counters_recording, tmp_path):
    run(["true"], under_agent(tmp_path / "idle"))
    status, said = check("--budget", "100", counters_recording, tmp_path / "idle")
    assert status == UNDECIDED and "idle" in said


def test_a_finding_that_shrinks_below_the_threshold_is_not_fixed(counters_recording, saved):
    result = json.loads(saved.read_text())
    result["findings"][0]["cpu_share"] = result["findings"][0]["cpu_seconds"] = 1e-4
    result["findings"][0]["cpu_share_range"] = {"low": 0, "high": 2e-4}
    saved.write_text(json.dumps(result))
    assert changes(counters_recording, saved) == {("better", "packets.received", "packets.sent")}
