// A PNG's zlib stream, and what the kernels find out about it.
//
// Each kernel that can find a fault has a word of the report to itself, and reads only those of the kernels before it.

global const Png *png_of(global const uint *params, uint first, uint picture) {
    return (global const Png *)(params + first) + picture;
}

global Report *report_of(global uint *results, global const Png *picture) {
    return (global Report *)(results + picture->report);
}

bool has_failed_before(global const Report *report, uint stage) {
    uint faults = 0;
    for (uint earlier = 0; earlier < stage; earlier++) faults |= report->faults[earlier];
    return faults != 0;
}

// The 32 bits from bit `at` on. The first is the lowest.
uint peek(global const uint *stream, uint at) {
    return (uint)(upsample(stream[at / 32 + 1], stream[at / 32]) >> at % 32);
}

uint low_bits(uint bits, uint count) { return bits & ((1u << count) - 1); }

// Where a work-item's next element is, in a kernel whose work-groups each take ELEMENTS_AN_ITEM rounds of them.
uint own_element(uint round) { return (get_group_id(0) * ELEMENTS_AN_ITEM + round) * GROUP + lane(); }

// Joins the chunks' contents, and puts zeros after them. A work-item makes one word. It also clears the report.
LINE_KERNEL join_pieces(global const uint *params, uint first, global uint *work, global uint *results) {
    global const Png *picture = png_of(params, first, get_group_id(1));
    uint word = get_global_id(0);
    if (word < sizeof(Report) / sizeof(uint)) results[picture->report + word] = 0;
    if (word >= picture->stream_words) return;
    work += picture->work;
    global const Piece *pieces = (global const Piece *)(params + picture->pieces);
    uint piece = 0, after = picture->piece_count;
    while (after - piece > 1) {
        uint middle = (piece + after) / 2;
        if (pieces[middle].in_stream <= 4 * word) piece = middle; else after = middle;
    }
    uint bits = 0;
    for (uint at = 4 * word; at < min(4 * word + 4, picture->stream_bytes); at++) {
        // No piece is empty.
        piece += piece + 1 < picture->piece_count && pieces[piece + 1].in_stream <= at;
        uint byte = ((global const uchar *)(work + picture->file))[pieces[piece].in_file + at - pieces[piece].in_stream];
        bits |= byte << 8 * (at % 4);
    }
    work[picture->stream + word] = bits;
}
