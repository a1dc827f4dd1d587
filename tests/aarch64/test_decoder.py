"""The instruction decoder against objdump, over the C library and over random words."""
import random
import re
import subprocess
from collections import namedtuple

import pytest

from machine import TOOL_PREFIX, find_library
from support import BUILD

# As in arch.h and format.h.
NEXT, PADDING, BRANCH, JUMP, CALL, STOP = range(6)
NO_MOVE, VALUE, PAGE, PRODUCT, LOAD, STORE = range(6)
READ, WRITE, EXCHANGE, IMPRECISE, ATOMIC = 1, 2, 4, 16, 128
NONE, STACK, LINK = 255, 31, 30
WIDTHS = {"uxtw": 1, "sxtw": 2}

Form = namedtuple("Form", "displacement base index scale width")
Decoded = namedtuple("Decoded", "flow target written size flags address move destination source")

BYTES = {"b": 1, "h": 2, "s": 4, "w": 4, "d": 8, "x": 8, "q": 16}
FLOWS = [(r"bc?\..*|[ct]bn?z", BRANCH), (r"b|br(a[ab]z?)?", JUMP), (r"bl|blr(a[ab]z?)?", CALL),
         (r"e?ret(a[ab])?|brk|hlt|udf|hvc|smc|dcps.|drps|tcancel", STOP), ("nop", PADDING)]
UPDATE = r"(ld|st)(add|clr|eor|set|[su]max|[su]min)a?l?[bh]?|swp.*|cas.*"
NO_RESULT = r"st.*|cm[pn]p?|tst|ccm[pn]|prf.*|setf(8|16)|rmif|cterm..|wf[ei]t"
# The decoder may give no operand for these.
UNDESCRIBED = r"prf.*|ldra[ab]|(ld|stz?2?)gm?|st2g|(ld|st)64b.*|cpy.*|set.*"


def number(name):
    if name in ("sp", "wsp"):
        return STACK
    return int(name[1:]) if re.fullmatch(r"[wx]\d+", name) else NONE


def canonical(form):
    indexed = form.index != NONE
    return Form(form.displacement % 2**64, form.base, form.index, form.scale * indexed,
                form.width * indexed)


def form_of(parts):
    """Of a base, an offset or an index, and how that is shifted."""
    base, offset, shift = (*parts, "", "")[:3]
    kind, _, amount = shift.partition(" #")
    scale = 1 << int(amount or 0)
    if offset.startswith("#") or not offset:
        return canonical(Form(int(offset[1:] or "0", 0) * scale, number(base), NONE, 0, 0))
    return canonical(Form(0, number(base), number(offset), scale, WIDTHS.get(kind, 0)))


def size_of(name, operands):
    first = operands[1] if re.fullmatch("stl?x[rp].?", name) else operands[0]
    if first.startswith("{"):
        lanes, element = re.search(r"\.(\d*)(\w)", first).groups()
        span = re.match(r"{v(\d+)\.\w+-v(\d+)", first)
        count = (int(span[2]) - int(span[1])) % 32 + 1 if span else first.count("v")
        return count * BYTES[element] * (1 if name.endswith("r") else int(lanes or 1))
    each = 4 if name.endswith("sw") else BYTES[name[-1] if name[-1] in "bh" else first[0]]
    return each * (2 if re.fullmatch(r"(ld|st)(n|g|[al]?x)?p(sw)?|casp.*", name) else 1)


def flags_of(name):
    if re.fullmatch(UPDATE, name):
        return READ | WRITE | ATOMIC | EXCHANGE * name.startswith(("cas", "swp"))
    return READ if name.startswith("ld") else WRITE | ATOMIC * bool(re.match("stl?x", name))


def results_of(name, operands):
    """The general registers that the instruction changes, other than by write-back."""
    if re.fullmatch(UPDATE, name) and name.startswith(("ld", "swp")):
        return operands[1:2]
    if re.fullmatch(r"ld(n|a?x)?p(sw)?|casp.*", name):
        return operands[:2]
    return operands[:1] if re.match("stl?x", name) or not re.fullmatch(NO_RESULT, name) else []


def check_memory(found, name, operands):
    at = next((i for i, operand in enumerate(operands) if operand.startswith("[")), None)
    if at is None:
        assert found.address == Form(int(operands[1], 16), NONE, NONE, 0, 0)
    else:
        assert found.address == form_of(operands[at].strip("[]!").split(", "))
    if found.flags & IMPRECISE:
        assert operands[0].startswith("{z") and found.flags == flags_of(name) | IMPRECISE
    else:
        assert (found.size, found.flags) == (size_of(name, operands), flags_of(name))
    if at is not None and (operands[at].endswith("!") or operands[at + 1:]):
        step = found.address
        if operands[at + 1:]:
            step = form_of([operands[at].strip("[]"), operands[-1]])
        assert found.written >> step.base & 1
        assert found.move == NO_MOVE or (found.move, found.destination, found.source) == (
            VALUE, step.base, step)
    elif found.move:
        assert (found.move, found.source) == (LOAD if found.flags == READ else STORE, found.address)
        assert operands[0] == f"x{found.destination}" and not name.endswith("sw")


def check_move(found, name, operands):
    if name in ("adr", "adrp"):
        expected = PAGE if name == "adrp" else VALUE, Form(int(operands[1], 16), NONE, NONE, 0, 0)
    elif name in ("lsl", "sbfiz", "ubfiz"):
        expected = PRODUCT, Form(1 << int(operands[2][1:]), number(operands[1]), NONE, 0, 0)
    else:
        assert name in ("mov", "add", "adds", "sub", "subs")
        form = form_of(operands[1:])
        sign = -1 if name.startswith("sub") else 1
        assert sign == 1 or form.index == NONE
        expected = VALUE, canonical(form._replace(displacement=sign * form.displacement))
    assert (found.move, found.source) == expected
    assert found.destination == number(operands[0]) and not operands[0].startswith("w")


def check(found, name, operands):
    flow = next((flow for pattern, flow in FLOWS if re.fullmatch(pattern, name)), NEXT)
    assert found.flow == flow
    if flow == BRANCH or name in ("b", "bl"):
        assert found.target == int(operands[-1], 16)
    if flow != NEXT:
        assert found.written == (flow == CALL) << LINK
        return
    results = {number(operand) for operand in results_of(name, operands)} - {NONE}
    assert all(found.written >> result & 1 for result in results)
    scalable = any(re.match(r"{?(z|p\d)", operand) for operand in operands)
    if name.startswith(("ld", "st", "cas", "swp")) and not re.fullmatch(UNDESCRIBED, name):
        assert found.size or scalable
    if found.size:
        check_memory(found, name, operands)
    elif found.move:
        check_move(found, name, operands)


def compare(file):
    """Returns how many instructions objdump knew."""
    with file.open("rb") as code:
        described = subprocess.check_output([BUILD / "tests/aarch64/describe"], stdin=code)
    listing = subprocess.check_output(
        [f"{TOOL_PREFIX}objdump", "-Dz", "-b", "binary", "-m", "aarch64", file], text=True)
    known = re.findall(r"^ *(\w+):\t\w{8} \t([a-z][\w.]*)\t?(.*?)\s*(?://.*)?$", listing, re.M)
    rows, wrong = described.splitlines(), {}
    for address, name, text in known:
        n = list(map(int, rows[int(address, 16) // 4].split()))
        found = Decoded(*n[:5], canonical(Form(*n[5:10])), *n[10:12], canonical(Form(*n[12:])))
        try:
            check(found, name, re.findall(r"(?:{.*?}|\[.*?\]|[^, ])(?:{.*?}|\[.*?\]|[^,])*", text))
        except AssertionError:
            wrong[name] = f"{name} {text}: {found}"
    assert not wrong, "\n".join(wrong.values())
    print(len(known), "instructions agree")
    return len(known)


@pytest.mark.parametrize("library", ["libc.so.6", "libstdc++.so.6"])
def test_every_instruction_of(library, tmp_path):
    subprocess.run([f"{TOOL_PREFIX}objcopy", "-O", "binary", "-j", ".text", find_library(library),
                    tmp_path / "code"], check=True)
    assert compare(tmp_path / "code") == (tmp_path / "code").stat().st_size // 4


def test_random_words(tmp_path):
    generator = random.Random(1)
    words = [generator.getrandbits(32) for _ in range(400_000)]
    # Exclusives and atomics have too many fixed bits to come up often by chance.
    for mask, value in ((0x3f007c00, 0x08007c00), (0x3f200c00, 0x38200000)):
        words += [word & ~mask | value for word in words[:20_000]]
    (tmp_path / "code").write_bytes(b"".join(word.to_bytes(4, "little") for word in words))
    assert compare(tmp_path / "code") > len(words) // 3
