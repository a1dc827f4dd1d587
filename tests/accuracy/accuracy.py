"""Takes the padding out of copies of real libraries, and compares the reports with what it gained.

The exit status is 1 for a missed bug or a false alarm, and otherwise 2 if a bug was not measured.
"""
import argparse
import re
import statistics
import sys
import tempfile
from pathlib import Path
from typing import Iterable, get_args

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "benchmarks"))
from bugs import BUGS, SetName  # noqa: E402
from measure import NotMeasured, parse_options  # noqa: E402
from outcome import WORTH_FINDING, Outcome, named, outcome_of  # noqa: E402

COLUMNS = {"Bug": max(len(bug.name) for bug in BUGS), "Set": 11, "Speed-up (range)": 22,
           "Found": 6, "False alarm": 11, "Planted verdict": 16, "Original verdict": 16,
           "Share": 5, "Real": 4, "Error": 5, "Two stories": 11}


def print_cells(cells: Iterable[str]) -> None:
    print("  ".join(cell.ljust(width) for cell, width in zip(cells, COLUMNS.values())).rstrip(),
          flush=True)


def print_outcome(outcome: Outcome) -> None:
    print_cells([outcome.bug.name, outcome.bug.set_name, outcome.speed_up.text(".2f", "x"),
                 "yes" if outcome.planted.matching else "MISSED" if outcome.is_missed else "no",
                 "YES" if outcome.is_false_alarm else "no",
                 outcome.planted.verdict, outcome.original.verdict,
                 f"{outcome.planted.share:.0%}", f"{outcome.real_share:.0%}",
                 f"{100 * outcome.error:+.0f}", "yes" if outcome.has_two_stories else "no"])


def brief(variables: set[str]) -> str:
    """Without namespaces, template arguments and indices, which would fill the screen."""
    names = {"::".join(re.sub(r"<.*>|(?<=\[)\d+|^\w+ ", "", name).split("::")[-2:])
             for name in variables}
    return ", ".join(sorted(names)) or "unnamed data"


def notes(outcome: Outcome) -> Iterable[str]:
    # A host that moves the virtual CPUs apart changes what padding gains.
    if min(outcome.speed_up.values) < WORTH_FINDING <= max(outcome.speed_up.values):
        yield f"speed-up: unsteady, with pairs on both sides of {WORTH_FINDING}x"
    for label, findings in [("false alarm", outcome.original.matching),
                            ("other false sharing", outcome.original.others)]:
        for finding in findings:
            yield f"original: {label}, {finding['cpu_share']:.0%}, in {brief(named([finding]))}"
    for build, report in [("original", outcome.original), ("planted", outcome.planted)]:
        if report.told_twice:
            yield f"{build}: both false and true sharing in {brief(report.told_twice)}"


def print_totals(set_name: str, outcomes: list[Outcome]) -> None:
    worth = [outcome for outcome in outcomes if outcome.is_worth_finding]
    lesser = [outcome for outcome in outcomes if not outcome.is_worth_finding]
    errors = [100 * abs(outcome.error) for outcome in outcomes]

    def found(among: list[Outcome]) -> str:
        return f"{sum(bool(outcome.planted.matching) for outcome in among)} of {len(among)}"

    print(f"\nTotals of the {set_name} set")
    for label, value in [
            (f"Found, of those worth {WORTH_FINDING}x", found(worth)),
            ("Found, of those worth less", found(lesser)),
            ("False alarms", f"{sum(o.is_false_alarm for o in outcomes)} of {len(outcomes)}"),
            ("Other findings in originals", f"{sum(len(o.original.others) for o in outcomes)}"),
            ("Error of the share",
             f"{statistics.mean(errors):.0f} points on average, {max(errors):.0f} at most"),
            ("Two stories", f"{sum(o.has_two_stories for o in outcomes)} of {len(outcomes)}")]:
        print(f"  {label:29} {value}")


def main() -> int:
    bugs = {bug.name: bug for bug in BUGS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, metavar="DIR",
                        help="leave the programs, sources, recordings and reports in DIR")
    options = parse_options(parser, list(bugs), bugs, pairs=5)

    outcomes = []
    print_cells(COLUMNS)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(options.keep or scratch).resolve()
        for name in options.only:
            try:
                outcomes.append(outcome_of(bugs[name], options.pairs, folder / name))
                print_outcome(outcomes[-1])
            except NotMeasured as reason:
                print_cells([name, bugs[name].set_name, f"not measured: {reason}"])

    if lines := [f"{outcome.bug.name}, {note}" for outcome in outcomes for note in notes(outcome)]:
        print("", *lines, sep="\n")
    for set_name in get_args(SetName):
        if members := [outcome for outcome in outcomes if outcome.bug.set_name == set_name]:
            print_totals(set_name, members)
    if any(outcome.is_missed or outcome.is_false_alarm for outcome in outcomes):
        return 1
    return 2 if len(outcomes) < len(options.only) else 0


if __name__ == "__main__":
    sys.exit(main())
