// Coefficients to samples. One work-item reads one block's AC symbols into local memory, transforms the block, and
// averages it down to the size that the plane is decoded at. A work-group's blocks belong to one component.

// The level shift, and a hair more so that a tie rounds up, as in libjpeg.
#define MIDDLE 128.002f

// The sum of a component's DC differences over all spans before this one.
uint dc_before(global const Decode *picture, global const uint *work, uint span, uint component) {
    return work[picture->group_dc + span / GROUP * 4 + component] + work[picture->span_dc + span * 4 + component];
}

short dc_of(global const Decode *picture, global const uint *work, uint block, uint2 record, uint component) {
    uint segment = block / picture->segment_blocks;
    uint segment_start = segment ? work[picture->segment_ends + segment - 1] : 0;
    uint span = (record.x - (record.y & 31)) / SPAN_BITS;
    return as_short((ushort)((record.y >> 16) + dc_before(picture, work, span, component) -
                             dc_before(picture, work, segment_start / SPAN_BITS, component)));
}

// Coefficient k of this lane's block, in zigzag order, is at `coefficients[k * GROUP]`.
// The word after next is always on its way, so that no symbol waits for memory.
void read_ac(global const uint *stream, uint at, local const ushort *fast, global const ushort *second_level,
             local short *coefficients) {
    stream += at / 32;
    at %= 32;
    uint high = stream[0], low = stream[1], ahead = stream[2];
    for (uint zigzag = 0; zigzag < 63;) {
        uint bits = funnel(high, low, at), symbol = look_up(fast, second_level, bits);
        zigzag += zigzag_step(symbol);
        if (zigzag < 64) coefficients[zigzag * GROUP] = symbol_value(symbol, bits);
        at += symbol_bits(symbol);
        if (at >= 32) {
            at -= 32;
            high = low;
            low = ahead;
            ahead = (++stream)[2];
        }
    }
}

// Stores `row`, averaged down to `width` samples.
void store_row(global uchar *to, float8 row, uint width) {
    float4 halves = 0.5f * (row.even + row.odd);
    float2 quarters = 0.5f * (halves.even + halves.odd);
    if (width == 8) *(global uchar8 *)to = convert_uchar8_sat_rte(row);
    else if (width == 4) *(global uchar4 *)to = convert_uchar4_sat_rte(halves);
    else if (width == 2) *(global uchar2 *)to = convert_uchar2_sat_rte(quarters);
    else *to = convert_uchar_sat_rte(0.5f * (quarters.x + quarters.y));
}

// How much each of a block's 8 columns or rows counts when they are averaged down to `side`, if the first `shown` lie in
// the picture. The rest are padding, which may hold anything.
float8 weights_of(int shown, uint side) {
    const float8 at = (float8)(0.0f, 1.0f, 2.0f, 3.0f, 4.0f, 5.0f, 6.0f, 7.0f);
    int cell = 8 / side, whole = shown & -cell;
    float8 cut = at < (float)shown ? (float8)((float)cell / max(shown - whole, 1)) : (float8)(0.0f);
    return at < (float)whole ? (float8)(1.0f) : cut;
}

void transform_block(local const short *coefficients, local const float *quantisers, global uchar *to, uint stride,
                     uint width, uint height, int2 shown) {
    float samples[8][8], line[8];
#pragma unroll
    for (uint x = 0; x < 8; x++) {
#pragma unroll
        for (uint y = 0; y < 8; y++) line[y] = coefficients[ZIGZAG_OF[8 * y + x] * GROUP] * quantisers[8 * y + x];
        vstore8(inverse_8(vload8(0, line)), 0, line);
#pragma unroll
        for (uint y = 0; y < 8; y++) samples[y][x] = line[y];
    }
    // The transform is linear, so rows that will be averaged are added first and transformed once.
    uint rows = 8 / height;
    vstore8(0.125f * height * weights_of(shown.y, height), 0, line);
    float8 across = weights_of(shown.x, width), sum = 0.0f;
#pragma unroll
    for (uint y = 0; y < 8; y++) {
        sum += line[y] * vload8(0, samples[y]);
        if (((y + 1) & (rows - 1)) == 0) {
            store_row(to, across * inverse_8(sum) + MIDDLE, width);
            to += stride;
            sum = 0.0f;
        }
    }
}

uint stride_of(global const Plane *plane) { return plane->blocks_across * plane->block_width; }

global uchar *samples_of_block(global uint *work, global const Plane *plane, uint2 block) {
    uint first = block.y * plane->block_height * stride_of(plane) + block.x * plane->block_width;
    return (global uchar *)(work + plane->samples) + first;
}

// How many of a block's columns and rows lie in the picture, if fewer than 8.
int2 shown_of_block(global const Plane *plane, uint2 block) {
    return (int2)((int)plane->coded_width, (int)plane->coded_height) - 8 * convert_int2(block);
}

// Makes the samples of block `index` of a plane, counted by rows.
void decode_block(global const Decode *picture, global const uint *tables, global uint *work, global uint *results,
                  uint component, uint index, local const ushort *fast, local const float *quantisers,
                  local short *coefficients) {
    global const Plane *plane = &picture->planes[component];
    uint x = index % plane->blocks_across, y = index / plane->blocks_across;
    uint mcu = y / plane->v * picture->mcus_across + x / plane->h;
    uint block = mcu * picture->slots + plane->first_slot + y % plane->v * plane->h + x % plane->h;
    uint2 record = ((global const uint2 *)(work + picture->records))[block];
    short dc = dc_of(picture, work, block, record, component);
    global uchar *to = samples_of_block(work, plane, (uint2)(x, y));
    int2 shown = shown_of_block(plane, (uint2)(x, y));
    if (plane->block_width * plane->block_height == 1 && min(shown.x, shown.y) >= 8) {
        *to = convert_uchar_sat_rte(dc * quantisers[0] * 0.125f + MIDDLE);
        return;
    }

    coefficients[0] = dc;
#pragma unroll
    for (uint k = 1; k < 64; k++) coefficients[k * GROUP] = 0;
    read_ac(work + picture->stream, record.x, fast, second_level_of(tables), coefficients);
#ifdef TESTING
    global short *reported = (global short *)(results + picture->report + sizeof(Report) / 4) + 64 * block;
    for (uint k = 0; k < 64 && picture->reports_coefficients; k++) reported[k] = coefficients[k * GROUP];
#endif
    transform_block(coefficients, quantisers, to, stride_of(plane), plane->block_width, plane->block_height, shown);
}

LINE_KERNEL inverse_dct(global const uint *params, uint first, global uint *work, global uint *results) {
    local short coefficients[64 * GROUP];
    local ushort8 fast[FAST_VECTORS];
    local float quantisers[64];
    global const Decode *picture = decode_of_group(params, first);
    uint group = get_group_id(0);
    if (group >= picture->planes[2].end_group || ((global const Report *)(results + picture->report))->faults) return;
    uint component = (group >= picture->planes[0].end_group) + (group >= picture->planes[1].end_group);
    global const Plane *plane = &picture->planes[component];
    global const uint *tables = params + picture->tables;
    work += picture->work;
    global const ushort8 *ac_table = (global const ushort8 *)tables + plane->ac_table * FAST_VECTORS;
    for (uint i = lane(); i < FAST_VECTORS; i += GROUP) fast[i] = ac_table[i];
    if (lane() < 64) quantisers[lane()] = as_float(tables[plane->quantisers + lane()]);
    sync_group();

    uint index = (group - plane->first_group) * GROUP + lane();
    if (index < plane->blocks_across * plane->blocks_down) {
        decode_block(picture, tables, work, results, component, index, (local const ushort *)fast, quantisers,
                     coefficients + lane());
    }
    end_group();
}
