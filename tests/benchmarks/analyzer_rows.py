"""How fast the analyzer reads large inputs."""
import shutil
from pathlib import Path

import inputs
from measure import (LINESMAN, Bench, Command, Cost, Figure, NotMeasured, cost_of,
                     cost_with_memory, in_pairs, need, output_of, print_at_most, print_row)

MILLION = 1_000_000
PERF_SAMPLES = MILLION
GENERATED = f"{PERF_SAMPLES:,} generated samples"
# Starting up makes a small input dearer for each sample, so any real growth is beyond this.
LINEAR = 1.1
COMMANDS = ["report", "report --format json", "report --format html", "c2c --stdio", "script",
            "script --format json", "script -F +variable", "branches", "export --format pprof",
            "export --format folded", "export --format folded --variables"]
MOST_SECONDS, MOST_MEGABYTES = 5, 500  # for any of those, on 10 million samples


def against_perf(bench: Bench, name: str, ours: Command, theirs: Command, data: Path,
                 target: float, described: str) -> None:
    costs = in_pairs(bench.pairs, lambda: cost_with_memory([LINESMAN, *ours, "-i", data]),
                     lambda: cost_with_memory(["perf", *theirs, "-i", data]))
    speed = Figure(perf.wall / own.wall for own, perf in costs)
    print_row(name, f"{target:.1f}x perf", speed.text(".1f", "x"), speed.median >= target,
              f"CPU {Figure(perf.cpu / own.cpu for own, perf in costs).text('.1f', 'x')}; "
              f"{Figure(own.wall for own, _ in costs).median:.2f} s for {described}")
    print_at_most(f"{name}, memory", Figure(own.megabytes for own, _ in costs),
                  Figure(perf.megabytes for _, perf in costs).median, ".0f", " MB",
                  "the target is perf's")


def record_with_perf(bench: Bench) -> Path:
    """A real program, at 40,000 samples for each second of its threads."""
    need("pigz")
    data = bench.scratch / "perf.data"
    cost_of(["perf", "record", "-e", "task-clock:u", "-c", 25_000, "--sample-cpu", "--data",
             "-o", data, "pigz", "-p2", "-c", inputs.text(bench.scratch, 100)])
    return data


def script(bench: Bench) -> None:
    need("perf")
    command = ["script", "-F", "comm,tid,cpu,time,period,event,addr,ip,sym,symoff,dso"]
    data = record_with_perf(bench)
    samples = output_of([LINESMAN, "script", "-F", "tid", data]).count("\n")
    against_perf(bench, "script", command, command, data, 5,
                 f"{samples:,} samples that perf recorded of pigz")
    against_perf(bench, "generated", command, command, inputs.memory_samples(PERF_SAMPLES), 5,
                 GENERATED)


def c2c(bench: Bench) -> None:
    """Without source lines, for which perf would wait on addr2line."""
    need("perf")
    options = ["--stdio", "--no-source"]
    against_perf(bench, "c2c", ["c2c", *options], ["c2c", "report", *options],
                 inputs.memory_samples(PERF_SAMPLES), 3, GENERATED)


def reports(bench: Bench, fewer: int, more: int) -> list[Cost]:
    """Prints how the time grows between two sizes, and returns the costs of the larger."""
    small, large = inputs.recording(fewer), inputs.recording(more)
    for recording in small, large:
        cost_of([LINESMAN, "report", recording])  # the first also measures the machine
    costs = in_pairs(bench.pairs, lambda: cost_with_memory([LINESMAN, "report", small]),
                     lambda: cost_with_memory([LINESMAN, "report", large]))
    print_at_most(f"report, {fewer // MILLION} to {more // MILLION}M",
                  Figure(second.cpu / first.cpu for first, second in costs), LINEAR * more / fewer,
                  ".1f", "x", f"CPU time; {Figure(first.cpu for first, _ in costs).median:.2f} s "
                  f"to {Figure(second.cpu for _, second in costs).median:.2f} s and "
                  f"{Figure(second.megabytes for _, second in costs).median:.0f} MB, generated")
    return [second for _, second in costs]


def report(bench: Bench) -> None:
    costs = reports(bench, MILLION, 10 * MILLION)
    print_at_most("report", Figure(cost.wall for cost in costs), 3, ".2f", " s",
                  f"10 million generated samples from {inputs.THREADS} threads")
    print_at_most("report, memory", Figure(cost.megabytes for cost in costs), 300, ".0f", " MB")


def report100(bench: Bench) -> None:
    reports(bench, 10 * MILLION, 100 * MILLION)


def record_large_program(bench: Bench) -> Path:
    """Again if its threads turn out to share a CPU, which leaves the report nothing to name."""
    for _ in range(4):
        shutil.rmtree(bench.scratch / "recordings", ignore_errors=True)
        cost_of([inputs.large_program()], bench.with_agent())
        recording = next(bench.scratch.glob("recordings/generated-*"))
        if "packets.sent" in output_of([LINESMAN, "report", recording]):
            return recording
    raise NotMeasured("the large program's report names no variable; sharing takes two idle CPUs")


def dwarf(bench: Bench) -> None:
    command = [LINESMAN, "report", record_large_program(bench)]
    costs = [cost_with_memory(command) for _ in range(bench.pairs)]
    print_at_most("dwarf", Figure(cost.wall for cost in costs), 2, ".2f", " s",
                  f"CPU {Figure(cost.cpu for cost in costs).median:.2f} s, "
                  f"{Figure(cost.megabytes for cost in costs).median:.0f} MB; a generated program "
                  f"with {inputs.dwarf_size(inputs.large_program()) / 1e6:.0f} MB of DWARF")


def commands(bench: Bench) -> None:
    """Every command and format, on small and large inputs. Only the largest has targets."""
    largest = "10 million samples"
    for label, make in [("10,000 samples", lambda: inputs.recording(10_000)),
                        (largest, lambda: inputs.recording(10 * MILLION)),
                        ("perf.data of 10,000", lambda: inputs.memory_samples(10_000)),
                        ("perf.data of 1 million", lambda: inputs.memory_samples(PERF_SAMPLES)),
                        ("program with large DWARF", lambda: record_large_program(bench))]:
        path = make()
        for command in COMMANDS:
            costs = [cost_with_memory([LINESMAN, *command.split(), path])
                     for _ in range(bench.pairs)]
            wall = Figure(cost.wall for cost in costs)
            megabytes = Figure(cost.megabytes for cost in costs).median
            met = wall.median <= MOST_SECONDS and megabytes <= MOST_MEGABYTES
            print_row(command.replace(" --format", ",").replace("folded --", ""),
                      f"{MOST_SECONDS} s, {MOST_MEGABYTES} MB" if label == largest else "",
                      wall.text(".2f", " s"), met if label == largest else None,
                      f"CPU {Figure(cost.cpu for cost in costs).median:.2f} s, "
                      f"{megabytes:.0f} MB; generated {label}")
