"""Under any limit on memory, a command gives its whole output or says that it ran out."""
import resource
import signal

import pytest

from support import BUILD, LINESMAN, run

MIB = 1 << 20
NOT_LOADED = (127, -signal.SIGSEGV)  # glibc's loader crashes if only its last allocation fails


@pytest.fixture(scope="module")
def large_recording(tmp_path_factory):
    """Large enough to be read on two threads."""
    folder = tmp_path_factory.mktemp("large")
    assert run([BUILD / "tests/tools/generate_recording", 8, 20_000, folder]).returncode == 0
    return next(folder.glob("generated-*"))


def run_within(size, command):
    """The sanitized build needs terabytes of addresses, so this is the plain one."""
    return run([LINESMAN, *command],
               preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (size, size)))


@pytest.mark.parametrize("words", [
    "report", "report --format json", "report --format html", "check", "c2c --stdio", "branches",
    "script -F +variable,+srcline", "script --format json", "export --format pprof",
    "export --format folded"])
def test_no_limit_gives_a_crash_or_a_wrong_answer(large_recording, words):
    command = [*words.split(), large_recording]
    run([LINESMAN, *command])  # the first report may add the machine's costs to the recording
    whole, size, refusals = run([LINESMAN, *command]), 6 * MIB, 0
    while (done := run_within(size, command)).returncode != whole.returncode:
        if refusals or done.returncode not in NOT_LOADED:
            assert (done.returncode, done.stderr) == (
                2, f"linesman: out of memory; raise ulimit -v, which is {size // 1024} KiB\n")
            refusals += 1
        size += size // 16
    assert refusals and (done.stdout, done.stderr) == (whole.stdout, whole.stderr)
