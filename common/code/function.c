#include "common/code/function.h"

#include "linesman/format.h"

#include <string.h>

enum mark {
    MARK_PRECEDING_LENGTH = 0x0f,
    MARK_START = 0x10,
    MARK_FALLEN_INTO = 0x20,
    MARK_TARGET = 0x40,
};

void function_scan(struct function *function) {
    size_t size = function->end - function->start;
    memset(function->marks, 0, size + 1);
    function->edge_count = 0;
    struct instruction instruction;
    bool reachable = true;
    for (size_t at = 0;
         at < size && function->architecture->scan(function->code + at, size - at,
                                                   function->start + at, &instruction);
         at += instruction.length) {
        function->marks[at] |= MARK_START;
        function->has_atomic |= instruction.atomic;
        function->has_pages |= instruction.move.kind == MOVE_PAGE;
        /* Padding after a jump is not a way into the next instruction. */
        if (instruction.flow != FLOW_PADDING || (function->marks[at] & MARK_TARGET))
            reachable = instruction.flow != FLOW_JUMP && instruction.flow != FLOW_STOP;
        function->marks[at + instruction.length] |=
            instruction.length | (reachable ? MARK_FALLEN_INTO : 0);
        uint64_t target = instruction.target - function->start;
        if (instruction.flow != FLOW_CALL && instruction.target && target < size) {
            function->marks[target] |= MARK_TARGET;
            function->edges[function->edge_count++] = (struct edge){(uint32_t)at, (uint32_t)target};
        }
    }
}

static uint8_t mark_at(const struct function *function, uint64_t address) {
    return address >= function->start && address <= function->end
               ? function->marks[address - function->start]
               : 0;
}

bool function_has_instruction(const struct function *function, uint64_t address) {
    return mark_at(function, address) & MARK_START;
}

bool function_decode(const struct function *function, uint64_t address,
                     struct instruction *instruction) {
    return function_has_instruction(function, address) &&
           function->architecture->decode(function->code + (address - function->start),
                                          function->end - address, address, instruction);
}

uint64_t function_preceding(const struct function *function, uint64_t address) {
    unsigned length = mark_at(function, address) & MARK_PRECEDING_LENGTH;
    return length ? address - length : 0;
}

bool function_is_branch_target(const struct function *function, uint64_t address) {
    return mark_at(function, address) & MARK_TARGET;
}

uint64_t function_falls_from(const struct function *function, uint64_t address) {
    return mark_at(function, address) & MARK_FALLEN_INTO ? function_preceding(function, address)
                                                         : 0;
}

uint64_t function_predecessor(const struct function *function, uint64_t address, bool *certain) {
    uint8_t mark = mark_at(function, address);
    uint64_t likeliest = function_falls_from(function, address);
    unsigned ways = likeliest || address == function->start;
    for (uint32_t i = 0; (mark & MARK_TARGET) && i < function->edge_count; i++) {
        const struct edge *edge = &function->edges[i];
        if (function->start + edge->to != address)
            continue;
        ways++;
        /* A loop is repeated more often than it is entered. */
        if (!likeliest || edge->from >= edge->to)
            likeliest = function->start + edge->from;
    }
    *certain = ways == 1;
    return likeliest;
}

unsigned function_count_stores(const struct function *function) {
    unsigned count = 0;
    struct instruction next;
    for (uint64_t pc = function->start; function_decode(function, pc, &next); pc += next.length) {
        bool writes = false;
        for (unsigned i = 0; i < next.operand_count; i++)
            writes |= next.operands[i].flags & ACCESS_WRITE;
        count += writes;
    }
    return count;
}
