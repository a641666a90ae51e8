// Reading Huffman symbols. The stream is cut into spans of SPAN_BITS, one for each work-item; a symbol belongs to the
// span that holds its first bit. A work-group copies its spans and the first-level tables into local memory.

#define SPAN_WORDS (SPAN_BITS / 32)
// A symbol, or a comparison one flat period ahead, may reach this far past the group's last span.
#define MARGIN_WORDS (LONGEST_FLAT_PERIOD / 32 + 4)
// One word of padding a span puts the lanes' reads into different banks.
#define STAGED_WORDS ((GROUP + 1) * (SPAN_WORDS + 1))
#define FAST_ENTRIES (1 << FAST_BITS)
#define NO_LIMIT 0xFFFFFFFFu

// A table entry, as src/gpu/huffman.rs builds it.
uint symbol_bits(uint symbol) { return symbol & 31; }      // code and value together
uint value_bits(uint symbol) { return symbol >> 5 & 15; }
uint zigzag_step(uint symbol) { return symbol >> 9; }

// The signed value that follows the code at the top of `bits`.
int symbol_value(uint symbol, uint bits) {
    uint size = value_bits(symbol), ones = (1u << size) - 1;
    uint raw = bits >> (32 - symbol_bits(symbol)) & ones;
    return 2 * raw > ones ? (int)raw : (int)raw - (int)ones;
}

// A code longer than FAST_BITS, or none at all.
uint long_symbol(global const uint *tables, global const LongCodes *codes, uint bits) {
    uint index = (bits >> 16) - codes->first;
    return index < codes->count ? ((global const ushort *)(tables + codes->entries))[index] : INVALID_SYMBOL;
}

uint funnel(uint high, uint low, uint shift) { return (uint)(upsample(high, low) << (shift & 31) >> 32); }

typedef struct {
    local const uint *words;
    local const ushort *fast;
    global const Decode *picture;
    global const uint *tables, *segment_ends;
    uint origin;  // the bit at which `words` begins
    uint segments, period, table_of_slot;
} Stream;

typedef struct {
    uint at, slot, zigzag;  // two decoders that agree on these three agree from then on
    uint segment, limit;    // the restart segment, and the bit at which it ends
    uint word, high, low;
} Cursor;

// Every lane must call it.
Stream stage(global const Decode *picture, global const uint *params, global const uint *work, uint bits,
             local uint *words, local uint *fast) {
    uint first_word = get_group_id(0) * GROUP * SPAN_WORDS;
    global const uint *tables = params + picture->tables, *stream = work + picture->stream;
    for (uint i = lane(); i < GROUP * SPAN_WORDS + MARGIN_WORDS; i += GROUP) {
        words[i + i / SPAN_WORDS] = (first_word + i) * 32 < bits ? stream[first_word + i] : 0;
    }
    for (uint i = lane(); i < HUFFMAN_TABLES * FAST_ENTRIES / 2; i += GROUP) fast[i] = tables[i];
    sync_group();
    Stream staged = {words, (local const ushort *)fast, picture, tables, work + picture->segment_ends,
                     first_word * 32, picture->segments, picture->period, picture->table_of_slot};
    return staged;
}

uint staged_word(const Stream *stream, uint word) { return stream->words[word + word / SPAN_WORDS]; }

// A state is a cursor at the edge of a span: how far past the edge it stands, its zigzag index and its slot.
uint state_at(const Cursor *cursor, uint edge) {
    return (max(cursor->at, edge) - edge) | cursor->zigzag << 8 | cursor->slot << 16;
}

Cursor cursor_at(const Stream *stream, uint edge, uint state) {
    Cursor cursor;
    cursor.at = edge + (state & 0xFF);
    cursor.zigzag = state >> 8 & 0xFF;
    cursor.slot = state >> 16;
    uint low = 0, high = stream->segments;
    while (low < high) {
        uint middle = (low + high) / 2;
        if (stream->segment_ends[middle] > cursor.at) high = middle; else low = middle + 1;
    }
    cursor.segment = low;
    cursor.limit = low < stream->segments ? stream->segment_ends[low] : NO_LIMIT;
    cursor.word = (cursor.at - stream->origin) / 32;
    cursor.high = staged_word(stream, cursor.word);
    cursor.low = staged_word(stream, cursor.word + 1);
    return cursor;
}

// The next 32 bits. The cursor moves by less than a word between calls.
uint peek(const Stream *stream, Cursor *cursor) {
    uint word = (cursor->at - stream->origin) / 32;
    if (word != cursor->word) {
        cursor->word = word;
        cursor->high = cursor->low;
        cursor->low = staged_word(stream, word + 1);
    }
    return funnel(cursor->high, cursor->low, cursor->at);
}

// Tables 0 and 1 are for DC, 2 and 3 for AC; `table_of_slot` has two bits a slot that say which of each.
uint next_symbol(const Stream *stream, const Cursor *cursor, uint bits) {
    uint ac = cursor->zigzag != 0;
    uint table = 2 * ac + (stream->table_of_slot >> (2 * cursor->slot + ac) & 1);
    uint symbol = stream->fast[table * FAST_ENTRIES + (bits >> (32 - FAST_BITS))];
    return symbol ? symbol : long_symbol(stream->tables, &stream->picture->long_codes[table], bits);
}

// What would run past its segment's end is the padding there, and no symbol.
bool is_padding(const Cursor *cursor, uint symbol) { return cursor->at + symbol_bits(symbol) > cursor->limit; }

void consume(const Stream *stream, Cursor *cursor, uint symbol) {
    cursor->at += symbol_bits(symbol);
    cursor->zigzag += zigzag_step(symbol);
    if (cursor->zigzag >= 64) {
        cursor->zigzag = 0;
        cursor->slot = cursor->slot + 1 == stream->period ? 0 : cursor->slot + 1;
    }
}

// Moves to the next segment. Returns false if that is empty or there is none; no limit then holds the cursor up.
bool restart(const Stream *stream, Cursor *cursor) {
    cursor->at = cursor->limit;
    cursor->slot = cursor->zigzag = 0;
    uint next = ++cursor->segment < stream->segments ? stream->segment_ends[cursor->segment] : 0;
    cursor->limit = next > cursor->at ? next : NO_LIMIT;
    return next > cursor->at;
}
