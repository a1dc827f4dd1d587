"""Times and records both builds of a bug, and judges their reports."""
import json
import re
import shutil
import statistics
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import libraries
from bugs import Bug
from measure import LINESMAN, Cost, Figure, NotMeasured, cost_of, in_pairs, output_of
import support  # measure has put its folder on the path

WORTH_FINDING = 1.2

Json = dict[str, Any]


def is_planted(bug: Bug, access: Json) -> bool:
    """The name decides if there is one, since a queue's code also touches its slots."""
    if access["variable"]:
        return bool(re.search(bug.data, access["variable"]))
    return any(re.search(bug.code, access[key] or "") for key in ("function", "file"))


def named(findings: list[Json]) -> set[str]:
    return {name for finding in findings for name in support.variables(finding) if name}


class Report:
    def __init__(self, bug: Bug, result: Json):
        false = support.findings(result)
        self.verdict: str = result["summary"]["verdict"]
        self.matching = [finding for finding in false
                         if any(is_planted(bug, access) for access in finding["accesses"])]
        self.others = [finding for finding in false if finding not in self.matching]
        self.share: float = sum(finding["cpu_share"] for finding in self.matching)
        self.told_twice = named(false) & named(support.findings(result, "true-sharing"))


@dataclass(frozen=True)
class Outcome:
    bug: Bug
    costs: list[tuple[Cost, Cost]]  # of the original and the planted build
    original: Report
    planted: Report

    @property
    def speed_up(self) -> Figure:
        return Figure(planted.wall / original.wall for original, planted in self.costs)

    @property
    def real_share(self) -> float:
        """Padding that slows the program down leaves nothing to report, not a negative share."""
        return max(0.0, statistics.median(1 - original.cpu / planted.cpu
                                          for original, planted in self.costs))

    @property
    def error(self) -> float:
        return self.planted.share - self.real_share

    @property
    def is_worth_finding(self) -> bool:
        return self.speed_up.median >= WORTH_FINDING

    @property
    def is_missed(self) -> bool:
        return self.is_worth_finding and not self.planted.matching

    @property
    def is_false_alarm(self) -> bool:
        return bool(self.original.matching)

    @property
    def has_two_stories(self) -> bool:
        return bool(self.original.told_twice or self.planted.told_twice)


def report_on(bug: Bug, program: Path) -> Report:
    recording = program.parent / "recording"
    shutil.rmtree(recording, ignore_errors=True)
    done = support.record([program], recording, status=None)
    if done.returncode:
        raise NotMeasured(f"it ended with status {done.returncode} under the agent")
    text = output_of([LINESMAN, "report", "--format", "json", recording])
    (program.parent / "report.json").write_text(text)
    return Report(bug, json.loads(text))


def outcome_of(bug: Bug, pairs: int, folder: Path) -> Outcome:
    planted = libraries.build(bug.driver, bug.library, bug.edits, folder / "planted")
    original = libraries.build(bug.driver, bug.library, [], folder / "original")
    costs = in_pairs(pairs, lambda: cost_of([original]), lambda: cost_of([planted]))
    cpus = statistics.median(cost.cpu / cost.wall for pair in costs for cost in pair)
    if cpus < support.BOTH_CPUS:
        raise NotMeasured(f"it ran on {cpus:.1f} CPUs, and sharing takes two idle ones")
    return Outcome(bug, costs, report_on(bug, original), report_on(bug, planted))
