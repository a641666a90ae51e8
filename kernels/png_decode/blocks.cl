// Reads the blocks, a work-group each. Each work-item takes a span of the block's bits, from a guess at where a token
// begins. A wrong guess soon falls into step, so it is enough to read again from where the span before has ended, until
// no start changes.

#define LEAST_SPAN_BITS 512
// A block counts as unsettled once a work-item may have read this much, but not before it has had these rounds.
#define MOST_READ_BITS (1 << 18)
#define LEAST_ROUNDS 4u
#define NO_STOP 0xFFFFFFFFu
#define CHECKSUM_BITS 32
#define MOST_EMPTY_BLOCKS 4

typedef struct {
    uint exit;
    // Up to its first stop.
    uint bytes;
    // Just past that stop.
    uint stop;
    bool is_end;
} Span;

Span read_span(global const uint *stream, local const Codes *codes, uint at, uint end) {
    Span span = {0, 0, NO_STOP, false};
    while (at < end) {
        Token token = next_token(stream, codes, &at);
        if (span.stop != NO_STOP) continue;
        span.bytes += token.bytes;
        span.is_end = token.symbol == END_OF_BLOCK;
        if (token.bytes == 0) span.stop = at;
    }
    span.exit = at;
    return span;
}

// Returns where the tokens begin. The lengths must be zeros.
uint read_lengths(global const uint *stream, uint start, local uchar *lengths) {
    Header header = open_header(stream, start);
    for (uint turn = 0; turn < ALL_SYMBOLS && header.done < header.all; turn++) {
        uint symbol = header.done;
        Run run = next_run(stream, &header);
        for (; symbol < header.done; symbol++) {
            lengths[symbol < header.literals ? symbol : symbol - header.literals + LITERALS] = run.length;
        }
    }
    return header.at;
}

// Whether a block whose tokens end at `at` is followed by the one at `next`, or is the last and followed by the checksum.
// Encoders that flush put empty blocks between.
bool joins_up(global const Png *picture, global const uint *stream, global Report *report, uint start, uint at, uint next) {
    bool is_final = peek(stream, start) & 1;
    for (uint empty = 0; empty < MOST_EMPTY_BLOCKS && !is_final && at < next; empty++) {
        uint bits = peek(stream, at), aligned = (at + 3 + 7) / 8 * 8;
        bool is_stored = (bits & 6) == 0 && peek(stream, aligned) == 0xFFFF0000;
        if (!is_stored && (bits >> 1 & 0x1FF) != 1) return false;
        is_final = bits & 1;
        at = is_stored ? aligned + 32 : at + 10;
    }
    if (next < 8 * picture->stream_bytes) return !is_final && at == next;
    report->checksum_at = (at + 7) / 8 * 8;
    return is_final && report->checksum_at + CHECKSUM_BITS <= next;
}

// Finds where each span begins, in the stream and among the block's bytes.
LINE_KERNEL measure_blocks(global const uint *params, uint first, global uint *work, global uint *results) {
    local Codes codes;
    local uint exits[GROUP], body, bound, changes, last_span;
    global const Png *picture = png_of(params, first, get_group_id(1));
    global Report *report = report_of(results, picture);
    uint blocks = report->blocks;
    bool has_list = blocks > 0 && blocks <= picture->most_blocks;
    if (!has_list && get_global_id(0) == 0) report->faults[MEASURING] = FAULT_UNSETTLED;
    if (!has_list || get_group_id(0) >= blocks) return;
    work += picture->work;
    global const uint *stream = work + picture->stream;
    global Block *block = (global Block *)(work + picture->blocks) + get_group_id(0);
    uint start = work[picture->starts + get_group_id(0)];
    for (uint symbol = lane(); symbol < ALL_SYMBOLS; symbol += GROUP) codes.lengths[symbol] = 0;
    if (lane() == 0) {
        bound = 8 * picture->stream_bytes;
        changes = 0;
        last_span = GROUP;
    }
    sync_group();
    if (lane() == GROUP - 1) body = read_lengths(stream, start, codes.lengths);
    for (uint other = lane(); other < blocks; other += GROUP) {
        if (work[picture->starts + other] > start) atomic_min(&bound, work[picture->starts + other]);
    }
    sync_group();
    build_codes(&codes);

    uint span_bits = max((sub_sat(bound, body) + GROUP - 1) / GROUP, (uint)LEAST_SPAN_BITS);
    uint rounds = span_bits <= LONGEST_SPAN_BITS ? clamp(MOST_READ_BITS / span_bits, LEAST_ROUNDS, (uint)GROUP) : 0;
    uint entry = body + lane() * span_bits, end = min(entry + span_bits, bound), known_changes = 0;
    bool has_span = entry < bound, is_stale = has_span, is_settled = false;
    Span span = {0, 0, NO_STOP, false};
    for (uint round = 0; round < rounds && !is_settled; round++) {
        if (is_stale) span = read_span(stream, &codes, entry, end);
        exits[lane()] = span.exit;
        sync_group();
        is_stale = has_span && lane() > 0 && exits[lane() - 1] != entry;
        if (is_stale) {
            entry = exits[lane() - 1];
            atomic_inc(&changes);
        }
        sync_group();
        is_settled = changes == known_changes;
        known_changes = changes;
    }
    if (span.stop != NO_STOP) atomic_min(&last_span, lane());
    sync_group();

    uint bytes = lane() <= last_span ? span.bytes : 0, total, before = sum_before(bytes, exits, &total);
    block->entries[lane()] = entry;
    block->offsets[lane()] = before;
    block->bytes[lane()] = bytes;
    for (uint symbol = lane(); symbol < ALL_SYMBOLS; symbol += GROUP) block->lengths[symbol] = codes.lengths[symbol];
    // The first sum that is too large is so before it can wrap around.
    uint faults = before + bytes > picture->bytes ? FAULT_DAMAGED : 0;
    if (lane() == min(last_span, (uint)GROUP - 1)) {
        block->total = total;
        if (!is_settled || last_span == GROUP) faults |= FAULT_UNSETTLED;
        else if (!span.is_end) faults |= FAULT_DAMAGED;
        else if (!joins_up(picture, stream, report, start, span.stop, bound)) faults |= FAULT_UNSETTLED;
    }
    if (faults) atomic_or(report->faults + MEASURING, faults);
    end_group();
}

// Marks where each literal and each copy begins. A copy is marked again at each multiple of MARK_EVERY, with how far it
// has come. Returns false if one reaches back before the first byte.
bool mark_span(global const uint *stream, local const Codes *codes, global uint *marks, uint at, uint place, uint end) {
    while (place < end) {
        Token token = next_token(stream, codes, &at);
        if (token.bytes == 0 || token.bytes > end - place || token.distance > place) return false;
        uint copy = COPY | (token.distance - 1);
        marks[place] = token.distance ? copy : LITERAL | token.symbol;
        for (uint offset = MARK_EVERY - place % MARK_EVERY; offset < token.bytes; offset += MARK_EVERY) {
            marks[place + offset] = copy | offset << DISTANCE_BITS;
        }
        place += token.bytes;
    }
    return true;
}

LINE_KERNEL mark_tokens(global const uint *params, uint first, global uint *work, global uint *results) {
    local Codes codes;
    local uint sums[3];
    global const Png *picture = png_of(params, first, get_group_id(1));
    global Report *report = report_of(results, picture);
    if (has_failed_before(report, MARKING) || get_group_id(0) >= report->blocks) return;
    work += picture->work;
    global const Block *blocks = (global const Block *)(work + picture->blocks), *block = blocks + get_group_id(0);
    uint start = work[picture->starts + get_group_id(0)];
    for (uint symbol = lane(); symbol < ALL_SYMBOLS; symbol += GROUP) codes.lengths[symbol] = block->lengths[symbol];
    if (lane() < 3) sums[lane()] = 0;
    sync_group();
    for (uint other = lane(); other < report->blocks; other += GROUP) {
        bool is_earlier = work[picture->starts + other] < start;
        atomic_add(sums + !is_earlier, blocks[other].total);
        atomic_add(sums + 2, (uint)is_earlier);
    }
    build_codes(&codes);

    uint before = sums[0], after = sums[1], place = before + block->offsets[lane()], faults = 0;
    if (sums[2] == 0 && start != ZLIB_HEADER_BITS) {
        faults = FAULT_UNSETTLED;
    } else if (before + after != picture->bytes || before > picture->bytes - block->total) {
        faults = FAULT_DAMAGED;
    } else if (!mark_span(work + picture->stream, &codes, work + picture->sources[0], block->entries[lane()], place,
                          place + block->bytes[lane()])) {
        faults = FAULT_DAMAGED;
    }
    if (faults) atomic_or(report->faults + MARKING, faults);
    end_group();
}
