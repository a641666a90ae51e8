// Planes to an RGB picture. One work-item makes a column of ROWS_AN_ITEM pixels.

global const Decode *decode_of_layer(global const uint *params, uint first) {
    return (global const Decode *)(params + first) + get_group_id(2);
}

int2 target_size(global const Decode *picture) { return (int2)((int)picture->target_width, (int)picture->target_height); }

// A plane that is coarser than the picture is interpolated between its samples' centres.
float interpolate(global const uchar *samples, int stride, global const Plane *plane, int2 at) {
    float2 place = (convert_float2(at) + 0.5f) / (float2)((float)plane->stretch_x, (float)plane->stretch_y) - 0.5f;
    int2 last = (int2)((int)plane->width - 1, (int)plane->height - 1), before = convert_int2(floor(place));
    int2 near = clamp(before, (int2)(0), last), far = clamp(before + 1, (int2)(0), last);
    float2 share = place - floor(place);
    float top = mix((float)samples[near.y * stride + near.x], (float)samples[near.y * stride + far.x], share.x);
    float bottom = mix((float)samples[far.y * stride + near.x], (float)samples[far.y * stride + far.x], share.x);
    return mix(top, bottom, share.y);
}

// Rows past the picture's last repeat it.
void read_column(global const uint *work, global const Plane *plane, int2 at, int last_row, float *column) {
    global const uchar *samples = (global const uchar *)(work + plane->samples);
    int stride = plane->blocks_across * plane->block_width;
    if (plane->stretch_x * plane->stretch_y == 1) {
#pragma unroll
        for (int row = 0; row < ROWS_AN_ITEM; row++) column[row] = samples[min(at.y + row, last_row) * stride + at.x];
    } else {
#pragma unroll
        for (int row = 0; row < ROWS_AN_ITEM; row++) column[row] = interpolate(samples, stride, plane, at + (int2)(0, row));
    }
}

// From levels to 0..1, as JFIF defines it.
float3 from_ycbcr(float3 levels) {
    const float3 of_cb = (float3)(0.0f, -0.344136f, 1.772f) / 255.0f, of_cr = (float3)(1.402f, -0.714136f, 0.0f) / 255.0f;
    float3 color = levels.x * (1.0f / 255.0f) - 128.0f * (of_cb + of_cr);
    color.yz += levels.y * of_cb.yz;
    color.xy += levels.z * of_cr.xy;
    return clamp(color, 0.0f, 1.0f);
}

PIXEL_KERNEL to_rgb(global const uint *restrict params, uint first, global const uint *restrict work,
                    write_only image2d_t target) {
    global const Decode *picture = decode_of_layer(params, first);
    int2 at = own_pixel() * (int2)(1, ROWS_AN_ITEM), size = target_size(picture);
    if (!inside(at, size)) return;
    work += picture->work;
    uint model = picture->color_model, target_top = picture->target_top;
    float columns[3][ROWS_AN_ITEM];
#pragma unroll
    for (uint plane = 0; plane < 3; plane++) {
        read_column(work, &picture->planes[model == MODEL_GREY ? 0 : plane], at, size.y - 1, columns[plane]);
    }
#pragma unroll
    for (int row = 0; row < ROWS_AN_ITEM; row++) {
        float3 levels = (float3)(columns[0][row], columns[1][row], columns[2][row]);
        float3 color = model == MODEL_YCBCR ? from_ycbcr(levels) : levels * (1.0f / 255.0f);
        if (at.y + row < size.y) write_levels(target, below(target_top + row, at), (float4)(color, 1.0f));
    }
}

// `to_rgb` and `convolve_down` in one, for YCbCr planes at the picture's size that serve a single result.
// It spares writing and reading the largest image of a thumbnail's making.
PIXEL_KERNEL convolve_planes(global const uint *restrict params, uint first, global const uint *restrict work,
                             write_only image2d_t target) {
    global const Decode *picture = decode_of_layer(params, first);
    int x = get_global_id(0), bundle = get_global_id(1), top = bundle * BUNDLE;
    int2 size = target_size(picture);
    if (!inside((int2)(x, top), size)) return;
    Filter filter = picture->filter;
    uint target_top = picture->target_top;
    global const uchar *planes = (global const uchar *)(work + picture->work) + x + picture->left;
    uint3 starts = 4 * (uint3)(picture->planes[0].samples, picture->planes[1].samples, picture->planes[2].samples);
    // The three planes are padded to the same whole MCUs.
    uint stride = picture->planes[0].blocks_across * picture->planes[0].block_width;
    Bundle sums = begin_bundle(params, filter, bundle);
#pragma unroll 4
    for (uint tap = 0; tap < filter.reach; tap++) {
        uint3 at = starts + pixel_of_tap(&sums, filter, tap) * stride;
        add_tap(&sums, (float4)(from_ycbcr((float3)((float)planes[at.x], (float)planes[at.y], (float)planes[at.z])), 0.0f));
    }
#pragma unroll
    for (int i = 0; i < BUNDLE; i++) {
        if (top + i < size.y) write_imagef(target, below(target_top, (int2)(x, top + i)), (float4)(sums.of[i].xyz, 1.0f));
    }
}
