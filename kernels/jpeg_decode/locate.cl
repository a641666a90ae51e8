// Reads the stream once more from the settled states, checks it, and notes where each block begins.
// One work-item reads one span. No coefficient is stored: `inverse_dct` reads each block from its place.
//
// A block's record is the bit at which its AC symbols begin, the length of its DC symbol, and the sum of its
// component's DC differences since the span or the segment began. Sums wrap at 16 bits, as coefficients do.

typedef struct {
    global uint2 *records;
    uint block, blocks, slot, slots, component_of_slot;
    uint4 sums;
    bool sound;
} Ledger;

bool has_more(const Ledger *ledger, const Cursor *cursor) { return ledger->block < ledger->blocks + (cursor->zigzag != 0); }

void record(const Stream *stream, Ledger *ledger, Cursor *cursor, uint symbol, uint bits) {
    if (cursor->zigzag == 0) {
        uint component = ledger->component_of_slot >> 2 * ledger->slot & 3, change = symbol_value(symbol, bits), sum;
        if (component == 0) sum = ledger->sums.x += change;
        else if (component == 1) sum = ledger->sums.y += change;
        else sum = ledger->sums.z += change;
        uint after = cursor->start + cursor->at + symbol_bits(symbol);
        ledger->records[ledger->block++] = (uint2)(after, sum << 16 | symbol_bits(symbol));
        ledger->slot = ledger->slot + 1 == ledger->slots ? 0 : ledger->slot + 1;
    }
    ledger->sound &= zigzag_step(symbol) == END_OF_BLOCK_STEP || cursor->zigzag + zigzag_step(symbol) <= 64;
    consume(stream, cursor, symbol);
}

// The blocks in the first `segments` restart segments.
uint blocks_due(global const Decode *picture, uint segments) {
    return min(picture->blocks, segments * picture->segment_blocks);
}

// Records the blocks from `block` to `next_block`, where the next span goes on. Returns the faults that it finds; `sums`
// gets the DC sums at the span's end.
uint record_span(const Stream *stream, global uint *records, Cursor cursor, uint block, uint next_block, uint4 *sums) {
    global const Decode *picture = stream->picture;
    Ledger ledger = {(global uint2 *)records, block, picture->blocks, block % picture->slots, picture->slots,
                     picture->component_of_slot, (uint4)(0), block >= blocks_due(picture, cursor.segment)};
    bool began = has_more(&ledger, &cursor);
    while (cursor.at < cursor.end && has_more(&ledger, &cursor)) {
        for (int until = open_road(&cursor); cursor.at < until && ledger.block < ledger.blocks;) {
            uint bits = peek(stream, &cursor);
            record(stream, &ledger, &cursor, next_symbol(stream, &cursor, bits, true), bits);
        }
        // No DC symbol ends a block, unless it is invalid.
        if (!has_more(&ledger, &cursor)) break;
        uint bits = peek(stream, &cursor), symbol = next_symbol(stream, &cursor, bits, false);
        bool padding = is_padding(&cursor, symbol);
        if (!padding) record(stream, &ledger, &cursor, symbol, bits);
        if (padding || cursor.at == cursor.limit) {
            ledger.sound &= cursor.zigzag == 0 && ledger.block == blocks_due(picture, cursor.segment + 1);
            ledger.sound &= restart(stream, &cursor) || cursor.segment == stream->segments;
            // A segment's sums belong to the span that holds its first symbol.
            if (cursor.at < cursor.end) ledger.sums = 0;
        }
    }
    // The last block must lie in the last segment.
    ledger.sound &= !began || has_more(&ledger, &cursor) || cursor.segment + 1 >= stream->segments;
    // No span leaves a gap before the next, and the last leaves nothing undone. So every record is written, whatever
    // the stream holds, and none is left from an earlier picture.
    ledger.sound &= ledger.block == min(next_block, ledger.blocks);
    ledger.sound &= cursor.start + SPAN_BITS < stream->bits || !has_more(&ledger, &cursor);
    *sums = ledger.sums;
    return ledger.sound ? 0 : FAULT_DAMAGED;
}

LINE_KERNEL locate(global const uint *params, uint first, global uint *work, global uint *results) {
    local uint held[HELD_WORDS * GROUP], scratch[GROUP];
    local ushort8 fast[TABLE_VECTORS];
    global const Decode *picture = decode_of_group(params, first);
    global Report *report = (global Report *)(results + picture->report);
    uint bits = report->bits;
    if (get_group_id(0) * GROUP * SPAN_BITS >= bits) return;
    work += picture->work;
    global const Span *spans = (global const Span *)(work + picture->spans);
    uint index = get_global_id(0), total;
    Span span = spans[index];
    uint block = sum_of(work + picture->group_blocks, get_group_id(0), scratch);
    block += sum_before(span.blocks, scratch, &total);
    Stream stream = open_stream(picture, params, work, bits, held, fast);

    uint4 sums = 0;
    if (index * SPAN_BITS < bits && block <= picture->blocks) {
        // If every span is entered as the one before it is left, all states follow from the first, which is true.
        uint faults = span.entry == (index ? spans[index - 1].exit : 0) ? 0 : FAULT_UNSETTLED;
        Cursor cursor = enter_span(&stream, index, span.entry);
        faults |= record_span(&stream, work + picture->records, cursor, block, block + span.blocks, &sums);
        if (faults) atomic_or(&report->faults, faults);
    }

    uint4 before = 0, totals = 0;
    before.x = sum_before(sums.x, scratch, &total);
    totals.x = total;
    before.y = sum_before(sums.y, scratch, &total);
    totals.y = total;
    before.z = sum_before(sums.z, scratch, &total);
    totals.z = total;
    ((global uint4 *)(work + picture->span_dc))[index] = before;
    if (lane() == 0) ((global uint4 *)(work + picture->group_dc))[get_group_id(0)] = totals;
    end_group();
}

// One work-group a picture: turns each work-group's DC totals into the sum over the groups before it.
LINE_KERNEL carry_dc(global const uint *params, uint first, global uint *work, global const uint *results) {
    local uint scratch[GROUP];
    global const Decode *picture = decode_of_group(params, first);
    uint bits = ((global const Report *)(results + picture->report))->bits;
    uint groups = (bits + GROUP * SPAN_BITS - 1) / (GROUP * SPAN_BITS), each = (groups + GROUP - 1) / GROUP;
    uint from = min(lane() * each, groups), to = min(from + each, groups), total;
    global uint4 *totals = (global uint4 *)(work + picture->work + picture->group_dc);
    uint4 own = 0, sum = 0;
    for (uint group = from; group < to; group++) own += totals[group];
    sum.x = sum_before(own.x, scratch, &total);
    sum.y = sum_before(own.y, scratch, &total);
    sum.z = sum_before(own.z, scratch, &total);
    for (uint group = from; group < to; group++) {
        uint4 next = sum + totals[group];
        totals[group] = sum;
        sum = next;
    }
}
