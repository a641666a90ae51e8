// Finds the blocks that bring their own Huffman codes (RFC 1951, section 3.2.7), by trying every bit as the start of one.
// Codes must be complete, which other bits hardly ever are by chance. If they are, the blocks do not join up.

#define HEADER_BITS 17
#define LONGEST_CODE 15
#define WHOLE_CODE (1 << LONGEST_CODE)
// The lowest bit of each of the 19 lengths of the code for lengths, which have three bits each.
#define EACH_LENGTH 0x49249249249249ul

constant uchar LENGTH_ORDER[19] = {16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15};

// Reads the lengths of a block's codes.
typedef struct {
    // Of the code for lengths, by symbol.
    ulong lengths;
    uint at, literals, all, done, previous;
} Header;

// Some symbols in a row whose codes have one length. There are none if the header breaks a rule.
typedef struct {
    uint length, count;
} Run;

// The lowest bit of each of `lengths` that is `length`.
ulong with_length(ulong lengths, uint length) {
    ulong differences = lengths ^ length * EACH_LENGTH;
    return ~(differences | differences >> 1 | differences >> 2) & EACH_LENGTH;
}

// Those of the code for lengths, in the order of the stream.
ulong stated_lengths(global const uint *stream, uint start) {
    ulong bits = upsample(peek(stream, start + 45), peek(stream, start + 13));
    return bits >> 4 & ((1ul << 3 * (4 + (bits & 15))) - 1);
}

bool is_complete(ulong lengths) {
    uint sum = 0;
#pragma unroll
    for (uint length = 1; length < 8; length++) sum += (uint)popcount(with_length(lengths, length)) << (7 - length);
    return sum == 1 << 7;
}

Header open_header(global const uint *stream, uint start) {
    uint bits = peek(stream, start), stated = 4 + (bits >> 13 & 15), literals = 257 + (bits >> 3 & 31);
    Header header = {0, start + HEADER_BITS + 3 * stated, literals, literals + 1 + (bits >> 8 & 31), 0, 0};
    ulong lengths = stated_lengths(stream, start);
    for (uint index = 0; index < 19; index++) header.lengths |= (lengths >> 3 * index & 7) << 3 * LENGTH_ORDER[index];
    return header;
}

// The code for lengths must be complete.
Run next_run(global const uint *stream, Header *header) {
    uint bits = peek(stream, header->at), rank = 0, length = 1;
    ulong symbols = 0;
    for (; length < 8; length++) {
        rank = 2 * rank + (bits >> (length - 1) & 1);
        symbols = with_length(header->lengths, length);
        if (rank < popcount(symbols)) break;
        rank -= popcount(symbols);
    }
    for (uint passed = 0; passed < min(rank, 18u); passed++) symbols &= symbols - 1;
    uint symbol = (63 - (uint)clz(symbols & -symbols)) / 3;
    uint extra = symbol < 16 ? 0 : symbol == 18 ? 7 : symbol == 17 ? 3 : 2;
    Run run = {symbol < 16 ? symbol : symbol == 16 ? header->previous : 0, symbol < 16 ? 1 : symbol == 18 ? 11 : 3};
    run.count += low_bits(bits >> length, extra);
    if ((symbol == 16 && header->done == 0) || header->done + run.count > header->all) run.count = 0;
    header->at += length + extra;
    header->done += run.count;
    header->previous = run.length;
    return run;
}

// A block without copies may have one code for distances, or none. Having none is the likeliest way for other bits to
// pass, and an encoder does not list more than two lengths to say so.
bool has_sound_codes(global const uint *stream, uint start) {
    Header header = open_header(stream, start);
    uint literal_sum = 0, distance_sum = 0, distances = 0;
    while (header.done < header.all) {
        uint literals_left = sub_sat(header.literals, header.done);
        Run run = next_run(stream, &header);
        uint share = run.length ? WHOLE_CODE >> run.length : 0, literals = min(run.count, literals_left);
        literal_sum += literals * share;
        distance_sum += (run.count - literals) * share;
        distances += run.length ? run.count - literals : 0;
        if (run.count == 0 || literal_sum > WHOLE_CODE || distance_sum > WHOLE_CODE) return false;
    }
    bool has_sound_distances = distance_sum == (distances > 1 ? WHOLE_CODE : distances * WHOLE_CODE / 2);
    bool is_wasteful = distances == 0 && header.all - header.literals > 2;
    return literal_sum == WHOLE_CODE && has_sound_distances && !is_wasteful;
}

// A work-item tries the bits of one word. The blocks are listed in no order.
LINE_KERNEL find_blocks(global const uint *params, uint first, global uint *work, global uint *results) {
    global const Png *picture = png_of(params, first, get_group_id(1));
    uint word = get_global_id(0);
    if (4 * word >= picture->stream_bytes) return;
    work += picture->work;
    global const uint *stream = work + picture->stream;
    ulong bits = upsample(stream[word + 1], stream[word]), over_29 = bits >> 1 & bits >> 2 & bits >> 3 & bits >> 4;
    // The type is 2, and neither count of codes is too large.
    uint hopeful = (uint)(~(bits >> 1) & bits >> 2 & ~(over_29 >> 3) & ~(over_29 >> 8)), complete = 0;
    if (word == 0) hopeful &= ~0u << ZLIB_HEADER_BITS;
    for (; hopeful; hopeful &= hopeful - 1) {
        uint lowest = hopeful & -hopeful;
        if (is_complete(stated_lengths(stream, 32 * word + 31 - clz(lowest)))) complete |= lowest;
    }
    for (; complete; complete &= complete - 1) {
        uint start = 32 * word + 31 - clz(complete & -complete);
        if (!has_sound_codes(stream, start)) continue;
        uint block = atomic_inc(&report_of(results, picture)->blocks);
        if (block < picture->most_blocks) work[picture->starts + block] = start;
    }
}
