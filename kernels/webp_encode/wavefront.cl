// Chooses and reconstructs the macroblocks of one diagonal, a work-group each. A macroblock needs those to its left,
// above and above right, so the host launches the diagonals in turn. It is the twin of src/codec/webp/vp8/search.rs.

#define WEBP_PARAMETERS global const uint *params, uint first, uint first_webp, uint first_price, global uint *work, global uint *results

global const Webp *webp_of(global const uint *params, uint first_webp) {
    return (global const Webp *)(params + first_webp) + get_group_id(1);
}

Aim aim_at(global const Frame *frame, float activity) {
    Aim aim = {frame->last_segment, 0.0f, 0.0f};
    if (activity == HIDDEN) return aim;
    float factor = step_factor(activity);
    aim.segment = 0;
    for (int segment = 0; segment < SEGMENTS - 1; segment++) {
        aim.segment += segment < frame->last_segment
            && 2.0f * factor > SEGMENT_FACTORS[segment] + SEGMENT_FACTORS[segment + 1];
    }
    aim.chroma_price = ERROR_PRICE / (frame->base_step * frame->base_step);
    aim.luma_price = aim.chroma_price / (factor * factor);
    return aim;
}

// One of a macroblock's 384 samples.
typedef struct {
    int plane;
    int side;
    int2 at;
    // In its plane.
    int index;
} Sample;

Sample sample_of(global const Frame *frame, int2 macroblock, int item) {
    Sample sample;
    sample.plane = item < 256 ? 0 : item / 64 - 3;
    sample.side = item < 256 ? 16 : 8;
    sample.at = item < 256 ? (int2)(item % 16, item / 16) : (int2)(item % 8, item / 8 % 8);
    int2 in_plane = sample.side * macroblock + sample.at;
    sample.index = in_plane.y * sample.side * frame->columns + in_plane.x;
    return sample;
}

void load_macroblock(local Shared *shared, global uint *work, global const Planes *planes, global const Webp *picture,
                     global const Prices *prices, int2 macroblock) {
    global const Frame *frame = &picture->frame;
    int own = lane();
    for (int item = own; item < ROWS * 4; item += GROUP) {
        vstore4(vload4(item, (global const float *)prices->tokens), item, shared->tokens);
    }
    for (int item = own; item < 16 * SUBBLOCK_MODES; item += GROUP) {
        shared->taps[item] = taps_of(item % SUBBLOCK_MODES, item / SUBBLOCK_MODES);
    }
    for (int item = own; item < 384; item += GROUP) {
        Sample sample = sample_of(frame, macroblock, item);
        uint place = sample.plane == 0 ? planes->luma : planes->half_chroma[sample.plane - 1];
        shared->source[sample.plane][16 * sample.at.y + sample.at.x] =
            as_level(samples_at(work, planes, place)[sample.index]);
    }
    // Forty work-items serve each plane's edges, and the last eight the subblocks' contexts.
    int plane = own / 40, side = plane == 0 ? 16 : 8;
    if (plane < 3 && own % 40 < 2 * side + 5) {
        global const uchar *pixels = pixels_at(work, planes, picture->reconstruction[plane]);
        load_edges(shared->canvases[plane], pixels, side * frame->columns, side * macroblock, side, own % 40);
    }
    if (plane == 3) {
        bool is_above = own % 8 < 4;
        int along = own % 4, subblock = is_above ? 12 + along : 4 * along + 3;
        int2 other = macroblock - (is_above ? (int2)(0, 1) : (int2)(1, 0));
        int2 to = is_above ? (int2)(along + 1, 0) : (int2)(0, along + 1);
        shared->modes[to.y][to.x] = DC_PRED;
        shared->has_levels[to.y][to.x] = 0;
        if (other.x >= 0 && other.y >= 0) {
            global const Macroblock *record =
                (global const Macroblock *)slot_of(work, planes, other.y * frame->columns + other.x);
            shared->modes[to.y][to.x] = record->luma_modes[subblock];
            shared->has_levels[to.y][to.x] = record->ends[FIRST_LUMA + subblock] != 0;
        }
    }
    if (own == 0) {
        shared->record.checksum = 0;
        shared->record.ends[0] = 0;
        shared->mode_bits = 0;
    }
}

// Takes a work-item for each of the totals.
float total_cost(local const Shared *shared, global const Frame *frame, global const Prices *prices, int total) {
    int mode = total % WHOLE_MODES, count = 16;
    local const float *costs = shared->subblock_costs;
    float sum = frame->mode_price * prices->split;
    if (total < WHOLE_MODES) {
        costs = shared->costs + 16 * mode;
        sum = frame->mode_price * prices->luma_modes[mode] + shared->costs[FIRST_Y2_LANE + mode];
    } else if (total < 2 * WHOLE_MODES) {
        count = 8;
        costs = shared->costs + FIRST_CHROMA_LANE + 8 * mode;
        sum = frame->mode_price * prices->chroma_modes[mode];
    }
    for (int block = 0; block < count; block++) sum += costs[block];
    return sum;
}

// Stores the pixels, and sums their checksum and the bits of the subblocks' modes.
void store_pixels(local Shared *shared, global uint *work, global const Planes *planes, global const Webp *picture,
                  global const Prices *prices, int2 macroblock) {
    uint checksum = 0;
    for (int item = lane(); item < 384; item += GROUP) {
        Sample sample = sample_of(&picture->frame, macroblock, item);
        uchar pixel = shared->canvases[sample.plane][on_canvas(sample.at.x, sample.at.y)];
        pixels_at(work, planes, picture->reconstruction[sample.plane])[sample.index] = pixel;
        checksum += pixel * (sample.at.y * sample.side + sample.at.x + 1);
    }
    atomic_add(&shared->record.checksum, checksum);
    if (lane() < 16 && !shared->record.has_y2) {
        float bits = subblock_mode_bits(shared, prices, (int2)((int)lane() % 4, (int)lane() / 4),
                                        shared->record.luma_modes[lane()]);
        atomic_add(&shared->mode_bits, (uint)(BIT_FRACTIONS * bits) + 1);
    }
}

void list_macroblock(local const Shared *shared, global uint *work, global const Planes *planes, uint part) {
    global uint *slot = slot_of(work, planes, part);
    global short *levels = (global short *)(slot + RECORD_WORDS);
    // As bytes: through a pointer to words, rusticl 22.3 reads the first field at every index.
    if (lane() < RECORD_WORDS) slot[lane()] = as_uint(vload4(lane(), (local const uchar *)&shared->record));
    // Four work-items list each block, and those after them end the list.
    int own_block = min((int)lane() / 4, BLOCKS), before = 0;
    for (int block = 0; block < own_block; block++) before += shared->record.ends[block];
    int end = own_block < BLOCKS ? shared->record.ends[own_block] : 0;
    for (int place = lane() % 4; place < end; place += 4) levels[before + place] = shared->levels[own_block][place];
    if (lane() == GROUP - 1) {
        if (before % 2 == 1) levels[before] = 0;
        set_length(work, planes, part, RECORD_WORDS + (before + 1) / 2);
    }
}

LINE_KERNEL search_macroblocks(WEBP_PARAMETERS, uint diagonal) {
    local Shared shared;
    global const Planes *planes = planes_of(params, first, get_group_id(1));
    global const Webp *picture = webp_of(params, first_webp);
    global const Frame *frame = &picture->frame;
    global const Prices *prices = (global const Prices *)(params + first_price);
    int2 macroblock = on_diagonal(diagonal, frame->columns, get_group_id(0));
    if (macroblock.x < 0 || macroblock.y >= frame->rows) return;
    Aim aim = aim_at(frame, activity_of_square(work, planes, MACROBLOCK_SIDE * macroblock, MACROBLOCK_SIDE));
    load_macroblock(&shared, work, planes, picture, prices, macroblock);
    sync_group();

    // A work-item that is done keeps these until the macroblock's choice is known.
    int16 prediction = 0;
    Quantised quantised = {(int16)(0), 0, 0.0f};
    for (int round = 0; round < ROUNDS; round++) {
        Trial trial = trial_of(lane(), round);
        if (trial.block >= 0) {
            if (trial.kind != Y2) prediction = predict(&shared, trial, macroblock);
            quantised = run_trial(&shared, frame, prices, aim, trial, prediction);
            shared.costs[lane()] = quantised.cost;
        }
        sync_group();
        if (trial.block >= 0 && trial.kind == WITH_DC
            && cheapest(shared.costs + lane() - trial.mode, SUBBLOCK_MODES) == trial.mode) {
            keep_trial(&shared, frame, aim, trial, prediction, quantised);
            shared.modes[trial.at.y / 4 + 1][trial.at.x / 4 + 1] = trial.mode;
            shared.has_levels[trial.at.y / 4 + 1][trial.at.x / 4 + 1] = quantised.end != 0;
            shared.subblock_costs[trial.block - FIRST_LUMA] = quantised.cost;
        }
        sync_group();
    }

    Trial own = trial_of(lane(), lane() < FIRST_Y2_LANE ? 0 : 1);
    if (lane() <= 2 * WHOLE_MODES) shared.totals[lane()] = total_cost(&shared, frame, prices, lane());
    if (own.block == 0) {
        vstore16(convert_float16(inverse_wht(dequantise(quantised, frame->steps[aim.segment][Y2]))), 0,
                 shared.firsts[own.mode]);
    }
    sync_group();

    int luma_mode = cheapest(shared.totals, WHOLE_MODES);
    int chroma_mode = cheapest(shared.totals + WHOLE_MODES, WHOLE_MODES);
    bool has_y2 = shared.totals[luma_mode] <= shared.totals[2 * WHOLE_MODES];
    bool has_won = own.kind == CHROMA ? own.mode == chroma_mode
        : own.kind != WITH_DC && has_y2 && own.mode == luma_mode;
    if (own.block >= 0 && has_won) keep_trial(&shared, frame, aim, own, prediction, quantised);
    if (lane() == IDLE_LANE) {
        shared.record.segment = aim.segment;
        shared.record.has_y2 = has_y2;
        shared.record.chroma_mode = chroma_mode;
    }
    sync_group();

    store_pixels(&shared, work, planes, picture, prices, macroblock);
    sync_group();

    list_macroblock(&shared, work, planes, macroblock.y * frame->columns + macroblock.x);
    if (lane() == 0) {
        float bits = prices->chroma_modes[chroma_mode] + (has_y2 ? prices->luma_modes[luma_mode] : prices->split);
        atomic_add(&outcome_of(results, planes)->mode_bits, shared.mode_bits + (uint)(BIT_FRACTIONS * bits) + 1);
    }
    end_group();
}
