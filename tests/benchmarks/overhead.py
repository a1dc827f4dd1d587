"""Times programs with and without the agent, in interleaved pairs.

Run it from the project's root after `make`, on an idle machine.
"""
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "end_to_end"))
import support  # noqa: E402


def seconds(command: str, variables: dict[str, str]) -> float:
    start = time.monotonic()
    subprocess.run(command.split(), env=variables, stdout=subprocess.DEVNULL, check=True)
    return time.monotonic() - start


def compare(label: str, command: str, pairs: int, output: Path) -> None:
    loaded = support.under_agent(output, quiet="yes")
    times = [(seconds(command, support.environment()), seconds(command, loaded))
             for _ in range(pairs)]
    ratios = [with_agent / without for without, with_agent in times]
    print(f"{label:32} {statistics.median(without for without, _ in times):7.4f} s  "
          f"x{statistics.median(ratios):.3f} ({min(ratios):.3f} to {max(ratios):.3f})", flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        hooks = support.build("benchmarks/allocations.cpp", folder)
        text = "".join(f"{number * number % 1000003} " for number in range(3_000_000))
        (folder / "short").write_text(text)
        (folder / "long").write_text(text * 6)
        for label, command, pairs in [
                ("pigz, long", f"pigz -p2 -c {folder}/long", 5),
                ("pigz, short", f"pigz -p2 -c {folder}/short", 5),
                ("xz, long", f"xz -T2 -0 -c {folder}/long", 3),
                ("C++ containers", f"{hooks} containers", 3),
                ("malloc and free alone", f"{hooks} loop", 3),
                ("20,000 empty threads", f"{hooks} threads", 3),
                ("true", "true", 101)]:
            compare(label, command, pairs, folder / "recordings")


if __name__ == "__main__":
    main()
