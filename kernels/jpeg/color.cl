// Planes to an sRGB picture. One work-item makes one pixel.

// A plane that is coarser than the picture is interpolated between its samples' centres.
float sample_plane(global const uint *work, global const Plane *plane, int2 at) {
    global const uchar *samples = (global const uchar *)(work + plane->samples);
    int stride = plane->blocks_across * plane->block_width;
    if (plane->stretch_x * plane->stretch_y == 1) return samples[at.y * stride + at.x];
    float2 place = (convert_float2(at) + 0.5f) / (float2)((float)plane->stretch_x, (float)plane->stretch_y) - 0.5f;
    int2 last = (int2)((int)plane->width - 1, (int)plane->height - 1), before = convert_int2(floor(place));
    int2 near = clamp(before, (int2)(0), last), far = clamp(before + 1, (int2)(0), last);
    float2 share = place - floor(place);
    float top = mix((float)samples[near.y * stride + near.x], (float)samples[near.y * stride + far.x], share.x);
    float bottom = mix((float)samples[far.y * stride + near.x], (float)samples[far.y * stride + far.x], share.x);
    return mix(top, bottom, share.y);
}

// `profile` holds three tables of 256 linear values, then the 3x3 matrix to linear sRGB, by rows.
float3 through_profile(global const float *profile, float3 levels) {
    int3 level = convert_int3_rte(levels);
    float3 light = (float3)(profile[level.x], profile[256 + level.y], profile[512 + level.z]);
    global const float *matrix = profile + 768;
    return to_srgb((float3)(dot(vload3(0, matrix), light), dot(vload3(1, matrix), light), dot(vload3(2, matrix), light)));
}

PIXEL_KERNEL to_rgb(global const uint *params, uint descriptor, global const uint *work, write_only image2d_t target,
                    int2 size) {
    global const Decode *picture = (global const Decode *)(params + descriptor);
    int2 at = own_pixel();
    if (!inside(at, size)) return;
    work += picture->work;
    float3 levels = sample_plane(work, &picture->planes[0], at);
    if (picture->color_model != MODEL_GREY) {
        levels.y = sample_plane(work, &picture->planes[1], at);
        levels.z = sample_plane(work, &picture->planes[2], at);
    }
    if (picture->color_model == MODEL_YCBCR) {
        float cb = levels.y - 128.0f, cr = levels.z - 128.0f;
        levels = clamp(levels.x + (float3)(1.402f * cr, -0.344136f * cb - 0.714136f * cr, 1.772f * cb), 0.0f, 255.0f);
    }
    global const float *profile = (global const float *)(params + picture->tables + picture->profile);
    float3 pixel = picture->profile ? through_profile(profile, levels) : levels * (1.0f / 255.0f);
    write_levels(target, at, (float4)(pixel, 1.0f));
}
