// Reads the stream once more from the settled states, checks it, and notes where each block begins.
// One work-item reads one span. No coefficient is stored: `inverse_dct` reads each block from its place.
//
// A block's record is the bit at which its AC symbols begin, the length of its DC symbol, and the sum of its
// component's DC differences since the span or the segment began. Sums wrap at 16 bits, as coefficients do.

// Returns the faults that it finds; `sums` gets the DC sums at the span's end.
uint record_blocks(const Stream *stream, global uint *records, uint start, uint entry, uint end, uint block,
                   uint4 *sums) {
    global const Decode *picture = stream->picture;
    uint blocks = picture->blocks, slots = picture->slots, component_of_slot = picture->component_of_slot;
    Cursor cursor = cursor_at(stream, start, entry);
    uint slot = block % slots, segment_start = cursor.segment ? stream->segment_ends[cursor.segment - 1] : 0;
    uint4 sum = 0;
    bool sound = true;
    while (cursor.at < end && block < blocks + (cursor.zigzag != 0)) {
        uint bits = peek(stream, &cursor), symbol = next_symbol(stream, &cursor, bits);
        bool padding = is_padding(&cursor, symbol);
        if (!padding) {
            if (cursor.zigzag == 0) {
                uint component = component_of_slot >> 2 * slot & 3;
                if (cursor.at == segment_start) sum = 0;
                sum += as_uint4((uint4)(0, 1, 2, 3) == component) & (uint)symbol_value(symbol, bits);
                uint dc = component == 0 ? sum.x : component == 1 ? sum.y : sum.z;
                ((global uint2 *)records)[block++] = (uint2)(cursor.at + symbol_bits(symbol), dc << 16 | symbol_bits(symbol));
                slot = slot + 1 == slots ? 0 : slot + 1;
            }
            sound &= zigzag_step(symbol) == END_OF_BLOCK_STEP || cursor.zigzag + zigzag_step(symbol) <= 64;
            consume(stream, &cursor, symbol);
            if (block == blocks && cursor.zigzag == 0) sound &= cursor.segment + 1 == stream->segments;
        }
        if (padding || cursor.at == cursor.limit) {
            sound &= cursor.zigzag == 0 && block == min(blocks, (cursor.segment + 1) * picture->segment_blocks);
            sound &= restart(stream, &cursor) || block == blocks;
            segment_start = cursor.at;
        }
    }
    *sums = sum;
    return sound ? 0 : FAULT_DAMAGED;
}

LINE_KERNEL locate(global const uint *params, uint first, global uint *work, global uint *results) {
    local uint words[STAGED_WORDS], fast[HUFFMAN_TABLES * FAST_ENTRIES / 2], scratch[GROUP];
    global const Decode *picture = decode_of_group(params, first);
    global Report *report = (global Report *)(results + picture->report);
    uint bits = report->bits;
    if (get_group_id(0) * GROUP * SPAN_BITS >= bits) return;
    work += picture->work;
    global const Span *spans = (global const Span *)(work + picture->spans[(SETTLE_LAUNCHES - 1) % 2]);
    uint index = get_global_id(0), start = index * SPAN_BITS, total;
    Span span = spans[index];
    uint block = sum_of(work + picture->group_blocks, get_group_id(0), 1, scratch);
    block += sum_before(span.blocks, scratch, &total);
    Stream stream = stage(picture, params, work, bits, words, fast);

    uint4 sums = 0;
    if (start < bits && block <= picture->blocks) {
        // If every span is entered as the one before it is left, all states follow from the first, which is true.
        uint faults = span.entry == (index ? spans[index - 1].exit : 0) ? 0 : FAULT_UNSETTLED;
        faults |= record_blocks(&stream, work + picture->records, start, span.entry, min(start + SPAN_BITS, bits), block,
                                &sums);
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
