"""A recording survives anything, and gives away nothing."""
import json
import os
import random
import re
import resource
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from support import (AGENT, LINESMAN, NOBODY, TESTS, build, findings, linesman, need, need_root,
                     record, report, run, text_report, under_agent, variables)

SHARED = {"requests[0]", "requests[1]"}


@pytest.fixture(scope="module")
def server(sampling, tmp_path_factory):
    return build("programs/server.c", tmp_path_factory.mktemp("server"))


@pytest.mark.parametrize("ending", ["kill", "crash", "_exit", "exec"])
def test_an_abrupt_end_loses_a_quarter_second_at_most(server, tmp_path, ending):
    record([server, ending, "1000"], tmp_path, status=None, cwd=tmp_path,
           preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CORE, (0, 0)))
    result = report(tmp_path)
    assert variables(findings(result)[0]) == SHARED
    assert result["summary"]["seconds"] >= 0.75


def test_it_can_be_read_while_it_grows(server, tmp_path):
    with subprocess.Popen([server, "wait", "0"], env=under_agent(tmp_path, quiet="yes"),
                          stdin=subprocess.PIPE) as running:
        counts = [0]
        for _ in range(600):
            time.sleep(0.1)
            if list(tmp_path.glob("*/*/thread-*")):
                summary = report(tmp_path)["summary"]
                assert "still running" in summary["warnings"][-1]
                counts += [summary["samples"]] * (summary["samples"] > counts[-1])
            if len(counts) > 4:
                break
        running.stdin.close()
    assert len(counts) > 4 and running.returncode == 0


def test_delay_and_duration(server, tmp_path):
    run([server, "exit", "1500"], under_agent(tmp_path, delay="500ms", duration="300ms"))
    summary = report(tmp_path)["summary"]
    assert 0 < summary["seconds"] < 0.7 and summary["cpu_seconds"] < 1.4
    assert "duration was over" in summary["warnings"][0]


def test_the_size_cap_covers_all_processes(server, tmp_path):
    done = run(["sh", "-c", f"{server} exit 900; " * 4 + ":"],
               under_agent(tmp_path, max_size="64K", frequency=10000))
    assert done.returncode == 0 and "max_size was reached" in done.stderr
    assert sum(path.stat().st_size for path in tmp_path.rglob("*.zst")) <= 64 * 1024
    assert "reached max_size" in text_report(tmp_path)


def test_files_are_private_and_hold_no_data(server, tmp_path):
    need("zstd")
    loaded = {**under_agent(tmp_path / "out"), "PASSWORD": "hunter2"}
    run([server, "exit hunter2", "300"], loaded, umask=0)
    paths = list((tmp_path / "out").rglob("*"))
    assert {path.stat().st_mode & 0o777 for path in paths} == {0o600, 0o700}
    content = subprocess.check_output(["zstd", "-dc", *(p for p in paths if p.suffix == ".zst")])
    secret = 0x5ec2e75ec2e75ec2
    assert b"server" in content
    for leak in (b"hunter2", secret.to_bytes(8, "little")[:6]):
        assert leak not in content
    numbers = linesman("script", "-F", "ip,addr", tmp_path / "out").stdout
    assert numbers and f"{secret:x}"[-10:-2] not in numbers


@pytest.mark.parametrize("output", ["link", "link/", "foreign/below"])
def test_a_planted_link_is_not_followed(server, tmp_path, output):
    (tmp_path / "victim").mkdir()
    (tmp_path / output.split("/")[0]).symlink_to("victim")
    if output == "foreign/below":
        need_root()
        os.lchown(tmp_path / "foreign", NOBODY, NOBODY)
    done = run([server, "exit", "20"], under_agent(f"{tmp_path}/{output}"))
    assert done.returncode == 0 and "symbolic link" in done.stderr
    assert not list((tmp_path / "victim").iterdir())


@pytest.mark.parametrize("options, words", [("ro", "Read-only"), ("size=24k", "No space")])
def test_a_bad_disk_costs_only_samples(server, tmp_path, options, words):
    script = (f"mount -t tmpfs -o {options} none {tmp_path} && LD_PRELOAD={AGENT} "
              f"LINESMAN_FREQUENCY=5000 LINESMAN_OUTPUT={tmp_path} {server} exit 600")
    if run(["unshare", "-rm", "mount", "-t", "tmpfs", "none", tmp_path]).returncode:
        pytest.skip("this user cannot mount a private tmpfs")
    done = run(["unshare", "-rm", "sh", "-c",
                f"{script} && echo ran; {LINESMAN} report {tmp_path}"])
    assert done.stdout.startswith("ran\n") and words in done.stderr.splitlines()[0]
    assert "incomplete" not in done.stdout


@pytest.mark.parametrize("launcher", [[], [LINESMAN, "record", "--"]], ids=["preload", "record"])
@pytest.mark.parametrize("earlier, output", [
    ("out", "out"), ("out/a", "out"), ("out", "out/a"), ("out/%e", "out/%e"),
    ("out", "closed/out")])
def test_a_server_that_drops_root(server, public, launcher, earlier, output):
    need_root()
    (public / "closed").mkdir(mode=0o700)
    run(["true"], under_agent(public / earlier))
    done = record([*launcher, server, "exit", "500", NOBODY], public / output)
    recording = Path(done.stderr.split()[-1])
    assert recording.parent == public / output.replace("%e", "server")
    assert variables(findings(report(recording))[0]) == SHARED
    assert report(recording.parent)["summary"]["recording"] == str(recording)
    linked = (recording / f"user-{NOBODY}").is_symlink()
    assert linked == ("cannot reach" in done.stderr) == ((earlier, output) != ("out", "out"))
    assert (public / "closed").stat().st_mode & 0o777 == 0o700
    shutil.rmtree((recording / f"user-{NOBODY}").resolve())


@pytest.mark.parametrize("launcher", [[], ["linesman", "record", "--"]], ids=["preload", "record"])
def test_a_launcher_that_drops_root(server, public, launcher):
    need_root()
    need("setpriv")
    shutil.copy(server, public)
    loaded = {**under_agent(public / "out"), "LD_PRELOAD": str(public / "libagent.so")}
    loaded["PATH"] = f"{public}:{loaded['PATH']}"
    done = record([*launcher, "setpriv", "--reuid", NOBODY, "server", "exit", "500"], None, loaded)
    [recording] = (public / "out").iterdir()
    assert done.stderr.count("\n") == 1 and done.stderr.endswith(f" {recording}\n")
    assert variables(findings(report(recording))[0]) == SHARED


def need_namespaces(sandbox, **user):
    need("unshare")
    if run([*sandbox, "true"], **user).returncode:
        pytest.skip("this user cannot create a pid namespace")


@pytest.mark.parametrize("user", [{}, {"user": NOBODY, "group": NOBODY}], ids=["own", "nobody"])
@pytest.mark.parametrize("script", ["exec {}", "{}; true"])
def test_a_new_pid_namespace_joins_the_recording(server, public, user, script):
    if user:
        need_root()
    sandbox = ["unshare", "-Urpf", "--mount-proc"]
    need_namespaces(sandbox, **user)
    shutil.copy(server, public)
    loaded = {**under_agent(public / "out"), "LD_PRELOAD": str(public / "libagent.so")}
    done = run([*sandbox, "sh", "-c", script.format("./server exit 100")], loaded, cwd=public,
               **user)
    [recording] = (public / "out").iterdir()
    assert done.stderr.count("\n") == 1 and report(recording)["summary"]["threads"] >= 3


@pytest.mark.parametrize("during", [True, False])
def test_an_empty_recording_hides_only_a_finished_one(server, tmp_path, during):
    with subprocess.Popen([server, "wait", "100"], env=under_agent(tmp_path, quiet="yes"),
                          stdin=subprocess.PIPE) as running:
        while not list(tmp_path.glob("*/process-*")) and running.poll() is None:
            time.sleep(0.01)
        if not during:
            running.communicate()
        run(["true"], under_agent(tmp_path, delay="1min"))
        time.sleep(0.05)  # file times are coarse
    latest = Path(report(tmp_path)["summary"]["recording"])
    assert latest.name.startswith("server" if during else "true")


@pytest.mark.parametrize("flags", [[], ["-Wl,--build-id=none"]])
def test_a_rebuilt_program_names_nothing(sampling, tmp_path, flags):
    program = build("programs/server.c", tmp_path, *flags)
    record([program, "exit", "400"], tmp_path / "out")
    assert variables(findings(report(tmp_path / "out"))[0]) == SHARED
    build("programs/server.c", tmp_path, "-Drequests=decoys", *flags)
    [finding] = findings(report(tmp_path / "out"))
    assert {(a["variable"], a["function"], a["line"]) for a in finding["accesses"]} == {(None,) * 3}
    assert "has been rebuilt" in text_report(tmp_path / "out")
    program.unlink()
    assert "is missing" in text_report(tmp_path / "out")


FIXTURE = TESTS / "fixtures/format-1"


def test_format_1_opens_whole():
    result = report(FIXTURE)
    expected = json.loads(FIXTURE.with_suffix(".json").read_text())
    assert expected["summary"].items() <= result["summary"].items()
    assert "incomplete" not in str(result["summary"]["warnings"])
    assert {(access["threads"][0]["name"], access["storage"]) for finding in findings(result)
            for access in finding["accesses"]} == set(map(tuple, expected["accesses"]))


def damage(path, choice):
    data = bytearray(path.read_bytes())
    place = choice.randrange(len(data))
    kind = choice.choice(["cut", "flip", "noise", "delete", "fifo", "directory"])
    if kind == "cut":
        del data[-1 - place % 8:]
    elif kind == "flip":
        data[place] ^= 0x55
    else:
        data[place:place + 200] = choice.randbytes(200)
    path.unlink()
    {"delete": lambda: None, "fifo": lambda: os.mkfifo(path), "directory": path.mkdir}.get(
        kind, lambda: path.write_bytes(data))()


@pytest.mark.parametrize("seed", range(30))
def test_damage_gives_a_warning_and_the_rest(tmp_path, seed):
    choice = random.Random(seed)
    copy = shutil.copytree(FIXTURE, tmp_path / "copy")
    victim = choice.choice(sorted(set(copy.rglob("*.zst")) - {copy / "costs.zst"}))
    damage(victim, choice)
    assert report(copy)["summary"]["samples"] > 0
    assert re.search(f"The recording is incomplete: ({victim.relative_to(copy)}|.* are missing)",
                     text_report(copy))


def test_nothing_intact_is_an_error(tmp_path):
    (tmp_path / "recording.zst").write_text("not zstd")
    done = linesman("report", tmp_path)
    assert done.returncode == 2 and "nothing in" in done.stderr


def test_a_newer_format_is_refused(tmp_path):
    need("zstd")
    frame = bytes([1, 2, 0, 0xec, 0xda, 0xb9, 0x03, 2])
    (tmp_path / "recording.zst").write_bytes(subprocess.check_output(["zstd"], input=frame))
    done = linesman("report", tmp_path)
    assert done.returncode == 2 and "has format 2" in done.stderr


def test_an_oversized_recording_is_refused(tmp_path):
    copy = shutil.copytree(FIXTURE, tmp_path / "copy")
    os.truncate(next(copy.rglob("thread-*")), 9 << 30)
    done = linesman("report", copy)
    assert done.returncode == 2 and "larger than 8 GiB" in done.stderr
