// The steps after scaling, on 8-bit pictures with straight alpha. One work-item makes one pixel.

PIXEL_KERNEL sharpen(global const uint *params, uint first, write_only image2d_t target, read_only image2d_t source,
                     read_only image2d_t blurred) {
    global const Operation *operation = operation_of_group(params, first);
    int2 at = own_pixel();
    if (!inside(at, size_of(operation))) return;
    float4 pixel = read_pixel(source, operation->source_top, at);
    pixel.xyz += operation->amount * (pixel.xyz - read_pixel(blurred, operation->second_top, at).xyz);
    write_levels(target, below(operation->target_top, at), pixel);
}

PIXEL_KERNEL grayscale(global const uint *params, uint first, write_only image2d_t target, read_only image2d_t source) {
    global const Operation *operation = operation_of_group(params, first);
    int2 at = own_pixel();
    if (!inside(at, size_of(operation))) return;
    float4 pixel = read_pixel(source, operation->source_top, at);
    float luma = dot(pixel.xyz, (float3)(0.2126f, 0.7152f, 0.0722f));
    write_levels(target, below(operation->target_top, at), (float4)((float3)(luma), pixel.w));
}

// `under`, with `top` laid over it.
float4 covered(float4 under, float4 top, float opacity) {
    float4 over = opacity * premultiplied(top);
    return straight(over + (1.0f - over.w) * premultiplied(under));
}

PIXEL_KERNEL extend(global const uint *params, uint first, write_only image2d_t target, read_only image2d_t source) {
    global const Operation *operation = operation_of_group(params, first);
    int2 at = own_pixel();
    if (!inside(at, size_of(operation))) return;
    int4 place = as_int4(vload4(0, operation->place));
    float4 pixel = vload4(0, operation->background);
    if (inside(at - place.xy, place.zw)) {
        pixel = covered(pixel, read_pixel(source, operation->source_top, at - place.xy), 1.0f);
    }
    write_levels(target, below(operation->target_top, at), pixel);
}

PIXEL_KERNEL overlay(global const uint *params, uint first, write_only image2d_t target, read_only image2d_t source,
                     read_only image2d_t mark) {
    global const Operation *operation = operation_of_group(params, first);
    int2 at = own_pixel();
    if (!inside(at, size_of(operation))) return;
    int4 place = as_int4(vload4(0, operation->place));
    float4 pixel = read_pixel(source, operation->source_top, at);
    if (inside(at - place.xy, place.zw)) {
        pixel = covered(pixel, read_pixel(mark, operation->second_top, at - place.xy), operation->amount);
    }
    write_levels(target, below(operation->target_top, at), pixel);
}
