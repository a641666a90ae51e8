// Finds the true decoder state at the edge of every span, though only the first is known.
//
// Each work-item skims its span from a guess. A decoder that starts in the wrong place soon falls into step with the
// true one, so in each round a work-item that was entered wrongly skims again from where its neighbour left off.
// Launches read one array of spans and write the other, which carries states across work-groups without a race.
//
// Flat areas repeat one short bit pattern in which a wrong decoder can circle for ever, and the truth would cross them
// at one span a round. But there the true state repeats with the pattern, so a span deep in a flat run leaps: it works
// out its state from the one at the run's beginning. All of this only makes guesses; `locate` proves them.

// Spans this near to the beginning of a flat run are left to the rounds.
#define SHORT_RUN 4

// Reads symbols up to `end`, and counts the blocks that begin. Each turn moves on by a bit or more, or lifts the limit.
uint skim(const Stream *stream, uint start, uint entry, uint end, uint *blocks) {
    Cursor cursor = cursor_at(stream, start, entry);
    uint begun = 0;
    while (cursor.at < end) {
        uint symbol = next_symbol(stream, &cursor, peek(stream, &cursor));
        bool last = cursor.at + symbol_bits(symbol) >= cursor.limit;
        begun += cursor.zigzag == 0 && !is_padding(&cursor, symbol);
        consume(stream, &cursor, symbol);
        if (last) restart(stream, &cursor);
    }
    *blocks = begun;
    return state_at(&cursor, end);
}

// Whether this lane's span, and the symbol that ends it, repeat every `period` bits.
bool is_flat(const Stream *stream, uint period) {
    for (uint word = lane() * SPAN_WORDS; word <= (lane() + 1) * SPAN_WORDS; word++) {
        uint ahead = word + period / 32;
        if (staged_word(stream, word) != funnel(staged_word(stream, ahead), staged_word(stream, ahead + 1), period)) {
            return false;
        }
    }
    return period != 0;
}

// The first span of the flat run that holds span `index`. Each turn goes back to an earlier work-group.
uint run_start(global const Span *spans, uint index) {
    uint start = index + 1;
    while (start > 0 && spans[start - 1].flat_run > 0) start -= spans[start - 1].flat_run;
    return start;
}

// The state at bit `start`, if the pattern has repeated since span `anchor` was left in `state`.
uint leap(const Stream *stream, uint start, uint anchor, uint state) {
    uint period = stream->picture->flat_period, known = (anchor + 1) * SPAN_BITS + (state & 0xFF), blocks;
    uint ahead = (period - (start - known) % period) % period;
    return skim(stream, start, (state & ~0xFFu) | ahead, start + period, &blocks);
}

LINE_KERNEL settle(global const uint *params, uint first, global uint *work, global const uint *results, uint launch) {
    local uint words[STAGED_WORDS], fast[HUFFMAN_TABLES * FAST_ENTRIES / 2], exits[GROUP], busy[2];
    global const Decode *picture = decode_of_group(params, first);
    uint bits = ((global const Report *)(results + picture->report))->bits;
    if (get_group_id(0) * GROUP * SPAN_BITS >= bits) return;
    work += picture->work;
    global const Span *before = (global const Span *)(work + picture->spans[(launch + 1) % 2]);
    global Span *after = (global Span *)(work + picture->spans[launch % 2]);
    uint index = get_global_id(0), start = index * SPAN_BITS, end = min(start + SPAN_BITS, bits);
    bool real = start < bits;

    Span span = {0, 0, 0, 0};
    uint wanted = 0, anchor = index;
    if (launch > 0 && real) {
        span = before[index];
        if (index > 0) wanted = before[index - 1].exit;
        // The last launch makes no leaps, so that it can mend a wrong one.
        if (span.flat_run > 0 && launch + 1 < SETTLE_LAUNCHES) anchor = run_start(before, index);
    }
    bool leaps = index > anchor + SHORT_RUN;
    if (lane() == 0) busy[0] = busy[1] = 0;
    sync_group();
    if (launch == 0 || leaps || wanted != span.entry) atomic_or(&busy[1], 1);
    sync_group();
    if (!busy[1]) {
        after[index] = span;
        return;
    }

    Stream stream = stage(picture, params, work, bits, words, fast);
    exits[lane()] = launch == 0 && real && is_flat(&stream, picture->flat_period);
    sync_group();
    if (launch == 0) {
        while (span.flat_run <= lane() && exits[lane() - span.flat_run]) span.flat_run++;
        span.entry = NO_LIMIT;
    }
    if (leaps) wanted = leap(&stream, start, anchor, before[anchor].exit);
    bool follows = lane() > 0 && !leaps && (launch > 0 || span.flat_run <= SHORT_RUN + 1);
    sync_group();

    // The two flags take turns, so that one can be cleared while the other is read.
    for (uint round = 0; round < SETTLE_ROUNDS; round++) {
        if (real && wanted != span.entry) {
            span.entry = wanted;
            uint blocks, exit = skim(&stream, start, wanted, end, &blocks);
            if (exit != span.exit || launch + round == 0) atomic_or(&busy[round % 2], 1);
            span.exit = exit;
            span.blocks = blocks;
        }
        exits[lane()] = span.exit;
        if (lane() == 0) busy[(round + 1) % 2] = 0;
        sync_group();
        if (follows) wanted = exits[lane() - 1];
        uint again = busy[round % 2];
        sync_group();
        if (!again) break;
    }
    after[index] = span;
    uint total;
    sum_before(span.blocks, exits, &total);
    if (lane() == 0) work[picture->group_blocks + get_group_id(0)] = total;
    end_group();
}
