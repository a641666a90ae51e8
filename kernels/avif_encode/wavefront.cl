// The closed loop: tries each block's candidates on the pixels that a decoder will have, and codes the best. A
// work-group takes one unit's luma, chroma or alpha, block by block. A unit needs those to its left, above and above
// right, so the host launches the diagonals in turn. Chroma needs its unit's luma, so it runs one diagonal behind.
// It is the twin of src/codec/avif/av1/search.rs.

#define LUMA_ROLE 0
#define CHROMA_ROLE 1
#define ALPHA_ROLE 2
// Chroma tries DC, chroma from luma, smooth and luma's mode. There is room for only the first two of the largest.
#define CHROMA_MODES 4
#define CFL_CANDIDATE 1

// Over a chroma block, for fitting chroma from luma: luma in eighths of a level, and U and V in levels.
typedef struct {
    uint luma;
    uint luma_squares;
    uint chroma[2];
    uint products[2];
} Moments;

// One unit's luma, chroma or alpha.
typedef struct {
    bool is_chroma;
    int plane_count;
    // How often the planes' sides are halved.
    int shift;
    int stride;
    global uchar *first_plane;
    global uchar *second_plane;
    int2 corner;
    Bounds bounds;
} Layer;

void load_edges(local Shared *shared, Layer layer, Square square, int side) {
    int length = 4 * side + 1;
    for (int item = lane(); item < layer.plane_count * length; item += GROUP) {
        int which = item >= length, along = item - which * length - 2 * side;
        int2 at = edge_source(layer.bounds, square, layer.shift, along);
        global const uchar *plane = which == 0 ? layer.first_plane : layer.second_plane;
        corner_of_edge(shared, which, side)[along] = at.x < 0 ? at.y : plane[at.y * layer.stride + at.x];
    }
}

// Where a block begins in the shared source.
int source_of(Layer layer, Square square, int which) {
    int2 at = (square.at - layer.corner) >> layer.shift;
    return (which * UNIT + at.y) * UNIT + at.x;
}

uint whole_sum(int4 values) { return (uint)values.s0 + (uint)values.s1 + (uint)values.s2 + (uint)values.s3; }

// Puts a block's luma, at chroma's size and in eighths of a level, into the columns (section 7.11.5).
void load_luma(local Shared *shared, local Moments *moments, global const uchar *luma, Layer layer, Square square,
               int side) {
    int stride = layer.stride << layer.shift;
    for (int item = lane(); item < side * side / 4; item += GROUP) {
        int2 at = four_of(item, side).at, from = square.at + (at << layer.shift);
        global const uchar *first = luma + from.y * stride + from.x;
        int4 eighths = 8 * convert_int4(*(global const uchar4 *)first);
        if (layer.shift == 1) {
            int8 both = convert_int8(*(global const uchar8 *)first)
                + convert_int8(*(global const uchar8 *)(first + stride));
            eighths = 2 * (both.even + both.odd);
        }
        shared->columns[item] = as_float4(eighths);
        atomic_add(&moments->luma, whole_sum(eighths));
        atomic_add(&moments->luma_squares, whole_sum(eighths * eighths));
        for (int which = 0; which < 2; which++) {
            int4 chroma = (source_at(shared, source_of(layer, square, which), at) + SOURCE_SCALE / 2) / SOURCE_SCALE;
            atomic_add(moments->chroma + which, whole_sum(chroma));
            atomic_add(moments->products + which, whole_sum(eighths * chroma));
        }
    }
}

// By least squares. An alpha counts in 64ths of luma's detail.
int fitted_alpha(local const Moments *moments, int which, int side) {
    long count = side * side, luma = moments->luma;
    float products = count * moments->products[which] - luma * moments->chroma[which];
    float squares = count * moments->luma_squares - luma * luma + 1;
    return clamp(convert_int_sat_rte(64.0f * products / squares), -MOST_CFL_ALPHA, MOST_CFL_ALPHA);
}

// How many trials each of luma's guesses has.
int types_tried(Layer layer, int side) { return layer.is_chroma || side == UNIT ? 1 : TX_TYPES; }

int guesses_tried(Layer layer, int side) {
    return !layer.is_chroma ? CANDIDATES : side == UNIT ? 2 * 2 : 2 * CHROMA_MODES;
}

// Takes a work-item for each trial. Chroma's are in pairs, for U and V.
void set_trial(local Shared *shared, local const Moments *moments, Layer layer, Square square, int side,
               global const Choice *choice, int block, int index) {
    int types = types_tried(layer, side), which = layer.is_chroma ? index % 2 : 0;
    Mode mode = layer.is_chroma ? choice->luma_modes[block] : choice->candidates[block][index / types];
    Guess guess = {mode, which, source_of(layer, square, which), 0};
    if (layer.is_chroma && index / 2 < CHROMA_MODES - 1) {
        Mode plain = {index / 2 == 0 ? DC_PRED : index / 2 == CFL_CANDIDATE ? CFL_PRED : SMOOTH_PRED, 0};
        guess.mode = plain;
        guess.alpha = fitted_alpha(moments, which, side);
    }
    Trial trial = {index / types, types == 1 ? tx_type_of(guess.mode, side) : index % types};
    shared->trials[index] = trial;
    if (index % types == 0) shared->guesses[trial.guess] = guess;
}

// Of one of luma's trials, or of the pair of chroma's that begins here.
float cost_of_candidate(local const Shared *shared, bool is_chroma, int index) {
    Trial trial = shared->trials[index];
    if (!is_chroma) {
        return cost_of_trial(shared, index) + mode_bits(shared->guesses[trial.guess].mode)
            + TX_TYPE_BITS[trial.tx_type];
    }
    if (index % 2 == 1) return INFINITY;
    float bits = index == 0 ? 0.0f : CHROMA_MODE_BITS;
    if (index / 2 == CFL_CANDIDATE) {
        // Chroma from luma cannot have two alphas of 0.
        int alphas = (shared->guesses[index].alpha != 0) + (shared->guesses[index + 1].alpha != 0);
        bits = alphas > 0 ? CFL_BITS + CFL_ALPHA_BITS * alphas : INFINITY;
    }
    return bits + cost_of_trial(shared, index) + cost_of_trial(shared, index + 1);
}

// A key for each trial, of which the winner's is the greatest. Floats above zero rise with their bits.
int key_of(float cost, int trial) { return INT_MAX - ((as_int(cost) & ~15) | trial); }

int trial_of_key(int key) { return (INT_MAX - key) & 15; }

void list_block(global Block *record, local const Shared *shared, local const Tallies *tallies, Winners winners,
                Square square) {
    local const Guess *guess = shared->guesses + shared->trials[winners.first_trial].guess;
    record->side = square.side;
    record->tx_type = winners.tx_type;
    record->mode = guess->mode;
    for (int which = 0; which < 2; which++) {
        record->ends[which] = tallies->ends[which];
        record->alphas[which] = guess->mode.number == CFL_PRED ? guess[which].alpha : 0;
    }
}

// As bytes: through a pointer to words, rusticl 22.3 clears only the first field.
void clear(local void *record, int bytes) {
    for (int byte = lane(); byte < bytes; byte += GROUP) ((local uchar *)record)[byte] = 0;
}

LINE_KERNEL code_units(global const uint *params, uint first, uint first_avif, uint lookup_at, uint diagonal,
                       global uint *work, global uint *results) {
    local Shared shared;
    local Tallies tallies;
    local Moments moments;
    local uint checksum;
    global const Planes *planes = planes_of(params, first, get_group_id(1));
    global const Avif *picture = (global const Avif *)(params + first_avif) + get_group_id(1);
    global const Outcome *outcome = outcome_of(results, planes);
    global const Lookup *lookup = (global const Lookup *)(params + lookup_at);
    int roles = planes->has_alpha ? 3 : 2, role = get_group_id(0) % roles;
    int2 units = units_of(planes);
    int2 unit = on_diagonal((int)diagonal - (role == CHROMA_ROLE), units.x, get_group_id(0) / roles);
    if (!inside(unit, units) || (role == ALPHA_ROLE && !outcome->is_translucent)) return;

    global const Frame *frame = frame_of(picture, planes, outcome, role == ALPHA_ROLE);
    global Choice *choice = choice_of(work, planes, picture, unit, role == ALPHA_ROLE);
    Layer layer;
    layer.is_chroma = role == CHROMA_ROLE;
    layer.plane_count = 1 + layer.is_chroma;
    layer.shift = layer.is_chroma && frame->chroma == HALF_CHROMA;
    layer.stride = planes->padded_width >> layer.shift;
    layer.first_plane = pixels_at(work, planes, picture->reconstruction[role == ALPHA_ROLE ? 3 : role]);
    layer.second_plane = pixels_at(work, planes, picture->reconstruction[2]);
    layer.corner = UNIT * unit;
    layer.bounds = bounds_around(frame, layer.corner);
    Quantiser quantiser = quantiser_for(lookup, frame, layer.is_chroma, choice->index, choice->error_price);
    for (int which = 0; which < layer.plane_count; which++) {
        uint chroma = layer.shift == 1 ? planes->half_chroma[which] : planes->full_chroma[which];
        uint place = layer.is_chroma ? chroma : role == ALPHA_ROLE ? planes->alpha : planes->luma;
        load_source(&shared, which, samples_at(work, planes, place), layer.stride, layer.corner >> layer.shift,
                    UNIT >> layer.shift);
    }
    int unit_number = unit.y * units.x + unit.x, blocks = min(choice->blocks, (uint)CELLS), words = PART_WORDS;
    uint part = role == ALPHA_ROLE ? planes->color_parts + unit_number : 2 * unit_number + role, own_checksum = 0;
    global uint *slot = slot_of(work, planes, part);
    clear(&moments, sizeof(moments));
    if (lane() == 0) checksum = 0;
    sync_group();

    for (int block = 0; block < blocks; block++) {
        Square square = {layer.corner + corner_of_cell(choice->cells[block]), choice->sides[block]};
        int side = square.side >> layer.shift, guesses = guesses_tried(layer, side);
        int trials = guesses * types_tried(layer, side);
        load_edges(&shared, layer, square, side);
        if (layer.is_chroma) {
            load_luma(&shared, &moments, pixels_at(work, planes, picture->reconstruction[0]), layer, square, side);
        }
        clear(&tallies, sizeof(tallies));
        sync_group();

        int from_last = GROUP - 1 - lane(), luma_mean = (moments.luma + side * side / 2) >> 2 * shift_of(side);
        if (lane() < trials) set_trial(&shared, &moments, layer, square, side, choice, block, lane());
        if (from_last < layer.plane_count) add_dc(corner_of_edge(&shared, from_last, side), layer.bounds, square, side);
        sync_group();

        run_trials(&shared, quantiser, side, guesses, trials, luma_mean);
        // Every work-item takes a trial: PoCL 3.1 never enters a second branch on `lane() < trials` here.
        int own = min((int)lane(), trials - 1);
        atomic_max(&tallies.best_key, key_of(cost_of_candidate(&shared, layer.is_chroma, own), own));
        clear(&moments, sizeof(moments));
        sync_group();

        Winners winners = winners_from(&shared, trial_of_key(tallies.best_key), layer.plane_count, side);
        transform_winners(&shared, quantiser, winners);
        sync_group();
        round_levels(&tallies, quantiser, winners);
        sync_group();
        dequantise(&tallies, quantiser, winners);
        sync_group();

        if (from_last == 0) {
            global Block *record = (global Block *)(slot + words);
            list_block(record, &shared, &tallies, winners, square);
            if (!layer.is_chroma) choice->luma_modes[block] = record->mode;
        }
        words += BLOCK_WORDS + list_levels((global short *)(slot + words + BLOCK_WORDS), &tallies, lookup, winners);
        invert_lines(&tallies, winners, 1);
        sync_group();
        invert_lines(&tallies, winners, 0);
        sync_group();

        int first_pixel = (square.at.y >> layer.shift) * layer.stride + (square.at.x >> layer.shift);
        own_checksum += paint(&shared, winners, layer.first_plane + first_pixel, layer.second_plane + first_pixel,
                              layer.stride);
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    }

    atomic_add(&checksum, own_checksum);
    sync_group();
    if (lane() == 0) {
        Part record = {checksum, choice->index, blocks};
        *(global Part *)slot = record;
        set_length(work, planes, part, words);
    }
    end_group();
}
