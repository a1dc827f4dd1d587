#include "agent/unwind/sign_marks.h"

#include <dwarf.h>

/* A digit is that many bytes, `n` a LEB128 number, and `b` a block with its length. */
static const char *const OPERANDS[DW_CFA_advance_loc] = {
    [DW_CFA_nop] = "",
    [DW_CFA_advance_loc1] = "1",
    [DW_CFA_advance_loc2] = "2",
    [DW_CFA_advance_loc4] = "4",
    [DW_CFA_offset_extended] = "nn",
    [DW_CFA_restore_extended] = "n",
    [DW_CFA_undefined] = "n",
    [DW_CFA_same_value] = "n",
    [DW_CFA_register] = "nn",
    [DW_CFA_remember_state] = "",
    [DW_CFA_restore_state] = "",
    [DW_CFA_def_cfa] = "nn",
    [DW_CFA_def_cfa_register] = "n",
    [DW_CFA_def_cfa_offset] = "n",
    [DW_CFA_def_cfa_expression] = "b",
    [DW_CFA_expression] = "nb",
    [DW_CFA_offset_extended_sf] = "nn",
    [DW_CFA_def_cfa_sf] = "nn",
    [DW_CFA_def_cfa_offset_sf] = "n",
    [DW_CFA_val_expression] = "nb",
    [DW_CFA_AARCH64_negate_ra_state] = "",
    [DW_CFA_GNU_args_size] = "n",
};

static bool skip_operand(struct table_reader reader, char kind, uint64_t *at) {
    if (kind != 'n' && kind != 'b') {
        *at += (uint64_t)(kind - '0');
        return true;
    }
    uint64_t number = 0;
    uint8_t byte = 0x80;
    for (unsigned shift = 0; byte & 0x80; shift += 7) {
        if (shift >= 32 || !reader.read(reader.context, (*at)++, &byte))
            return false;
        number |= (uint64_t)(byte & 0x7f) << shift;
    }
    *at += kind == 'b' ? number : 0;
    return true;
}

bool sign_marks_find(struct sign_marks *marks, struct table_reader reader, uint64_t start,
                     uint64_t end) {
    marks->count = 0;
    for (uint64_t at = start; at < end;) {
        uint8_t code;
        if (!reader.read(reader.context, at, &code))
            return false;
        if (code == DW_CFA_AARCH64_negate_ra_state) {
            if (marks->count == MOST_SIGN_MARKS)
                return false;
            marks->addresses[marks->count++] = at;
        }
        at++;
        const char *kinds = code < DW_CFA_advance_loc        ? OPERANDS[code]
                            : (code & 0xc0) == DW_CFA_offset ? "n"
                                                             : "";
        while (kinds && *kinds && skip_operand(reader, *kinds, &at))
            kinds++;
        if (!kinds || *kinds)
            return false;
    }
    return true;
}

uint64_t sign_marks_hide(const struct sign_marks *marks, uint64_t address, uint64_t word) {
    for (unsigned i = 0; i < marks->count; i++) {
        if (marks->addresses[i] - address < sizeof word)
            word &= ~(UINT64_C(0xff) << (marks->addresses[i] - address) * 8);
    }
    return word;
}
