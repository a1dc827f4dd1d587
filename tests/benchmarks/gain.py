"""Compares each positive case's predicted gain with that of its -DFIXED build.

Run it from the project's root after `make`, on an idle machine. Arguments are the cases' files;
the default is all of the project's own whose wall time shows the gain.
"""
import json
import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "end_to_end"))
import support  # noqa: E402

PAIRS = 3


def seconds(program: Path) -> float:
    start = time.monotonic()
    support.run([program])
    return time.monotonic() - start


def predict(program: Path, output: Path) -> tuple[float, float]:
    support.run([program], support.under_agent(output))
    done = support.run([support.LINESMAN, "report", "--format", "json", output])
    found = support.findings(json.loads(done.stdout))
    gain = found[0]["gain"] if found else None
    return (gain["low"], gain["high"]) if gain else (0.0, 0.0)


def is_predicted(source: Path, folder: Path) -> bool:
    program = support.build(source, folder / "as-is")
    fixed = support.build(source, folder / "fixed", "-DFIXED")
    ratios = [seconds(program) / seconds(fixed)]
    low, high = predict(program, folder / "recording")
    ratios += [seconds(program) / seconds(fixed) for _ in range(PAIRS - 1)]
    measured = statistics.median(ratios)
    inside = low <= measured <= high <= 2 * low
    print(f"{source.stem:28} predicted {low:5.2f} to {high:5.2f}  measured {measured:5.2f} "
          f"({min(ratios):.2f} to {max(ratios):.2f}){'' if inside else '  outside'}", flush=True)
    return inside


def main() -> None:
    outcomes = []
    own = [source for source in sorted((support.TESTS / "cases").glob("pos_*"))
           if "// timed: no" not in source.read_text()]
    for source in [Path(name) for name in sys.argv[1:]] or own:
        with tempfile.TemporaryDirectory() as folder:
            outcomes.append(is_predicted(source.resolve(), Path(folder)))
    print(f"{sum(outcomes)} of {len(outcomes)} measured gains lie inside the predicted range")


if __name__ == "__main__":
    main()
