// Tries many blocks of one side at once. A *guess* is a prediction of a block, and a *trial* is one guess with one type
// of transform. In each stage here, a work-item takes four samples of a row at a time.

#define MOST_SAMPLES 4096
#define MOST_TRIALS (CELLS * CANDIDATES)
// Costs are summed in whole numbers of this fraction of a bit, so that their order does not matter.
#define COST_SCALE 64.0f
// A quantiser's steps count in eighths of an orthonormal coefficient.
#define TO_STEP_SCALE (8.0f / SOURCE_SCALE)
// Inverse transforms work on rows that are one longer, which spreads a column over the banks of local memory.
#define HALF_ROOM (MOST_SAMPLES / 2 + 2 * UNIT)

typedef struct {
    Mode mode;
    // Which of the edges it is made from, and where its block begins in the source.
    ushort edge;
    ushort source;
    // For chroma from luma.
    short alpha;
} Guess;

typedef struct {
    uchar guess;
    uchar tx_type;
} Trial;

// What a unit's work-items share.
typedef struct {
    // Each trial's transformed columns.
    float4 columns[2 * HALF_ROOM / 4];
    // What each guess leaves of the source.
    short4 residuals[MOST_SAMPLES / 4];
    // The unit's samples of one or two planes, in rows of UNIT.
    short4 source[2 * UNIT * UNIT / 4];
    int costs[MOST_TRIALS];
    int ends[MOST_TRIALS];
    Guess guesses[MOST_TRIALS];
    Trial trials[MOST_TRIALS];
    uchar edges[CELLS * EDGE_BYTES(SMALLEST)];
} Shared;

// For luma or chroma, in one unit.
typedef struct {
    global const Lookup *lookup;
    int dc_step;
    int ac_step;
    int matrix;
    float error_price;
} Quantiser;

// A work-item's four samples: the guess or trial, and the place in it.
typedef struct {
    int which;
    int place;
    int2 at;
} Four;

int shift_of(int side) { return 31 - clz(side); }

Four four_of(int item, int side) {
    int shift = shift_of(side), place = 4 * item & (side * side - 1);
    Four four = {4 * item >> 2 * shift, place, (int2)(place & (side - 1), place >> shift)};
    return four;
}

// Where the square of this side begins in a table of places.
int first_place(int side) { return (side * side - 16) / 3; }

float sum_of_four(float4 values) { return (values.s0 + values.s1) + (values.s2 + values.s3); }

local uchar *corner_of_edge(local Shared *shared, int edge, int side) {
    return shared->edges + edge * EDGE_BYTES(side) + 2 * side;
}

float mode_bits(Mode mode) { return MODE_BITS[mode.number] + (mode.turn == 0 ? 0.0f : TURN_BITS); }

// The type that suits a mode, and that chroma must use.
int tx_type_of(Mode mode, int side) { return side == UNIT ? DCT_DCT : MODE_TX_TYPES[mode.number]; }

Quantiser quantiser_for(global const Lookup *lookup, global const Frame *frame, bool is_chroma, int index,
                        float error_price) {
    int2 indices = clamp(index + (is_chroma ? vload2(0, frame->chroma_deltas) : (int2)(0)), (int2)(0), (int2)(255));
    int matrix = frame->chroma == NO_CHROMA ? FLAT_MATRIX : is_chroma;
    Quantiser quantiser = {lookup, lookup->steps[0][indices.x], lookup->steps[1][indices.y], matrix, error_price};
    return quantiser;
}

int4 steps_at(Quantiser quantiser, int side, int tx_type, int place) {
    global const uchar *matrix = quantiser.lookup->matrices[tx_type == IDTX ? FLAT_MATRIX : quantiser.matrix];
    int4 steps = quantiser.ac_step;
    if (place == 0) steps.s0 = quantiser.dc_step;
    return (steps * convert_int4(*(global const uchar4 *)(matrix + first_place(side) + place)) + 16) >> 5;
}

// Each place's turn in the scan.
int4 turns_at(global const Lookup *lookup, int side, int place) {
    return convert_int4(*(global const ushort4 *)(lookup->turns + first_place(side) + place));
}

int most_of_four(int4 values) { return max(max(values.s0, values.s1), max(values.s2, values.s3)); }

float error_price_of(Quantiser quantiser, int tx_type) {
    return tx_type == IDTX ? IDTX_WEIGHT * quantiser.error_price : quantiser.error_price;
}

void load_source(local Shared *shared, int which, global const short *plane, int stride, int2 corner, int side) {
    for (int item = lane(); item < side * side / 4; item += GROUP) {
        int2 at = four_of(item, side).at;
        shared->source[((which * UNIT + at.y) * UNIT + at.x) / 4] =
            *(global const short4 *)(plane + (corner.y + at.y) * stride + corner.x + at.x);
    }
}

int4 source_at(local const Shared *shared, int first, int2 at) {
    return convert_int4(shared->source[(first + at.y * UNIT + at.x) / 4]);
}

// For chroma from luma, the columns hold the block's luma in eighths of a level, whose mean is `luma_mean`.
void make_residuals(local Shared *shared, global const Lookup *lookup, int side, int guesses, int luma_mean) {
    for (int item = lane(); item < guesses * side * side / 4; item += GROUP) {
        Four four = four_of(item, side);
        Guess guess = shared->guesses[four.which];
        int2 slopes = slopes_of(lookup, guess.mode);
        int4 prediction = predict(lookup, corner_of_edge(shared, guess.edge, side), side, guess.mode, slopes, four.at);
        if (guess.mode.number == CFL_PRED) {
            int4 products = (int)guess.alpha * (as_int4(shared->columns[four.place / 4]) - luma_mean);
            prediction = convert_int4(convert_uchar4_sat(prediction + ((products + 32 + (products >> 31)) >> 6)));
        }
        shared->residuals[item] = convert_short4(source_at(shared, guess.source, four.at) - SOURCE_SCALE * prediction);
    }
}

global const float *basis_of(global const Lookup *lookup, int side, int tx_type, int direction) {
    return lookup->bases[TX_KINDS[tx_type][direction]] + first_place(side);
}

// The trials in the second half of the room begin at HALF_ROOM.
int columns_of_trial(int trial, int side) {
    int first = trial * side * side;
    return first < MOST_SAMPLES / 2 ? first : first - MOST_SAMPLES / 2 + HALF_ROOM;
}

void transform_columns(local Shared *shared, global const Lookup *lookup, int side, int trials) {
    for (int item = lane(); item < trials * side * side / 4; item += GROUP) {
        Four four = four_of(item, side);
        Trial trial = shared->trials[four.which];
        global const float *weights = basis_of(lookup, side, trial.tx_type, 0) + four.at.y;
        local const short4 *samples = shared->residuals + (trial.guess * side * side + four.at.x) / 4;
        float4 sums = 0.0f;
        for (int first = 0; first < side; first += 4) {
#pragma unroll
            for (int y = 0; y < 4; y++) {
                sums += SMALL_TO_FLOAT(convert_int4(samples[(first + y) * side / 4]), 4) * weights[(first + y) * side];
            }
        }
        shared->columns[(columns_of_trial(four.which, side) + four.place) / 4] = sums * TO_STEP_SCALE;
    }
}

// Four of a trial's coefficients, in steps.
float4 transform_row(local const Shared *shared, Quantiser quantiser, int side, int trial, Four four) {
    int tx_type = shared->trials[trial].tx_type;
    global const float4 *weights = (global const float4 *)(basis_of(quantiser.lookup, side, tx_type, 1) + four.at.x);
    local const float4 *row = shared->columns + (columns_of_trial(trial, side) + four.at.y * side) / 4;
    int stride = side / 4;
    float4 sums = 0.0f;
    for (int x = 0; x < stride; x++, weights += 4 * stride) {
        float4 columns = row[x];
        sums += columns.s0 * weights[0] + columns.s1 * weights[stride] + columns.s2 * weights[2 * stride]
            + columns.s3 * weights[3 * stride];
    }
    return sums * native_recip(SMALL_TO_FLOAT(steps_at(quantiser, side, tx_type, four.place), 4));
}

float4 levels_of(float4 in_steps, float4 rounding) {
    return in_steps + (rounding - 0.5f) + WHOLE_NUMBERS - WHOLE_NUMBERS;
}

// Adds to each trial's cost and end, which must be zero.
void estimate_trials(local Shared *shared, Quantiser quantiser, int side, int trials) {
    for (int item = lane(); item < trials * side * side / 4; item += GROUP) {
        Four four = four_of(item, side);
        float4 in_steps = fabs(transform_row(shared, quantiser, side, four.which, four));
        float4 levels = levels_of(in_steps, ESTIMATE_ROUNDING), errors = in_steps - levels;
        float4 costs = error_price_of(quantiser, shared->trials[four.which].tx_type) * errors * errors;
        costs += BITS_A_DOUBLING * ROUGH_LOG2(levels + 1.0f, 4) + BITS_A_LEVEL * fmin(levels, 1.0f);
        atomic_add(shared->costs + four.which, NEAREST_INT(COST_SCALE * sum_of_four(costs), ));
        int end = most_of_four((turns_at(quantiser.lookup, side, four.place) + 1) & (levels > 0.0f));
        if (end > 0) atomic_max(shared->ends + four.which, end);
    }
}

// Every work-item must call it, once the edges, guesses and trials are there for all.
void run_trials(local Shared *shared, Quantiser quantiser, int side, int guesses, int trials, int luma_mean) {
    if (lane() < trials) {
        shared->costs[lane()] = 0;
        shared->ends[lane()] = 0;
    }
    make_residuals(shared, quantiser.lookup, side, guesses, luma_mean);
    sync_group();
    transform_columns(shared, quantiser.lookup, side, trials);
    sync_group();
    estimate_trials(shared, quantiser, side, trials);
    sync_group();
}

// A guess at a trial's bits, and the bits that its error is worth.
float cost_of_trial(local const Shared *shared, int trial) {
    float end = shared->ends[trial];
    float end_bits = BITS_IF_CODED + BITS_A_PLACE * end + BITS_AN_END_DOUBLING * ROUGH_LOG2(end, );
    return shared->costs[trial] * (1.0f / COST_SCALE) + (end > 0.0f ? end_bits : 0.0f);
}
