"""What the agent costs the programs that it records."""
import math
import shutil
import statistics
import subprocess
import time
from pathlib import Path
from typing import Callable

import inputs
from measure import (LINESMAN, PLAIN, TOOLS, Bench, Command, Cost, Figure, NotMeasured, Variables,
                     cost_of, in_pairs, need, output_of, print_at_most, print_row, reap, words)

LONG_SECONDS = 5.0
COLLECTOR_FREQUENCY = 400

# Does an amount of work, in an environment.
Workload = Callable[[int, Variables], Cost]


def running(command: Callable[[int], Command]) -> Workload:
    return lambda amount, variables: cost_of(command(amount), variables)


def amount_lasting(seconds: float, workload: Workload, amount: int) -> int:
    """Grows the work until a run without the agent lasts that long, which also warms the caches."""
    while (wall := workload(amount, PLAIN).wall) < seconds:
        amount = math.ceil(amount * 1.15 * seconds / wall)
    return amount


def compare(bench: Bench, workload: Workload, amount: int, pairs: int) -> list[tuple[Cost, Cost]]:
    loaded = bench.with_agent()
    return in_pairs(pairs, lambda: workload(amount, PLAIN), lambda: workload(amount, loaded))


def slowdown(bench: Bench, name: str, limit: float, seconds: float, workload: Workload,
             amount: int) -> float:
    costs = compare(bench, workload, amount_lasting(seconds, workload, amount), bench.pairs)
    wall = Figure(100 * (loaded.wall / alone.wall - 1) for alone, loaded in costs)
    cpu = Figure(100 * (loaded.cpu / alone.cpu - 1) for alone, loaded in costs)
    print_at_most(name, wall, limit, "+.1f", "%",
                  f"CPU {cpu.text('+.1f', '%')}; alone "
                  f"{statistics.median(alone.wall for alone, _ in costs):.1f} s on "
                  f"{statistics.median(alone.cpu / alone.wall for alone, _ in costs):.1f} CPUs")
    return 1 + wall.median / 100


def long_run(bench: Bench, name: str, workload: Workload, amount: int) -> None:
    bench.long_ratios[name] = slowdown(bench, name, 3, LONG_SECONDS, workload, amount)


def compressing(bench: Bench, *command: str) -> Workload:
    need(command[0])
    return running(lambda megabytes: [*command, "-c", inputs.text(bench.scratch, megabytes)])


def pigz(bench: Bench) -> None:
    long_run(bench, "pigz", compressing(bench, "pigz", "-p2"), 20)


def xz(bench: Bench) -> None:
    long_run(bench, "xz", compressing(bench, "xz", "-T2", "-0"), 20)


def sysbench(bench: Bench) -> None:
    long_run(bench, "sysbench", running(lambda events: [
        "sysbench", "cpu", "--threads=2", "--time=0", f"--events={events}", "run"]), 2000)


def redis(bench: Bench) -> None:
    """The agent is in the server. The wall time is the client's, and the CPU time is of both."""
    need("redis-server", "redis-benchmark")
    socket = bench.scratch / "redis"

    def serve(requests: int, variables: Variables) -> Cost:
        socket.unlink(missing_ok=True)
        server = subprocess.Popen(
            words(["redis-server", "--port", 0, "--unixsocket", socket, "--save", ""]),
            cwd=bench.scratch, env=variables, stdout=subprocess.DEVNULL)
        try:
            deadline = time.monotonic() + 10
            while not socket.exists():
                if time.monotonic() > deadline:
                    raise NotMeasured("redis-server did not start")
                time.sleep(0.05)
            client = cost_of(["redis-benchmark", "-s", socket, "-q", "-n", requests, "-P", 8,
                              "-r", 100_000, "-t", "set,get,lpush,lpop"])
        except BaseException:
            server.kill()
            server.wait()
            raise
        server.terminate()
        return Cost(client.wall, client.cpu + reap(server))

    long_run(bench, "redis", serve, 100_000)


def allocating(mode: str) -> Workload:
    program = inputs.program("allocations.cpp")
    return running(lambda count: [program, mode, count])


def containers(bench: Bench) -> None:
    long_run(bench, "containers", allocating("containers"), 20)


def mean(bench: Bench) -> None:
    if not bench.long_ratios:
        raise NotMeasured("no long run was measured")
    percent = 100 * (statistics.geometric_mean(bench.long_ratios.values()) - 1)
    print_row("mean", "+1.0%", f"{percent:+.1f}%", percent <= 1,
              f"geometric, of {', '.join(bench.long_ratios)}")


def short(bench: Bench) -> None:
    slowdown(bench, "short", 4, 0.9, compressing(bench, "pigz", "-p2"), 10)


def sqlite(bench: Bench) -> None:
    program = inputs.program("databases.c", "-lsqlite3")
    slowdown(bench, "sqlite", 3, LONG_SECONDS, running(lambda count: [program, count]), 20_000)


def parser(bench: Bench) -> None:
    document = inputs.markup(bench.scratch, 100)
    slowdown(bench, "parser", 3, 2, running(
        lambda count: ["xmllint", "--noout", *[document] * count]), 1)


def compiler(bench: Bench) -> None:
    source = bench.scratch / "patterns.cpp"
    source.write_text('#include <regex>\nbool f(char *s) { return regex_match(s, std::regex(s)); }')
    slowdown(bench, "compiler", 3, 0, running(lambda _: [
        "g++", "-O2", "-g", "-c", "-o", "/dev/null", source]), 1)


def times_as_long(bench: Bench, name: str, limit: float, workload: Workload, amount: int) -> None:
    costs = compare(bench, workload, amount, bench.pairs)
    cpu = Figure(loaded.cpu / alone.cpu for alone, loaded in costs)
    print_at_most(name, Figure(loaded.wall / alone.wall for alone, loaded in costs), limit,
                  ".2f", "x", f"CPU {cpu.text('.2f', 'x')}")


def malloc(bench: Bench) -> None:
    workload = allocating("loop")
    times_as_long(bench, "malloc", 1.2, workload, amount_lasting(0.9, workload, 20_000_000))


def recordings_in(bench: Bench) -> list[Path]:
    return [path for path in (bench.scratch / "recordings").iterdir() if not path.is_symlink()]


def kilobytes_on_disk(recording: Path) -> float:
    return sum(path.stat().st_blocks for path in [recording, *recording.rglob("*")]) * 512 / 1000


def make(bench: Bench) -> None:
    project = inputs.tiny_project(bench.scratch, 60)
    times_as_long(bench, "make", 1.3, running(lambda _: ["make", "-sBj2", "-C", project]), 1)
    print_at_most("make, disk", Figure(map(kilobytes_on_disk, recordings_in(bench))), 200, ".0f",
                  " KB")


def forks(bench: Bench) -> None:
    program = inputs.program("forks.c")
    times_as_long(bench, "forks", 1.3, running(lambda count: [program, count]), 1000)


def added_time(name: str, costs: list[tuple[Cost, Cost]], scale: float, limit: float,
               unit: str) -> None:
    cpu = Figure(scale * (loaded.cpu - alone.cpu) for alone, loaded in costs)
    print_at_most(name, Figure(scale * (loaded.wall - alone.wall) for alone, loaded in costs),
                  limit, "+.1f", unit, f"CPU {cpu.text('+.1f', unit)}")


def true(bench: Bench) -> None:
    added_time("true", compare(bench, running(lambda _: ["true"]), 1, 33 * bench.pairs), 1e3, 2,
               " ms")


def thread(bench: Bench) -> None:
    count = 10_000
    added_time("thread", compare(bench, allocating("threads"), count, bench.pairs), 1e6 / count,
               50, " us")


def memory(bench: Bench) -> None:
    for name, threads, heap in [("memory", 2, 0), ("memory, threads", 256, 0),
                                ("memory, heap", 2, 400)]:
        command = [inputs.program("allocations.cpp"), "memory", threads, heap]
        peaks = in_pairs(bench.pairs, lambda: int(output_of(command)),
                         lambda: int(output_of(command, bench.with_agent())))
        print_at_most(name, Figure((loaded - alone) / 1024 for alone, loaded in peaks),
                      12 if heap else 8 + threads / 16, ".1f", " MiB",
                      f"{threads} threads, {heap} MiB of live heap in small blocks")


def size(bench: Bench) -> None:
    """perf is given the mean rate that the agent chose."""
    need("perf", "pigz")
    command = ["pigz", "-p2", "-c", inputs.text(bench.scratch, 100)]
    recordings, theirs = bench.scratch / "recordings", bench.scratch / "perf.data"
    ratios, each = [], []
    for _ in range(bench.pairs):
        cpu = cost_of(command, bench.with_agent()).cpu
        [recording] = recordings_in(bench)
        samples = output_of([LINESMAN, "script", "-F", "event", recording]).count("task-clock")
        ours = sum(path.stat().st_size for path in recording.rglob("*") if path.is_file())
        shutil.rmtree(recordings)
        if not samples:
            raise NotMeasured("the agent took no samples")
        cost_of(["perf", "record", "-z", "-e", "task-clock:u", "--user-regs", "--sample-cpu",
                 "--no-buildid-cache", "-c", round(cpu * 1e9 / samples), "-o", theirs, *command])
        ratios.append(ours / theirs.stat().st_size)
        each.append(ours / samples)
    print_at_most("size", Figure(ratios), 0.33, ".2f", "x",
                  f"of perf's, for pigz; {statistics.median(each):.1f} bytes a clock sample")


def collector(bench: Bench) -> None:
    counts = [2, 16, 256]
    turns = [[int(output_of([TOOLS / "generate_rings", threads, 200_000, COLLECTOR_FREQUENCY,
                             bench.scratch])) / 1000 for threads in counts]
             for _ in range(bench.pairs)]
    for threads, times in zip(counts, zip(*turns)):
        figure = Figure(times)
        print_row(f"collector, {threads}", "no growth", figure.text(".2f", " us"), None,
                  f"CPU a sample, generated rings; serves "
                  f"{1e6 / figure.median / COLLECTOR_FREQUENCY:.0f} busy threads at "
                  f"{COLLECTOR_FREQUENCY} Hz")
