"""Builds programs, runs them under the real agent, and reads the reports."""
import json
import os
import re
import resource
import shlex
import shutil
import subprocess
import time
import warnings
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
TESTS = ROOT / "tests"
BUILD = Path(os.environ.get("BUILD_DIRECTORY", ROOT / "build"))
AGENT = BUILD / "libagent.so"
LINESMAN = BUILD / "linesman"
SANITIZED = BUILD / "linesman-sanitized"
ALLOCATORS = ["libjemalloc.so.2", "libtcmalloc_minimal.so.4", "libmimalloc.so.2"]
NOBODY = 65534
HANG_SECONDS = 120
BOTH_CPUS = 1.5  # a program with less CPU time than this for each second did not use two CPUs
QUEUEING = 0.2  # threads that waited for this part of a run would have used another CPU
ATTEMPTS = 4
PASSED, FAILED, ERROR, UNDECIDED = range(4)  # the exit status of `linesman check`


def environment(**variables):
    """The caller's environment, without anything that would change linesman's behaviour."""
    kept = {name: value for name, value in os.environ.items()
            if not name.startswith(("LINESMAN_", "LD_PRELOAD", "NO_COLOR", "DEBUGINFOD"))}
    return {**kept, "LINESMAN_CONFIG": os.devnull, **{k: str(v) for k, v in variables.items()}}


def under_agent(output, **settings):
    return environment(LD_PRELOAD=AGENT, LINESMAN_OUTPUT=output,
                       **{f"LINESMAN_{key.upper()}": value for key, value in settings.items()})


def with_agent(program, output):
    """A command that loads the agent into the program, and not into what launches it."""
    return ["env", f"LD_PRELOAD={AGENT}", f"LINESMAN_OUTPUT={output}", program]


def on_cpus(count, *command):
    """A command that is confined to the first CPUs of those that the tests may use."""
    cpus = sorted(os.sched_getaffinity(0))[:count]
    return ["taskset", "-c", ",".join(map(str, cpus)), *map(str, command)]


def run(command, env=None, **options):
    """Returns the finished process, with `cpus` set to how many it kept busy."""
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE,
               "encoding": "utf-8", "errors": "surrogateescape", "timeout": HANG_SECONDS,
               **options}
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
    done = subprocess.run([str(word) for word in command],
                          env=environment() if env is None else env, **options)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    used = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    done.cpus = used / (time.monotonic() - start)
    return done


def linesman(*arguments, **options):
    """Runs the analyzer under ASan and UBSan."""
    done = run([SANITIZED, *arguments], **options)
    assert "Sanitizer" not in done.stderr and "runtime error" not in done.stderr, done.stderr
    return done


def report(recording, *options):
    done = linesman("report", "--format", "json", *options, recording)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def text_report(recording):
    """The report with its line breaks undone, once they have been checked."""
    done = linesman("report", recording)
    assert done.returncode == 0, done.stderr
    assert max(map(len, done.stdout.splitlines())) <= 100
    return " ".join(done.stdout.split())


def check(*arguments, **options):
    done = linesman("check", *arguments, **options)
    return done.returncode, " ".join(done.stdout.split())


def missing(reason):
    """Skips the test, or in CI, which must have what is missing, fails it."""
    if os.environ.get("CI") == "true":
        pytest.fail(f"{reason}, and CI may not skip for that", pytrace=False)
    pytest.skip(reason)


def need(*commands):
    for command in commands:
        if not shutil.which(command):
            missing(f"{command} is not installed")


def perf(*arguments):
    """What perf prints. It dies when addr2line cannot open a binary, unless SIGPIPE is ignored."""
    need("perf")
    return run(["perf", *arguments], restore_signals=False).stdout


def real_recording(name):
    """Recordings from real hardware are other people's, and so are kept outside the project."""
    path = Path(os.environ.get("REAL_RECORDINGS", ROOT.parent / "shared/recordings")) / name
    if not path.exists():
        pytest.skip(f"{name} is absent; REAL_RECORDINGS names the folder of real recordings")
    return path


def need_root():
    if os.geteuid() != 0:
        pytest.skip("only root can act as another user")


def find_library(name):
    found = re.search(rf"=> (\S*/{re.escape(name)}\S*)", run(["/sbin/ldconfig", "-p"]).stdout)
    if not found:
        missing(f"{name} is not installed")
    return found[1]


def header(source, key):
    """The words of the source's `// key:` line."""
    line = re.search(rf"^// {key}:(.*)", (TESTS / source).read_text(), re.MULTILINE)
    return shlex.split(line[1]) if line else []


def build(source, folder, *flags, compiler=None):
    """Follows the `// needs: library` and `// flags:` lines of the source."""
    source = TESTS / source
    text = source.read_text()
    folder.mkdir(parents=True, exist_ok=True)
    program = folder / source.stem
    if source.suffix == ".rs":
        command = ["rustc", "-O", "-g", source,
                   *("--cfg=fixed" if flag == "-DFIXED" else flag for flag in flags)]
    else:
        compiler = compiler or "gcc"
        if source.suffix == ".cpp":
            compiler = compiler.replace("gcc", "g++").replace("clang", "clang++")
            flags = ("-std=gnu++17", *flags)
        command = [compiler, "-O2", "-g", "-pthread", source, *header(source, "flags"),
                   *flags] + ["-fopenmp"] * ("#pragma omp" in text)
    need(command[0])
    if re.search(r"// needs: (library|plugin)", text):
        library = folder / f"lib{source.stem}.so"
        subprocess.run([*command, "-DLIBRARY", "-shared", "-fPIC", "-o", library], check=True)
        command += [library] if "needs: library" in text else [f"-Wl,-rpath,{folder}"]
    subprocess.run([*command, "-o", program], check=True)
    return program


def need_two_cpus():
    if len(os.sched_getaffinity(0)) < 2:
        missing("sharing takes two CPUs")


def seconds_waited():
    """How long threads have been ready but without a CPU, or 0 if the kernel does not say."""
    try:
        return int(re.search(r"total=(\d+)", Path("/proc/pressure/cpu").read_text())[1]) / 1e6
    except OSError:
        return 0


def run_on_two_cpus(command, env=None, status=0, **options):
    """Runs a command again if its threads queued for one CPU. Threads that sleep do not queue."""
    need_two_cpus()
    for attempt in range(1, ATTEMPTS + 1):
        waited, start = seconds_waited(), time.monotonic()
        done = run(command, env, **options)
        waiting = (seconds_waited() - waited) / (time.monotonic() - start)
        assert status is None or done.returncode == status, done.stderr
        if done.cpus >= BOTH_CPUS or waiting < QUEUEING:
            return done
        warnings.warn(f"the threads of {command[0]} shared a CPU in attempt {attempt}: they had "
                      f"{done.cpus:.1f} CPUs, and waited for {waiting:.0%} of the time")
    raise AssertionError(f"{command[0]} never had two CPUs in {ATTEMPTS} attempts; "
                         "the sharing tests need two idle ones")


def record(command, output, env=None, **options):
    return run_on_two_cpus(command, env or under_agent(output), **options)


def explained(result):
    """The verdict in words, for a failing assertion."""
    return "{headline} {explanation}".format(**result["summary"])


def assert_verdict(result, verdict, reason=None):
    assert result["summary"]["verdict"] == verdict, explained(result)
    assert reason is None or result["summary"]["reason"] == reason, explained(result)


def findings(result, kind="false-sharing"):
    return [finding for finding in result["findings"] if finding["kind"] == kind]


def variables(finding):
    return {access["variable"] for access in finding["accesses"]}


def names(finding):
    return set(re.findall(r"\w+", " ".join(f"{access['variable']} {access['allocated_by']}"
                                           for access in finding["accesses"])))


def line_number(source, text):
    lines = (TESTS / source).read_text().splitlines()
    return 1 + next(index for index, line in enumerate(lines) if text in line)
