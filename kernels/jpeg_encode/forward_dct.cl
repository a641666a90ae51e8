// An opaque picture to quantised coefficients. Eight work-items make one block: each transforms a row, then a column.
// Blocks are stored in the order of the scan, in zigzag order, with a mask in which bit 63 - k says that k is not 0.

#define BLOCKS_A_GROUP (GROUP / BLOCK_ITEMS)

global const Encode *encode_of_group(global const uint *params, uint first) {
    return (global const Encode *)(params + first) + get_group_id(1);
}

// Luma slots come first in an MCU, then Cb and Cr. Returns 0, 1 or 2.
uint component_of(global const Encode *picture, uint block) {
    return max((int)(block % picture->slots) - (int)picture->slots + 3, 0);
}

// One row of a block, level-shifted. Edge pixels are repeated to fill it.
float8 read_row(read_only image2d_t source, global const Encode *picture, uint block, uint row) {
    uint mcu = block / picture->slots, slot = block % picture->slots, component = component_of(picture, block);
    int scale = picture->slots == 6 ? 2 : 1, step = component ? scale : 1;
    int2 last = below(picture->top, (int2)((int)picture->width - 1, (int)picture->height - 1));
    int2 at = (int2)((int)(mcu % picture->mcus_across), (int)(mcu / picture->mcus_across)) * 8 * scale;
    if (component == 0) at += 8 * (int2)((int)slot % 2, (int)slot / 2);
    at.y += picture->top + row * step;
    float3 weights = component == 0   ? (float3)(0.299f, 0.587f, 0.114f)
                     : component == 1 ? (float3)(-0.168736f, -0.331264f, 0.5f)
                                      : (float3)(0.5f, -0.418688f, -0.081312f);
    float samples[8];
#pragma unroll
    for (int x = 0; x < 8; x++, at.x += step) {
        float4 pixel = read_imagef(source, EXACT, min(at, last));
        if (step == 2) {
            pixel = 0.25f * (pixel + read_imagef(source, EXACT, min(at + (int2)(1, 0), last)) +
                             read_imagef(source, EXACT, min(at + (int2)(0, 1), last)) +
                             read_imagef(source, EXACT, min(at + 1, last)));
        }
        samples[x] = 255.0f * dot(pixel.xyz, weights);
    }
    return vload8(0, samples) - (component ? 0.0f : 128.0f);
}

LINE_KERNEL forward_dct(global const uint *params, uint first, global uint *work, read_only image2d_t source) {
    // Rows of nine put a column's elements into different banks.
    local float rows[BLOCKS_A_GROUP][8][9];
    local short zigzagged[BLOCKS_A_GROUP][64];
    global const Encode *picture = encode_of_group(params, first);
    if (get_group_id(0) * BLOCKS_A_GROUP >= picture->blocks) return;
    work += picture->work;
    if (get_group_id(0) == 0) {
        for (uint i = lane(); i < picture->tables * SYMBOLS; i += GROUP) work[picture->counts + i] = 0;
    }
    uint own = lane() / 8, line = lane() % 8, block = get_global_id(0) / 8;

    vstore8(forward_8(read_row(source, picture, block, line)), 0, rows[own][line]);
    sync_group();
    float column[8];
#pragma unroll
    for (uint y = 0; y < 8; y++) column[y] = rows[own][y][line];
    vstore8(forward_8(vload8(0, column)), 0, column);
    uint table = component_of(picture, block) > 0;
#pragma unroll
    for (uint y = 0; y < 8; y++) {
        float level = clamp(column[y] * picture->reciprocals[table][8 * y + line], -MOST_LEVEL, MOST_LEVEL);
        bool is_dropped = y + line > 0 && fabs(level) < DEAD_ZONES[table];
        zigzagged[own][ZIGZAG_OF[8 * y + line]] = is_dropped ? 0 : convert_short_rte(level);
    }
    sync_group();

    if (block < picture->blocks) {
        short8 eight = vload8(line, zigzagged[own]);
        ((global short8 *)(work + picture->coefficients))[block * 8 + line] = eight;
        short8 flags = (eight != (short8)(0)) & (short8)(128, 64, 32, 16, 8, 4, 2, 1);
        short4 folded = flags.lo | flags.hi;
        ((global uchar *)(work + picture->masks))[block * 8 + 7 - line] = folded.x | folded.y | folded.z | folded.w;
    }
    end_group();
}
