// Turns levels into booleans (RFC 6386, section 13), and fits their probabilities. One work-item walks one macroblock,
// once to count and once to list. It is the twin of src/codec/webp/vp8/tokens.rs.

#define EVEN_CHANCE 128
// A listed boolean is twice its probability, plus its value. This one leaves the coder as it is.
#define NO_BOOLEAN (2 * 256)
#define BOOLEANS_A_READ 8

// It counts while `listed` is null.
typedef struct {
    local uint *counts;
    global const uchar *probabilities;
    global ushort *listed;
    uint length;
} Sink;

void put_fixed(Sink *sink, int probability, bool value) {
    if (sink->listed) sink->listed[sink->length] = 2 * probability + value;
    sink->length++;
}

bool put_node(Sink *sink, int node, bool value) {
    if (!sink->listed) atomic_inc(sink->counts + 2 * node + value);
    put_fixed(sink, sink->listed ? sink->probabilities[node] : 0, value);
    return value;
}

// `row` is the first of the nodes.
void put_level(Sink *sink, int row, int level) {
    int magnitude = abs(level);
    if (!put_node(sink, row + 1, magnitude > 0)) return;
    if (put_node(sink, row + 2, magnitude > 1)) {
        if (!put_node(sink, row + 3, magnitude > 4)) {
            if (put_node(sink, row + 4, magnitude > 2)) put_node(sink, row + 5, magnitude > 3);
        } else {
            int category = (magnitude > 6) + (magnitude > 10) + (magnitude > 18) + (magnitude > 34) + (magnitude > 66);
            if (put_node(sink, row + 6, category >= 2)) put_node(sink, row + 8, category >= 4);
            put_node(sink, row + (category < 2 ? 7 : 8 + category / 2), category % 2 == 1);
            int extra = magnitude - CATEGORY_STARTS[category], bits = CATEGORY_BITS[category];
            for (int bit = 0; bit < bits; bit++) {
                put_fixed(sink, CATEGORY_PROBABILITIES[category][bit], extra >> (bits - 1 - bit) & 1);
            }
        }
    }
    put_fixed(sink, EVEN_CHANCE, level < 0);
}

void put_block(Sink *sink, global const short *levels, int end, int kind, int context) {
    bool may_end = true;
    for (int place = kind == AFTER_Y2; place < 16; place++) {
        int row = ((kind * 8 + BANDS[place]) * 3 + context) * NODES;
        if (may_end && !put_node(sink, row, place < end)) return;
        int level = levels[place];
        put_level(sink, row, level);
        context = min((int)abs(level), 2);
        may_end = level != 0;
    }
}

global const Macroblock *macroblock_at(global uint *work, global const Planes *planes, int index) {
    return (global const Macroblock *)slot_of(work, planes, index);
}

// Whether the nearest macroblock that has Y2 has levels in it, of the `count` before this one that are `stride` apart.
int y2_had_levels(global uint *work, global const Planes *planes, int index, int stride, int count) {
    for (int back = 1; back <= count; back++) {
        global const Macroblock *other = macroblock_at(work, planes, index - back * stride);
        if (other->has_y2) return other->ends[0] != 0;
    }
    return 0;
}

// A bit for each block that has levels.
uint blocks_with_levels(global const Macroblock *record) {
    uint blocks = 0;
    for (int block = 0; block < BLOCKS; block++) blocks |= (uint)(record->ends[block] != 0) << block;
    return blocks;
}

void put_macroblock(Sink *sink, global uint *work, global const Planes *planes, int columns, int index) {
    global const Macroblock *record = macroblock_at(work, planes, index);
    uint own = blocks_with_levels(record);
    if (own == 0) return;
    int column = index % columns, row = index / columns;
    uint above = row > 0 ? blocks_with_levels(macroblock_at(work, planes, index - columns)) : 0;
    uint left = column > 0 ? blocks_with_levels(macroblock_at(work, planes, index - 1)) : 0;
    global const short *levels = (global const short *)(record + 1);
    for (int block = !record->has_y2; block < BLOCKS; block++) {
        int kind = block == 0 ? Y2 : block >= FIRST_CHROMA ? CHROMA : record->has_y2 ? AFTER_Y2 : WITH_DC, context;
        if (kind == Y2) {
            context = y2_had_levels(work, planes, index, columns, row) + y2_had_levels(work, planes, index, 1, column);
        } else {
            int side = kind == CHROMA ? 2 : 4, in_plane = (block - FIRST_LUMA) & (side * side - 1);
            uint upper = in_plane < side ? above >> (block + side * side - side) : own >> (block - side);
            uint beside = (in_plane & (side - 1)) == 0 ? left >> (block + side - 1) : own >> (block - 1);
            context = (upper & 1) + (beside & 1);
        }
        put_block(sink, levels, record->ends[block], kind, context);
        levels += record->ends[block];
    }
}

int macroblocks_of(global const Webp *picture) { return picture->frame.columns * picture->frame.rows; }

// The slots after the macroblocks'.
global uint *token_words_of(global uint *work, global const Planes *planes, global const Webp *picture) {
    return slot_of(work, planes, macroblocks_of(picture));
}

// One work-group a picture.
LINE_KERNEL clear_counts(WEBP_PARAMETERS) {
    global uint *counts = work + planes_of(params, first, get_group_id(1))->work + webp_of(params, first_webp)->counts;
    for (int count = lane(); count < 2 * PROBABILITIES; count += GROUP) counts[count] = 0;
}

LINE_KERNEL count_tokens(WEBP_PARAMETERS) {
    local uint counts[2 * PROBABILITIES];
    global const Planes *planes = planes_of(params, first, get_group_id(1));
    global const Webp *picture = webp_of(params, first_webp);
    for (int count = lane(); count < 2 * PROBABILITIES; count += GROUP) counts[count] = 0;
    sync_group();
    if (get_global_id(0) < macroblocks_of(picture)) {
        Sink sink = {counts, 0, 0, 0};
        put_macroblock(&sink, work, planes, picture->frame.columns, get_global_id(0));
        work[planes->work + picture->first_booleans + get_global_id(0)] = sink.length;
    }
    sync_group();
    for (int count = lane(); count < 2 * PROBABILITIES; count += GROUP) {
        if (counts[count] > 0) atomic_add(work + planes->work + picture->counts + count, counts[count]);
    }
}

// What so many falses and trues take.
float bits_at(int probability, float2 counts) {
    return counts.x * (8.0f - log2((float)probability)) + counts.y * (8.0f - log2(256.0f - probability));
}

// A probability differs from its default only if that pays for its update.
int fitted_probability(float2 counts, int by_default, int unchanged) {
    int fitted = clamp((int)(256.0f * counts.x / fmax(counts.x + counts.y, 1.0f) + 0.5f), 1, 255);
    float if_updated = bits_at(fitted, counts) + bits_at(unchanged, (float2)(0.0f, 1.0f)) + 8.0f;
    return if_updated < bits_at(by_default, counts) + bits_at(unchanged, (float2)(1.0f, 0.0f)) ? fitted : by_default;
}

// One work-group a picture. It also turns the macroblocks' counts of booleans into their places.
LINE_KERNEL fit_probabilities(WEBP_PARAMETERS) {
    local uint scratch[GROUP];
    global const Planes *planes = planes_of(params, first, get_group_id(1));
    global const Webp *picture = webp_of(params, first_webp);
    global const Prices *prices = (global const Prices *)(params + first_price);
    global uchar *probabilities = (global uchar *)token_words_of(work, planes, picture);
    for (int node = lane(); node < PROBABILITIES; node += GROUP) {
        float2 counts = convert_float2(vload2(node, work + planes->work + picture->counts));
        probabilities[node] = fitted_probability(counts, prices->defaults[node], prices->unchanged[node]);
    }

    global uint *places = work + planes->work + picture->first_booleans;
    uint macroblocks = macroblocks_of(picture), each = (macroblocks + GROUP - 1) / GROUP;
    uint from = min(lane() * each, macroblocks), to = min(from + each, macroblocks), own = 0, booleans;
    for (uint index = from; index < to; index++) own += places[index];
    // A share is counted up to what cannot fit, so that the sum stays within 32 bits.
    uint at = sum_before(min(own, picture->most_booleans + 1), scratch, &booleans);
    for (uint index = from; index < to; index++) {
        uint length = places[index];
        places[index] = at;
        at += length;
    }
    if (lane() == 0 && booleans <= picture->most_booleans) {
        global ushort *listed = (global ushort *)(work + planes->work + picture->booleans);
        for (; booleans % BOOLEANS_A_READ != 0; booleans++) listed[booleans] = NO_BOOLEAN;
        outcome_of(results, planes)->booleans = booleans;
    }
    end_group();
}

LINE_KERNEL list_tokens(WEBP_PARAMETERS) {
    global const Planes *planes = planes_of(params, first, get_group_id(1));
    global const Webp *picture = webp_of(params, first_webp);
    if (get_global_id(0) >= macroblocks_of(picture) || outcome_of(results, planes)->booleans == 0) return;
    global const uchar *probabilities = (global const uchar *)token_words_of(work, planes, picture);
    global ushort *listed = (global ushort *)(work + planes->work + picture->booleans);
    Sink sink = {0, probabilities, listed, work[planes->work + picture->first_booleans + get_global_id(0)]};
    put_macroblock(&sink, work, planes, picture->frame.columns, get_global_id(0));
}
