// Codes the trials that have won a block, one for luma or two for chroma: chooses their levels, lists them, and
// reconstructs their pixels. It is the twin of src/codec/avif/av1/quantise.rs and transform.rs.
//
// The winners lie in one half of the columns' room and one half of the residuals'. Their coefficients and levels go
// into the other halves, and the inverse transforms then work where their columns were.

#define DIAGONALS (2 * UNIT)
// A single coefficient's gain is counted up to this many bits, which keeps the sums in range.
#define MOST_GAIN 1000.0f

// What the work-items gather for a block. They must begin as zeros.
typedef struct {
    int gains[2][DIAGONALS];
    int ends[2];
    int best_key;
} Tallies;

typedef struct {
    int first_trial;
    int count;
    int side;
    int tx_type;
    local float *in_steps;
    local short *levels;
    local int *inverse;
} Winners;

Winners winners_from(local Shared *shared, int first_trial, int count, int side) {
    Trial trial = shared->trials[first_trial];
    bool has_first_columns = columns_of_trial(first_trial, side) < HALF_ROOM;
    bool has_first_residuals = trial.guess * side * side < MOST_SAMPLES / 2;
    Winners winners = {first_trial, count, side, trial.tx_type};
    winners.in_steps = (local float *)shared->columns + (has_first_columns ? HALF_ROOM : 0);
    winners.inverse = (local int *)shared->columns + (has_first_columns ? 0 : HALF_ROOM);
    winners.levels = (local short *)shared->residuals + (has_first_residuals ? MOST_SAMPLES / 2 : 0);
    return winners;
}

int fours_of(Winners winners) { return winners.count * winners.side * winners.side / 4; }

void transform_winners(local Shared *shared, Quantiser quantiser, Winners winners) {
    for (int item = lane(); item < fours_of(winners); item += GROUP) {
        Four four = four_of(item, winners.side);
        ((local float4 *)winners.in_steps)[item] =
            transform_row(shared, quantiser, winners.side, winners.first_trial + four.which, four);
    }
}

// The sum of the levels around each of four places, each counted up to 2, and the diagonal ones by half.
float4 crowding_around(local const float *own, int side, int2 at) {
    float4 sums = 0.0f;
    for (int down = -1; down <= 1; down++) {
        if (at.y + down < 0 || at.y + down >= side) continue;
        local const float *row = own + down * side;
        float4 outer = (float4)(at.x > 0 ? row[-1] : 0.0f, at.x + 4 < side ? row[4] : 0.0f, 0.0f, 0.0f);
        float4 inner = fmin(levels_of(fabs(*(local const float4 *)row), ESTIMATE_ROUNDING), 2.0f);
        outer = fmin(levels_of(fabs(outer), ESTIMATE_ROUNDING), 2.0f);
        float4 beside = (float4)(outer.s0, inner.s012) + (float4)(inner.s123, outer.s1);
        sums += down == 0 ? beside : inner + 0.5f * beside;
    }
    return sums;
}

// Rounds each coefficient, and sums what each antidiagonal gains.
void round_levels(local Tallies *tallies, Quantiser quantiser, Winners winners) {
    for (int item = lane(); item < fours_of(winners); item += GROUP) {
        Four four = four_of(item, winners.side);
        float4 signed_steps = ((local const float4 *)winners.in_steps)[item], in_steps = fabs(signed_steps);
        float4 crowding = crowding_around(winners.in_steps + 4 * item, winners.side, four.at);
        float4 rounding = select(fmin(LONE_ROUNDING + ROUNDING_A_NEIGHBOUR * crowding, MOST_ROUNDING), LARGE_ROUNDING,
                                 in_steps >= 1.0f);
        if (four.place == 0) rounding.s0 = DC_ROUNDING;
        float4 levels = levels_of(in_steps, rounding);
        ((local short4 *)winners.levels)[item] = convert_short4(NEAREST_INT(copysign(levels, signed_steps), 4));
        float4 gains = error_price_of(quantiser, winners.tx_type) * levels * (2.0f * in_steps - levels)
            - CUT_BITS_A_LEVEL;
        int4 scaled = NEAREST_INT(COST_SCALE * fmin(gains, MOST_GAIN), 4);
        local int *diagonal = tallies->gains[four.which] + four.at.x + four.at.y;
        if (levels.s0 > 0.0f) atomic_add(diagonal, scaled.s0);
        if (levels.s1 > 0.0f) atomic_add(diagonal + 1, scaled.s1);
        if (levels.s2 > 0.0f) atomic_add(diagonal + 2, scaled.s2);
        if (levels.s3 > 0.0f) atomic_add(diagonal + 3, scaled.s3);
    }
}

// How much of the scan is kept: the antidiagonals up to the one at which the levels have gained most.
int places_worth_keeping(local const int *gains, int side) {
    int places = 0, gained = 0, best_places = 0, best = 0;
    for (int diagonal = 0; diagonal < 2 * side - 1; diagonal++) {
        places += min(diagonal + 1, 2 * side - 1 - diagonal);
        gained += gains[diagonal];
        int net = gained - places * (int)(COST_SCALE * CUT_BITS_A_PLACE + 0.5f);
        if (net > best) {
            best = net;
            best_places = places;
        }
    }
    return best_places;
}

// Cuts the levels off, finds their ends, and turns them back into coefficients (section 7.12.3).
void dequantise(local Tallies *tallies, Quantiser quantiser, Winners winners) {
    int side = winners.side, known = -1, kept = 0;
    for (int item = lane(); item < fours_of(winners); item += GROUP) {
        Four four = four_of(item, side);
        if (four.which != known) kept = places_worth_keeping(tallies->gains[four.which], side);
        known = four.which;
        int4 turns = turns_at(quantiser.lookup, side, four.place);
        int4 levels = convert_int4(((local const short4 *)winners.levels)[item]) & (turns < kept);
        int end = most_of_four((turns + 1) & (levels != 0));
        if (end > 0) atomic_max(tallies->ends + four.which, end);
        int4 products = levels * steps_at(quantiser, side, winners.tx_type, four.place);
        if (side == UNIT) products /= 2;
        vstore4(convert_int4(convert_short4_sat(products)), 0,
                winners.inverse + (four.which * side + four.at.y) * (side + 1) + four.at.x);
    }
}

void inverse_adst_4(local int *line, int stride) {
    int4 inputs = (int4)(line[0], line[stride], line[2 * stride], line[3 * stride]);
    for (int place = 0; place < 4; place++) {
        int4 products = inputs * vload4(0, ADST_4[place]);
        line[place * stride] = (products.s0 + products.s1 + products.s2 + products.s3 + 2048) >> 12;
    }
}

// Section 7.13.2, in place. The host makes the functions for the butterflies.
void inverse_of_line(local int *line, int stride, int side, int kind) {
    if (kind == IDENTITY) {
        for (int place = 0; place < side; place++) {
            line[place * stride] = (line[place * stride] * IDENTITY_GAINS[shift_of(side) - 2] + 2048) >> 12;
        }
    } else if (kind == ADST) {
        if (side == 4) inverse_adst_4(line, stride);
        if (side == 8) inverse_adst_8(line, stride);
        if (side == 16) inverse_adst_16(line, stride);
    } else {
        if (side == 4) inverse_dct_4(line, stride);
        if (side == 8) inverse_dct_8(line, stride);
        if (side == 16) inverse_dct_16(line, stride);
        if (side == 32) inverse_dct_32(line, stride);
    }
}

// Section 7.13.3, along the rows if `direction` is 1 and else down the columns. A work-item takes one line.
void invert_lines(local const Tallies *tallies, Winners winners, int direction) {
    int side = winners.side, which = lane() >> shift_of(side), across = lane() & (side - 1);
    if (which >= winners.count || tallies->ends[which] == 0) return;
    local int *line = winners.inverse + which * side * (side + 1) + (direction == 1 ? across * (side + 1) : across);
    inverse_of_line(line, direction == 1 ? 1 : side + 1, side, TX_KINDS[winners.tx_type][direction]);
    if (direction == 0) return;
    int shift = min(shift_of(side) - 2, 2);
    for (int x = 0; x < side; x++) line[x] = clamp((line[x] + (1 << shift >> 1)) >> shift, SHRT_MIN, SHRT_MAX);
}

// Lists the levels in the order of the scan, and returns the words that they take.
int list_levels(global short *listed, local const Tallies *tallies, global const Lookup *lookup, Winners winners) {
    int count = tallies->ends[0] + tallies->ends[1], words = (count + 1) / 2, area = winners.side * winners.side;
    global const ushort *scan = lookup->scan + first_place(winners.side);
    for (int item = lane(); item < 2 * words; item += GROUP) {
        int which = item >= tallies->ends[0], turn = item - which * tallies->ends[0];
        listed[item] = item < count ? winners.levels[which * area + scan[turn]] : 0;
    }
    return words;
}

// Stores the pixels, each winner's from its own first pixel, and returns the work-item's share of their checksum.
uint paint(local const Shared *shared, Winners winners, global uchar *first, global uchar *second, int stride) {
    int side = winners.side;
    uint4 checksum = 0;
    for (int item = lane(); item < fours_of(winners); item += GROUP) {
        Four four = four_of(item, side);
        int guess = shared->trials[winners.first_trial + four.which].guess;
        int4 left_over = convert_int4(shared->residuals[(guess * side * side + four.place) / 4]);
        int4 prediction = (source_at(shared, shared->guesses[guess].source, four.at) - left_over) / SOURCE_SCALE;
        int4 residual = vload4(0, winners.inverse + (four.which * side + four.at.y) * (side + 1) + four.at.x);
        uchar4 pixels = convert_uchar4_sat(prediction + ((residual + 8) >> 4));
        *(global uchar4 *)((four.which == 0 ? first : second) + four.at.y * stride + four.at.x) = pixels;
        checksum += convert_uint4(pixels) * ((uint)four.place + (uint4)(1, 2, 3, 4));
    }
    return checksum.s0 + checksum.s1 + checksum.s2 + checksum.s3;
}
