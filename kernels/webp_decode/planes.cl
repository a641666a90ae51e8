// A lossy WebP's planes to pixels. One work-item makes one pixel.

// Chroma's samples lie between the pixels, so each pixel blends the four that are nearest.
float doubled(global const uchar *plane, int2 size, int2 at) {
    int2 near = at / 2, far = clamp(near + 2 * (at & 1) - 1, (int2)(0), size - 1);
    global const uchar *near_row = plane + near.y * size.x, *far_row = plane + far.y * size.x;
    return (9 * near_row[near.x] + 3 * (near_row[far.x] + far_row[near.x]) + far_row[far.x] + 8) >> 4;
}

PIXEL_KERNEL yuv_to_pixels(global const uint *params, uint first, global const uint *work, write_only image2d_t target) {
    global const Yuv *picture = (global const Yuv *)(params + first) + get_group_id(2);
    int2 at = own_pixel(), size = (int2)((int)picture->width, (int)picture->height), halved = (size + 1) / 2;
    if (!inside(at, size)) return;
    global const uchar *luma = (global const uchar *)(work + picture->work), *u = luma + size.x * size.y;
    global const uchar *v = u + halved.x * halved.y, *alpha = v + halved.x * halved.y;
    int index = at.y * size.x + at.x;
    // BT.601, in the television range.
    float3 color = (luma[index] - 16.0f) * (1.0f / 219.0f);
    color += (doubled(u, halved, at) - 128.0f) * (float3)(0.0f, -0.344136f, 1.772f) * (1.0f / 224.0f);
    color += (doubled(v, halved, at) - 128.0f) * (float3)(1.402f, -0.714136f, 0.0f) * (1.0f / 224.0f);
    color = clamp(color, 0.0f, 1.0f);
    if (picture->profile != NO_PROFILE) color = to_srgb(through_profile(params, picture->profile, color));
    float cover = picture->has_alpha ? alpha[index] * (1.0f / 255.0f) : 1.0f;
    write_levels(target, below(picture->target_top, at), (float4)(color, cover));
}
