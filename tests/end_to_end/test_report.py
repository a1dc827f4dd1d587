"""What a user reads."""
import json
import os
import pty
import re
import shutil

import pytest

from support import (LINESMAN, NOBODY, build, environment, findings, line_number, linesman,
                     need_root, record, report, run, text_report, under_agent, variables)

pytestmark = pytest.mark.usefixtures("sampling")
EXAMPLE = "../examples/counters.c"


def check_example(result):
    [finding] = result["findings"]
    assert finding["kind"] == "false-sharing" and finding["cpu_share"] > 0.3
    assert [(a["variable"], a["offset"], a["size"], a["op"], a["function"], a["line"],
             [t["name"] for t in a["threads"]]) for a in finding["accesses"]] == [
        ("packets.received", 0, 8, "read-write", "receive", line_number(EXAMPLE, "received++"),
         ["receiver"]),
        ("packets.sent", 8, 8, "read-write", "transmit", line_number(EXAMPLE, "sent++"),
         ["sender"])]


def test_example_names_variables_threads_and_lines(counters_recording):
    result = report(counters_recording)
    check_example(result)
    assert result["schema"] == 1
    assert {"source": "clock", "threads": 3, "unsampled_threads": 0, "warnings": [],
            "verdict": "false-sharing"}.items() <= result["summary"].items()
    thread = result["findings"][0]["accesses"][0]["threads"][0]
    assert thread["creator_tid"] == thread["pid"]


def test_text_has_the_verdict_first_and_draws_the_line(counters_recording):
    text = text_report(counters_recording)
    assert text.startswith("False sharing in counters: 1 finding")
    assert re.search(r"receiver \d+ W{8}( \.{8}){7} sender \d+ \.{8} W{8}( \.{8}){6} ", text)
    assert f"at transmit counters.c:{line_number(EXAMPLE, 'sent++')}" in text


def test_the_fix_gives_a_clean_report_with_evidence(tmp_path):
    record([build(EXAMPLE, tmp_path, "-DFIXED")], tmp_path / "out")
    assert re.match(r"No false sharing in counters\. In \d+ of \d+ samples .* checked [1-9]",
                    text_report(tmp_path / "out"))


def test_nobody_needs_nothing_but_ld_preload(counters, public):
    need_root()
    shutil.copy(counters, public)
    user = {"user": NOBODY, "group": NOBODY, "extra_groups": [], "cwd": "/"}
    done = record([public / "counters"], None, {"LD_PRELOAD": str(public / "libagent.so")}, **user)
    latest = run([public / "linesman", "report", "--format", "json"], {}, **user)
    result = json.loads(latest.stdout)
    check_example(result)
    assert done.stderr == ("linesman: recorded counters; next: linesman report "
                           f"{result['summary']['recording']}\n")
    shutil.rmtree(result["summary"]["recording"])


@pytest.mark.parametrize("variables, coloured", [({}, True), ({"NO_COLOR": "1"}, False)])
def test_colour_on_a_terminal(counters_recording, variables, coloured):
    terminal, line = pty.openpty()
    run([LINESMAN, "report", counters_recording], environment(TERM="xterm", **variables),
        stdout=line)
    assert (b"\033[" in os.read(terminal, 4096)) == coloured
    assert "\033" not in linesman("report", counters_recording).stdout


def test_inlined_frames(tmp_path):
    case = "cases/pos_library_global.c"
    record([build(case, tmp_path)], tmp_path / "out")
    frames = findings(report(tmp_path / "out"))[0]["accesses"][0]["frames"]
    assert [(f["function"], f["line"], f["inlined"]) for f in frames] == [
        ("bump", line_number(case, "++*counter"), True),
        ("note_frame", line_number(case, "bump(decoding"), True),
        ("encode_all", line_number(case, "note_frame(0)"), False)]


def test_an_access_in_libc_is_charged_to_its_caller(tmp_path):
    case = "cases/pos_mutex_pool.c"
    record([build(case, tmp_path)], tmp_path / "out")
    finding = findings(report(tmp_path / "out"))[0]
    assert variables(finding) == {"stripe_locks[0].mutex", "stripe_locks[1].mutex"}
    assert {access["line"] for access in finding["accesses"]} == {
        line_number(case, "mutex_lock("), line_number(case, "mutex_unlock(")}


def test_a_plugin_is_named_and_so_are_its_threads(tmp_path):
    record([build("programs/plugin.c", tmp_path)], tmp_path / "out")
    finding = findings(report(tmp_path / "out"))[0]
    assert variables(finding) == {"plugin_counts[0]", "plugin_counts[1]"}
    text = linesman("report", tmp_path / "out").stdout
    assert "\033" not in text and 'a?[2J"<b>\ufffd' in text
    assert finding["accesses"][0]["threads"][0]["name"] == 'a\033[2J"<b>\ufffd'


@pytest.mark.parametrize("flags, expected", [("-g0", {"packets+0", "packets+8"}), ("-s", {None})])
def test_without_debug_information(tmp_path, flags, expected):
    record([build(EXAMPLE, tmp_path, flags)], tmp_path / "out")
    assert variables(findings(report(tmp_path / "out"))[0]) == expected
    assert "counters has no debug information" in text_report(tmp_path / "out")


def test_without_watchpoints(counters, tmp_path):
    record([counters], None, under_agent(tmp_path, watchpoints="off"))
    result = report(tmp_path)
    check_example(result)
    assert result["findings"][0]["shown_by"] == "samples"
    assert result["summary"]["watchpoint_hits"] == 0


@pytest.mark.parametrize("arguments, reason, words", [
    (["0", "200"], "one-thread", "only one thread"),
    (["2", "5"], "too-few-samples", "too few samples"),
    (["2", "200", "in-turn"], "never-concurrent", "never ran at the same time"),
])
def test_says_why_it_cannot_tell(tmp_path, arguments, reason, words):
    run([build("programs/busy.c", tmp_path), *arguments], under_agent(tmp_path / "out"))
    assert report(tmp_path / "out")["summary"]["reason"] == reason
    assert re.match(f"Cannot tell: [^.]*{words}", text_report(tmp_path / "out"))


def test_code_without_unwind_tables_is_not_called_clean(tmp_path):
    record([build(EXAMPLE, tmp_path, "-fno-asynchronous-unwind-tables")], tmp_path / "out")
    assert report(tmp_path / "out")["summary"]["reason"] == "undecoded"


def test_a_run_shorter_than_the_delay(tmp_path):
    run([build("programs/busy.c", tmp_path), "2", "20"], under_agent(tmp_path / "out", delay="1h"))
    assert "ended before the delay was over" in text_report(tmp_path / "out")


def test_a_static_executable(tmp_path):
    program = build("programs/busy.c", tmp_path, "-static")
    done = run([LINESMAN, "record", "-o", tmp_path / "out", program, "2", "1"])
    assert done.returncode == 0 and "statically linked" in done.stderr
    assert text_report(tmp_path / "out").startswith("Cannot tell: the program is a static")
