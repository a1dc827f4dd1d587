"""Runs a script on AArch64: on this machine if it is one, and otherwise on Debian's kernel in QEMU.

The guest has no disk and no network. A folder goes in with the initramfs, at the path that it has
here, and what the script makes in it comes back over the serial line.
"""
import base64
import functools
import os
import platform
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from support import BUILD, build, environment, run

NATIVE = platform.machine() == "aarch64"
ARM_BUILD = BUILD if NATIVE else BUILD / "aarch64"
ROOT = Path("/") if NATIVE else ARM_BUILD / "root"
TOOL_PREFIX = "aarch64-linux-gnu-"
LIBRARIES = "lib/aarch64-linux-gnu"
HANG_SECONDS = 900
# Setting a watchpoint takes an emulator so long that the usual budget ends after a round or two.
SETTINGS = "" if NATIVE else "LINESMAN_OVERHEAD=10% LINESMAN_FREQUENCY=500"

# Without LSE, the C library and the compiler's helpers fall back on exclusive loads and stores.
# Most cases need that, because in QEMU 7.2 an LSE atomic trips no watchpoint.
WITH_LSE = "max,pauth-impdef=on"
WITHOUT_LSE = "cortex-a57"

INIT = """#!/bin/busybox sh
/bin/busybox --install -s /bin
export PATH=/bin
mkdir -p /proc /sys /dev /tmp
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
echo 2 >/proc/sys/kernel/perf_event_paranoid
cd '{folder}'
sh -e script </dev/null >results/log 2>&1
echo $? >results/status
dmesg -n 1
echo BEGIN-RESULTS
tar c results | gzip -1 | base64
echo END-RESULTS
poweroff -f
"""


def build_for_arm(source, folder, *flags):
    return build(source, folder, *flags, compiler=f"{TOOL_PREFIX}gcc")


def find_library(name):
    places = (ROOT / LIBRARIES / name, ROOT / "usr" / LIBRARIES / name)
    return next(place for place in places if place.exists())


@functools.cache
def needed_by(file):
    names = re.findall(r"\(NEEDED\).*\[(.*)\]", run(["readelf", "-d", file]).stdout)
    return set(names).union(*(needed_by(find_library(name)) for name in names))


def add_system(tree):
    libraries = {"libunwind-aarch64.so.8", "libstdc++.so.6", "libgcc_s.so.1", "libgomp.so.1",
                 "libcmocka.so.0", "libresolv.so.2", "libanl.so.1"}
    libraries |= needed_by(ARM_BUILD / "linesman")
    for folder in (LIBRARIES, "bin", "usr"):
        (tree / folder).mkdir(parents=True)
    for name in libraries | needed_by(ROOT / "bin/busybox"):
        shutil.copy(find_library(name), tree / LIBRARIES / name)
    shutil.copy(find_library("ld-linux-aarch64.so.1"), tree / "lib")
    shutil.copy(ROOT / "bin/busybox", tree / "bin")
    (tree / "usr/lib").symlink_to("../lib")


def run_in_guest(folder, cpu):
    with tempfile.TemporaryDirectory() as scratch:
        tree, image = Path(scratch) / "tree", Path(scratch) / "initramfs"
        add_system(tree)
        shutil.copytree(folder, tree / folder.relative_to("/"), symlinks=True)
        (tree / "init").write_text(INIT.format(folder=folder))
        (tree / "init").chmod(0o755)
        subprocess.run(f"find . | cpio --quiet -o -H newc -R 0:0 >'{image}'", shell=True, cwd=tree,
                       check=True)
        console = run(["qemu-system-aarch64", "-M", "virt", "-cpu", cpu, "-smp", 2, "-m", 2048,
                       "-nic", "none", "-display", "none", "-serial", "stdio", "-no-reboot",
                       "-kernel", max(ROOT.glob("boot/vmlinuz-*"), key=os.path.getmtime),
                       "-initrd", image, "-append", "console=ttyAMA0 quiet panic=-1"],
                      timeout=HANG_SECONDS)
    results = re.search("BEGIN-RESULTS(.*)END-RESULTS", console.stdout, re.DOTALL)
    assert results, console.stdout + console.stderr
    subprocess.run(["tar", "xzm"], input=base64.b64decode(results[1]), cwd=folder, check=True)


def run_on_arm(folder, commands, cpu=WITH_LSE):
    """Runs shell commands in `folder`, beside the agent and the analyzer. Returns the folder
    `results` in it, which is all that they can leave behind."""
    results = folder / "results"
    results.mkdir()
    for name in ("libagent.so", "linesman"):
        shutil.copy(ARM_BUILD / name, folder)
    (folder / "script").write_text("\n".join(commands) + "\n")
    if NATIVE:
        run(["sh", "-c", "sh -e script >results/log 2>&1; echo $? >results/status"], environment(),
            cwd=folder, timeout=HANG_SECONDS)
    else:
        run_in_guest(folder, cpu)
    assert (results / "status").read_text() == "0\n", (results / "log").read_text()
    return results


def with_agent(folder, program, recording):
    return (f"{SETTINGS} LD_PRELOAD={folder}/libagent.so "
            f"LINESMAN_OUTPUT={folder}/results/{recording} {program}")
