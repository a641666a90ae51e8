// A trial is one block in one mode, and is one work-item's. A macroblock's subblocks are tried in ten rounds, two at a
// time, since each needs those to its left, above and above right. All its other trials fit into the first two rounds.

#define ROUNDS 10
// The work-items that try each thing. Those for whole luma come first.
#define FIRST_CHROMA_LANE (WHOLE_MODES * 16)
#define FIRST_SUBBLOCK_LANE (FIRST_CHROMA_LANE + WHOLE_MODES * 8)
#define FIRST_Y2_LANE (FIRST_SUBBLOCK_LANE + 2 * SUBBLOCK_MODES)
#define IDLE_LANE (FIRST_Y2_LANE + WHOLE_MODES)
// Blocks that are tried side by side cannot know each other's levels. Assuming this context costs nothing measurable.
#define ASSUMED_CONTEXT 1

// What a macroblock's work-items share.
typedef struct {
    float tokens[ROWS * 16];
    uint taps[16 * SUBBLOCK_MODES];
    // For Y, U and V.
    float source[3][256] __attribute__((aligned(16)));
    uchar canvases[3][CANVAS_BYTES];
    // Of the subblocks, with those of the macroblocks above and to the left as row and column 0.
    uchar modes[5][5];
    uchar has_levels[5][5];
    // Of each work-item's latest trial, and of each subblock's best.
    float costs[GROUP];
    float subblock_costs[16];
    // The first coefficients of the blocks in each mode of whole luma; later, what Y2 makes of them.
    float firsts[WHOLE_MODES][16];
    // For the modes of whole luma, those of chroma, and subblocks.
    float totals[2 * WHOLE_MODES + 1];
    short levels[BLOCKS][16];
    Macroblock record;
    uint mode_bits;
} Shared;

// How a macroblock is quantised.
typedef struct {
    int segment;
    float luma_price;
    float chroma_price;
} Aim;

typedef struct {
    int kind;
    int mode;
    int plane;
    // Among the macroblock's blocks, and where it lies in its plane.
    int block;
    int2 at;
} Trial;

// Its block is negative if the work-item has nothing to do in this round.
Trial trial_of(int item, int round) {
    Trial trial = {Y2, item - FIRST_Y2_LANE, 0, round == 1 && item < IDLE_LANE ? 0 : -1, (int2)(0)};
    if (item < FIRST_CHROMA_LANE) {
        trial.kind = AFTER_Y2;
        trial.mode = item / 16;
        trial.block = round == 0 ? FIRST_LUMA + item % 16 : -1;
        trial.at = 4 * (int2)(item % 4, item / 4 % 4);
    } else if (item < FIRST_SUBBLOCK_LANE) {
        trial.kind = CHROMA;
        trial.mode = (item - FIRST_CHROMA_LANE) / 8;
        trial.plane = 1 + item / 4 % 2;
        trial.block = round == 0 ? FIRST_CHROMA + item % 8 : -1;
        trial.at = 4 * (int2)(item % 2, item / 2 % 2);
    } else if (item < FIRST_Y2_LANE) {
        int2 subblock = on_diagonal(round, 4, (item - FIRST_SUBBLOCK_LANE) / SUBBLOCK_MODES);
        trial.kind = WITH_DC;
        trial.mode = (item - FIRST_SUBBLOCK_LANE) % SUBBLOCK_MODES;
        trial.block = inside(subblock, (int2)(4)) ? FIRST_LUMA + 4 * subblock.y + subblock.x : -1;
        trial.at = 4 * subblock;
    }
    return trial;
}

int16 predict(local const Shared *shared, Trial trial, int2 macroblock) {
    local const uchar *canvas = shared->canvases[trial.plane];
    if (trial.kind == WITH_DC) return predict_subblock(canvas, trial.mode, shared->taps, trial.at);
    return predict_whole(canvas, trial.plane == 0 ? 16 : 8, macroblock, trial.mode, trial.at);
}

float16 source_of(local const Shared *shared, Trial trial) {
    local const float4 *first = (local const float4 *)(shared->source[trial.plane] + 16 * trial.at.y + trial.at.x);
    return (float16)(first[0], first[4], first[8], first[12]);
}

float subblock_mode_bits(local const Shared *shared, global const Prices *prices, int2 subblock, int mode) {
    int above = shared->modes[subblock.y][subblock.x + 1], left = shared->modes[subblock.y + 1][subblock.x];
    return prices->subblock_modes[above][left][mode];
}

Quantised run_trial(local Shared *shared, global const Frame *frame, global const Prices *prices, Aim aim, Trial trial,
                    int16 prediction) {
    float16 coefficients;
    if (trial.kind == Y2) {
        coefficients = wht(vload16(0, shared->firsts[trial.mode]));
    } else {
        coefficients = dct(source_of(shared, trial) - SMALL_TO_FLOAT(prediction, 16));
    }
    if (trial.kind == AFTER_Y2) shared->firsts[trial.mode][trial.block - FIRST_LUMA] = coefficients.s0;
    int context = ASSUMED_CONTEXT;
    float mode_bits = 0.0f;
    if (trial.kind == WITH_DC) {
        int2 subblock = trial.at / 4;
        context = shared->has_levels[subblock.y][subblock.x + 1] + shared->has_levels[subblock.y + 1][subblock.x];
        mode_bits = subblock_mode_bits(shared, prices, subblock, trial.mode);
    }
    float16 weights = vload16(0, prices->weights[trial.plane == 2 ? V_WEIGHTS : trial.kind]);
    weights *= trial.kind == CHROMA ? aim.chroma_price : aim.luma_price;
    global const int *steps = frame->steps[aim.segment][trial.kind];
    Quantised quantised = quantise(coefficients, trial.kind, context, steps, weights, shared->tokens);
    quantised.cost += frame->mode_price * mode_bits;
    return quantised;
}

// Makes a trial the macroblock's choice for its block.
void keep_trial(local Shared *shared, global const Frame *frame, Aim aim, Trial trial, int16 prediction,
                Quantised quantised) {
    vstore16(convert_short16(quantised.levels), 0, shared->levels[trial.block]);
    shared->record.ends[trial.block] = quantised.end;
    if (trial.kind == Y2) return;
    if (trial.plane == 0) shared->record.luma_modes[trial.block - FIRST_LUMA] = trial.mode;
    int16 coefficients = dequantise(quantised, frame->steps[aim.segment][trial.kind]);
    if (trial.kind == AFTER_Y2) coefficients.s0 = (int)shared->firsts[trial.mode][trial.block - FIRST_LUMA];
    paint(shared->canvases[trial.plane], trial.at, add_inverse_dct(coefficients, prediction));
}

// The first of the cheapest.
int cheapest(local const float *costs, int count) {
    int best = 0;
    float least = costs[0];
    for (int index = 1; index < count; index++) {
        if (costs[index] < least) {
            least = costs[index];
            best = index;
        }
    }
    return best;
}
