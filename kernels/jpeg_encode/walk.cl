// The symbols of each block of each scan. A work-group's blocks belong to one scan, and the scans follow one another.

// Walks through a block's symbols.
typedef struct {
    global const short *coefficients;
    ulong ahead;  // the mask of the coefficients still to come, shifted so that the next position is its top bit
    uint next, last, dc_table, ac_table;
    // The blocks that are ended after its last level, itself included.
    uint run;
    int previous_dc;
} Walk;

// A symbol's index among all tables, and the bits that follow its code.
typedef struct {
    uint symbol, size, value;
} Coded;

uint scan_of_group(global const Encode *picture) {
    uint scan = 0;
    for (uint later = 1; later < MOST_SCANS; later++) scan += get_group_id(0) >= picture->first_groups[later];
    return scan;
}

bool has_no_blocks(global const Encode *picture) { return get_group_id(0) >= picture->first_groups[MOST_SCANS]; }

// The work-item's place in its scan, which may be past the end.
uint turn_in_scan(global const Encode *picture, uint scan) {
    return get_global_id(0) - picture->first_groups[scan] * GROUP;
}

// Where a block of a scan of one component lies among all the MCUs' blocks.
uint block_of_turn(global const Encode *picture, global const Scan *scan, uint turn) {
    uint x = turn % scan->blocks_across, y = turn / scan->blocks_across;
    uint shift = scan->component == 0 && picture->slots == 6;
    uint slot = scan->component == 0 ? 2 * (y & shift) + (x & shift) : picture->slots - 3 + scan->component;
    return ((y >> shift) * picture->mcus_across + (x >> shift)) * picture->slots + slot;
}

// The mask of a block's levels in a scan, with the scan's first as its top bit.
ulong levels_in_scan(global const Encode *picture, global const uint *work, global const Scan *scan, uint block) {
    return (((global const ulong *)(work + picture->masks))[block] & ~0ul << (63 - scan->last)) << scan->first;
}

// For progressive files. Each block of each scan gets a bit, from the top of a word down, that is set if no run of empty
// blocks reaches into it.
LINE_KERNEL mark_stops(global const uint *params, uint first, global uint *work) {
    local uint stops[GROUP / 32];
    global const Encode *picture = encode_of_group(params, first);
    uint index = scan_of_group(picture);
    if (index == 0 || has_no_blocks(picture)) return;
    global const Scan *scan = picture->scans + index;
    work += picture->work;
    if (lane() < GROUP / 32) stops[lane()] = 0;
    sync_group();
    uint turn = turn_in_scan(picture, index);
    if (turn >= scan->blocks || turn % LONGEST_RUN == 0
        || levels_in_scan(picture, work, scan, block_of_turn(picture, scan, turn))) {
        atomic_or(stops + lane() / 32, 0x80000000u >> lane() % 32);
    }
    sync_group();
    if (lane() < GROUP / 32) work[picture->stops + get_group_id(0) * (GROUP / 32) + lane()] = stops[lane()];
    end_group();
}

// How many blocks there are from this one up to the next stop.
uint run_from(global const uint *stops, uint turn, uint blocks) {
    uint end = turn + 1;
    while (end < blocks) {
        uint ahead = stops[end / 32] << end % 32;
        if (ahead) return end + clz(ahead) - turn;
        end += 32 - end % 32;
    }
    return blocks - turn;
}

// The first block of a run writes its length, and the others nothing.
void begin_band(Walk *walk, global const Encode *picture, global const uint *work, uint index, uint turn) {
    global const Scan *scan = picture->scans + index;
    if (!walk->ahead && turn % LONGEST_RUN != 0) {
        ulong before = levels_in_scan(picture, work, scan, block_of_turn(picture, scan, turn - 1));
        bool has_ended_early = !(before << (scan->last - scan->first));
        if (has_ended_early) {
            walk->next = 64;
            return;
        }
    }
    walk->run = run_from(work + picture->stops + picture->first_groups[index] * (GROUP / 32), turn, scan->blocks);
}

// A work-item without a block gets a walk that has ended.
Walk begin_walk(global const Encode *picture, global const uint *work) {
    uint index = scan_of_group(picture), turn = turn_in_scan(picture, index);
    global const Scan *scan = picture->scans + index;
    global const short *coefficients = (global const short *)(work + picture->coefficients);
    Walk walk = {coefficients, 0, 64, scan->last, 0, scan->ac_table * SYMBOLS, 1, 0};
    if (turn >= scan->blocks) return walk;
    uint block = index == 0 ? turn : block_of_turn(picture, scan, turn);
    walk.coefficients += 64 * block;
    walk.ahead = levels_in_scan(picture, work, scan, block);
    walk.next = scan->first;
    if (index > 0) {
        begin_band(&walk, picture, work, index, turn);
        return walk;
    }
    uint component = component_of(picture, block), slots = picture->slots;
    uint back = component ? slots : block % slots ? 1 : 3;
    walk.dc_table = component ? 2 * SYMBOLS : 0;
    walk.ac_table += walk.dc_table;
    walk.previous_dc = block >= back ? coefficients[64 * (block - back)] : 0;
    return walk;
}

bool has_more(const Walk *walk) { return walk->next <= walk->last; }

Coded with_value(uint symbol, int value) {
    uint size = 32 - clz(abs(value));
    Coded coded = {symbol + size, size, (uint)(value - (value < 0)) & ((1u << size) - 1)};
    return coded;
}

// Moves `walk->next` on by at least one.
Coded next_coded(Walk *walk) {
    uint zeros = walk->next ? min((uint)clz(walk->ahead), 15u) : 0;
    if (walk->next && !walk->ahead) {
        uint size = 31 - clz(walk->run);
        Coded end = {walk->ac_table + (size << 4), size, walk->run - (1u << size)};
        walk->next = 64;
        return end;
    }
    // After fifteen zeros, a sixteenth makes the symbol F0 by having no value bits.
    int value = walk->coefficients[walk->next + zeros];
    Coded coded = walk->next ? with_value(walk->ac_table + (zeros << 4), value)
                             : with_value(walk->dc_table, value - walk->previous_dc);
    walk->next += zeros + 1;
    walk->ahead <<= zeros + 1;
    return coded;
}
