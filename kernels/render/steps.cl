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

float luma_of(float3 color) { return dot(color, (float3)(0.2126f, 0.7152f, 0.0722f)); }

PIXEL_KERNEL grayscale(global const uint *params, uint first, write_only image2d_t target, read_only image2d_t source) {
    global const Operation *operation = operation_of_group(params, first);
    int2 at = own_pixel();
    if (!inside(at, size_of(operation))) return;
    float4 pixel = read_pixel(source, operation->source_top, at);
    write_levels(target, below(operation->target_top, at), (float4)((float3)(luma_of(pixel.xyz)), pixel.w));
}

// CSS's brightness, contrast and saturation, each of whose outcomes is clamped.
PIXEL_KERNEL adjust(global const uint *params, uint first, write_only image2d_t target, read_only image2d_t source) {
    global const Operation *operation = operation_of_group(params, first);
    int2 at = own_pixel();
    if (!inside(at, size_of(operation))) return;
    float4 pixel = read_pixel(source, operation->source_top, at);
    float3 color = fmin(pixel.xyz * operation->brightness, 1.0f);
    color = clamp(0.5f + operation->contrast * (color - 0.5f), 0.0f, 1.0f);
    float grey = luma_of(color);
    color = clamp(grey + operation->saturation * (color - grey), 0.0f, 1.0f);
    write_levels(target, below(operation->target_top, at), (float4)(color, pixel.w));
}

// A matrix on the coded values, and a share of the colour's intensity.
PIXEL_KERNEL tone(global const uint *params, uint first, write_only image2d_t target, read_only image2d_t source) {
    global const Operation *operation = operation_of_group(params, first);
    int2 at = own_pixel();
    if (!inside(at, size_of(operation))) return;
    float4 pixel = read_pixel(source, operation->source_top, at);
    float4 color = (float4)(pixel.xyz, 1.0f);
    global const float *rows = operation->recoloring;
    float3 mixed = (float3)(dot(vload4(0, rows), color), dot(vload4(1, rows), color), dot(vload4(2, rows), color));
    float intensity = sqrt(dot(pixel.xyz * pixel.xyz, (float3)(0.299f, 0.587f, 0.114f)));
    mixed = clamp(mixed + operation->amount * intensity, 0.0f, 1.0f);
    write_levels(target, below(operation->target_top, at), (float4)(mixed, pixel.w));
}

// A matrix on linear light.
PIXEL_KERNEL recolor(global const uint *params, uint first, write_only image2d_t target, read_only image2d_t source,
                     read_only image1d_buffer_t to_linear) {
    global const Operation *operation = operation_of_group(params, first);
    int2 at = own_pixel();
    if (!inside(at, size_of(operation))) return;
    float4 pixel = read_pixel(source, operation->source_top, at);
    float4 light = (float4)(light_of(to_linear, pixel.xyz), 1.0f);
    global const float *rows = operation->recoloring;
    float3 mixed = (float3)(dot(vload4(0, rows), light), dot(vload4(1, rows), light), dot(vload4(2, rows), light));
    write_levels(target, below(operation->target_top, at), (float4)(to_srgb(mixed), pixel.w));
}

PIXEL_KERNEL round_corners(global const uint *params, uint first, write_only image2d_t target,
                           read_only image2d_t source) {
    global const Operation *operation = operation_of_group(params, first);
    int2 at = own_pixel(), size = size_of(operation);
    if (!inside(at, size)) return;
    float4 pixel = read_pixel(source, operation->source_top, at);
    float radius = operation->amount;
    // How far the pixel's middle lies beyond the centre of the nearest corner's circle.
    float2 beyond = radius - (convert_float2(min(at, size - 1 - at)) + 0.5f);
    if (beyond.x > 0.0f && beyond.y > 0.0f) {
        pixel.w *= clamp(radius - sqrt(dot(beyond, beyond)) + 0.5f, 0.0f, 1.0f);
        if (pixel.w < 0.5f / 255.0f) pixel = (float4)(0.0f);
    }
    write_levels(target, below(operation->target_top, at), pixel);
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
        if (operation->hides_background) pixel = (float4)(0.0f);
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
    // Before the first copy, the remainder is not used.
    int2 offset = at - place.xy, on_mark = offset % as_int2(vload2(0, operation->period));
    int2 end = as_int2(vload2(0, operation->end));
    if (offset.x >= 0 && offset.y >= 0 && inside(on_mark, place.zw) && inside(at, end)) {
        float4 top = read_pixel(mark, operation->second_top, on_mark);
        if (operation->erases) {
            pixel = straight((1.0f - top.w) * premultiplied(pixel));
        } else {
            pixel = covered(pixel, top, operation->amount);
        }
    }
    write_levels(target, below(operation->target_top, at), pixel);
}
