// Coefficients to a bit stream, with tables made for the picture. One work-item takes one block, three times over:
// to count its symbols, to measure its bits, and to pack them. Tables are luma DC, luma AC, chroma DC, chroma AC.

#define END_OF_BLOCK 0x00

// Walks through a block's symbols.
typedef struct {
    global const short *coefficients;
    ulong ahead;  // the mask of the coefficients still to come, shifted so that the next position is its top bit
    uint next, tables;
    int previous_dc;
} Walk;

// A symbol's index among all four tables, and the bits that follow its code.
typedef struct {
    uint symbol, size, value;
} Coded;

Walk begin_walk(global const Encode *picture, global const uint *work, uint block) {
    global const short *coefficients = (global const short *)(work + picture->coefficients);
    uint component = component_of(picture, block), slots = picture->slots;
    uint back = component ? slots : block % slots ? 1 : 3;
    Walk walk = {coefficients + 64 * block, ((global const ulong *)(work + picture->masks))[block], 0,
                 component ? 2 * SYMBOLS : 0, block >= back ? coefficients[64 * (block - back)] : 0};
    return walk;
}

Coded with_value(uint symbol, int value) {
    uint size = 32 - clz(abs(value));
    Coded coded = {symbol + size, size, (uint)(value - (value < 0)) & ((1u << size) - 1)};
    return coded;
}

// Moves `walk->next` on by at least one; the block ends when that reaches 64.
Coded next_coded(Walk *walk) {
    uint ac = walk->tables + SYMBOLS, zeros = walk->next ? min((uint)clz(walk->ahead), 15u) : 0;
    if (walk->next && !walk->ahead) {
        walk->next = 64;
        return with_value(ac + END_OF_BLOCK, 0);
    }
    // After fifteen zeros, a sixteenth makes the symbol F0 by having no value bits.
    int value = walk->coefficients[walk->next + zeros];
    Coded coded = walk->next ? with_value(ac + (zeros << 4), value) : with_value(walk->tables, value - walk->previous_dc);
    walk->next += zeros + 1;
    walk->ahead <<= zeros + 1;
    return coded;
}

LINE_KERNEL count_symbols(global const uint *params, uint first, global uint *work) {
    local uint counts[HUFFMAN_TABLES * SYMBOLS];
    global const Encode *picture = encode_of_group(params, first);
    if (get_group_id(0) * GROUP >= picture->blocks) return;
    work += picture->work;
    for (uint i = lane(); i < HUFFMAN_TABLES * SYMBOLS; i += GROUP) counts[i] = 0;
    sync_group();
    if (get_global_id(0) < picture->blocks) {
        Walk walk = begin_walk(picture, work, get_global_id(0));
        while (walk.next < 64) atomic_inc(&counts[next_coded(&walk).symbol]);
    }
    sync_group();
    for (uint i = lane(); i < HUFFMAN_TABLES * SYMBOLS; i += GROUP) {
        if (counts[i]) atomic_add(work + picture->counts + i, counts[i]);
    }
    end_group();
}

// Also clears this group's share of the streams, which `pack_bits` ORs into, and the count of their words.
LINE_KERNEL measure_blocks(global const uint *params, uint first, global uint *work, global uint *results) {
    local uint scratch[GROUP];
    global const Encode *picture = encode_of_group(params, first);
    if (get_group_id(0) * GROUP >= picture->blocks) return;
    work += picture->work;
    uint block = get_global_id(0), bits = 0, total;
    if (block < picture->blocks) {
        Walk walk = begin_walk(picture, work, block);
        while (walk.next < 64) {
            Coded coded = next_coded(&walk);
            bits += (work[picture->codes + coded.symbol] & 31) + coded.size;
        }
    }
    work[picture->offsets + block] = sum_before(bits, scratch, &total);
    if (lane() == 0) work[picture->group_bits + get_group_id(0)] = total;

    uint threads = (picture->blocks + GROUP - 1) / GROUP * GROUP;
    for (uint word = block; word < picture->capacity; word += threads) results[picture->room + word] = 0;
    if (block == 0 && get_group_id(1) == 0) results[picture->streams] = 0;
    end_group();
}

// One work-group a picture. It turns its groups' lengths into their places in the stream, and puts the stream right
// after another picture's, so that the host need not read the room that none has used.
LINE_KERNEL place_stream(global const uint *params, uint first, global uint *work, global uint *results) {
    local uint scratch[GROUP];
    global const Encode *picture = encode_of_group(params, first);
    global uint *group_bits = work + picture->work + picture->group_bits;
    uint groups = (picture->blocks + GROUP - 1) / GROUP, each = (groups + GROUP - 1) / GROUP;
    uint from = min(lane() * each, groups), to = min(from + each, groups), own = 0, bits;
    for (uint group = from; group < to; group++) own += group_bits[group];
    uint at = sum_before(own, scratch, &bits);
    for (uint group = from; group < to; group++) {
        uint length = group_bits[group];
        group_bits[group] = at;
        at += length;
    }
    if (lane() == 0) {
        global Encoded *head = (global Encoded *)(results + picture->result);
        uint words = (bits + 31) / 32;
        head->bits = bits;
        head->start = NO_ROOM;
        if (words <= picture->capacity) {
            head->start = picture->streams + STREAMS_HEAD + atomic_add(results + picture->streams, words);
        }
    }
    end_group();
}

void put_word(global uint *word, uint bits) { atomic_or(word, as_uint(as_uchar4(bits).wzyx)); }

LINE_KERNEL pack_bits(global const uint *params, uint first, global const uint *work, global uint *results) {
    global const Encode *picture = encode_of_group(params, first);
    uint block = get_global_id(0), start = ((global const Encoded *)(results + picture->result))->start;
    if (block >= picture->blocks || start == NO_ROOM) return;
    work += picture->work;
    uint at = work[picture->group_bits + get_group_id(0)] + work[picture->offsets + block], filled = at % 32;
    global uint *word = results + start + at / 32;
    ulong pending = 0;
    Walk walk = begin_walk(picture, work, block);
    while (walk.next < 64) {
        Coded coded = next_coded(&walk);
        uint code = work[picture->codes + coded.symbol];
        filled += (code & 31) + coded.size;
        pending |= (ulong)(code >> 5 << coded.size | coded.value) << (64 - filled);
        if (filled >= 32) {
            put_word(word++, pending >> 32);
            pending <<= 32;
            filled -= 32;
        }
    }
    if (filled) put_word(word, pending >> 32);
}
