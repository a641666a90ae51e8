// Helpers for every pass. The host puts the pass's constants and descriptor structs (its layout.rs) before this file.
//
// Three buffers of 32-bit words serve a batch: `params` (descriptors, tables, weights; written by the host),
// `work` (scratch) and `results` (read back). Descriptors hold offsets into them, counted in words.
//
// A launch serves many pictures, whose descriptors stand in a row from word `first` of `params`. The pictures lie one
// below the other in the launch's images, so a descriptor names each picture's top row. What lies around a picture is
// another client's, and no kernel may read it.

// One row of work-groups for each picture of a batch; a group with nothing to do returns at once.
#define LINE_KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
// One layer of tiles for each picture.
#define PIXEL_KERNEL kernel __attribute__((reqd_work_group_size(TILE_WIDTH, TILE_HEIGHT, 1))) void

constant sampler_t EXACT = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

uint lane(void) { return get_local_id(0); }

void sync_group(void) { barrier(CLK_LOCAL_MEM_FENCE); }

// Ends every kernel that may return before a barrier. Without it, PoCL 3.1 sends all lanes the way of the first in
// the branches after the last barrier.
void end_group(void) { barrier(CLK_LOCAL_MEM_FENCE); }

int2 own_pixel(void) { return (int2)((int)get_global_id(0), (int)get_global_id(1)); }

// A picture's pixel, in an image where the picture begins at row `top`.
int2 below(uint top, int2 at) { return at + (int2)(0, (int)top); }

bool inside(int2 at, int2 size) { return at.x >= 0 && at.y >= 0 && at.x < size.x && at.y < size.y; }

// The sum of `value` over the lanes before this one; `total` gets the sum over all. Every lane must call it.
uint sum_before(uint value, local uint *scratch, uint *total) {
    uint sum = value;
    for (uint stride = 1; stride < GROUP; stride *= 2) {
        scratch[lane()] = sum;
        sync_group();
        if (lane() >= stride) sum += scratch[lane() - stride];
        sync_group();
    }
    scratch[lane()] = sum;
    sync_group();
    *total = scratch[GROUP - 1];
    sync_group();
    return sum - value;
}

// The sum of the first `count` of `values`. Every lane must call it.
uint sum_of(global const uint *values, uint count, local uint *scratch) {
    uint part = 0, total;
    for (uint i = lane(); i < count; i += GROUP) part += values[i];
    sum_before(part, scratch, &total);
    return total;
}

float3 to_srgb(float3 light) {
    light = clamp(light, 0.0f, 1.0f);
    float3 curved = 1.055f * native_powr(fmax(light, 0.003f), (float3)(1.0f / 2.4f)) - 0.055f;
    return select(curved, 12.92f * light, light <= 0.0031308f);
}

float4 premultiplied(float4 pixel) { return (float4)(pixel.xyz * pixel.w, pixel.w); }

// A pixel that rounds to transparent keeps no colour.
float4 straight(float4 pixel) {
    return pixel.w < 0.5f / 255.0f ? (float4)(0.0f) : (float4)(pixel.xyz / pixel.w, pixel.w);
}

// Adding this to a small float rounds it to a whole number, which its low bits then hold. GPUs add several times
// faster than they convert.
#define WHOLE_NUMBERS 12582912.0f

// Rounds to the nearest level here, since OpenCL lets a device's own conversion be 0.6 of a level off.
void write_levels(write_only image2d_t image, int2 at, float4 pixel) {
    write_imagef(image, at, (pixel * 255.0f + WHOLE_NUMBERS - WHOLE_NUMBERS) * (1.0f / 255.0f));
}
