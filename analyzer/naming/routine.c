#include "analyzer/naming/routine.h"

#include "analyzer/model/each.h"
#include "analyzer/naming/debug_index.h"
#include "analyzer/naming/entries.h"

#include <dwarf.h>

#define LARGEST_FUNCTION (512 * KIB)
#define DEEPEST_NESTING 64
#define SPAN_BITS 6
#define COLD_SUFFIX ".cold"

/* The file's bytes from an address to the end of its segment, or with `type` given, that segment.
 */
static struct bytes segment_bytes(Elf *elf, uint32_t type, uint64_t *address) {
    size_t count = 0, file_size = 0;
    const char *file = elf_rawfile(elf, &file_size);
    elf_getphdrnum(elf, &count);
    for (size_t i = 0; file && i < count; i++) {
        GElf_Phdr segment;
        if (!gelf_getphdr(elf, (int)i, &segment) || segment.p_type != type ||
            segment.p_offset > file_size || segment.p_filesz > file_size - segment.p_offset)
            continue;
        if (type != PT_LOAD)
            *address = segment.p_vaddr;
        uint64_t within = *address - segment.p_vaddr;
        if (within < segment.p_filesz)
            return (struct bytes){file + segment.p_offset + within, segment.p_filesz - within};
    }
    return (struct bytes){NULL, 0};
}

/* The unwind table lists every function's start, even in a stripped file. */
static bool find_bounds(Elf *elf, uint64_t pc, uint64_t *start, uint64_t *end) {
    enum { USUAL_ENCODING = 0x3b031b01, HEADER_WORDS = 3 };
    uint64_t base = 0;
    struct bytes table = segment_bytes(elf, PT_GNU_EH_FRAME, &base);
    const int32_t *words = table.data;
    if (table.size < HEADER_WORDS * sizeof *words || (uintptr_t)words % sizeof *words ||
        words[0] != USUAL_ENCODING)
        return false;
    size_t count = MIN((uint32_t)words[2], (table.size / sizeof *words - HEADER_WORDS) / 2),
           low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = (low + high) / 2;
        if (base + (uint64_t)words[HEADER_WORDS + 2 * middle] <= pc)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == 0)
        return false;
    *start = base + (uint64_t)words[HEADER_WORDS + 2 * (low - 1)];
    *end = low < count ? base + (uint64_t)words[HEADER_WORDS + 2 * low] : *start + LARGEST_FUNCTION;
    return true;
}

struct frame_base {
    uint8_t base;
    int64_t offset;
};

/* Reads a register, or a register plus a constant. */
static bool read_operand(const Dwarf_Op *operation, const struct frame_base *frame,
                         struct whereabouts *place) {
    uint64_t number = operation->atom, offset = operation->number;
    place->holding = HELD_IN_MEMORY;
    if (number >= DW_OP_reg0 && number <= DW_OP_reg31) {
        place->holding = HELD_IN_REGISTER;
        number -= DW_OP_reg0;
        offset = 0;
    } else if (number >= DW_OP_breg0 && number <= DW_OP_breg31) {
        number -= DW_OP_breg0;
    } else if (number == DW_OP_bregx) {
        number = operation->number;
        offset = operation->number2;
    } else if (number == DW_OP_call_frame_cfa) {
        number = FRAME_ADDRESS;
        offset = 0;
    } else if (number == DW_OP_fbreg && frame) {
        number = frame->base;
        offset += (uint64_t)frame->offset;
    } else {
        return false;
    }
    place->base = (uint8_t)number;
    place->offset = (int64_t)offset;
    return number < MOST_REGISTERS || number == FRAME_ADDRESS;
}

static void add_pieces(struct routine *routine, const struct frame_base *frame,
                       struct whereabouts whole, const Dwarf_Op *operations, size_t count) {
    for (size_t first = 0, end; first < count; first = end + 1, whole.piece_offset += whole.size) {
        for (end = first; end < count && operations[end].atom != DW_OP_piece;)
            end++;
        whole.size = end < count ? operations[end].number : type_size(&whole.type);
        struct whereabouts piece = whole;
        bool is_value = end - first == 2 && operations[first + 1].atom == DW_OP_stack_value;
        if ((end - first != 1 && !is_value) || !read_operand(&operations[first], frame, &piece))
            continue;
        piece.holding = is_value ? HELD_IN_REGISTER : piece.holding;
        g_array_append_val(routine->variables, piece);
    }
}

static void add_variable(struct routine *routine, const struct frame_base *frame, Dwarf_Die *scope,
                         Dwarf_Die *variable) {
    Dwarf_Attribute location;
    struct whereabouts whole = {.variable = *variable};
    if (!dwarf_attr(variable, DW_AT_location, &location) || !entry_type(variable, &whole.type))
        return;
    whole.name = entry_users_name(variable);
    Dwarf_Addr base, scope_base, start, end;
    Dwarf_Op *operations;
    size_t count;
    for (ptrdiff_t at = 0;
         (at = dwarf_getlocations(&location, at, &base, &start, &end, &operations, &count)) > 0;) {
        whole.start = start;
        whole.end = end;
        if (end != (Dwarf_Addr)-1) {
            add_pieces(routine, frame, whole, operations, count);
            continue;
        }
        /* A single location holds throughout the variable's scope. */
        for (ptrdiff_t range = 0;
             (range = dwarf_ranges(scope, range, &scope_base, &whole.start, &whole.end)) > 0;)
            add_pieces(routine, frame, whole, operations, count);
    }
}

static void add_variables(struct routine *routine, const struct frame_base *frame, Dwarf_Die *scope,
                          Dwarf_Die *parent, unsigned depth) {
    EACH_CHILD (child, parent) {
        int tag = dwarf_tag(&child);
        bool has_code = dwarf_hasattr(&child, DW_AT_low_pc) || dwarf_hasattr(&child, DW_AT_ranges);
        if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter)
            add_variable(routine, frame, scope, &child);
        else if ((tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine ||
                  tag == DW_TAG_GNU_formal_parameter_pack) &&
                 depth < DEEPEST_NESTING)
            add_variables(routine, frame, has_code ? &child : scope, &child, depth + 1);
    }
}

static void read_variables(struct routine *routine, uint64_t pc) {
    g_autoptr(GArray) scopes = debug_index_scopes(binary_debug(routine->binary), pc);
    routine->has_entry = scopes->len > 0;
    if (!routine->has_entry)
        return;
    routine->entry = g_array_index(scopes, Dwarf_Die, 0);
    Dwarf_Attribute attribute;
    Dwarf_Op *operations;
    size_t count;
    struct whereabouts base;
    bool has_base = dwarf_attr(&routine->entry, DW_AT_frame_base, &attribute) &&
                    dwarf_getlocation(&attribute, &operations, &count) == 0 && count == 1 &&
                    read_operand(operations, NULL, &base);
    add_variables(routine, has_base ? &(struct frame_base){base.base, base.offset} : NULL,
                  &routine->entry, &routine->entry, 0);
}

static void index_variables(struct routine *routine) {
    const struct function *function = &routine->function;
    EACH_ELEMENT (struct whereabouts, place, routine->variables) {
        uint64_t start = MAX(place->start, function->start), end = MIN(place->end, function->end);
        for (uint64_t span = start >> SPAN_BITS; start < end && span <= (end - 1) >> SPAN_BITS;
             span++) {
            GPtrArray *near = g_hash_table_lookup(routine->spans, GSIZE_TO_POINTER(span));
            if (!near)
                g_hash_table_insert(routine->spans, GSIZE_TO_POINTER(span),
                                    near = g_ptr_array_new());
            g_ptr_array_add(near, place);
        }
    }
}

/* Most routines are wanted only for their code. */
static void consult_debug_info(struct routine *routine) {
    if (routine->variables)
        return;
    routine->variables = NEW_ARRAY(struct whereabouts);
    if (binary_debug(routine->binary))
        read_variables(routine, routine->function.start);
    routine->spans = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    index_variables(routine);
}

bool routine_entry(const struct routine *routine, Dwarf_Die *entry) {
    consult_debug_info((struct routine *)routine);
    *entry = routine->entry;
    return routine->has_entry;
}

const GPtrArray *routine_variables_near(const struct routine *routine, uint64_t pc) {
    static const GPtrArray none;
    consult_debug_info((struct routine *)routine);
    const GPtrArray *near = g_hash_table_lookup(routine->spans, GSIZE_TO_POINTER(pc >> SPAN_BITS));
    return near ? near : &none;
}

static void routine_free(gpointer data) {
    struct routine *routine = data;
    g_free(routine->function.marks);
    g_free(routine->function.edges);
    g_free(routine->flow);
    g_clear_pointer(&routine->variables, g_array_unref);
    g_clear_pointer(&routine->spans, g_hash_table_unref);
    g_free(routine);
}

const struct routine *routine_at(struct binary *binary, uint64_t pc) {
    GElf_Addr bias;
    const struct architecture *architecture = binary_architecture(binary);
    Elf *elf = architecture ? dwfl_module_getelf(binary->file, &bias) : NULL;
    uint64_t start, end;
    if (!elf || !find_bounds(elf, pc, &start, &end))
        return NULL;
    if (!binary->routines)
        binary->routines = g_hash_table_new_full(NULL, NULL, NULL, routine_free);
    struct routine *routine = g_hash_table_lookup(binary->routines, GSIZE_TO_POINTER(start));
    if (routine)
        return routine;

    struct bytes code = segment_bytes(elf, PT_LOAD, &start);
    size_t size = MIN(MIN(end - start, code.size), LARGEST_FUNCTION);
    routine = g_new0(struct routine, 1);
    routine->binary = binary;
    routine->function = (struct function){.start = start,
                                          .end = start + size,
                                          .code = code.data,
                                          .marks = g_malloc(size + 1),
                                          .edges = g_new(struct edge, function_most_edges(size)),
                                          .architecture = architecture};
    function_scan(&routine->function);
    g_hash_table_insert(binary->routines, GSIZE_TO_POINTER(start), routine);
    return routine;
}

void routine_normalise(const struct routine *routine, uint64_t pc, uint8_t *base, int64_t *offset) {
    Dwarf_Addr bias;
    Dwarf_CFI *tables = dwfl_module_eh_cfi(routine->binary->file, &bias);
    Dwarf_Frame *frame = NULL;
    Dwarf_Op *operations;
    size_t count;
    struct whereabouts rule;
    const struct architecture *architecture = routine->function.architecture;
    if ((*base == architecture->stack_register || *base == architecture->frame_register) &&
        dwarf_cfi_addrframe(tables, pc, &frame) == 0 &&
        dwarf_frame_cfa(frame, &operations, &count) == 0 && count == 1 &&
        read_operand(operations, NULL, &rule) && rule.base == *base) {
        *base = FRAME_ADDRESS;
        *offset -= rule.offset;
    }
    free(frame);
}

static size_t read_binary(void *binary, uint64_t address, void *buffer, size_t size) {
    GElf_Addr bias;
    struct bytes bytes = segment_bytes(dwfl_module_getelf(((struct binary *)binary)->file, &bias),
                                       PT_LOAD, &address);
    size = MIN(size, bytes.size);
    bytes_take(&bytes, buffer, size);
    return size;
}

static const char *linked_name(const struct routine *routine) {
    struct symbol symbol;
    return binary_symbol_at(routine->binary, routine->function.start, &symbol) ? symbol.name : "";
}

const struct flow_graph *routine_flow(const struct routine *routine) {
    if (!routine->flow && !strstr(linked_name(routine), COLD_SUFFIX))
        ((struct routine *)routine)->flow =
            flow_graph_init(g_malloc(flow_graph_size(&routine->function)), &routine->function,
                            (struct code_source){read_binary, routine->binary});
    return routine->flow;
}

bool routine_is_part_of(const struct routine *part, const struct routine *whole) {
    g_autofree char *prefix = g_strconcat(linked_name(whole), COLD_SUFFIX, NULL);
    return g_str_has_prefix(linked_name(part), prefix);
}
