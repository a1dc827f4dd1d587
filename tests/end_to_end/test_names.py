"""Exact names, wherever the data lives and wherever the debug information is."""
import http.server
import re
import shutil
import subprocess
import threading

import pytest

from support import (LINESMAN, build, environment, findings, line_number, linesman, missing, need,
                     record, report, run, text_report, under_agent, variables)

pytestmark = pytest.mark.usefixtures("sampling")


@pytest.mark.parametrize("case, expected", [
    ("pos_arena.c", {"struct ring::head", "struct ring::tail"}),
    ("pos_heap_mutexes.c", {"struct pool::shards[0].lock", "struct pool::shards[1].lock"}),
    ("pos_heap_sums.c", {"partial_sums[0]", "partial_sums[1]"}),
    ("pos_worker_stack.c", {"transfers.uploads", "transfers.downloads"}),
    ("pos_omp_stack_array.c", {"found[0]", "found[1]"}),
    ("pos_inherited_fields.cpp", {"class net::Channel<int>::pushed",
                                  "class net::Channel<int>::popped"}),
    ("pos_std_array.cpp", {"cache::stats.per_core[1].misses", "cache::stats.per_core[2].misses"}),
    ("pos_rust_slots.rs", {"struct pos_rust_slots::Slot::steps"}),
])
def test_names(case, expected, tmp_path):
    record([build(f"cases/{case}", tmp_path)], tmp_path / "out")
    assert variables(findings(report(tmp_path / "out"))[0]) == expected


@pytest.mark.parametrize("case", ["pos_file_mapping.c", "pos_system_v_reader.c"])
def test_a_finding_spans_processes(case, tmp_path):
    record([build(f"cases/{case}", tmp_path)], tmp_path / "out")
    [finding] = findings(report(tmp_path / "out"))
    assert finding["shown_by"] == "watchpoints"
    assert len({t["pid"] for access in finding["accesses"] for t in access["threads"]}) == 2


def test_stress_ng(tmp_path):
    need("stress-ng")
    record("stress-ng --cacheline 2 --cacheline-method atomicinc -t 2".split(), tmp_path / "out",
           cwd=tmp_path)
    finding = findings(report(tmp_path / "out"))[0]
    assert len({t["pid"] for access in finding["accesses"] for t in access["threads"]}) >= 2


def test_the_struct_is_drawn(tmp_path):
    record([build("cases/pos_system_v_reader.c", tmp_path)], tmp_path / "out")
    assert re.search(
        r"struct segment \{ // offset size volatile uint64_t limit; // 0 8 r: main \d+ "
        r"char between\[32\]; // 8 32 volatile uint64_t progress; // 40 8 W: main \d+ "
        r"// a hole of 80 bytes // ---- a cache line starts at offset 128 ---- "
        r"volatile int stop; // 128 4 // 124 bytes of padding \}; // 256 bytes",
        text_report(tmp_path / "out"))


@pytest.fixture
def stripped(tmp_path):
    """A recording of the example, whose debug information has been moved to counters.debug."""
    program = build("../examples/counters.c", tmp_path)
    subprocess.run(["objcopy", "--only-keep-debug", program, tmp_path / "moved"], check=True)
    shutil.copy(tmp_path / "moved", tmp_path / "counters.debug")
    subprocess.run(["objcopy", "--strip-all", "--add-gnu-debuglink=counters.debug", program],
                   check=True, cwd=tmp_path)
    record([program], tmp_path / "out")
    return tmp_path / "out"


def test_a_debuglink_is_followed(stripped):
    finding = findings(report(stripped))[0]
    assert variables(finding) == {"packets.received", "packets.sent"}
    assert finding["accesses"][0]["line"] == line_number("../examples/counters.c", "received++")


def test_debuginfod_is_asked_only_on_request(stripped, tmp_path):
    if "libdebuginfod" not in run(["/sbin/ldconfig", "-p"]).stdout:
        missing("libdebuginfod is not installed")
    (tmp_path / "counters.debug").unlink()
    build_id = re.search(r"Build ID: (\w+)", run(["readelf", "-n", tmp_path / "moved"]).stdout)[1]
    (tmp_path / "buildid" / build_id).mkdir(parents=True)
    (tmp_path / "moved").rename(tmp_path / "buildid" / build_id / "debuginfo")
    requests = []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def __init__(self, *arguments):
            super().__init__(*arguments, directory=tmp_path)

        def log_message(self, *_):
            requests.append(self.path)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        asking = environment(DEBUGINFOD_URLS=f"http://127.0.0.1:{server.server_port}", no_proxy="*",
                             DEBUGINFOD_CACHE_PATH=tmp_path / "cache")
        assert "packets" not in run([LINESMAN, "report", stripped], asking).stdout and not requests
        assert "packets.sent" in run([LINESMAN, "report", "--debuginfod", stripped], asking).stdout
        server.shutdown()


def check_types(recording):
    types = report(recording, "--by", "type")["by_type"]["types"]
    assert [(t["type"], t["size"], t["fields"][0]["name"], t["fields"][0]["offset"])
            for t in types[:2]] == [("struct order", 24, "quantity", 16),
                                    ("struct customer", 32, "visits", 24)]
    assert "quantity" in linesman("report", "--by", "type", recording).stdout


def test_totals_by_type(tmp_path):
    run([build("programs/typed_work.c", tmp_path)], under_agent(tmp_path / "out", frequency=1000))
    check_types(tmp_path / "out")


@pytest.mark.parametrize("options", ["-o FILE", "-z -o FILE", "--buildid-mmap -o FILE", "-o -"])
def test_totals_by_type_from_perf_data(tmp_path, options):
    need("perf")
    file = tmp_path / "perf.data"
    with open(tmp_path / "piped", "w") as piped:
        done = run(["perf", "record", "-N", "-e", "cpu-clock:u",
                    *options.replace("FILE", str(file)).split(),
                    build("programs/typed_work.c", tmp_path)], stdout=piped)
    if done.returncode:
        missing(f"perf record does not work here: {done.stderr[:80]}")
    check_types(file if "FILE" in options else tmp_path / "piped")


@pytest.fixture(scope="module")
def spaced(tmp_path_factory):
    return build("programs/spaced.c", tmp_path_factory.mktemp("spaced"))


@pytest.mark.parametrize("recorded, shown_by", [(64, "samples"), (128, "watchpoints")])
def test_paired_lines(spaced, tmp_path, recorded, shown_by):
    record([spaced, 72, 0], None, under_agent(tmp_path, line_size=recorded))
    assert not findings(report(tmp_path, "--line-size", "64"))
    [finding] = findings(report(tmp_path, "--line-size", "128"))
    assert [access["offset"] for access in finding["accesses"]] == [0, 72]
    assert finding["shown_by"] == shown_by and "128" in finding["advice"]
    assert bool(findings(report(tmp_path))) == (recorded == 128) and text_report(tmp_path)


@pytest.mark.parametrize("arguments, distances", [
    ([32, 48], [32]), ([64, 48], []), ([32, 48, "aligned"], [])])
def test_latent_cases(spaced, tmp_path, arguments, distances):
    record([spaced, *arguments], tmp_path)
    result = report(tmp_path, "--latent")
    assert not result["findings"] and "latent" not in report(tmp_path)
    assert [latent["distance"] for latent in result["latent"]] == distances
    assert "Latent: " in linesman("report", "--latent", tmp_path).stdout
