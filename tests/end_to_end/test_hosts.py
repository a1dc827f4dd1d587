"""The agent must not change what its host does."""
import glob
import os
import re
import resource
import shutil

import pytest

from support import (AGENT, ALLOCATORS, LINESMAN, NOBODY, TESTS, build, environment, find_library,
                     findings, header, need, need_root, record, report, run, text_report,
                     under_agent, variables, with_agent)

pytestmark = pytest.mark.usefixtures("sampling")
HOSTS = sorted(path.name for path in (TESTS / "hosts").glob("*.c*") if path.name[0] != ".")


def compare(command, output, plain=None, loaded=None, **options):
    expected = run(command, plain, **options)
    actual = run(command, loaded or under_agent(output), **options)
    assert "FAILED" not in expected.stdout
    assert (actual.returncode, actual.stdout) == (expected.returncode, expected.stdout)
    return actual


@pytest.mark.parametrize("host", HOSTS)
def test_host(host, tmp_path):
    settings = dict(setting.split("=") for setting in header(f"hosts/{host}", "settings"))
    compare([build(f"hosts/{host}", tmp_path)], None,
            loaded=under_agent(tmp_path / "out", **settings), cwd=tmp_path)
    if not host.startswith("tiny_"):  # these leave the agent no room to record
        assert any(report(path)["summary"]["samples"] for path in (tmp_path / "out").iterdir())


@pytest.mark.parametrize("allocator", ALLOCATORS)
@pytest.mark.parametrize("host", ["fork_while_malloc.c",
                                  "dlopen_exceptions.cpp", "late_allocation.c"])
def test_host_above_another_allocator(allocator, host, tmp_path):
    library = find_library(allocator)
    loaded = {**under_agent(tmp_path / "out"), "LD_PRELOAD": f"{AGENT} {library}"}
    expected = run([build(f"hosts/{host}", tmp_path)], environment(LD_PRELOAD=library))
    actual = run(expected.args, loaded)
    assert (actual.returncode, actual.stdout) == (0, expected.stdout)


def test_an_allocator_that_comes_first_is_pointed_out(tmp_path):
    loaded = {**under_agent(tmp_path / "out"),
              "LD_PRELOAD": f"{find_library(ALLOCATORS[0])} {AGENT}"}
    compare([build("hosts/fork_while_malloc.c", tmp_path)], None, loaded=loaded)
    assert "list libagent.so first" in text_report(tmp_path / "out")


def test_the_agent_brings_nothing_into_the_hosts_namespace():
    headers = run(["readelf", "-dlW", AGENT]).stdout
    needed = re.findall(r"\(NEEDED\).*\[([\w-]+)", headers)
    assert set(needed) <= {"libZydis", "libc", "ld-linux-x86-64", "ld-linux-aarch64"}
    assert " TLS " not in headers
    hooked = set(re.findall(r"X\((\w+)\)", (TESTS / "../agent/hooks/next.h").read_text()))
    exported = re.findall(r" [A-Z] (\w+)$", run(["nm", "-D", "--defined-only", AGENT]).stdout, re.M)
    assert set(exported) == hooked | {"_Exit"}


def test_the_environment_is_untouched(tmp_path):
    variables = under_agent(tmp_path)
    assert run(["env", "-0"], variables).stdout == "".join(
        f"{name}={value}\0" for name, value in variables.items())


def test_a_broken_stderr_raises_no_signal(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    assert run(["true"], under_agent(tmp_path), stderr=writer).returncode == 0


def test_threads_that_glibc_starts_are_sampled(tmp_path):
    record([build("programs/crowd.c", tmp_path)], tmp_path / "out")
    assert variables(findings(report(tmp_path / "out"))[0]) == {"latecomers[0]", "latecomers[1]"}


@pytest.mark.parametrize("limit, value", [(resource.RLIMIT_MEMLOCK, 0),
                                          (resource.RLIMIT_NOFILE, 24)])
def test_busy_threads_get_what_little_there_is(public, limit, value):
    need_root()
    loaded = {**under_agent(public / "out"), "LD_PRELOAD": str(public / "libagent.so")}
    record([build("programs/crowd.c", public), "1000"], None, loaded, user=NOBODY,
           preexec_fn=lambda: resource.setrlimit(limit, (value, value)))
    result = report(public / "out")
    assert variables(findings(result)[0]) == {"latecomers[0]", "latecomers[1]"}
    assert result["summary"]["threads"] == 1003 and result["summary"]["unsampled_threads"] > 950


def test_recording_outlasts_a_borrowed_id_and_a_strict_umask(public):
    done = run([build("hosts/switches_user.c", public)], under_agent(public / "out"))
    assert done.returncode == 0 and "cannot" not in done.stderr
    summary = report(public / "out")["summary"]
    assert (summary["threads"], summary["lost_samples"]) == (3, 0) and summary["samples"] > 250


def test_the_hosts_descriptors_are_not_borrowed(public):
    """Without a free one, anything that the agent opened in the host's table would fail."""
    need_root()
    program = build("programs/full_table.c", public)
    done = run(["sh", "-c", f"{program} && true"], under_agent(public / "out"), check=True)
    assert list((public / "out").glob(f"*/user-{NOBODY}/process-*/thread-*"))
    assert "cannot" not in done.stderr
    assert not os.path.lexists(f"/tmp/linesman-{NOBODY}/.running/{done.stdout.strip()}")


@pytest.mark.parametrize("call", ["mkdirat", "clone"])
def test_the_children_of_a_sandbox_are_left_alone(tmp_path, call):
    compare([build("programs/confine.c", tmp_path), "kill", call, "echo", "ran"], tmp_path / "out")
    assert "seccomp" in text_report(tmp_path / "out")


def confined(folder, call, program, *arguments):
    """A command whose agent inherits a filter that kills for `call`, and has not seen it."""
    return [build("programs/confine.c", folder), "kill", call,
            *with_agent(program, folder / "out"), *arguments]


@pytest.mark.parametrize("call", ["mkdirat", "prctl"])
def test_a_filter_that_kills_the_first_calls_is_noticed_first(tmp_path, call):
    hard = resource.getrlimit(resource.RLIMIT_CORE)[1]
    done = run(confined(tmp_path, call, "echo", "ran"), cwd=tmp_path,
               preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CORE, (hard, hard)))
    assert done.stdout == "ran\n" and f"forbids {call}" in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["confine"]


def test_a_filter_is_noticed_behind_a_long_list_of_groups(tmp_path):
    need_root()
    done = run(confined(tmp_path, "prctl", "echo", "ran"), extra_groups=range(1000, 5000))
    assert done.stdout == "ran\n" and "forbids prctl" in done.stderr


@pytest.mark.parametrize("call", ["sched_setattr", "fchownat"])
def test_the_agent_does_without_some_calls(public, call):
    need_root()
    done = run(confined(public, call, build("programs/server.c", public), "exit", 100, NOBODY))
    recording = done.stderr.split()[-1]
    assert done.returncode == 0 and report(recording)["summary"]["samples"]
    shutil.rmtree(recording)


def test_a_filter_of_the_hosts_own_may_forbid_scheduling(tmp_path):
    compare([build("programs/confine.c", tmp_path), "kill", "sched_setattr"], tmp_path / "out")
    assert report(tmp_path / "out")["summary"]["processes"] == 2


def test_taken_debug_registers_are_explained(tmp_path):
    run([build("hosts/own_watchpoints.c", tmp_path)], under_agent(tmp_path / "out"))
    assert "debug registers are taken" in text_report(tmp_path / "out")


@pytest.mark.parametrize("action", ["1", "38", "kill"])
def test_forbidden_perf_events_are_explained_once(tmp_path, action):
    confine = [build("programs/confine.c", tmp_path), action, "perf_event_open"]
    preload = ["env", f"LD_PRELOAD={AGENT}", f"LINESMAN_OUTPUT={tmp_path}/out"]
    done = run([*confine, *preload, "sh", "-c", "/bin/echo one; /bin/echo two; exit 3"])
    assert (done.returncode, done.stdout) == (3, "one\ntwo\n")
    assert re.fullmatch(r"linesman: not recording: a seccomp filter .*PERFMON.*\n", done.stderr)
    assert re.match("Cannot tell: perf events were refused.*PERFMON", text_report(tmp_path / "out"))
    doctor = run([*confine, LINESMAN, "doctor"])
    assert doctor.returncode == 1 and "seccomp" in doctor.stdout


@pytest.mark.parametrize("action", ["1", "kill"])
@pytest.mark.parametrize("call", ["perf_event_open", "process_vm_readv", "close_range", "ioctl"])
@pytest.mark.parametrize("inherited", [False, True])
def test_no_filter_costs_the_program(tmp_path, action, call, inherited):
    command = [build("programs/confine.c", tmp_path), action, call]
    if inherited:
        command += [build("hosts/heap_after_threads.c", tmp_path)]
    compare(command, tmp_path / "out")
    summary = report(tmp_path / "out")["summary"]
    assert inherited or summary["samples"] > 0
    assert "seccomp" in f"{summary['explanation']} {summary['warnings']}"


def test_a_borrowed_identity_costs_no_collector(tmp_path):
    run([build("hosts/identity_per_request.c", tmp_path)], under_agent(tmp_path / "out"),
        check=True)
    assert len(list((tmp_path / "out").glob("*/process-*"))) == 1


def test_a_namespace_for_each_request_suspends_sampling(tmp_path):
    run([build("hosts/namespace_per_request.c", tmp_path)], under_agent(tmp_path / "out"),
        check=True)
    assert len(list((tmp_path / "out").glob("*/process-*"))) <= 20
    assert "sampling was suspended" in text_report(tmp_path / "out")


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_thread_sanitizer_build_runs(compiler, tmp_path):
    need(compiler)
    program = build("hosts/heap_after_threads.c", tmp_path, "-fsanitize=thread", compiler=compiler)
    assert compare([program], tmp_path / "out").returncode == 0
    assert report(tmp_path / "out")["summary"]["threads"] >= 3


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", []), ("gcc", ["-DOWN_OPTIONS"]), ("clang", []), ("clang", ["-shared-libasan"])])
@pytest.mark.parametrize("fault", ["none", "leak", "overflow"])
def test_an_address_sanitizer_build_finds_the_same(compiler, flags, fault, tmp_path):
    need(compiler)
    if "-shared-libasan" in flags:
        flags = [*flags, "-Wl,-rpath," + run([compiler, "-print-runtime-dir"]).stdout.strip()]
    program = build("programs/sanitized.c", tmp_path, "-fsanitize=address",
                    "-fno-omit-frame-pointer", *flags, compiler=compiler)
    done = compare([program, fault], tmp_path / "out")
    assert done.returncode == (0 if fault == "none" else 42 if "-DOWN_OPTIONS" in flags else 1)
    assert ("in make_block" in done.stderr) == (fault != "none"), done.stderr
    [recording] = (tmp_path / "out").iterdir()
    assert report(recording)["summary"]["threads"] >= 2


def test_sampling_resumes_after_the_last_capable_thread(tmp_path):
    need_root()
    run([build("hosts/last_capable_thread.c", tmp_path)], under_agent(tmp_path / "out"), check=True)
    assert report(tmp_path / "out")["summary"]["threads"] == 3
    assert "sampling was suspended" in text_report(tmp_path / "out")


def test_an_allocator_may_map_while_the_loader_waits_for_it(tmp_path):
    need_root()
    assert compare([build("programs/maps_while_loading.c", tmp_path)],
                   tmp_path / "out").returncode == 0


def test_another_preload_may_fake_the_time(tmp_path):
    faketime = glob.glob("/usr/lib/*/faketime/libfaketimeMT.so.1")
    need("faketime")
    loaded = {**under_agent(tmp_path / "out"), "FAKETIME": "+3d",
              "LD_PRELOAD": f"{faketime[0]} {AGENT}"}
    record([build("cases/pos_adjacent_globals.c", tmp_path)], None, loaded)
    assert findings(report(tmp_path / "out"))


@pytest.mark.parametrize("filtered", [False, True])
def test_real_time_pollers_do_not_starve_the_collector(tmp_path, filtered):
    if run(["chrt", "--fifo", "1", "true"]).returncode:
        pytest.skip("this user may not use real-time scheduling")
    program = build("programs/pollers.c", tmp_path)
    record(confined(tmp_path, "reboot", program) if filtered else
           with_agent(program, tmp_path / "out"), None, environment())
    assert variables(findings(report(tmp_path / "out"))[0]) == {"polls[0]", "polls[1]"}


@pytest.mark.parametrize("stressor", ["cap", "set", "unshare", "seccomp", "pthread", "fork"])
def test_stress_ng_passes(stressor, tmp_path):
    need("stress-ng")
    command = ["stress-ng", "--quiet", f"--{stressor}", "1", "--timeout", "1"]
    compare(command, tmp_path / "out", cwd=tmp_path)


def test_a_filter_that_keeps_the_collector_from_writing_is_doubt(tmp_path):
    compare([build("programs/confine.c", tmp_path), "13", "mkdirat"], tmp_path / "out")
    assert report(tmp_path / "out")["summary"]["reason"] == "sandboxed"
