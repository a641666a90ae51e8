// What every kernel of this pass starts from.

global const Operation *operation_of_group(global const uint *params, uint first) {
    return (global const Operation *)(params + first) + get_group_id(2);
}

int2 size_of(global const Operation *operation) { return (int2)((int)operation->width, (int)operation->height); }

float4 read_pixel(read_only image2d_t image, uint top, int2 at) { return read_imagef(image, EXACT, below(top, at)); }

// The linear light of an 8-bit colour, from a table of the 256 levels.
float3 light_of(read_only image1d_buffer_t to_linear, float3 color) {
    int3 level = convert_int3_rte(color * 255.0f);
    return (float3)(read_imagef(to_linear, level.x).x, read_imagef(to_linear, level.y).x, read_imagef(to_linear, level.z).x);
}
