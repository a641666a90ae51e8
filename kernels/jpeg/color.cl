// Planes to an RGB picture. One work-item makes a column of ROWS_AN_ITEM pixels.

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

PIXEL_KERNEL to_rgb(global const uint *restrict params, uint descriptor, global const uint *restrict work,
                    write_only image2d_t target, int2 size) {
    global const Decode *picture = (global const Decode *)(params + descriptor);
    int2 at = own_pixel() * (int2)(1, ROWS_AN_ITEM);
    if (!inside(at, size)) return;
    work += picture->work;
    uint model = picture->color_model;
    float columns[3][ROWS_AN_ITEM];
#pragma unroll
    for (uint plane = 0; plane < 3; plane++) {
        read_column(work, &picture->planes[model == MODEL_GREY ? 0 : plane], at, size.y - 1, columns[plane]);
    }
#pragma unroll
    for (int row = 0; row < ROWS_AN_ITEM; row++) {
        float3 levels = (float3)(columns[0][row], columns[1][row], columns[2][row]);
        if (model == MODEL_YCBCR) {
            float cb = levels.y - 128.0f, cr = levels.z - 128.0f;
            levels = clamp(levels.x + (float3)(1.402f * cr, -0.344136f * cb - 0.714136f * cr, 1.772f * cb), 0.0f, 255.0f);
        }
        if (at.y + row < size.y) write_levels(target, at + (int2)(0, row), (float4)(levels * (1.0f / 255.0f), 1.0f));
    }
}
