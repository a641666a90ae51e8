// Scaling and other separable filters. One work-item makes one pixel, unless a kernel says otherwise.
// Images are larger than their pictures and hold others, so every read is clamped to the picture.

constant sampler_t BLENDING = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;

// Copies a picture into half floats, in linear light if asked, with alpha premultiplied.
PIXEL_KERNEL prepare(global const uint *params, uint first, write_only image2d_t target, read_only image2d_t source,
                     read_only image1d_buffer_t to_linear) {
    global const Operation *operation = operation_of_group(params, first);
    int2 at = own_pixel();
    if (!inside(at, size_of(operation))) return;
    Finish how = operation->finish;
    float4 pixel = read_pixel(source, operation->source_top, at);
    if (how.linear && how.profile != NO_PROFILE) {
        pixel.xyz = through_profile(params, how.profile, pixel.xyz);
    } else if (how.linear) {
        pixel.xyz = light_of(to_linear, pixel.xyz);
    }
    write_imagef(target, below(operation->target_top, at), premultiplied(pixel));
}

// Undoes `prepare`, and applies the profile now that there are fewer pixels.
float4 finished(global const uint *params, Finish how, float4 pixel) {
    pixel = how.alpha ? straight(pixel) : (float4)(pixel.xyz, 1.0f);
    if (!how.linear && how.profile != NO_PROFILE) pixel.xyz = through_profile(params, how.profile, pixel.xyz);
    if (how.linear || how.profile != NO_PROFILE) pixel.xyz = to_srgb(pixel.xyz);
    return pixel;
}

// Where the turn puts a pixel of a picture of `size`.
int2 turned(Finish how, int2 size, int2 at) {
    if (how.transpose) {
        at = at.yx;
        size = size.yx;
    }
    if (how.mirror_x) at.x = size.x - 1 - at.x;
    if (how.mirror_y) at.y = size.y - 1 - at.y;
    return at;
}

// Filters along `axis`, from `origin`.
Bundle filter_bundle(read_only image2d_t source, global const uint *params, Filter filter, uint bundle, int2 origin,
                     int2 axis) {
    Bundle sums = begin_bundle(params, filter, bundle);
#pragma unroll 4
    for (uint tap = 0; tap < filter.reach; tap++) {
        add_tap(&sums, read_imagef(source, EXACT, origin + pixel_of_tap(&sums, filter, tap) * axis));
    }
    return sums;
}

// The first pass, over the source's columns from `left`. One work-item makes a bundle of one column.
PIXEL_KERNEL convolve_down(global const uint *restrict params, uint first, write_only image2d_t target,
                           read_only image2d_t source) {
    global const Operation *operation = operation_of_group(params, first);
    int x = get_global_id(0), bundle = get_global_id(1), top = bundle * BUNDLE;
    int2 size = size_of(operation);
    if (!inside((int2)(x, top), size)) return;
    int2 origin = below(operation->source_top, (int2)(x + (int)operation->left, 0));
    uint target_top = operation->target_top;
    Bundle sums = filter_bundle(source, params, operation->filter, bundle, origin, (int2)(0, 1));
#pragma unroll
    for (int i = 0; i < BUNDLE; i++) {
        if (top + i < size.y) write_imagef(target, below(target_top, (int2)(x, top + i)), sums.of[i]);
    }
}

// The second pass, over what the first made of the columns from `filter.first`. One work-item makes a bundle of a row.
PIXEL_KERNEL convolve_across(global const uint *restrict params, uint first, write_only image2d_t target,
                             read_only image2d_t source) {
    global const Operation *operation = operation_of_group(params, first);
    int y = get_global_id(0), bundle = get_global_id(1), left = bundle * BUNDLE;
    int2 size = size_of(operation);
    if (!inside((int2)(left, y), size)) return;
    Filter filter = operation->filter;
    Finish how = operation->finish;
    int2 origin = below(operation->source_top, (int2)(-(int)filter.first, y));
    uint target_top = operation->target_top;
    Bundle sums = filter_bundle(source, params, filter, bundle, origin, (int2)(1, 0));
#pragma unroll
    for (int i = 0; i < BUNDLE; i++) {
        int2 at = below(target_top, turned(how, size, (int2)(left + i, y)));
        if (left + i < size.x) write_levels(target, at, finished(params, how, sums.of[i]));
    }
}

// One tap of the hardware's linear filter, in a picture whose `last` pixel is given. OpenCL leaves that filter's precision
// open, so even a weight of 0 could let in what lies beside the picture: at its far edges, exact reads are mixed instead.
float4 blended(read_only image2d_t source, float2 place, int2 last) {
    if (place.x < last.x && place.y < last.y) return read_imagef(source, BLENDING, place);
    float2 before = floor(place - 0.5f), share = place - 0.5f - before;
    int2 near = min(convert_int2(before), last), far = min(near + 1, last);
    float4 top = mix(read_imagef(source, EXACT, near), read_imagef(source, EXACT, (int2)(far.x, near.y)), share.x);
    float4 bottom = mix(read_imagef(source, EXACT, (int2)(near.x, far.y)), read_imagef(source, EXACT, far), share.x);
    return mix(top, bottom, share.y);
}

// The source has an image to itself: further down in one, a place would have fewer bits for its fraction.
PIXEL_KERNEL sample_linear(global const uint *params, uint first, write_only image2d_t target,
                           read_only image2d_t source) {
    global const Operation *operation = operation_of_group(params, first);
    int2 at = own_pixel(), size = size_of(operation);
    if (!inside(at, size)) return;
    Finish how = operation->finish;
    float4 window = vload4(0, operation->window), centres = vload4(0, operation->centres);
    float2 centre = clamp(window.xy + (convert_float2(at) + 0.5f) * window.zw, centres.xy, centres.zw);
    float4 pixel = blended(source, centre, convert_int2(centres.zw));
    write_levels(target, below(operation->target_top, turned(how, size, at)), finished(params, how, pixel));
}

// The mean of each 2x2 of an opaque picture: what decoding it at half its size would give.
PIXEL_KERNEL halve(global const uint *params, uint first, write_only image2d_t target, read_only image2d_t source) {
    global const Operation *operation = operation_of_group(params, first);
    int2 at = own_pixel(), size = size_of(operation);
    if (!inside(2 * at, size)) return;
    float2 corner = convert_float2(below(operation->source_top, 2 * at + 1));
    float4 mean = blended(source, corner, below(operation->source_top, size - 1));
    write_levels(target, below(operation->target_top, at), mean);
}
