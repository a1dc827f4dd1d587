#include "common/spe/packets.h"

enum header {
    PADDING = 0x00,
    END = 0x01,
    EXTENSION = 0x20, /* its low two bits are the top of the next header's index */
    FIRST_WITH_PAYLOAD = 0x40,
    EVENTS = 0x42, /* these two come in any size */
    SOURCE = 0x43,
    LOAD_OR_STORE = 0x49,
    CONTEXT = 0x64, /* and the next, for a kernel at EL2 */
    TIMESTAMP = 0x71,
    TOTAL_LATENCY = 0x98,
    INSTRUCTION_ADDRESS = 0xb0,
    DATA_ADDRESS = 0xb2,
    PHYSICAL_ADDRESS = 0xb3,
    /* No header has these values. */
    IRRELEVANT = 0x100,
    INVALID,
};

#define SIZE_BITS 0x30
#define ADDRESS_BITS ((UINT64_C(1) << 56) - 1)

struct packet {
    unsigned header;
    uint64_t payload;
};

static bool take_packet(struct bytes *trace, struct packet *packet) {
    uint8_t first, header;
    if (!TAKE(trace, first))
        return false;
    bool extended = (first & ~3) == EXTENSION;
    header = first;
    if (extended && !TAKE(trace, header))
        return false;
    *packet = (struct packet){header, 0};
    if (header < FIRST_WITH_PAYLOAD) {
        /* An extension and a zero once asked for alignment, which padding then supplies. */
        packet->header = header == PADDING || (header == END && !extended) ? header : INVALID;
        return true;
    }
    if (extended && first != EXTENSION)
        packet->header = IRRELEVANT;
    else if ((header & ~SIZE_BITS) == EVENTS || (header & ~SIZE_BITS) == SOURCE)
        packet->header = header & ~(unsigned)SIZE_BITS;
    /* Every header gives its size, so those of later versions can be passed over. */
    return bytes_take(trace, &packet->payload, (size_t)1 << ((header & SIZE_BITS) >> 4));
}

/* The top byte holds a tag or the exception level. The bit below it is set in the kernel. */
static uint64_t virtual_address(uint64_t payload) {
    return payload >> 55 & 1 ? payload | ~ADDRESS_BITS : payload & ADDRESS_BITS;
}

static void note_operation(uint64_t kind, struct spe_record *record) {
    enum { STORE = 1, CLASS_BITS = 0xe2, SYNCHRONISING = 0x02, ATOMIC = 4 };
    record->direction = kind & STORE ? ACCESS_WRITE : ACCESS_READ;
    record->atomic = (kind & CLASS_BITS) == SYNCHRONISING && (kind & ATOMIC);
}

static void note_packet(struct packet packet, struct spe_record *record) {
    switch (packet.header) {
    case INSTRUCTION_ADDRESS:
        record->ip = virtual_address(packet.payload);
        record->has_ip = true;
        break;
    case DATA_ADDRESS:
        record->address = virtual_address(packet.payload);
        break;
    case PHYSICAL_ADDRESS:
        record->physical_address = packet.payload & ADDRESS_BITS;
        break;
    case TOTAL_LATENCY:
        record->latency = (uint16_t)packet.payload;
        break;
    case CONTEXT:
    case CONTEXT + 1:
        record->context = (uint32_t)packet.payload;
        record->has_context = true;
        break;
    case LOAD_OR_STORE:
        note_operation(packet.payload, record);
        break;
    case EVENTS:
        record->events = packet.payload;
        break;
    case SOURCE:
        record->source = (uint16_t)packet.payload;
        record->has_source = true;
        break;
    case TIMESTAMP:
        record->ticks = packet.payload;
        break;
    default:
        break;
    }
}

enum outcome { WHOLE, DAMAGED, INCOMPLETE };

static enum outcome read_record(struct bytes *trace, struct spe_record *record) {
    *record = (struct spe_record){0};
    bool valid = true;
    for (;;) {
        struct bytes rest = *trace;
        struct packet packet;
        if (!take_packet(&rest, &packet))
            return INCOMPLETE;
        /* The record broke off, and this is the next. Mixing the two would invent an access. */
        if (packet.header == INSTRUCTION_ADDRESS && (record->has_ip || record->address || !valid))
            return DAMAGED;
        *trace = rest;
        valid &= packet.header != INVALID;
        note_packet(packet, record);
        if (packet.header == END || packet.header == TIMESTAMP)
            return valid && record->has_ip ? WHOLE : DAMAGED;
    }
}

bool spe_record_take(struct bytes *trace, struct spe_record *record, uint64_t *damaged) {
    for (;; ++*damaged) {
        while (trace->size && *(const uint8_t *)trace->data == PADDING)
            bytes_skip(trace, 1);
        uint64_t size = MIN(trace->size, LONGEST_SPE_RECORD);
        struct bytes rest = {trace->data, size};
        enum outcome outcome = read_record(&rest, record);
        if (outcome == INCOMPLETE && size < LONGEST_SPE_RECORD)
            return false;
        bytes_skip(trace, size - rest.size);
        if (outcome == WHOLE)
            return true;
    }
}
