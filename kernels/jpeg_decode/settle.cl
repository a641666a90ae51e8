// Finds the true decoder state at the edge of every span, though only the first is known.
//
// One work-item skims a stretch of spans from a guess. A decoder that starts in the wrong place soon falls into step
// with the true one, so in each round a work-item that was entered wrongly skims again from where its neighbour left
// off, until it is in step with what it found before. Proposals carry states across work-groups, between launches.
// Long stretches waste less work, and short ones keep a GPU busy with one picture. `locate` proves the outcome.

// Enters the spans `from` to `to` in `state`, and returns the state in which the last is left.
// Unless it is `thorough`, it stops at the first span that was entered like this before.
uint skim_stretch(const Stream *stream, global uint *work, uint from, uint to, uint state, bool thorough) {
    global Span *spans = (global Span *)(work + stream->picture->spans);
    for (uint index = from; index < to; index++) {
        Span span = spans[index];
        if (span.proposal & PINNED) state = span.proposal & ~PINNED;
        if (state != span.entry) {
            Cursor cursor = enter_span(stream, index, state);
            uint blocks = skim(stream, &cursor);
            atomic_add(work + stream->picture->group_blocks + index / GROUP, blocks - span.blocks);
            Span skimmed = {state, state_of(stream, &cursor), blocks, span.proposal};
            spans[index] = span = skimmed;
        } else if (!thorough) {
            return spans[to - 1].exit;
        }
        state = span.exit;
    }
    return state;
}

LINE_KERNEL settle(global const uint *params, uint first, global uint *work, global const uint *results, uint stretch) {
    local uint held[HELD_WORDS * GROUP], exits[GROUP], busy[2];
    local ushort8 fast[TABLE_VECTORS];
    global const Decode *picture = decode_of_group(params, first);
    uint bits = ((global const Report *)(results + picture->report))->bits, count = (bits + SPAN_BITS - 1) / SPAN_BITS;
    if (get_group_id(0) * GROUP * stretch >= count) return;
    work += picture->work;
    global const Span *spans = (global const Span *)(work + picture->spans);
    uint from = min((uint)get_global_id(0) * stretch, count), to = min(from + stretch, count);

    bool unsettled = false;
    for (uint index = from; index < to; index++) unsettled |= (spans[index].proposal & ~PINNED) != spans[index].entry;
    if (lane() == 0) busy[0] = busy[1] = 0;
    sync_group();
    if (unsettled) atomic_or(&busy[1], 1);
    sync_group();
    if (!busy[1]) return;

    Stream stream = open_stream(picture, params, work, bits, held, fast);
    uint wanted = from < to ? spans[from].proposal & ~PINNED : 0, entered = NO_STATE, exit = 0;
    // The two flags take turns, so that one can be cleared while the other is read.
    for (uint round = 0; round * stretch <= SETTLE_REACH; round++) {
        if (from < to && wanted != entered) {
            uint before = exit;
            exit = round > 0 || unsettled ? skim_stretch(&stream, work, from, to, wanted, round == 0) : spans[to - 1].exit;
            entered = wanted;
            if (exit != before || round == 0) atomic_or(&busy[round % 2], 1);
        }
        exits[lane()] = exit;
        if (lane() == 0) busy[(round + 1) % 2] = 0;
        sync_group();
        if (lane() > 0) wanted = exits[lane() - 1];
        uint again = busy[round % 2];
        sync_group();
        if (!again) break;
    }
    end_group();
}
