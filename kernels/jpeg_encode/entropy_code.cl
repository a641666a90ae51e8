// Coefficients to a bit stream, with tables made for the picture. One work-item takes one block of one scan, three times
// over: to count its symbols, to measure its bits, and to pack them.

LINE_KERNEL count_symbols(global const uint *params, uint first, global uint *work) {
    local uint counts[MOST_TABLES * SYMBOLS];
    global const Encode *picture = encode_of_group(params, first);
    if (has_no_blocks(picture)) return;
    work += picture->work;
    for (uint i = lane(); i < picture->tables * SYMBOLS; i += GROUP) counts[i] = 0;
    sync_group();
    Walk walk = begin_walk(picture, work);
    while (has_more(&walk)) atomic_inc(&counts[next_coded(&walk).symbol]);
    sync_group();
    for (uint i = lane(); i < picture->tables * SYMBOLS; i += GROUP) {
        if (counts[i]) atomic_add(work + picture->counts + i, counts[i]);
    }
    end_group();
}

// Also clears this group's share of the streams, which `pack_bits` ORs into, and the count of their words.
LINE_KERNEL measure_blocks(global const uint *params, uint first, global uint *work, global uint *results) {
    local uint scratch[GROUP];
    global const Encode *picture = encode_of_group(params, first);
    if (has_no_blocks(picture)) return;
    work += picture->work;
    uint block = get_global_id(0), bits = 0, total;
    Walk walk = begin_walk(picture, work);
    while (has_more(&walk)) {
        Coded coded = next_coded(&walk);
        bits += (work[picture->codes + coded.symbol] & 31) + coded.size;
    }
    work[picture->offsets + block] = sum_before(bits, scratch, &total);
    if (lane() == 0) work[picture->group_bits + get_group_id(0)] = total;

    uint threads = picture->first_groups[MOST_SCANS] * GROUP;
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
    uint groups = picture->first_groups[MOST_SCANS], each = (groups + GROUP - 1) / GROUP;
    uint from = min(lane() * each, groups), to = min(from + each, groups), own = 0, bits;
    for (uint group = from; group < to; group++) own += group_bits[group];
    uint at = sum_before(own, scratch, &bits);
    for (uint group = from; group < to; group++) {
        uint length = group_bits[group];
        group_bits[group] = at;
        at += length;
    }
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (lane() == 0) {
        global Encoded *head = (global Encoded *)(results + picture->result);
        uint words = 0, scan_start = 0;
        for (uint scan = 0; scan < MOST_SCANS; scan++) {
            uint next_group = picture->first_groups[scan + 1];
            uint scan_end = next_group < groups ? group_bits[next_group] : bits;
            head->scan_words[scan] = words;
            head->scan_bits[scan] = scan_end - scan_start;
            words += (scan_end - scan_start + 31) / 32;
            scan_start = scan_end;
        }
        head->words = words;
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
    global const Encoded *head = (global const Encoded *)(results + picture->result);
    if (has_no_blocks(picture) || head->start == NO_ROOM) return;
    work += picture->work;
    uint scan = scan_of_group(picture);
    global const uint *group_bits = work + picture->group_bits;
    uint at = group_bits[get_group_id(0)] - group_bits[picture->first_groups[scan]];
    at += work[picture->offsets + get_global_id(0)];
    uint filled = at % 32;
    global uint *word = results + head->start + head->scan_words[scan] + at / 32;
    ulong pending = 0;
    Walk walk = begin_walk(picture, work);
    while (has_more(&walk)) {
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
    if (pending) put_word(word, pending >> 32);
}
