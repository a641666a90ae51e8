// Proposes a state for each span before a launch of `settle`. One work-item takes one span.
//
// The usual proposal is where the span before left off. But flat areas repeat one short bit pattern in which a wrong
// decoder can circle for ever, and the truth would cross them one span at a time. There the true state repeats with
// the pattern, so a span deep in a flat run leaps: it works out its state from the one at the run's beginning.

// Spans this near to the beginning of a flat run do not leap.
#define SHORT_RUN 4
// Marks a proposal that stands whatever the span before says.
#define PINNED 0x80000000u
#define NO_STATE 0x7FFFFFFFu

// Whether a span, and the symbol that ends it, repeat every `period` bits.
bool is_flat(global const uint *words, uint period) {
    for (uint word = 0; word <= SPAN_WORDS; word++) {
        if (words[word] != funnel(words[word + period / 32], words[word + period / 32 + 1], period)) return false;
    }
    return period != 0;
}

// Starts every span from the beginning of an MCU, and finds the flat runs.
LINE_KERNEL first_guess(global const uint *params, uint first, global uint *work, global const uint *results) {
    local uchar flat[GROUP];
    global const Decode *picture = decode_of_group(params, first);
    uint bits = ((global const Report *)(results + picture->report))->bits, index = get_global_id(0), run = 0;
    if (get_group_id(0) * GROUP * SPAN_BITS >= bits) return;
    work += picture->work;
    flat[lane()] = index * SPAN_BITS + HELD_WORDS * 32 <= bits &&
                   is_flat(work + picture->stream + index * SPAN_WORDS, picture->flat_period);
    sync_group();
    while (run <= lane() && flat[lane() - run]) run++;
    Span span = {NO_STATE, 0, 0, run > SHORT_RUN + 1 ? PINNED : 0};
    ((global Span *)(work + picture->spans))[index] = span;
    work[picture->flat_runs + index] = run;
    if (lane() == 0) work[picture->group_blocks + get_group_id(0)] = 0;
    end_group();
}

// The first span of the flat run that holds span `index`, or the next span if that one is not flat.
// Runs are counted within a work-group, so each turn goes back to an earlier one.
uint run_start(global const uint *flat_runs, uint index) {
    uint start = index + 1;
    while (start > 0 && flat_runs[start - 1] > 0) start -= flat_runs[start - 1];
    return start;
}

// The state at the edge of span `index`, if the pattern has repeated since span `anchor` was left in `state`.
uint leap(const Stream *stream, uint index, uint anchor, uint state) {
    uint period = stream->picture->flat_period, distance = (index - anchor - 1) * SPAN_BITS - (state & 0xFF);
    Cursor cursor = enter_span(stream, index, (state & ~0xFFu) | (period - distance % period) % period);
    cursor.end = period;
    skim(stream, &cursor);
    return state_of(stream, &cursor);
}

// The last launch makes no leaps, so that it can mend a wrong one.
LINE_KERNEL next_guess(global const uint *params, uint first, global uint *work, global const uint *results,
                       uint may_leap) {
    local uint held[HELD_WORDS * GROUP], any_leaps;
    local ushort8 fast[TABLE_VECTORS];
    global const Decode *picture = decode_of_group(params, first);
    uint bits = ((global const Report *)(results + picture->report))->bits, index = get_global_id(0);
    if (get_group_id(0) * GROUP * SPAN_BITS >= bits) return;
    work += picture->work;
    global Span *spans = (global Span *)(work + picture->spans);
    uint anchor = may_leap ? run_start(work + picture->flat_runs, index) : index;
    bool leaps = index > anchor + SHORT_RUN;
    spans[index].proposal = index > 0 ? spans[index - 1].exit : 0;
    if (lane() == 0) any_leaps = 0;
    sync_group();
    if (leaps) atomic_or(&any_leaps, 1);
    sync_group();
    if (!any_leaps) return;
    Stream stream = open_stream(picture, params, work, bits, held, fast);
    if (leaps) spans[index].proposal = leap(&stream, index, anchor, spans[anchor].exit) | PINNED;
    end_group();
}
