"""The command line, and settings as the agent and the analyzer take them."""
import os
import re
import shlex
import shutil
import signal

import pytest

from support import (AGENT, LINESMAN, NOBODY, ROOT, build, environment, linesman, need_root, report,
                     run, under_agent)


def settings_of(done):
    assert done.returncode == 0, done.stderr
    return dict(re.findall(r"^(\w+) = ?(.*)", done.stdout, re.MULTILINE))


@pytest.mark.parametrize("command", [[], ["record"], ["report"], ["config"], ["doctor"]])
def test_help_has_examples(command):
    done = linesman(*command, "--help")
    assert done.returncode == 0 and "Examples:\n  linesman" in done.stdout


def test_version():
    assert re.fullmatch(r"linesman \d+\.\d+\.\d+\n", linesman("--version").stdout)


@pytest.mark.parametrize("arguments, words", [
    (["reprot"], "nearest is 'report'"),
    (["report", "--colour"], "--colour"),
    (["report", "--format", "xml"], "expected text, json or html"),
    (["report", "--min-share", "lots"], "percentage"),
    (["report", "/no/such/place"], "No such file"),
    (["report", str(ROOT / "conf")], "holds no recording"),
    (["report", str(ROOT / "Makefile")], "a recording is a directory"),
    (["report", "--line-size", "100"], "expected 64 or 128"),
    (["report", "--by", "colour"], "expected type"),
    (["report", "--debuginfod"], "set DEBUGINFOD_URLS"),
    (["record"], "needs a command"),
    (["record", "--", "no-such-program"], "no such executable"),
    (["record", "-F", "fast", "true"], "bad value 'fast' for 'frequency'"),
    (["config", "/no/such.ini"], "/no/such.ini: No such file"),
    (["config", "/dev/zero"], "at most 256 KiB"),
])
def test_errors_exit_2(arguments, words):
    done = linesman(*arguments)
    assert (done.returncode, done.stdout) == (2, "") and words in done.stderr


def test_settings_come_in_layers(tmp_path):
    (tmp_path / "linesman").mkdir()
    (tmp_path / "linesman/linesman.ini").write_text(
        "[app:red*]\nfrequency = 300\n[default]\nfrequency = 200\nquiet = on\noutput = ~/runs\n")
    base = {"LINESMAN_CONFIG": "", "XDG_CONFIG_HOME": tmp_path, "HOME": "/home/me"}
    assert settings_of(linesman("config"))["frequency"] == "auto"
    assert {"frequency": "200", "quiet": "true", "output": "/home/me/runs"}.items() <= settings_of(
        linesman("config", env=environment(**base))).items()
    for variables, expected in (({}, "300"), ({"LINESMAN_FREQUENCY": "400"}, "400")):
        done = linesman("config", "--app", "redis", env=environment(**base, **variables))
        assert settings_of(done)["frequency"] == expected


def test_the_shipped_files_are_valid_and_explain_every_key():
    defaults = settings_of(linesman("config"))
    assert settings_of(linesman("config", ROOT / "conf/linesman.ini")) == defaults
    assert settings_of(linesman("config", ROOT / "conf/servers.ini")) != defaults
    for key in defaults:
        assert re.search(f"^{key} =", (ROOT / "conf/linesman.ini").read_text(), re.MULTILINE)
        assert f"`{key}`" in (ROOT / "docs/settings.md").read_text()


def test_a_bad_key_stops_linesman_but_not_the_program(tmp_path, sampling):
    file = tmp_path / "bad.ini"
    file.write_text("quiet = yes\nfrequncy = 10\n")
    fault = f"{file}:2: unknown key 'frequncy'; the nearest valid key is 'frequency'"
    done = linesman("config", file)
    assert (done.returncode, done.stderr) == (2, f"linesman: {fault}\n")
    done = run(["sh", "-c", "/bin/true; /bin/echo ran; exit 7"], under_agent(tmp_path, config=file))
    assert (done.returncode, done.stdout) == (7, "ran\n")
    assert done.stderr == f"linesman: {fault} (ignored)\n"


def test_an_app_can_be_left_out(tmp_path, sampling):
    (tmp_path / "a.ini").write_text("[default]\nenabled = no\n[app:true]\nenabled = yes\n")
    for program, recorded in (("false", False), ("true", True)):
        run([program], under_agent(tmp_path / program, config=tmp_path / "a.ini"))
        assert (tmp_path / program).exists() == recorded


def test_frequency_fixes_the_rate(tmp_path, sampling):
    run([build("programs/busy.c", tmp_path), "0", "1000"], under_agent(tmp_path, frequency=200))
    assert 150 <= report(tmp_path)["summary"]["samples"] <= 210


def test_one_closing_line_gives_a_command_that_works(tmp_path, sampling):
    output = tmp_path / "it's $(here)"
    done = run(["sh", "-c", "/bin/true; exec cat /dev/null"], under_agent(output))
    [line] = done.stderr.splitlines()
    assert linesman(*shlex.split(line.split("next: linesman ")[1])).returncode == 0
    assert run(["true"], under_agent(output, quiet="yes")).stderr == ""


def test_record_keeps_the_status_and_speaks_once(tmp_path, sampling):
    done = run([LINESMAN, "record", "-o", tmp_path, "--", "sh", "-c", "echo -q; exit 5"])
    [recording] = tmp_path.iterdir()
    assert (done.returncode, done.stdout) == (5, "-q\n")
    assert done.stderr == f"linesman: next: linesman report {recording}\n"
    done = run([LINESMAN, "record", "-qo", tmp_path, "sh", "-c", "kill -TERM $$"])
    assert (done.returncode, done.stderr) == (-signal.SIGTERM, "")


def test_children_join_and_runs_never_mix(tmp_path, sampling):
    busy = build("programs/busy.c", tmp_path)
    for children in (2, 1):
        run(["sh", "-c", "cd /;" + f"{busy} 2 30;" * children + ":"], under_agent("out"),
            cwd=tmp_path)
    first, second = sorted((tmp_path / "out").iterdir(), key=lambda path: path.stat().st_mtime)
    assert report(first)["summary"]["threads"] in (6, 7)
    assert report(second)["summary"]["threads"] in (3, 4)
    assert report(tmp_path / "out")["summary"]["recording"] == str(second)


def test_an_orphan_joins_what_record_began(tmp_path, sampling):
    busy = build("programs/busy.c", tmp_path)
    run([LINESMAN, "record", "-o", tmp_path / "out", "env", "-u", "LD_PRELOAD", "sh", "-c",
         f"(sleep 0.3; LD_PRELOAD={AGENT} {busy} 2 30) &"])
    [recording] = (tmp_path / "out").iterdir()
    assert report(recording)["summary"]["threads"] == 3


def test_the_analyzer_is_not_recorded(tmp_path):
    run([LINESMAN, "--version"], under_agent(tmp_path / "out"))
    assert not (tmp_path / "out").exists()


def test_a_set_uid_program_ignores_the_environment(public, sampling):
    need_root()
    program = build("programs/busy.c", public, "-Wl,--no-as-needed", str(public / "libagent.so"))
    settings = environment(LINESMAN_OUTPUT=public / "out")
    program.chmod(0o4755)
    if os.statvfs(public).f_flag & os.ST_NOSUID:
        pytest.skip("/tmp is mounted nosuid")
    done = run([program, "2", "5"], settings, user=NOBODY)
    assert (done.returncode, done.stderr) == (0, "") and not (public / "out").exists()
    program.chmod(0o755)
    run([program, "2", "5"], settings, user=NOBODY)
    assert (public / "out").exists()


def test_doctor(tmp_path, sampling):
    done = run([LINESMAN, "doctor"])
    assert done.returncode == 0 and "can record here" in done.stdout and str(AGENT) in done.stdout
    assert "ok    clock samples" in done.stdout and "ok    watchpoints" in done.stdout
    done = run([shutil.copy(LINESMAN, tmp_path), "doctor"])
    assert done.returncode == 1 and "libagent.so is missing" in done.stdout
