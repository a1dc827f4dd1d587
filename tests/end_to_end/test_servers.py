"""Servers and language runtimes. LOAD_SECONDS sets how long each server is loaded, and LISTINGS how
often Samba lists a directory."""
import contextlib
import glob
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import (NOBODY, ROOT, TESTS, environment, need, need_root, report, run, text_report,
                     under_agent)

pytestmark = pytest.mark.usefixtures("sampling")
SECONDS = int(os.environ.get("LOAD_SECONDS", "2"))
LISTINGS = int(os.environ.get("LISTINGS", "20"))
UNPRIVILEGED = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextlib.contextmanager
def serving(command, public, port, status=0, **options):
    """Runs a server under the agent, and then checks its exit and its recording."""
    need(command[0])
    variables = {**under_agent(public / "out"), "LD_PRELOAD": str(public / "libagent.so")}
    with open(public / "log", "w") as log, subprocess.Popen(
            command, env=variables, cwd=public, stdout=log, stderr=log, stdin=subprocess.DEVNULL,
            **options or UNPRIVILEGED) as server:
        try:
            for _ in range(300):
                with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.1)
            yield
        finally:
            server.terminate()
    assert server.returncode == status, (public / "log").read_text()
    summary = report(public / "out")["summary"]
    assert summary["samples"] > 50 and summary["lost_samples"] <= summary["samples"] / 100
    print(text_report(public / "out"))


def test_postgresql(public):
    tools = max(glob.glob("/usr/lib/postgresql/*/bin"), default="/usr/bin")
    need(f"{tools}/initdb", f"{tools}/pgbench")
    port = free_port()
    assert run([f"{tools}/initdb", "-N", "-U", "tester", "--locale=C", public / "data"], cwd=public,
               **UNPRIVILEGED).returncode == 0
    bench = [f"{tools}/pgbench", "-h", "127.0.0.1", "-p", port, "-U", "tester", "postgres"]
    with serving([f"{tools}/postgres", "-D", public / "data", "-p", str(port), "-k", public,
                  "-h", "127.0.0.1", "-F"], public, port):
        assert any(run([*bench, "-i", "-s", "2"]).returncode == 0 or time.sleep(0.5)
                   for _ in range(20))
        done = run([*bench, "-c", "4", "-T", SECONDS], timeout=SECONDS + 60)
        assert done.returncode == 0 and "failed transactions: 0 " in done.stdout, done.stderr
    assert "ERROR" not in (public / "log").read_text()
    assert report(public / "out")["summary"]["processes"] > 4


def test_redis_with_io_threads(public):
    port = free_port()
    with serving(["redis-server", "--port", str(port), "--bind", "127.0.0.1", "--save", "",
                  "--io-threads", "2", "--io-threads-do-reads", "yes"], public, port):
        deadline, increments = time.monotonic() + SECONDS, 0
        while time.monotonic() < deadline:
            done = run(["redis-benchmark", "-p", port, "-q", "-P", "10", "-n", "50000", "-t",
                        "set,get,incr,lpush,lpop"])
            assert (done.returncode, done.stderr) == (0, "")
            increments += 50000
        assert run(["redis-cli", "-p", port, "bgsave"]).returncode == 0
        counted = run(["redis-cli", "-p", port, "get", "counter:__rand_int__"]).stdout
        assert int(counted) >= increments


def exercise_memcached(port, client):
    deadline = time.monotonic() + SECONDS
    with socket.create_connection(("127.0.0.1", port)) as link, link.makefile("rb") as replies:
        pairs = [(b"%d-%d" % (client, i), b"%08d" % (i * client)) for i in range(200)]
        requests = b"".join(b"set %s 0 0 8\r\n%s\r\nget %s\r\n" % (k, v, k) for k, v in pairs)
        expected = b"".join(b"STORED\r\nVALUE %s 0 8\r\n%s\r\nEND\r\n" % pair for pair in pairs)
        while time.monotonic() < deadline:
            link.sendall(requests)
            assert replies.read(len(expected)) == expected


def test_memcached(public):
    port = free_port()
    with serving(["memcached", "-l", "127.0.0.1", "-p", str(port), "-U", "0", "-t", "2"], public,
                 port), ThreadPoolExecutor() as pool:
        list(pool.map(exercise_memcached, [port] * 4, range(4)))


def test_samba(public):
    """As root it changes identity for every request, by raw system calls."""
    need_root()
    need("/usr/sbin/smbd", "smbclient")
    port, config = free_port(), public / "smb.conf"
    folders = ["state directory", "lock directory", "cache directory", "private dir",
               "pid directory", "ncalrpc dir"]
    for name in ["share", *folders]:
        (public / name.split()[0]).mkdir()
        (public / name.split()[0]).chmod(0o755)
    (public / "share/greeting").touch()
    config.write_text("\n".join([
        "[global]", "interfaces = 127.0.0.1", "bind interfaces only = yes", f"smb ports = {port}",
        "map to guest = bad user", "load printers = no", f"log file = {public}/log",
        *(f"{name} = {public}/{name.split()[0]}" for name in folders),
        "[share]", f"path = {public}/share", "guest ok = yes", ""]))
    client = ["smbclient", "-s", config, "-N", "-p", port, "//127.0.0.1/share"]
    # At its end it signals its whole process group.
    with serving(["/usr/sbin/smbd", "-F", "--no-process-group", "-s", config], public, port,
                 status=-signal.SIGTERM, start_new_session=True):
        # One connection lists many times, and then many connections once each.
        for count in [LISTINGS] + [1] * (LISTINGS // 4):
            done = run([*client, "-c", "ls;" * count])
            assert (done.returncode, done.stdout.count("greeting")) == (0, count), done.stderr
    assert len(list((public / "out").iterdir())) == 1
    assert "suspended" not in text_report(public / "out")


@pytest.mark.parametrize("command", [
    [sys.executable, "workers.py"], ["node", "workers.js"], ["java", "Workers.java"]],
    ids=["python", "node", "java"])
def test_runtimes_behave_the_same(command, tmp_path):
    need(command[0], *["javac"] * (command[0] == "java"))
    expected = run(command, cwd=TESTS / "programs")
    actual = run(command, under_agent(tmp_path, quiet="yes"), cwd=TESTS / "programs")
    assert re.fullmatch(r"(\w+ -?\w+\n)+", expected.stdout), expected.stderr
    assert (actual.returncode, actual.stdout, actual.stderr) == (0, expected.stdout, "")
    assert report(tmp_path)["summary"]["samples"] > 0


def test_parallel_make_builds_the_same(tmp_path):
    targets = [f"build/objects/analyzer/common/recording/{name}.o"
               for name in ("codec", "family", "home", "stream")]
    built = []
    for variables in (environment(), under_agent(tmp_path / "out")):
        source = tmp_path / "source"
        for folder in ("common", "include"):
            shutil.copytree(ROOT / folder, source / folder)
        shutil.copy(ROOT / "Makefile", source)
        done = run(["make", "-j2", *targets], {**variables, "MAKEFLAGS": ""}, cwd=source)
        assert done.returncode == 0, done.stderr
        built.append([(source / target).read_bytes() for target in targets])
        shutil.rmtree(source)
    assert built[0] == built[1] and done.stderr.count("linesman:") == 1
    assert len(list((tmp_path / "out").iterdir())) == 1
    assert report(tmp_path / "out")["summary"]["processes"] >= 4
