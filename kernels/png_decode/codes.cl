// A block's two Huffman codes, for literals and lengths and for distances, and the tokens that they spell.

#define FAST_BITS 10
#define END_OF_BLOCK 256
// An entry is a symbol << 4 | its code's length.
#define NO_CODE (511 << 4 | 1)

typedef struct {
    uchar lengths[ALL_SYMBOLS];
    // By the length of their codes.
    ushort sorted[ALL_SYMBOLS];
    ushort counts[2][16];
    // For each length: the first longer code, in LONGEST_CODE bits; and where its first symbol is among the sorted.
    uint ends[2][16];
    uint firsts[2][16];
    // By the next FAST_BITS bits; 0 if the code is longer.
    ushort fast[2][1 << FAST_BITS];
} Codes;

// A literal has no distance. A token without bytes is a stop: the block's end, or bits that mean nothing.
typedef struct {
    uint bytes, distance, symbol;
} Token;

// Codes begin with their highest bit.
uint as_code(uint bits) {
    bits = (bits & 0x5555) << 1 | (bits >> 1 & 0x5555);
    bits = (bits & 0x3333) << 2 | (bits >> 2 & 0x3333);
    bits = (bits & 0x0F0F) << 4 | (bits >> 4 & 0x0F0F);
    return ((bits & 0xFF) << 8 | bits >> 8) >> 1;
}

uint search_code(local const Codes *codes, uint table, uint bits, uint shortest) {
    uint code = as_code(bits);
    for (uint length = shortest; length <= LONGEST_CODE; length++) {
        if (code >= codes->ends[table][length]) continue;
        uint rank = (code - codes->ends[table][length - 1]) >> (LONGEST_CODE - length);
        return codes->sorted[codes->firsts[table][length] + rank] << 4 | length;
    }
    return NO_CODE;
}

// Every work-item must call it, once the lengths are there for all.
void build_codes(local Codes *codes) {
    if (lane() < 32) {
        uint table = lane() / 16, count = 0;
        for (uint symbol = table * LITERALS; symbol < (table ? ALL_SYMBOLS : LITERALS); symbol++) {
            count += codes->lengths[symbol] == lane() % 16;
        }
        codes->counts[table][lane() % 16] = count;
    }
    sync_group();
    if (lane() >= 32 && lane() < 64) {
        uint table = lane() / 16 % 2, own = lane() % 16, end = 0, first = table * LITERALS;
        for (uint length = 1; length <= own; length++) {
            end += codes->counts[table][length] << (LONGEST_CODE - length);
            first += length < own ? codes->counts[table][length] : 0;
        }
        codes->ends[table][own] = end;
        codes->firsts[table][own] = first;
    }
    sync_group();
    for (uint symbol = lane(); symbol < ALL_SYMBOLS; symbol += GROUP) {
        uint table = symbol >= LITERALS, length = codes->lengths[symbol], place = codes->firsts[table][length];
        for (uint earlier = table * LITERALS; earlier < symbol; earlier++) place += codes->lengths[earlier] == length;
        if (length) codes->sorted[place] = symbol - table * LITERALS;
    }
    sync_group();
    for (uint item = lane(); item < 2 << FAST_BITS; item += GROUP) {
        uint table = item >> FAST_BITS, bits = low_bits(item, FAST_BITS), entry = search_code(codes, table, bits, 1);
        codes->fast[table][bits] = entry != NO_CODE && entry % 16 <= FAST_BITS ? entry : 0;
    }
    sync_group();
}

uint look_up(local const Codes *codes, uint table, uint bits) {
    uint entry = codes->fast[table][low_bits(bits, FAST_BITS)];
    return entry ? entry : search_code(codes, table, bits, FAST_BITS + 1);
}

// Section 3.2.5. It moves on by 1 to 48 bits.
Token next_token(global const uint *stream, local const Codes *codes, uint *at) {
    uint bits = peek(stream, *at), entry = look_up(codes, 0, bits), class = (entry >> 4) - END_OF_BLOCK - 1;
    Token token = {entry >> 4 < END_OF_BLOCK, 0, entry >> 4};
    *at += entry % 16;
    if (class > 28) return token;
    uint extra = class < 8 || class == 28 ? 0 : class / 4 - 1;
    token.bytes = class == 28 ? 258 : 3 + (class < 8 ? class : (4 + class % 4) << extra);
    token.bytes += low_bits(bits >> entry % 16, extra);
    *at += extra;

    bits = peek(stream, *at);
    entry = look_up(codes, 1, bits);
    class = min(entry >> 4, 30u);
    extra = class < 4 || class == 30 ? 0 : class / 2 - 1;
    token.distance = 1 + (class < 4 ? class : (2 + class % 2) << extra) + low_bits(bits >> entry % 16, extra);
    *at += entry % 16 + extra;
    if (class == 30) token.bytes = 0;
    return token;
}
