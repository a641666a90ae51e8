// Scaling and other separable filters. One work-item makes one pixel.
// Pooled images are larger than their pictures and hold earlier ones, so every read is clamped to the picture.

// Copies a picture into half floats, in linear light if asked, with alpha premultiplied.
PIXEL_KERNEL prepare(read_only image2d_t source, write_only image2d_t target, read_only image1d_buffer_t to_linear,
                     int2 size, uint linear) {
    int2 at = own_pixel();
    if (!inside(at, size)) return;
    float4 pixel = read_imagef(source, EXACT, at);
    if (linear) {
        int3 level = convert_int3_rte(pixel.xyz * 255.0f);
        pixel.x = read_imagef(to_linear, level.x).x;
        pixel.y = read_imagef(to_linear, level.y).x;
        pixel.z = read_imagef(to_linear, level.z).x;
    }
    write_imagef(target, at, premultiplied(pixel));
}

// Undoes `prepare`, and writes the pixel where the turn puts it.
void finish(write_only image2d_t target, Finish how, int2 at, float4 pixel) {
    int2 size = (int2)((int)how.width, (int)how.height);
    pixel = how.alpha ? straight(pixel) : (float4)(pixel.xyz, 1.0f);
    if (how.linear) pixel.xyz = to_srgb(pixel.xyz);
    if (how.transpose) {
        at = at.yx;
        size = size.yx;
    }
    if (how.mirror_x) at.x = size.x - 1 - at.x;
    if (how.mirror_y) at.y = size.y - 1 - at.y;
    write_levels(target, at, pixel);
}

// Result `sample` of a filter that runs along `axis` from `origin`.
float4 filtered(read_only image2d_t source, global const uint *params, Filter filter, uint sample, int2 origin,
                int2 axis) {
    int start = as_int(params[filter.starts + sample]);
    global const uint *weights = params + filter.values + min(sample, filter.columns - 1);
    float4 sum = 0.0f;
#pragma unroll 4
    for (uint tap = 0; tap < filter.taps; tap++) {
        int along = clamp(start + (int)tap, (int)filter.first, (int)filter.end - 1);
        sum += as_float(weights[tap * filter.columns]) * read_imagef(source, EXACT, origin + along * axis);
    }
    return sum;
}

// The first pass, over `size.y` rows of the source from `top`.
PIXEL_KERNEL convolve_across(read_only image2d_t source, write_only image2d_t target, global const uint *params,
                             Filter filter, int2 size, uint top) {
    int2 at = own_pixel();
    if (!inside(at, size)) return;
    write_imagef(target, at, filtered(source, params, filter, at.x, (int2)(0, at.y + (int)top), (int2)(1, 0)));
}

// The second pass, over what the first made of the rows from `filter.first`.
PIXEL_KERNEL convolve_down(read_only image2d_t source, write_only image2d_t target, global const uint *params,
                           Filter filter, Finish how) {
    int2 at = own_pixel();
    if (!inside(at, (int2)((int)how.width, (int)how.height))) return;
    finish(target, how, at, filtered(source, params, filter, at.y, (int2)(at.x, -(int)filter.first), (int2)(0, 1)));
}

// One tap of the hardware's linear filter. `window` is a start and a step; `centres` are the outermost pixel centres.
PIXEL_KERNEL sample_linear(read_only image2d_t source, write_only image2d_t target, float4 window, float4 centres,
                           Finish how) {
    const sampler_t blending = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
    int2 at = own_pixel();
    if (!inside(at, (int2)((int)how.width, (int)how.height))) return;
    float2 centre = clamp(window.xy + (convert_float2(at) + 0.5f) * window.zw, centres.xy, centres.zw);
    finish(target, how, at, read_imagef(source, blending, centre));
}

// The mean of each 2x2 of an opaque picture of `size`: what decoding it at half that size would give.
PIXEL_KERNEL halve(read_only image2d_t source, write_only image2d_t target, int2 size) {
    int2 at = own_pixel(), near = 2 * at, far = min(near + 1, size - 1);
    if (!inside(near, size)) return;
    float4 sum = read_imagef(source, EXACT, near) + read_imagef(source, EXACT, (int2)(far.x, near.y)) +
                 read_imagef(source, EXACT, (int2)(near.x, far.y)) + read_imagef(source, EXACT, far);
    write_levels(target, at, 0.25f * sum);
}
