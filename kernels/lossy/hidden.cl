// Gives clear pixels the colours of the pixels nearby that show. One work-item sums one cell: red, green and blue,
// each times alpha; and alpha.

global float4 *cells_at(global uint *work, global const Planes *planes, uint place) {
    return (global float4 *)(work + planes->work + place);
}

float4 read_levels(read_only image2d_t source, global const Planes *planes, int2 at) {
    return read_imagef(source, EXACT, below(planes->top, at)) * 255.0f + WHOLE_NUMBERS - WHOLE_NUMBERS;
}

PIXEL_KERNEL sum_fine_cells(global const uint *params, uint first, global uint *work, global uint *results,
                            read_only image2d_t source) {
    global const Planes *planes = planes_of(params, first, get_group_id(2));
    int2 cell = own_pixel(), cells = in_cells(size_of(planes), FINE_CELL);
    if (!planes->has_alpha || !inside(cell, cells)) return;
    int2 end = min((cell + 1) * FINE_CELL, size_of(planes));
    float4 sums = 0.0f;
    bool is_translucent = false;
    for (int y = cell.y * FINE_CELL; y < end.y; y++) {
        for (int x = cell.x * FINE_CELL; x < end.x; x++) {
            float4 pixel = read_levels(source, planes, (int2)(x, y));
            sums += premultiplied(pixel);
            is_translucent |= pixel.w < 254.5f;
        }
    }
    cells_at(work, planes, planes->fine_cells)[cell.y * cells.x + cell.x] = sums;
    if (is_translucent) atomic_or(&outcome_of(results, planes)->is_translucent, 1);
}

PIXEL_KERNEL sum_coarse_cells(global const uint *params, uint first, global uint *work) {
    global const Planes *planes = planes_of(params, first, get_group_id(2));
    int2 cell = own_pixel(), cells = in_cells(size_of(planes), COARSE_CELL);
    if (!planes->has_alpha || !inside(cell, cells)) return;
    global const float4 *fine = cells_at(work, planes, planes->fine_cells);
    int ratio = COARSE_CELL / FINE_CELL;
    int2 fine_cells = in_cells(size_of(planes), FINE_CELL), end = min((cell + 1) * ratio, fine_cells);
    float4 sums = 0.0f;
    for (int y = cell.y * ratio; y < end.y; y++) {
        for (int x = cell.x * ratio; x < end.x; x++) sums += fine[y * fine_cells.x + x];
    }
    cells_at(work, planes, planes->coarse_cells)[cell.y * cells.x + cell.x] = sums;
}

// A bilinear blend of the four cells around a pixel.
float4 between_cells(global const float4 *sums, int2 size, int side, int2 at) {
    int2 cells = in_cells(size, side), shifted = at + side / 2;
    int2 before = max(shifted / side - 1, (int2)(0)), after = min(shifted / side, cells - 1);
    float2 share = (convert_float2(shifted % side) + 0.5f) / (float)side;
    float4 upper = mix(sums[before.y * cells.x + before.x], sums[before.y * cells.x + after.x], share.x);
    float4 lower = mix(sums[after.y * cells.x + before.x], sums[after.y * cells.x + after.x], share.x);
    return mix(upper, lower, share.y);
}

float3 color_around(global uint *work, global const Planes *planes, int2 at) {
    // A trace of grey decides where nothing shows.
    float4 sums = (float4)(128e-9f, 128e-9f, 128e-9f, 1e-9f);
    sums += between_cells(cells_at(work, planes, planes->fine_cells), size_of(planes), FINE_CELL, at);
    global const float4 *coarse = cells_at(work, planes, planes->coarse_cells);
    sums += COARSE_WEIGHT * between_cells(coarse, size_of(planes), COARSE_CELL, at);
    return sums.xyz / sums.w;
}
