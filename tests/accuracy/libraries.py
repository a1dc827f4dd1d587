"""Copies a packaged library's sources, edits the copy, and builds a driver against it."""
import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Sequence

from measure import NotMeasured, need, output_of
import support  # measure has put its folder on the path

DRIVERS = Path(__file__).resolve().parent / "drivers"
SOURCE_ROOTS = [Path("/usr/include"), Path("/usr/share/cargo/registry")]


@dataclass(frozen=True)
class Library:
    packages: Sequence[str]
    crates: Sequence[str] = ()  # each after those that it uses


@dataclass(frozen=True)
class Edit:
    file: str  # a glob, below one of SOURCE_ROOTS
    pattern: str
    replacement: str = ""
    count: int = 1  # exact, so that a new version of the library cannot change the bug unnoticed


def files_of(library: Library) -> list[Path]:
    try:
        need("rustc" if library.crates else "g++")
        listed = output_of(["dpkg-query", "--listfiles", *library.packages])
    except NotMeasured as reason:
        raise NotMeasured(f"it needs {', '.join(library.packages)} and their compiler; "
                          "run `make deps PACKAGE_SETS=accuracy`") from reason
    return [path for path in map(Path, listed.splitlines()) if path.is_file()]


def copy_sources(library: Library, folder: Path) -> None:
    for path in files_of(library):
        for root in filter(path.is_relative_to, SOURCE_ROOTS):
            copy = folder / path.relative_to(root)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)


def only_match(folder: Path, glob: str) -> Path:
    paths = list(folder.glob(glob))
    if len(paths) != 1:
        raise NotMeasured(f"{glob} names {len(paths)} files of the library, not 1")
    return paths[0]


def apply(edit: Edit, sources: Path) -> None:
    path = only_match(sources, edit.file)
    text, count = re.subn(edit.pattern, edit.replacement, path.read_text())
    if count != edit.count:
        raise NotMeasured(f"'{edit.pattern}' matches {count} times in {path.name}, "
                          f"not {edit.count}")
    path.write_text(text)


def build_crates(crates: Sequence[str], sources: Path) -> list[str]:
    """Returns the flags with which rustc finds them."""
    flags = [f"-L{sources}"]
    for crate in crates:
        name = crate.replace("-", "_")
        output_of(["rustc", "-O", "-g", "--edition=2018", "--cap-lints=allow", "--crate-type=rlib",
                   '--cfg=feature="std"', '--cfg=feature="alloc"', f"--crate-name={name}", *flags,
                   "--out-dir", sources, only_match(sources, f"{crate}-[0-9]*/src/lib.rs")])
        flags.append(f"--extern={name}={sources}/lib{name}.rlib")
    return [*flags, "--edition=2021"]


def build(driver: str, library: Library, edits: Sequence[Edit], folder: Path) -> Path:
    """Copies even without edits, since the report treats code under /usr as not the user's."""
    sources = folder / "library"
    shutil.rmtree(sources, ignore_errors=True)
    copy_sources(library, sources)
    for edit in edits:
        apply(edit, sources)
    flags = build_crates(library.crates, sources) if library.crates else [f"-I{sources}"]
    return Path(support.build(DRIVERS / driver, folder, *flags))
