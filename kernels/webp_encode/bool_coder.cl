// The boolean coder (RFC 6386, section 7), in parallel. What it does with a boolean depends only on its range, which
// has 128 values, and on how many bits it has put out. So each chunk of booleans is first followed from every range.
// Those outcomes are then joined, chunk after chunk, which says where each begins. Last, each chunk adds its share to
// the long number that the coder writes. The host carries between the number's digits.

#define FIRST_RANGE 255

typedef struct {
    uint range;
    uint bits;
} Coder;

// Up to 16 million bits.
uint packed_coder(Coder coder) { return coder.bits << 8 | coder.range; }

Coder unpacked_coder(uint word) {
    Coder coder = {word & 255, word >> 8};
    return coder;
}

// Returns what the boolean adds to the eight bits that came next.
uint put_boolean(Coder *coder, uint boolean) {
    uint split = 1 + (((coder->range - 1) * (boolean >> 1)) >> 8);
    uint range = boolean & 1 ? coder->range - split : split, shift = clz(range) - 24;
    coder->range = range << shift;
    coder->bits += shift;
    return boolean & 1 ? split : 0;
}

uint chunks_of(global const Outcome *outcome) { return (outcome->booleans + CHUNK - 1) / CHUNK; }

global const uint4 *reads_of(global uint *work, global const Planes *planes, global const Webp *picture, uint chunk) {
    return (global const uint4 *)(work + planes->work + picture->booleans + chunk * CHUNK / 2);
}

uint reads_in(global const Outcome *outcome, uint chunk) {
    return min(outcome->booleans - chunk * CHUNK, (uint)CHUNK) / BOOLEANS_A_READ;
}

// A work-group takes a chunk at a time, and a work-item one range.
LINE_KERNEL follow_ranges(WEBP_PARAMETERS) {
    global const Planes *planes = planes_of(params, first, get_group_id(1));
    global const Webp *picture = webp_of(params, first_webp);
    global const Outcome *outcome = outcome_of(results, planes);
    for (uint chunk = get_group_id(0); chunk < chunks_of(outcome); chunk += get_num_groups(0)) {
        global const uint4 *reads = reads_of(work, planes, picture, chunk);
        Coder coder = {RANGES + lane(), 0};
        for (uint read = 0, count = reads_in(outcome, chunk); read < count; read++) {
            ushort booleans[BOOLEANS_A_READ];
            vstore8(as_ushort8(reads[read]), 0, booleans);
#pragma unroll
            for (int index = 0; index < BOOLEANS_A_READ; index++) put_boolean(&coder, booleans[index]);
        }
        work[planes->work + picture->chunk_ends + chunk * RANGES + lane()] = packed_coder(coder);
    }
}

// With the eight bits of the coder's last range.
uint digits_for(uint bits) { return bits / DIGIT_BITS + 2; }

// One work-group a picture. It also clears the digits, and sets the lengths of the tokens' parts.
LINE_KERNEL join_chunks(WEBP_PARAMETERS) {
    local uint words[1];
    global const Planes *planes = planes_of(params, first, get_group_id(1));
    global const Webp *picture = webp_of(params, first_webp);
    global Outcome *outcome = outcome_of(results, planes);
    uint first_part = macroblocks_of(picture), parts = planes->color_parts - first_part;
    if (lane() == 0) {
        Coder coder = {FIRST_RANGE, 0};
        for (uint chunk = 0, chunks = chunks_of(outcome); chunk < chunks; chunk++) {
            work[planes->work + picture->chunk_starts + chunk] = packed_coder(coder);
            global const uint *ends = work + planes->work + picture->chunk_ends + chunk * RANGES;
            Coder end = unpacked_coder(ends[coder.range - RANGES]);
            coder.range = end.range;
            coder.bits += end.bits;
        }
        uint needed = PROBABILITY_WORDS + digits_for(coder.bits);
        bool fits = coder.bits > 0 && coder.bits < 1 << 24 && needed <= parts * planes->slot_words;
        outcome->token_bits = fits ? coder.bits : 0;
        words[0] = fits ? needed : 0;
    }
    sync_group();
    global uint *token_words = token_words_of(work, planes, picture);
    for (uint word = PROBABILITY_WORDS + lane(); word < words[0]; word += GROUP) token_words[word] = 0;
    for (uint part = lane(); part < parts; part += GROUP) {
        set_length(work, planes, first_part + part,
                   min(sub_sat(words[0], part * planes->slot_words), planes->slot_words));
    }
}

// One work-item a chunk.
LINE_KERNEL code_chunks(WEBP_PARAMETERS) {
    global const Planes *planes = planes_of(params, first, get_group_id(1));
    global const Webp *picture = webp_of(params, first_webp);
    global const Outcome *outcome = outcome_of(results, planes);
    uint chunk = get_global_id(0);
    if (chunk >= chunks_of(outcome) || outcome->token_bits == 0) return;
    global const uint4 *reads = reads_of(work, planes, picture, chunk);
    global uint *digits = token_words_of(work, planes, picture) + PROBABILITY_WORDS;
    Coder coder = unpacked_coder(work[planes->work + picture->chunk_starts + chunk]);
    // What is still to be added to the digit at which the coder is, and to the next.
    uint digit = coder.bits / DIGIT_BITS, own = 0, next = 0;
    for (uint read = 0, count = reads_in(outcome, chunk); read < count; read++) {
        ushort booleans[BOOLEANS_A_READ];
        vstore8(as_ushort8(reads[read]), 0, booleans);
#pragma unroll
        for (int index = 0; index < BOOLEANS_A_READ; index++) {
            uint shift = 2 * DIGIT_BITS - 8 - coder.bits % DIGIT_BITS;
            uint added = put_boolean(&coder, booleans[index]) << shift;
            own += added >> DIGIT_BITS;
            next += added % (1 << DIGIT_BITS);
            if (coder.bits / DIGIT_BITS != digit) {
                atomic_add(digits + digit++, own);
                own = next;
                next = 0;
            }
        }
    }
    atomic_add(digits + digit, own);
    atomic_add(digits + digit + 1, next);
}
