"""Progress on a terminal, and closed pipes."""
import os
import pty
import re
import select
import signal
import subprocess

import pytest

from perf_data import PerfData
from support import HANG_SECONDS, LINESMAN, SANITIZED, environment, run


def read_to_end(screen):
    shown = b""
    try:
        while part := os.read(screen, 4096):
            shown += part
    except OSError:
        pass
    os.close(screen)
    return shown


def test_progress_is_erased_before_the_output():
    data = PerfData("identifier ip tid time period")
    event = data.event("cycles")
    screen, terminal = pty.openpty()
    with subprocess.Popen([SANITIZED, "export", "--format", "folded", "-"], env=environment(),
                          stdin=subprocess.PIPE, stdout=terminal, stderr=terminal) as process:
        os.close(terminal)
        process.stdin.write(data.piped())
        for batch in range(HANG_SECONDS * 20):
            data.records.clear()
            for number in range(2000):
                data.sample(event, 1, 1, ip=0x1000, time=batch * 2000 + number + 1)
            data.end_round()
            process.stdin.write(b"".join(data.records))
            if select.select([screen], [], [], 0.05)[0]:
                break
        process.stdin.close()
        shown = read_to_end(screen).decode()
    parts = re.fullmatch(r"(?:\r(linesman: read \d+ samples))+\r( +)\r(.*)", shown, re.DOTALL)
    assert parts and len(parts[1]) == len(parts[2]), shown
    assert parts[3] == f"main;[unknown] {(batch + 1) * 2000 * 1000}\r\n"


def ignore_sigpipe():
    signal.signal(signal.SIGPIPE, signal.SIG_IGN)


def block_sigpipe():
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGPIPE])


@pytest.mark.parametrize("prepare", [None, ignore_sigpipe, block_sigpipe])
def test_a_closed_pipe_ends_every_command_quietly(counters_recording, prepare):
    names = re.findall(r"^  (?!linesman)([a-z]\w+) ", run([LINESMAN, "--help"]).stdout, re.M)
    readers = [["report"], ["c2c"], ["branches"], ["export", "--format", "folded"],
               ["export", "--format", "pprof"]]
    reading, writing = os.pipe()
    os.close(reading)
    for command in ([["--help"], ["config"], ["doctor"]] + [[name, "--help"] for name in names] +
                    [[*reader, counters_recording] for reader in readers]):
        done = run([LINESMAN, *command], stdout=writing, preexec_fn=prepare)
        assert "pipe" not in done.stderr.lower(), command
        if prepare is not block_sigpipe:
            assert (done.returncode, done.stderr) == (-signal.SIGPIPE, ""), command
    os.close(writing)


@pytest.mark.parametrize("prepare", [None, ignore_sigpipe])
def test_a_recorded_program_inherits_sigpipe_as_it_was(sampling, tmp_path, prepare):
    command = ["grep", "SigIgn", "/proc/self/status"]
    recorded = run([LINESMAN, "record", "-o", tmp_path, "--", *command], preexec_fn=prepare)
    assert recorded.stdout == run(command, preexec_fn=prepare).stdout != ""
