// The open loop: chooses a unit's blocks, and a few modes for each, by predicting from the source's own pixels. A
// work-group takes a unit, and all units run at once. It is the twin of src/codec/avif/av1/partition.rs.

#define TURNS (2 * MOST_TURN)
// First come the plain modes, and then the turns of the best direction.
#define RANKED (LUMA_MODES + TURNS)
#define SIDES 3

// For each side, by the block's place in Z order.
typedef struct {
    int hadamard_costs[CELLS][RANKED];
    float costs[SIDES][CELLS];
    Mode candidates[SIDES][CELLS][CANDIDATES];
} Ranking;

global const Frame *frame_of(global const Avif *picture, global const Planes *planes, global const Outcome *outcome,
                             bool is_alpha) {
    return picture->frames + (is_alpha ? NO_CHROMA : keeps_all_chroma(planes, outcome) ? FULL_CHROMA : HALF_CHROMA);
}

int2 units_of(global const Planes *planes) { return padded_size_of(planes) / UNIT; }

// Alpha's come after colour's.
global Choice *choice_of(global uint *work, global const Planes *planes, global const Avif *picture, int2 unit,
                         bool is_alpha) {
    int2 units = units_of(planes);
    return (global Choice *)(work + planes->work + picture->choices) + (is_alpha * units.y + unit.y) * units.x + unit.x;
}

// Sets the quantiser index and the price of errors. A unit that cannot be seen may have any error.
void aim_unit(global Choice *choice, global uint *work, global const Planes *planes, global const Frame *frame,
              global const Lookup *lookup, int2 corner) {
    choice->index = frame->base_index;
    choice->error_price = ERROR_PRICE;
    if (frame->chroma == NO_CHROMA) return;
    float around = activity_of_square(work, planes, corner - corner % SUPERBLOCK, SUPERBLOCK);
    float own = activity_of_square(work, planes, corner, UNIT);
    choice->error_price = own == HIDDEN ? 0.0f : ERROR_PRICE * exp2(PRICE_POWER * (around - own));
    if (around == HIDDEN) return;
    float wanted = lookup->steps[1][frame->base_index] * step_factor(around), least = INFINITY;
    int nearest = frame->base_index;
    for (int delta = -MOST_DELTAS; delta <= MOST_DELTAS; delta++) {
        int index = frame->base_index + delta * (1 << DELTA_SHIFT);
        float distance = fabs(lookup->steps[1][clamp(index, 0, 255)] - wanted);
        if (index >= 1 && index <= 255 && distance < least) {
            least = distance;
            nearest = index;
        }
    }
    choice->index = nearest;
}

// One work-item a unit, in a row of work-groups for each picture.
LINE_KERNEL aim_units(global const uint *params, uint first, uint first_avif, uint lookup_at, global uint *work,
                      global uint *results) {
    global const Planes *planes = planes_of(params, first, get_group_id(1));
    global const Avif *picture = (global const Avif *)(params + first_avif) + get_group_id(1);
    global const Outcome *outcome = outcome_of(results, planes);
    int2 units = units_of(planes), unit = own_place(units.x);
    if (unit.y >= units.y) return;
    for (int is_alpha = 0; is_alpha <= (outcome->is_translucent != 0); is_alpha++) {
        aim_unit(choice_of(work, planes, picture, unit, is_alpha), work, planes,
                 frame_of(picture, planes, outcome, is_alpha),
                 (global const Lookup *)(params + lookup_at), UNIT * unit);
    }
}

int cells_in(int side) { return side * side / (SMALLEST * SMALLEST); }

Square square_of(int2 corner, int side, int block) {
    Square square = {corner + corner_of_cell(block * cells_in(side)), side};
    return square;
}

void load_source_edges(local Shared *shared, global const short *plane, int stride, Bounds bounds, int2 corner,
                       int side) {
    int length = 4 * side + 1;
    for (int item = lane(); item < CELLS / cells_in(side) * length; item += GROUP) {
        int block = item / length, along = item % length - 2 * side;
        int2 at = edge_source(bounds, square_of(corner, side, block), 0, along);
        corner_of_edge(shared, block, side)[along] = at.x < 0 ? at.y
            : (plane[at.y * stride + at.x] + SOURCE_SCALE / 2) / SOURCE_SCALE;
    }
}

float8 hadamard_of_row(float8 row) {
    row = (float8)(row.lo + row.hi, row.lo - row.hi);
    row = (float8)(row.even + row.odd, row.even - row.odd);
    return (float8)(row.even + row.odd, row.even - row.odd);
}

// The sum of the magnitudes of the orthonormal Hadamard transform of what a mode leaves of one cell.
float hadamard_cost(local Shared *shared, global const Lookup *lookup, int side, int cell, Mode mode) {
    local const uchar *corner = corner_of_edge(shared, cell / cells_in(side), side);
    int2 in_unit = corner_of_cell(cell), in_block = in_unit & (side - 1), slopes = slopes_of(lookup, mode);
    // Each row is added to all eight sums with a sign of its own, which keeps them in registers in a loop.
    float8 sums[8];
#pragma unroll
    for (int frequency = 0; frequency < 8; frequency++) sums[frequency] = 0.0f;
#pragma unroll 1
    for (int y = 0; y < 8; y++) {
        int4 left = source_at(shared, 0, in_unit + (int2)(0, y))
            - SOURCE_SCALE * predict(lookup, corner, side, mode, slopes, in_block + (int2)(0, y));
        int4 right = source_at(shared, 0, in_unit + (int2)(4, y))
            - SOURCE_SCALE * predict(lookup, corner, side, mode, slopes, in_block + (int2)(4, y));
        float8 row = hadamard_of_row(SMALL_TO_FLOAT((int8)(left, right), 8));
#pragma unroll
        for (int frequency = 0; frequency < 8; frequency++) {
            sums[frequency] += row * (popcount(frequency & y) & 1 ? -1.0f : 1.0f);
        }
    }
    float8 total = 0.0f;
#pragma unroll
    for (int frequency = 0; frequency < 8; frequency++) total += fabs(sums[frequency]);
    return sum_of_four(total.lo + total.hi) * (TO_STEP_SCALE / 8.0f);
}

float rank_of(local const int *hadamard_costs, Quantiser quantiser, bool is_ahead, int entry, Mode mode) {
    if (is_ahead && angle_of(mode) > 180) return INFINITY;
    return native_divide((float)hadamard_costs[entry], (float)quantiser.ac_step) + RANKING_SHARE * mode_bits(mode);
}

int best_direction(local const int *hadamard_costs, Quantiser quantiser, bool is_ahead) {
    int best = V_PRED;
    float least = INFINITY;
    for (int number = V_PRED; number <= D67_PRED; number++) {
        Mode mode = {number, 0};
        float rank = rank_of(hadamard_costs, quantiser, is_ahead, number, mode);
        if (rank < least) {
            least = rank;
            best = number;
        }
    }
    return best;
}

Mode mode_of_entry(int entry, int direction) {
    int turn = entry - LUMA_MODES - MOST_TURN;
    Mode mode = {entry < LUMA_MODES ? entry : direction, entry < LUMA_MODES ? 0 : turn + (turn >= 0)};
    return mode;
}

// A work-item takes one cell in one mode, of the entries from `first` to `end`.
void rank_modes(local Shared *shared, local Ranking *ranking, Quantiser quantiser, Bounds bounds, int2 corner, int side,
                int first, int end) {
    for (int item = first * CELLS + lane(); item < end * CELLS; item += GROUP) {
        int entry = item / CELLS, cell = item % CELLS, block = cell / cells_in(side), direction = 0;
        local int *costs = ranking->hadamard_costs[block];
        if (entry >= LUMA_MODES) {
            direction = best_direction(costs, quantiser,
                                       is_ahead_of_below_left(bounds, square_of(corner, side, block)));
        }
        atomic_add(costs + entry, (int)hadamard_cost(shared, quantiser.lookup, side, cell,
                                                     mode_of_entry(entry, direction)));
    }
}

// Makes trials of one block's best modes.
void pick_candidates(local Shared *shared, local const int *hadamard_costs, Quantiser quantiser, bool is_ahead,
                     int side, int block) {
    int direction = best_direction(hadamard_costs, quantiser, is_ahead);
    int2 in_unit = corner_of_cell(block * cells_in(side));
    uint taken = 0;
    for (int index = block * CANDIDATES; index < (block + 1) * CANDIDATES; index++) {
        int best = DC_PRED;
        float least = INFINITY;
        for (int entry = 0; entry < RANKED; entry++) {
            float rank = rank_of(hadamard_costs, quantiser, is_ahead, entry, mode_of_entry(entry, direction));
            if (rank < least && !(taken >> entry & 1)) {
                least = rank;
                best = entry;
            }
        }
        taken |= 1 << best;
        Guess guess = {mode_of_entry(best, direction), block, in_unit.y * UNIT + in_unit.x, 0};
        Trial trial = {index, tx_type_of(guess.mode, side)};
        shared->guesses[index] = guess;
        shared->trials[index] = trial;
    }
}

// Also lowers a block's cost to that of its quarters, if that is less; a negative cost then says that it is split.
void price_block(local const Shared *shared, local Ranking *ranking, Bounds bounds, Square square, int class,
                 int block) {
    float cost = INFINITY;
    for (int rank = 0; rank < CANDIDATES; rank++) {
        Mode mode = shared->guesses[block * CANDIDATES + rank].mode;
        ranking->candidates[class][block][rank] = mode;
        cost = fmin(cost, cost_of_trial(shared, block * CANDIDATES + rank) + mode_bits(mode));
    }
    cost = (cost + BLOCK_BITS) * SIDE_FACTORS[class];
    if (class > 0) {
        float quarters = sum_of_four(fabs(vload4(block, ranking->costs[class - 1])));
        if (must_split(bounds, square) || quarters < cost) cost = -quarters;
    }
    ranking->costs[class][block] = inside(square.at, bounds.coded_size) ? cost : 0.0f;
}

// For the block that begins at one cell, if any does: its class, or else -1.
int class_at(local const Ranking *ranking, Bounds bounds, int2 corner, int cell) {
    int class = ranking->costs[2][0] >= 0.0f ? 2 : ranking->costs[1][cell / 4] >= 0.0f ? 1 : 0;
    return cell % (1 << 2 * class) == 0 && inside(corner + corner_of_cell(cell), bounds.coded_size) ? class : -1;
}

// A work-item takes one cell.
void list_blocks(global Choice *choice, local const Ranking *ranking, Bounds bounds, int2 corner, int cell) {
    int class = class_at(ranking, bounds, corner, cell), before = 0;
    for (int earlier = 0; earlier < cell; earlier++) before += class_at(ranking, bounds, corner, earlier) >= 0;
    if (cell == CELLS - 1) choice->blocks = before + (class >= 0);
    if (class < 0) return;
    choice->cells[before] = cell;
    choice->sides[before] = SMALLEST << class;
    for (int rank = 0; rank < CANDIDATES; rank++) {
        choice->candidates[before][rank] = ranking->candidates[class][cell >> 2 * class][rank];
    }
}

LINE_KERNEL partition_units(global const uint *params, uint first, uint first_avif, uint lookup_at, global uint *work,
                            global uint *results) {
    local Shared shared;
    local Ranking ranking;
    global const Planes *planes = planes_of(params, first, get_group_id(1));
    global const Avif *picture = (global const Avif *)(params + first_avif) + get_group_id(1);
    global const Outcome *outcome = outcome_of(results, planes);
    int2 units = units_of(planes);
    int row = get_group_id(0) / units.x;
    if (row >= (outcome->is_translucent ? 2 : 1) * units.y) return;
    bool is_alpha = row >= units.y;
    int2 unit = (int2)((int)get_group_id(0) % units.x, row % units.y), corner = UNIT * unit;
    global const Frame *frame = frame_of(picture, planes, outcome, is_alpha);
    global Choice *choice = choice_of(work, planes, picture, unit, is_alpha);
    global const short *plane = samples_at(work, planes, is_alpha ? planes->alpha : planes->luma);
    Quantiser quantiser = quantiser_for((global const Lookup *)(params + lookup_at), frame, false, choice->index,
                                        choice->error_price);
    Bounds bounds = bounds_around(frame, corner);
    load_source(&shared, 0, plane, planes->padded_width, corner, UNIT);

#pragma unroll 1
    for (int class = 0; class < SIDES; class++) {
        int side = SMALLEST << class, blocks = CELLS / cells_in(side);
        Square own = square_of(corner, side, lane() % blocks);
        load_source_edges(&shared, plane, planes->padded_width, bounds, corner, side);
        for (int item = lane(); item < blocks * RANKED; item += GROUP) {
            ranking.hadamard_costs[item / RANKED][item % RANKED] = 0;
        }
        sync_group();
        if (lane() < blocks) add_dc(corner_of_edge(&shared, lane(), side), bounds, own, side);
        sync_group();
        rank_modes(&shared, &ranking, quantiser, bounds, corner, side, 0, LUMA_MODES);
        sync_group();
        rank_modes(&shared, &ranking, quantiser, bounds, corner, side, LUMA_MODES, RANKED);
        sync_group();
        if (lane() < blocks) {
            pick_candidates(&shared, ranking.hadamard_costs[lane()], quantiser, is_ahead_of_below_left(bounds, own),
                            side, lane());
        }
        sync_group();
        run_trials(&shared, quantiser, side, blocks * CANDIDATES, blocks * CANDIDATES, 0);
        if (lane() < blocks) price_block(&shared, &ranking, bounds, own, class, lane());
        sync_group();
    }
    if (lane() < CELLS) list_blocks(choice, &ranking, bounds, corner, lane());
    end_group();
}
