// The steps after scaling, on 8-bit pictures with straight alpha. One work-item makes one pixel.

PIXEL_KERNEL sharpen(read_only image2d_t source, read_only image2d_t blurred, write_only image2d_t target, int2 size,
                     float amount) {
    int2 at = own_pixel();
    if (!inside(at, size)) return;
    float4 pixel = read_imagef(source, EXACT, at);
    pixel.xyz += amount * (pixel.xyz - read_imagef(blurred, EXACT, at).xyz);
    write_levels(target, at, pixel);
}

PIXEL_KERNEL grayscale(read_only image2d_t source, write_only image2d_t target, int2 size) {
    int2 at = own_pixel();
    if (!inside(at, size)) return;
    float4 pixel = read_imagef(source, EXACT, at);
    write_levels(target, at, (float4)((float3)(dot(pixel.xyz, (float3)(0.2126f, 0.7152f, 0.0722f))), pixel.w));
}

// `under`, with the pixel of `top` that falls on it laid over it. `place` is the corner and size of `top`.
float4 covered(float4 under, int2 at, read_only image2d_t top, int4 place, float opacity) {
    if (!inside(at - place.xy, place.zw)) return under;
    float4 over = opacity * premultiplied(read_imagef(top, EXACT, at - place.xy));
    return straight(over + (1.0f - over.w) * premultiplied(under));
}

PIXEL_KERNEL extend(read_only image2d_t source, write_only image2d_t target, int2 size, int4 place,
                    float4 background) {
    int2 at = own_pixel();
    if (!inside(at, size)) return;
    write_levels(target, at, covered(background, at, source, place, 1.0f));
}

PIXEL_KERNEL overlay(read_only image2d_t source, read_only image2d_t mark, write_only image2d_t target, int2 size,
                     int4 place, float opacity) {
    int2 at = own_pixel();
    if (!inside(at, size)) return;
    write_levels(target, at, covered(read_imagef(source, EXACT, at), at, mark, place, opacity));
}
