// Resolves the copies. Each inflated byte has a word, which is a literal or else the place of an earlier byte that it
// equals. Each round follows those places from one of two arrays into the other, and makes their chains HOPS times
// shorter.

#define LITERAL 0x80000000u
#define COPY 0x40000000u
#define DISTANCE_BITS 15
#define MARK_EVERY 16
#define HOPS 16

LINE_KERNEL clear_marks(global const uint *params, uint first, global uint *work) {
    global const Png *picture = png_of(params, first, get_group_id(1));
    global uint *marks = work + picture->work + picture->sources[0];
#pragma unroll
    for (uint round = 0; round < ELEMENTS_AN_ITEM; round++) {
        if (own_element(round) < picture->bytes) marks[own_element(round)] = 0;
    }
}

// A copy that overlaps itself repeats the bytes before it, so each of its own leads straight to one of those.
uint source_of(global const uint *marks, uint place) {
    uint back = 0, mark = marks[place];
    while (!mark && back < place % MARK_EVERY) mark = marks[place - ++back];
    if (mark & LITERAL) return mark;
    uint distance = low_bits(mark, DISTANCE_BITS) + 1, offset = ((mark & ~COPY) >> DISTANCE_BITS) + back;
    return place - offset - distance + (offset < distance ? offset : offset % distance);
}

LINE_KERNEL spread_marks(global const uint *params, uint first, global uint *work, global uint *results) {
    global const Png *picture = png_of(params, first, get_group_id(1));
    if (has_failed_before(report_of(results, picture), SPLITTING)) return;
    global const uint *restrict marks = work + picture->work + picture->sources[0];
    global uint *restrict sources = work + picture->work + picture->sources[1];
#pragma unroll 4
    for (uint round = 0; round < ELEMENTS_AN_ITEM; round++) {
        if (own_element(round) < picture->bytes) sources[own_element(round)] = source_of(marks, own_element(round));
    }
}

LINE_KERNEL follow_sources(global const uint *params, uint first, global uint *work, global uint *results, uint turn) {
    local uint is_unresolved;
    global const Png *picture = png_of(params, first, get_group_id(1));
    global Report *report = report_of(results, picture);
    if (get_group_id(0) * ELEMENTS_AN_ITEM * GROUP >= picture->bytes || has_failed_before(report, SPLITTING)) return;
    if (turn > 0 && !report->is_unresolved[turn - 1]) return;
    global const uint *restrict from = work + picture->work + picture->sources[1 - turn % 2];
    global uint *restrict to = work + picture->work + picture->sources[turn % 2];
    if (lane() == 0) is_unresolved = 0;
    sync_group();
    // The chains are followed side by side, so that their reads wait together.
    uint sources[ELEMENTS_AN_ITEM], in_all = 0;
#pragma unroll
    for (uint round = 0; round < ELEMENTS_AN_ITEM; round++) {
        sources[round] = own_element(round) < picture->bytes ? own_element(round) : LITERAL;
    }
    for (uint hop = 0; hop < HOPS && !(in_all & LITERAL); hop++) {
        in_all = LITERAL;
#pragma unroll
        for (uint round = 0; round < ELEMENTS_AN_ITEM; round++) {
            if (!(sources[round] & LITERAL)) sources[round] = from[sources[round]];
        }
#pragma unroll
        for (uint round = 0; round < ELEMENTS_AN_ITEM; round++) in_all &= sources[round];
    }
#pragma unroll
    for (uint round = 0; round < ELEMENTS_AN_ITEM; round++) {
        if (own_element(round) < picture->bytes) to[own_element(round)] = sources[round];
    }
    if (!(in_all & LITERAL)) atomic_or(&is_unresolved, 1);
    sync_group();
    if (lane() == 0 && is_unresolved) atomic_or(report->is_unresolved + turn, 1);
    end_group();
}

// The first round that has left only literals, or FOLLOWING_ROUNDS.
uint last_round(global const Report *report) {
    uint turn = 0;
    while (turn < FOLLOWING_ROUNDS && report->is_unresolved[turn]) turn++;
    return turn;
}
