// A progressive JPEG's coefficients to samples (T.81 G.1.2). The host has decoded DC, and has found where each block
// begins in each AC scan. So one work-item can read one block's share of every scan.

typedef struct {
    global const uint *words;
    uint at;
} Reader;

uint next_32(const Reader *reader) {
    uint2 words = as_uint2(as_uchar8(vload2(0, reader->words + reader->at / 32)).s32107654);
    return funnel(words.x, words.y, reader->at);
}

// Up to 16 bits.
uint take_bits(Reader *reader, uint count) {
    uint bits = next_32(reader) >> 16 >> (16 - count);
    reader->at += count;
    return bits;
}

uint take_symbol(Reader *reader, global const AcScan *scan) {
    uint sixteen = next_32(reader) >> 16, length = max(scan->least_lengths[sixteen >> 8], (uchar)1);
    while (length < 16 && sixteen >= scan->ends[length]) length++;
    reader->at += length;
    return scan->symbols[(scan->firsts[length] + ((sixteen - scan->ends[length - 1]) >> (16 - length))) % 256];
}

// Returns the mask of the coefficients that it has made other than 0.
ulong read_first(Reader reader, global const AcScan *scan, local short *coefficients) {
    ulong nonzero = 0;
    for (uint zigzag = scan->first; zigzag <= scan->last; zigzag++) {
        uint symbol = take_symbol(&reader, scan), zeros = symbol >> 4, size = symbol & 15;
        zigzag += zeros;
        if ((size == 0 && zeros < 15) || zigzag > scan->last) break;
        int ones = (1 << size) - 1, raw = take_bits(&reader, size);
        coefficients[zigzag * GROUP] = (2 * raw > ones ? raw : raw - ones) * (1 << scan->low_bit);
        nonzero |= (ulong)(size != 0) << zigzag;
    }
    return nonzero;
}

uint lowest_of(ulong mask) { return 63 - clz(mask & -mask); }

// Each of the coefficients in `mask` has a bit.
void correct(Reader *reader, ulong mask, int bit, local short *coefficients) {
    for (; mask; mask &= mask - 1) {
        local short *coefficient = coefficients + lowest_of(mask) * GROUP;
        if (take_bits(reader, 1)) *coefficient += *coefficient < 0 ? -bit : bit;
    }
}

// Symbols count only the coefficients that are still 0, and each other one that is passed is corrected.
ulong refine(Reader reader, global const AcScan *scan, bool is_in_run, ulong known, local short *coefficients) {
    ulong band = ~0ul << scan->first & ~0ul >> (63 - scan->last), zeros = band & ~known, nonzero = 0;
    int bit = 1 << scan->low_bit;
    known &= band;
    while (!is_in_run && (zeros | known)) {
        uint symbol = take_symbol(&reader, scan), skipped = symbol >> 4, size = symbol & 15;
        if (size == 0 && skipped < 15) {
            reader.at += skipped;
            break;
        }
        int value = size == 0 ? 0 : take_bits(&reader, 1) ? bit : -bit;
        for (uint zero = 0; zero < skipped; zero++) zeros &= zeros - 1;
        if (!zeros) break;
        ulong passed = zeros ^ (zeros - 1);
        correct(&reader, known & passed, bit, coefficients);
        coefficients[lowest_of(zeros) * GROUP] = value;
        nonzero |= value ? zeros & passed : 0;
        zeros &= ~passed;
        known &= ~passed;
    }
    correct(&reader, known, bit, coefficients);
    return nonzero;
}

void read_scans(global const Decode *picture, global const uint *tables, global const uint *skimmed, uint component,
                uint2 block, local short *coefficients) {
    ulong nonzero = 0;
    for (uint index = 0; index < picture->scan_count; index++) {
        global const AcScan *scan = (global const AcScan *)(tables + picture->scans) + index;
        if (scan->component != component || block.x >= scan->blocks_across || block.y >= scan->blocks_down) continue;
        uint start = skimmed[scan->starts + block.y * scan->blocks_across + block.x];
        Reader reader = {skimmed, start / 2};
        if (scan->is_refinement) nonzero |= refine(reader, scan, start % 2, nonzero, coefficients);
        else if (start % 2 == 0) nonzero |= read_first(reader, scan, coefficients);
    }
}

// It is the twin of `make_up_for_last_bits` in src/codec/jpeg/native/coefficients.rs.
void make_up_for_last_bits(ulong coarse, local short *coefficients) {
    for (uint k = 0; k < 64; k++) {
        int value = coefficients[k * GROUP], sign = (value > 0) - (value < 0);
        coefficients[k * GROUP] = COARSE_SCALE * value + (coarse >> k & 1 ? COARSE_BIAS * sign : 0);
    }
}

LINE_KERNEL read_progressive(global const uint *params, uint first, global uint *work, global uint *results) {
    local short all_coefficients[64 * GROUP];
    local float quantisers[64];
    global const Decode *picture = decode_of_group(params, first);
    uint group = get_group_id(0);
    if (group >= picture->planes[2].end_group) return;
    if (get_global_id(0) == 0) ((global Report *)(results + picture->report))->faults = 0;
    uint component = (group >= picture->planes[0].end_group) + (group >= picture->planes[1].end_group);
    global const Plane *plane = &picture->planes[component];
    global const uint *tables = params + picture->tables;
    work += picture->work;
    if (lane() < 64) quantisers[lane()] = as_float(tables[plane->quantisers + lane()]);
    sync_group();

    uint index = (group - plane->first_group) * GROUP + lane();
    if (index < plane->blocks_across * plane->blocks_down) {
        uint2 block = (uint2)(index % plane->blocks_across, index / plane->blocks_across);
        local short *coefficients = all_coefficients + lane();
        coefficients[0] = ((global const short *)(work + picture->raw))[plane->first_dc + index];
#pragma unroll
        for (uint k = 1; k < 64; k++) coefficients[k * GROUP] = 0;
        read_scans(picture, tables, work + picture->raw, component, block, coefficients);
        ulong coarse = upsample(picture->coarse[1], picture->coarse[0]);
        if (component == 0 && coarse) make_up_for_last_bits(coarse, coefficients);
        transform_block(coefficients, quantisers, samples_of_block(work, plane, block), stride_of(plane),
                        plane->block_width, plane->block_height, shown_of_block(plane, block));
    }
    end_group();
}
