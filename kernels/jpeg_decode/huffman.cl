// Reading Huffman symbols. The stream is cut into spans of SPAN_BITS; a symbol belongs to the span that holds its first
// bit. A work-group holds the first-level tables in local memory, and each work-item the span that it is reading.

#define SPAN_WORDS (SPAN_BITS / 32)
// The last symbol of a span reaches a little way into the next.
#define HELD_WORDS (SPAN_WORDS + 4)
#define FAST_ENTRIES (1 << FAST_BITS)
// Tables are copied eight entries at a time.
#define FAST_VECTORS (FAST_ENTRIES / 8)
#define TABLE_VECTORS (2 * TABLES_A_SET * FAST_VECTORS)
#define NO_LIMIT 0x7FFFFFFF

// A table entry, as src/gpu/jpeg_decode/huffman.rs builds it.
uint symbol_bits(uint symbol) { return symbol & 31; }  // code and value together
uint value_bits(uint symbol) { return symbol >> 5 & 15; }
uint zigzag_step(uint symbol) { return symbol >> 9; }

// The signed value that follows the code at the top of `bits`.
int symbol_value(uint symbol, uint bits) {
    uint size = value_bits(symbol), ones = (1u << size) - 1;
    uint raw = bits >> (32 - symbol_bits(symbol)) & ones;
    return 2 * raw > ones ? (int)raw : (int)raw - (int)ones;
}

// The entry for the top of `bits`. One without a length names a second-level table, for the codes that are longer.
uint look_up(local const ushort *fast, global const ushort *second_level, uint bits) {
    uint symbol = fast[bits >> (32 - FAST_BITS)];
    if (symbol_bits(symbol)) return symbol;
    return second_level[symbol >> 5 << (16 - FAST_BITS) | bits << FAST_BITS >> (16 + FAST_BITS)];
}

global const ushort *second_level_of(global const uint *tables) { return (global const ushort *)tables + 8 * TABLE_VECTORS; }

// The 32 bits that begin `shift % 32` bits into `high`.
uint funnel(uint high, uint low, uint shift) { return (uint)(upsample(high, low) << (shift & 31) >> 32); }

typedef struct {
    local uint *held;  // this lane's word w is at held[w * GROUP], so no two lanes ever share a bank
    local const ushort *fast;
    global const Decode *picture;
    global const ushort *second_level;
    global const uint *words, *segment_ends;
    uint bits, segments, cycle;
} Stream;

// Positions count from the span's first bit.
typedef struct {
    int at;
    uint cycle, zigzag;  // two decoders that agree on these three agree from then on
    uint start, segment;
    int end, limit;  // of the span, and of the restart segment
} Cursor;

// Every lane must call it.
Stream open_stream(global const Decode *picture, global const uint *params, global const uint *work, uint bits,
                   local uint *held, local ushort8 *fast) {
    global const uint *tables = params + picture->tables;
#pragma unroll
    for (uint i = 0; i < TABLE_VECTORS; i += GROUP) fast[i + lane()] = ((global const ushort8 *)tables)[i + lane()];
    sync_group();
    Stream stream = {held + lane(), (local const ushort *)fast, picture, second_level_of(tables), work + picture->stream,
                     work + picture->segment_ends, bits, picture->segments, picture->cycle};
    return stream;
}

// A state is a cursor at the edge of a span: how far past the edge it stands, its zigzag index and its place in
// the MCU. State 0 is the beginning of an MCU.
uint state_of(const Stream *stream, const Cursor *cursor) {
    return (cursor->at - cursor->end) | cursor->zigzag << 8 | (cursor->cycle ^ stream->cycle) << 16;
}

Cursor enter_span(const Stream *stream, uint span, uint state) {
#pragma unroll
    for (uint i = 0; i < HELD_WORDS; i += 4) {
        uint4 words = ((global const uint4 *)stream->words)[(span * SPAN_WORDS + i) / 4];
        stream->held[i * GROUP] = words.x;
        stream->held[(i + 1) * GROUP] = words.y;
        stream->held[(i + 2) * GROUP] = words.z;
        stream->held[(i + 3) * GROUP] = words.w;
    }
    Cursor cursor = {state & 0xFF, state >> 16 ^ stream->cycle, state >> 8 & 0xFF, span * SPAN_BITS, 0, 0, NO_LIMIT};
    cursor.end = min((uint)SPAN_BITS, stream->bits - cursor.start);
    uint high = stream->segments;
    while (cursor.segment < high) {
        uint middle = (cursor.segment + high) / 2;
        if (stream->segment_ends[middle] > cursor.start + cursor.at) high = middle; else cursor.segment = middle + 1;
    }
    if (cursor.segment < stream->segments) cursor.limit = stream->segment_ends[cursor.segment] - cursor.start;
    return cursor;
}

uint peek(const Stream *stream, const Cursor *cursor) {
    local const uint *word = stream->held + (cursor->at >> 5) * GROUP;
    return funnel(word[0], word[GROUP], cursor->at);
}

// Before this position no look-up can reach the span's end or the segment's.
int open_road(const Cursor *cursor) { return min(cursor->end, cursor->limit) - 32; }

// There are two sets of tables, and the low bit of `cycle` says which this block uses. Each has one for DC, one for
// AC, and one that takes as many AC symbols at once as the window shows, which is `hasty`: only right on the open road.
uint next_symbol(const Stream *stream, const Cursor *cursor, uint bits, bool hasty) {
    uint table = hasty && cursor->zigzag < 64 - HASTY_STEPS ? 2 : 1;
    table = (cursor->zigzag ? table : 0) + (cursor->cycle & 1) * TABLES_A_SET;
    return look_up(stream->fast + table * FAST_ENTRIES, stream->second_level, bits);
}

// What would run past its segment's end is the padding there, and no symbol.
bool is_padding(const Cursor *cursor, uint symbol) { return cursor->at + (int)symbol_bits(symbol) > cursor->limit; }

void consume(const Stream *stream, Cursor *cursor, uint symbol) {
    cursor->at += symbol_bits(symbol);
    cursor->zigzag += zigzag_step(symbol);
    if (cursor->zigzag >= 64) {
        cursor->zigzag = 0;
        cursor->cycle = cursor->cycle < 4 ? stream->cycle : cursor->cycle >> 1;
    }
}

// Moves to the next segment. Returns false if that is empty or there is none; no limit then holds the cursor up.
bool restart(const Stream *stream, Cursor *cursor) {
    cursor->at = cursor->limit;
    cursor->cycle = stream->cycle;
    cursor->zigzag = 0;
    int next = ++cursor->segment < stream->segments ? stream->segment_ends[cursor->segment] - cursor->start : 0;
    cursor->limit = next > cursor->at ? next : NO_LIMIT;
    return next > cursor->at;
}

// Reads to the end of the span, and counts the blocks that begin. Each turn moves on by a bit or lifts the limit.
uint skim(const Stream *stream, Cursor *cursor) {
    uint blocks = 0;
    while (cursor->at < cursor->end) {
        for (int until = open_road(cursor); cursor->at < until;) {
            blocks += cursor->zigzag == 0;
            consume(stream, cursor, next_symbol(stream, cursor, peek(stream, cursor), true));
        }
        uint symbol = next_symbol(stream, cursor, peek(stream, cursor), false);
        blocks += cursor->zigzag == 0 && !is_padding(cursor, symbol);
        consume(stream, cursor, symbol);
        if (cursor->at >= cursor->limit) restart(stream, cursor);
    }
    return blocks;
}
