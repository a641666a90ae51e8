// What every kernel of this pass starts from.

global const Operation *operation_of_group(global const uint *params, uint first) {
    return (global const Operation *)(params + first) + get_group_id(2);
}

int2 size_of(global const Operation *operation) { return (int2)((int)operation->width, (int)operation->height); }

float4 read_pixel(read_only image2d_t image, uint top, int2 at) { return read_imagef(image, EXACT, below(top, at)); }
