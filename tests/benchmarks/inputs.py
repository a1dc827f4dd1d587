"""Generates the benchmarks' inputs, and keeps them under the build directory."""
import hashlib
import random
import shutil
from pathlib import Path
from typing import Callable, Iterable

from measure import BUILD, LINESMAN, TOOLS, output_of
import perf_data  # measure has put its folder on the path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
THREADS = 256
DWARF_SIZE = 100 << 20


def cached(name: str, sources: Iterable[Path], make: Callable[[Path], object]) -> Path:
    """A folder that `make` has filled, since the sources and this file last changed."""
    folder = BUILD / "bench" / name
    stamp = folder / "stamp"
    digest = hashlib.sha256(
        b"".join(path.read_bytes() for path in [Path(__file__), *sources])).hexdigest()
    if not stamp.exists() or stamp.read_text() != digest:
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        make(folder)
        stamp.write_text(digest)
    return folder


def program(name: str, *libraries: str) -> Path:
    source = HERE / name
    return cached(source.stem, [source], lambda folder: output_of(
        ["gcc" if source.suffix == ".c" else "g++", "-O2", "-g", "-pthread", source, *libraries,
         "-o", folder / source.stem])) / source.stem


def markup(folder: Path, thousands: int) -> Path:
    path = folder / f"markup-{thousands}.xml"
    if not path.exists():
        items = "".join(f'<item id="{n}"><name>item {n * n}</name><tag/><tag>{"x" * (n % 97)}</tag>'
                        "</item>\n" for n in range(1000))
        path.write_text(f"<list>{items * thousands}</list>")
    return path


def tiny_project(folder: Path, files: int) -> Path:
    """A folder with a makefile that compiles every file each time."""
    project = folder / "project"
    project.mkdir()
    for number in range(files):
        (project / f"f{number}.c").write_text(f"int f{number}(int x) {{ return x + {number}; }}\n")
    (project / "Makefile").write_text("all: $(patsubst %.c,%.o,$(wildcard *.c))\n")
    return project


def text(folder: Path, megabytes: int) -> Path:
    """Its repeats lie too far apart for a compressor to see."""
    path = folder / f"text-{megabytes}"
    if not path.exists():
        block = "".join(f"{n * n % 1000003} " for n in range(600_000)).encode()
        with path.open("wb") as file:
            for left in range(megabytes * 1_000_000, 0, -len(block)):
                file.write(block[:left])
    return path


def recording(samples: int) -> Path:
    def make(folder: Path) -> None:
        # The recording names the generator as its program, which must outlast the next build.
        generator = shutil.copy(TOOLS / "generate_recording", folder / "generated")
        output_of([generator, THREADS, samples, folder])

    sources = [ROOT / "tests/tools/generate_recording.c", ROOT / "tests/tools/rig.h",
               ROOT / "include/linesman/format.h", *sorted(ROOT.glob("common/recording/*"))]
    return next(cached(f"generated-recording-{samples}", sources, make).glob("generated-*"))


def write_memory_samples(folder: Path, samples: int) -> None:
    """Loads and stores of 64 threads, a fifth of them to 64 contended lines."""
    pid, code, heap, threads = 1000, 0x5500_0000_0000, 0x7e00_0000_0000, 64
    chance = random.Random(0)
    program = Path(shutil.copy(LINESMAN, folder / "generated"))
    functions = [code + int(line.split()[0], 16) for line in output_of(["nm", program]).splitlines()
                 if line.split()[1] in "tT"]
    data = perf_data.PerfData()
    loads, stores = data.event("cpu/mem-loads,ldlat=30/P"), data.event("cpu/mem-stores/P")
    data.name(pid, pid, "generated", is_exec=True)
    data.map(pid, code, program.stat().st_size, program, code=True)
    data.map(pid, heap, 1 << 30)
    for tid in range(pid + 1, pid + threads):
        data.fork(pid, pid, tid, 1)
    store = perf_data.source("STORE L1 HIT")
    contended = perf_data.source("LOAD L3 HIT HITM")
    private = [perf_data.source(f"LOAD {level} HIT SNOOP_NONE")
               for level in ("L1", "LFB", "L2", "L3", "LOC_RAM")]
    for number in range(samples):
        thread, is_store = chance.randrange(threads), chance.random() < 0.3
        if chance.random() < 0.2:
            line = chance.randrange(64)
            ip, offset, source = functions[line], line * 64 + thread % 8 * 8, contended
        else:
            ip = functions[int(chance.random() ** 3 * len(functions))]
            offset = (1 + thread << 20) + int(chance.random() ** 3 * (1 << 14)) * 8
            source = chance.choice(private)
        data.sample(stores if is_store else loads, pid, pid + thread, ip=ip, addr=heap + offset,
                    time=10 ** 9 + number * 4000, cpu=thread % perf_data.CPUS, physical=offset,
                    weight=0 if is_store else chance.randrange(30, 400),
                    source=store if is_store else source)
        if number % 10_000 == 9_999:
            data.end_round()
    data.write(folder / "perf.data")


def memory_samples(samples: int) -> Path:
    return cached(f"generated-perf-{samples}", [Path(perf_data.__file__)],
                  lambda folder: write_memory_samples(folder, samples)) / "perf.data"


def filler_source() -> str:
    """Nothing in it is global, so its object can be linked many times over."""
    members = "".join(f"long member_{i}; " for i in range(40))
    return "".join(f"""
        struct type_{i} {{ {members} struct type_{max(i - 1, 0)} *previous; }};
        static struct type_{i} *variable_{i};
        static __attribute__((used)) long function_{i}(struct type_{i} *from, int count) {{
            long sum = 0;
            for (int step = 0; step < count; step++)
                sum += from[step].member_{i % 40};
            variable_{i} = from;
            return sum;
        }}""" for i in range(400))


def dwarf_size(path: Path) -> int:
    return sum(int(line.split()[1]) for line in output_of(["size", "-A", path]).splitlines()
               if line.startswith(".debug_"))


def large_program() -> Path:
    source = HERE / "far_counters.c"

    def make(folder: Path) -> None:
        filler, last = folder / "filler.o", folder / "last.o"
        (folder / "filler.c").write_text(filler_source())
        output_of(["gcc", "-g", "-c", folder / "filler.c", "-o", filler])
        output_of(["gcc", "-g", "-c", "-DDEFINITION", source, "-o", last])
        copies = DWARF_SIZE * 21 // 20 // dwarf_size(filler)  # the linker merges their strings
        output_of(["gcc", "-O2", "-g", "-pthread", source, *[filler] * copies, last,
                   "-o", folder / "generated"])

    return cached("generated-dwarf", [source], make) / "generated"
