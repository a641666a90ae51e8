// What the kernels of both lossy encoders know of a picture's planes. They are the twins of src/codec/lossy/.
//
// `min`, `max` and `clamp` get vectors for all their arguments if those are integers. Oclgrind 21.10 misreads a scalar.

global const Planes *planes_of(global const uint *params, uint first, uint picture) {
    return (global const Planes *)(params + first) + picture;
}

global Outcome *outcome_of(global uint *results, global const Planes *planes) {
    return (global Outcome *)(results + planes->result);
}

global short *samples_at(global uint *work, global const Planes *planes, uint place) {
    return (global short *)(work + planes->work + place);
}

global uchar *pixels_at(global uint *work, global const Planes *planes, uint place) {
    return (global uchar *)(work + planes->work + place);
}

// Where a search lists one part of the stream.
global uint *slot_of(global uint *work, global const Planes *planes, uint part) {
    return work + planes->work + planes->slots + part * planes->slot_words;
}

void set_length(global uint *work, global const Planes *planes, uint part, uint words) {
    work[planes->work + planes->lengths + part] = words;
}

int2 size_of(global const Planes *planes) { return (int2)((int)planes->width, (int)planes->height); }

int2 padded_size_of(global const Planes *planes) {
    return (int2)((int)planes->padded_width, (int)planes->padded_height);
}

int2 in_cells(int2 size, int side) { return (size + side - 1) / side; }

// Where a work-item of a line is, in rows of this width.
int2 own_place(int width) { return (int2)((int)get_global_id(0) % width, (int)get_global_id(0) / width); }

// Known once `halve_chroma` has counted the coloured edges.
bool keeps_all_chroma(global const Planes *planes, global const Outcome *outcome) {
    return (int)outcome->colored_edges > planes->most_colored_edges;
}

// GPUs add several times faster than they convert. These serve within 4 million of zero.
#define SMALL_TO_FLOAT(values, width) (as_float##width((values) + as_int(WHOLE_NUMBERS)) - WHOLE_NUMBERS)
#define NEAREST_INT(values, width) (as_int##width((values) + WHOLE_NUMBERS) - as_int(WHOLE_NUMBERS))

// Exact at powers of two, and straight between them.
#define ROUGH_LOG2(values, width) (SMALL_TO_FLOAT((as_int##width(values) - as_int(1.0f)) >> 8, width) * 0x1p-15f)

// The mean over what can be seen of a square of pixels, or HIDDEN if nothing can.
float activity_of_square(global uint *work, global const Planes *planes, int2 corner, int side) {
    global const float *cells = (global const float *)(work + planes->work + planes->activity);
    int2 all = padded_size_of(planes) / CELL, end = min((corner + side) / CELL, all);
    float sum = 0.0f, count = 0.0f;
    for (int row = corner.y / CELL; row < end.y; row++) {
        for (int column = corner.x / CELL; column < end.x; column++) {
            float activity = cells[row * all.x + column];
            sum += activity == HIDDEN ? 0.0f : activity;
            count += activity == HIDDEN ? 0.0f : 1.0f;
        }
    }
    return count > 0.0f ? sum / count : HIDDEN;
}

float step_factor(float activity) { return exp2(STEP_POWER * (activity - USUAL_ACTIVITY)); }

// The column and row of one square on a diagonal of a wavefront, where column + 2 * row = diagonal. It may be outside.
int2 on_diagonal(int diagonal, int columns, int which) {
    int row = max(diagonal - columns + 2, 0) / 2 + which;
    return (int2)(diagonal - 2 * row, row);
}
