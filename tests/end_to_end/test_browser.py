"""The c2c browser, in a real terminal."""
import shlex
import time

import pytest

from support import HANG_SECONDS, SANITIZED, environment, need, run
from test_c2c import HEAP, hot_line


class Terminal:
    def __init__(self, folder, *arguments):
        need("tmux")
        self.socket = folder / "tmux"
        command = shlex.join(map(str, [SANITIZED, "c2c", *arguments]))
        self.tmux("-f", "/dev/null", "-u", "new-session", "-d", "-x", 80, "-y", 24,
                  f"{command}; echo status $?; read -r line")

    def tmux(self, *arguments):
        done = run(["tmux", "-S", self.socket, *arguments], environment(LC_ALL="C.UTF-8"))
        assert done.returncode == 0, done.stderr
        return done.stdout

    def expect(self, *texts, after=None):
        if after:
            self.tmux("send-keys", *after.split())
        deadline = time.monotonic() + HANG_SECONDS / 4
        while True:
            screen = self.tmux("capture-pane", "-p")
            if all(text in screen for text in texts):
                return screen
            assert time.monotonic() < deadline, screen
            time.sleep(0.02)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.tmux("kill-server")


def test_sorting_help_and_resizing(tmp_path):
    with Terminal(tmp_path, hot_line(tmp_path, "LOAD HIT L3 HITM")) as terminal:
        screen = terminal.expect("sorted on Local HITMs", hex(HEAP), "Variable", "? help")
        assert "Load Dram" not in screen
        terminal.expect("sorted on Sampled latency", after="s")
        terminal.expect("-d rmt has no data here", after="r")
        terminal.expect("Keys", "scroll sideways", after="?")
        terminal.expect("Trace Event Information", after="q i")
        terminal.expect("Cacheline data grouping", after="End")
        terminal.expect("Offset", "0x8", "worker", after="q Enter")
        for width, height in ((10, 2), (1, 1), (200, 50)):
            terminal.tmux("resize-window", "-x", width, "-y", height)
        terminal.expect("Code address", "lcl hitm")
        terminal.expect("Load Dram", after="Escape")
        terminal.expect("status 0", after="q")


@pytest.mark.usefixtures("sampling")
def test_a_lines_threads_and_struct(counters_recording, tmp_path):
    with Terminal(tmp_path, counters_recording) as terminal:
        terminal.expect("packets.")
        terminal.expect("packets.received", "counters.c:", "by receiver", after="Enter")
        terminal.expect("atomic_long sent;", "False sharing", "alignas(64)", after="End")
        terminal.expect("status 0", after="q q")
