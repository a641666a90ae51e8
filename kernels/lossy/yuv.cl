// Turns pixels into the planes that an encoder aims at, padded by repeating their edges. One work-item makes one
// sample.

#define GREY 128.0f
#define BLUE_SPAN (2.0f * (1.0f - LUMA_WEIGHTS[2]))
#define RED_SPAN (2.0f * (1.0f - LUMA_WEIGHTS[0]))

short as_sample(float level) { return convert_short_rte(clamp(level, 0.0f, 255.0f) * SOURCE_SCALE); }

float as_level(short sample) { return sample * (1.0f / SOURCE_SCALE); }

// U and V, of the planes at `places`. A place outside them takes the nearest inside.
float2 chroma_at(global uint *work, global const Planes *planes, global const uint *places, int2 size, int2 at) {
    at = clamp(at, (int2)(0), size - 1);
    int index = at.y * size.x + at.x;
    return (float2)(as_level(samples_at(work, planes, places[0])[index]),
                    as_level(samples_at(work, planes, places[1])[index]));
}

PIXEL_KERNEL convert_pixels(global const uint *params, uint first, global uint *work, read_only image2d_t source) {
    global const Planes *planes = planes_of(params, first, get_group_id(2));
    int2 at = own_pixel(), nearest = min(at, size_of(planes) - 1);
    if (!inside(at, padded_size_of(planes))) return;
    int index = at.y * planes->padded_width + at.x;
    float4 pixel = read_levels(source, planes, nearest);
    if (planes->has_alpha) {
        samples_at(work, planes, planes->alpha)[index] = as_sample(pixel.w);
        if (pixel.w < 0.5f) pixel.xyz = color_around(work, planes, nearest);
    }
    ColorRange range = planes->range;
    float luma = dot(vload3(0, LUMA_WEIGHTS), pixel.xyz);
    samples_at(work, planes, planes->luma)[index] = as_sample(range.black + range.luma_gain * luma);
    samples_at(work, planes, planes->full_chroma[0])[index] =
        as_sample(GREY + (pixel.z - luma) * range.chroma_gain / BLUE_SPAN);
    samples_at(work, planes, planes->full_chroma[1])[index] =
        as_sample(GREY + (pixel.x - luma) * range.chroma_gain / RED_SPAN);
}

// It also counts the squares of four pixels that lie on a coloured edge.
LINE_KERNEL halve_chroma(global const uint *params, uint first, global uint *work, global uint *results) {
    global const Planes *planes = planes_of(params, first, get_group_id(1));
    int2 size = padded_size_of(planes), at = own_place(size.x / 2);
    if (!inside(at, size / 2)) return;
    // Of the square's U and V, and of those of the square one pixel up and to the left.
    float4 sums = 0.0f, squares = 0.0f;
    float2 halved = 0.0f;
    for (int y = -1; y <= 2; y++) {
        for (int x = -1; x <= 2; x++) {
            float2 chroma = chroma_at(work, planes, planes->full_chroma, size, 2 * at + (int2)(x, y)) - GREY;
            bool is_inner_x = x == 0 || x == 1, is_inner_y = y == 0 || y == 1;
            halved += chroma * (is_inner_x ? 0.5f + OUTER_TAP : -OUTER_TAP)
                * (is_inner_y ? 0.5f + OUTER_TAP : -OUTER_TAP);
            float4 counted = (float4)(is_inner_x && is_inner_y ? chroma : 0.0f, x <= 0 && y <= 0 ? chroma : 0.0f);
            sums += counted;
            squares += counted * counted;
        }
    }
    int index = at.y * (size.x / 2) + at.x;
    samples_at(work, planes, planes->half_chroma[0])[index] = as_sample(GREY + halved.x);
    samples_at(work, planes, planes->half_chroma[1])[index] = as_sample(GREY + halved.y);
    float4 variances = squares / 4.0f - sums * sums / 16.0f;
    if (fmax(variances.s0 + variances.s1, variances.s2 + variances.s3) > EDGE_VARIANCE
        && inside(2 * at, size_of(planes))) {
        atomic_inc(&outcome_of(results, planes)->colored_edges);
    }
}

// Of the colour that a decoder makes of these levels.
float brightness(ColorRange range, float luma, float2 chroma) {
    float2 more = (chroma - GREY) * (float2)(BLUE_SPAN, RED_SPAN) / range.chroma_gain;
    float less_green = (LUMA_WEIGHTS[0] * more.y + LUMA_WEIGHTS[2] * more.x) / LUMA_WEIGHTS[1];
    float3 color = clamp((luma - range.black) / range.luma_gain + (float3)(more.y, -less_green, more.x), 0.0f, 255.0f);
    return sqrt(dot(vload3(0, LIGHT_WEIGHTS), color * color));
}

// Gives each pixel back the brightness that it has lost with its chroma.
LINE_KERNEL correct_luma(global const uint *params, uint first, global uint *work, global uint *results) {
    global const Planes *planes = planes_of(params, first, get_group_id(1));
    int2 size = padded_size_of(planes), at = own_place(size.x);
    if (!inside(at, size) || keeps_all_chroma(planes, outcome_of(results, planes))) return;
    int2 near = at / 2, far = near + 2 * (at & 1) - 1;
    float2 shown = 9.0f / 16.0f * chroma_at(work, planes, planes->half_chroma, size / 2, near)
                   + 3.0f / 16.0f * chroma_at(work, planes, planes->half_chroma, size / 2, (int2)(far.x, near.y))
                   + 3.0f / 16.0f * chroma_at(work, planes, planes->half_chroma, size / 2, (int2)(near.x, far.y))
                   + 1.0f / 16.0f * chroma_at(work, planes, planes->half_chroma, size / 2, far);
    global short *sample = samples_at(work, planes, planes->luma) + at.y * size.x + at.x;
    ColorRange range = planes->range;
    float luma = as_level(*sample);
    float wanted = brightness(range, luma, chroma_at(work, planes, planes->full_chroma, size, at));
    for (int round = 0; round < LUMA_CORRECTIONS; round++) {
        luma += range.luma_gain * (wanted - brightness(range, luma, shown));
    }
    *sample = as_sample(luma);
}
