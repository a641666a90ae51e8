// Measures how busy each part of a picture is. One work-item takes one cell.

bool cell_shows(global const short *alpha, int2 size, int2 corner) {
    int2 start = max(corner - HIDDEN_MARGIN, (int2)(0)), end = min(corner + CELL + HIDDEN_MARGIN, size);
    for (int y = start.y; y < end.y; y++) {
        for (int x = start.x; x < end.x; x++) {
            if (alpha[y * size.x + x] != 0) return true;
        }
    }
    return false;
}

float activity_of_cell(global const short *luma, int stride) {
    int sum = 0, squares = 0;
    for (int y = 0; y < CELL; y++) {
        for (int x = 0; x < CELL; x++) {
            int sample = luma[y * stride + x];
            sum += sample;
            squares += sample * sample;
        }
    }
    float mean = (float)sum / (CELL * CELL);
    float variance = ((float)squares / (CELL * CELL) - mean * mean) / (SOURCE_SCALE * SOURCE_SCALE);
    return log2(variance + CALM_VARIANCE);
}

LINE_KERNEL measure_activity(global const uint *params, uint first, global uint *work) {
    global const Planes *planes = planes_of(params, first, get_group_id(1));
    int2 size = padded_size_of(planes), cell = own_place(size.x / CELL), corner = CELL * cell;
    if (!inside(corner, size)) return;
    bool shows = inside(corner, size_of(planes))
                 && (!planes->has_alpha || cell_shows(samples_at(work, planes, planes->alpha), size, corner));
    global const short *luma = samples_at(work, planes, planes->luma) + corner.y * size.x + corner.x;
    global float *cells = (global float *)(work + planes->work + planes->activity);
    cells[cell.y * (size.x / CELL) + cell.x] = shows ? activity_of_cell(luma, size.x) : HIDDEN;
}
