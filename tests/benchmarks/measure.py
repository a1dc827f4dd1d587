"""Runs commands in interleaved pairs, and prints medians with their spread."""
import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Callable, Iterable, Optional, Sequence, TypeVar

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "end_to_end"))
import support  # noqa: E402

Command = Sequence[object]
Variables = dict[str, str]
Result = TypeVar("Result")

BUILD: Path = support.BUILD
LINESMAN: Path = support.LINESMAN
TOOLS = BUILD / "tests/tools"
PLAIN: Variables = support.environment()


class NotMeasured(Exception):
    """A program is missing, or failed."""


@dataclass
class Bench:
    pairs: int
    scratch: Path  # emptied after each row
    long_ratios: dict[str, float] = field(default_factory=dict)

    def with_agent(self) -> Variables:
        return dict(support.under_agent(self.scratch / "recordings", quiet="yes"))


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    megabytes: float = 0


class Figure:
    def __init__(self, values: Iterable[float]):
        self.values = list(values)
        self.median = statistics.median(self.values)

    def text(self, form: str, unit: str) -> str:
        return (f"{self.median:{form}}{unit} "
                f"({min(self.values):{form}} to {max(self.values):{form}})")


def parse_options(parser: argparse.ArgumentParser, rows: Sequence[str], usual: Iterable[str],
                  pairs: int) -> argparse.Namespace:
    """Adds --pairs and --only, which becomes a list in the order of `rows`."""
    parser.add_argument("--only", default=",".join(usual),
                        help=f"some of {', '.join(rows)}, with commas between")
    parser.add_argument("--pairs", type=int, default=pairs)
    options = parser.parse_args()
    chosen = set(options.only.split(","))
    if unknown := chosen - set(rows):
        parser.error(f"there is no row {min(unknown)}; choose from {', '.join(rows)}")
    if options.pairs < 1:
        parser.error("there must be at least one pair")
    options.only = [row for row in rows if row in chosen]
    return options


def need(*programs: str) -> None:
    for program in programs:
        if not shutil.which(program):
            raise NotMeasured(f"{program} is not installed")


def words(command: Command) -> list[str]:
    need(str(command[0]))
    return [str(word) for word in command]


def failure(command: Command, status: int, errors: bytes) -> NotMeasured:
    last_line = errors.decode(errors="replace").strip().rpartition("\n")[2]
    return NotMeasured(f"{Path(str(command[0])).name} ended with status {status}: {last_line}")


def output_of(command: Command, variables: Variables = PLAIN) -> str:
    done = subprocess.run(words(command), env=variables, capture_output=True, check=False)
    if done.returncode:
        raise failure(command, done.returncode, done.stderr)
    return done.stdout.decode(errors="replace")


def reap(process: "subprocess.Popen[bytes]") -> float:
    """Waits for it, and returns its CPU time."""
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    return float(usage.ru_utime + usage.ru_stime)


def cost_of(command: Command, variables: Variables = PLAIN) -> Cost:
    arguments = words(command)
    with tempfile.TemporaryFile() as errors:
        start = time.monotonic()
        # perf dies when addr2line does, unless SIGPIPE stays ignored.
        process = subprocess.Popen(arguments, env=variables, stdin=subprocess.DEVNULL,
                                   stdout=subprocess.DEVNULL, stderr=errors, restore_signals=False)
        cpu = reap(process)
        wall = time.monotonic() - start
        if process.returncode:
            errors.seek(0)
            raise failure(command, process.returncode, errors.read())
    return Cost(wall, cpu)


def cost_with_memory(command: Command) -> Cost:
    """A child of this process would start with its peak memory, so GNU time goes between."""
    with tempfile.NamedTemporaryFile("r") as peak:
        cost = cost_of(["time", "-f", "%M", "-o", peak.name, *words(command)])
        return replace(cost, megabytes=int(peak.read()) * 1024 / 1e6)


def in_pairs(count: int, first: Callable[[], Result],
             second: Callable[[], Result]) -> list[tuple[Result, Result]]:
    """The two take turns to go first, so that a drift in the machine's speed favours neither."""
    return [(first(), second()) if turn % 2 == 0 else (second(), first())[::-1]
            for turn in range(count)]


def print_columns(name: str, target: str, measured: str, verdict: str, note: str) -> None:
    print(f"{name:20} {target:14} {measured:30} {verdict:7} {note}".rstrip(), flush=True)


def print_row(name: str, target: str, measured: str, met: Optional[bool], note: str = "") -> None:
    print_columns(name, target, measured, {True: "met", False: "MISSED", None: ""}[met], note)


def print_at_most(name: str, figure: Figure, limit: float, form: str, unit: str,
                  note: str = "") -> None:
    print_row(name, f"{limit:{form}}{unit}", figure.text(form, unit), figure.median <= limit, note)
