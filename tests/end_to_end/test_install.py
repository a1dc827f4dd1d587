"""make install, uninstall and deb, all in temporary directories."""
import json
import os
import pty
import re
import select
import shutil
import subprocess

import pytest

from support import BUILD, HANG_SECONDS, LINESMAN, ROOT, environment, findings, need, record, run

PAGES = ["man1/linesman.1", "man5/linesman.ini.5", "man7/linesman-agent.7"]


def make(*arguments, build=BUILD):
    """-o keeps it from building again while other tests use the programs."""
    done = run(["make", "-C", ROOT, "-o", "all", f"BUILD={build}", *arguments],
               environment(MAKEFLAGS="", DESTDIR=""))
    assert done.returncode == 0, done.stderr


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*")
            if path.is_symlink() or not path.is_dir()}


def commands():
    listed = run([LINESMAN, "--help"]).stdout.split("Commands:")[1].split("\n\n")[0]
    return re.findall(r"^  (\S+)", listed, re.MULTILINE)


def assert_finds_sharing(linesman, launcher, counters, folder, **variables):
    env = environment(LINESMAN_OUTPUT="runs", **variables)
    record([*launcher, counters], None, env, cwd=folder)
    done = run([linesman, "report", "--format", "json", "runs"], cwd=folder)
    assert findings(json.loads(done.stdout))


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    make("install", f"PREFIX={folder}")
    return folder


def test_a_moved_prefix_works_through_a_link(sampling, prefix, counters, tmp_path):
    moved = shutil.copytree(prefix, tmp_path / "moved", symlinks=True)
    link = tmp_path / "link"
    link.symlink_to(moved / "bin/linesman")
    assert f"{moved}/lib/linesman/libagent.so" in "".join(run([link, "doctor"]).stdout.split())
    assert_finds_sharing(link, [link, "record", "--"], counters, tmp_path)


def test_the_agent_loads_by_its_bare_name(sampling, prefix, counters, tmp_path):
    assert_finds_sharing(prefix / "bin/linesman", [], counters, tmp_path,
                         LD_PRELOAD="libagent.so", LD_LIBRARY_PATH=prefix / "lib")


def test_destdir_and_uninstall(tmp_path):
    stage = tmp_path / "a stage"
    make("install", f"DESTDIR={stage}", "PREFIX=/opt/tools")
    assert files_in(stage) >= {f"opt/tools/{path}" for path in [
        "bin/linesman", "lib/linesman/libagent.so", "share/doc/linesman/docs/install.md",
        *(f"share/linesman/{file.name}" for file in ROOT.glob("conf/*.ini")),
        *(f"share/man/{page}" for page in PAGES)]}
    for path in files_in(stage):
        assert (stage / path).resolve(strict=True).is_relative_to(stage / "opt/tools")
        assert (stage / path).is_dir() or b"a stage" not in (stage / path).read_bytes()
    make("uninstall", f"DESTDIR={stage}", "PREFIX=/opt/tools")
    assert not files_in(stage) and not list(stage.rglob("linesman"))


def test_another_libagent_is_left_alone(tmp_path):
    other = tmp_path / "lib/libagent.so"
    other.parent.mkdir()
    other.write_text("another's")
    make("install", f"PREFIX={tmp_path}")
    make("uninstall", f"PREFIX={tmp_path}")
    assert files_in(tmp_path) == {"lib/libagent.so"} and other.read_text() == "another's"


def test_the_package_runs_unpacked(sampling, counters, tmp_path):
    need("dpkg-deb", "dpkg-shlibdeps")
    for name in ("linesman", "libagent.so"):
        shutil.copy(BUILD / name, tmp_path)
    make("deb", "MAKE=make -o all", "MAINTAINER=A Packager <a@b.invalid>", build=tmp_path)
    package, = tmp_path.glob("linesman_*.deb")
    fields = run(["dpkg-deb", "-f", package]).stdout
    assert re.search("Depends: .*libc6.*libzydis.*libunwind8", fields) and "A Packager" in fields
    assert run(["dpkg-deb", "-x", package, tmp_path / "root"]).returncode == 0
    assert "Ben Hoyt" in (tmp_path / "root/usr/share/doc/linesman/notices/libinih").read_text()
    linesman = tmp_path / "root/usr/bin/linesman"
    assert_finds_sharing(linesman, [linesman, "record", "--"], counters, tmp_path)


def manual(prefix, page):
    need("man", "groff")
    done = run(["man", "--warnings=w", "-l", prefix / "share/man" / page],
               environment(LC_ALL="C.UTF-8", MANWIDTH=200))
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_manuals_have_every_option_and_key(prefix):
    command_page, keys_page, agent_page = (manual(prefix, page) for page in PAGES)
    sections = dict(re.findall(r"^   linesman (\S+)(.*?)(?=^ {0,3}\S)", command_page, re.M | re.S))
    assert list(sections) == commands()
    for command, section in sections.items():
        options = re.findall(r"^  (?:-., )?(--\S+)", run([LINESMAN, "help", command]).stdout, re.M)
        assert all(option in section for option in options if option != "--help")
    keys = re.findall(r"^(\w+) =", run([LINESMAN, "config"]).stdout, re.MULTILINE)
    assert keys and all(re.search(rf"^ +{key} =", keys_page, re.MULTILINE) for key in keys)
    assert f"{prefix}/lib/linesman/libagent.so" in agent_page


SHELLS = {
    "bash": (["bash", "--norc", "-i"], ". {}/share/bash-completion/completions/linesman"),
    "zsh": (["zsh", "-f", "-i"],
            "fpath=({}/share/zsh/site-functions $fpath); autoload compinit; compinit -uD")}
COMPLETIONS = {"doc\t": "doctor", "help bran\t": "help branches",
               "export --vari\t": "export --variables",
               "export --form\tfol\t": "export --format=folded",
               "export -f pp\t": "export -f pprof",
               "record --source pe\t": "record --source pebs",
               "report some-\t": "report some-recording",
               "record -- sha256s\t": "record -- sha256sum"}


@pytest.mark.parametrize("shell", SHELLS)
def test_completion(prefix, tmp_path, shell):
    """Types into a real shell, then has it print each line in place of running it."""
    need(shell)
    command, setup = SHELLS[shell]
    (tmp_path / "some-recording").touch()
    screen, terminal = pty.openpty()
    env = environment(PATH=f"{prefix}/bin:/usr/bin:/bin", HOME=tmp_path, TERM="xterm",
                      INPUTRC=os.devnull, EDITOR="", VISUAL="")
    process = subprocess.Popen(["setsid", "-c", *command], env=env, cwd=tmp_path, stdin=terminal,
                               stdout=terminal, stderr=terminal)

    def answer(keys):
        os.write(screen, keys.encode())
        shown = ""
        while not (found := re.search(r"\{\{(.*)\}\}", shown)):
            assert select.select([screen], [], [], HANG_SECONDS)[0], shown
            shown += os.read(screen, 4096).decode(errors="replace")
        return found[1]

    try:
        answer(setup.format(prefix) + '; show() { echo "{""{$*}""}"; }; show\n')
        for typed, expected in COMPLETIONS.items():
            assert answer(f"linesman {typed}\x01show \n") == f"linesman {expected}"
    finally:
        process.kill()
        process.wait()
        os.close(screen)
        os.close(terminal)
