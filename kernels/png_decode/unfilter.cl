// Inflated rows to pixels (section 9 of PNG's standard). No filter mixes the channels, so each gets a plane of its own.

#define ADLER_MODULUS 65521
#define PAETH 4

global uchar *plane_of(global uint *work, global const Png *picture, uint channel) {
    return (global uchar *)(work + picture->work + picture->planes) + channel * picture->height * picture->plane_stride;
}

// Adds a byte to the two sums of zlib's checksum (RFC 1950), and returns it.
uchar summed(global const Png *picture, global const uint *bytes, uint place, ulong2 *sums) {
    uint byte = bytes[place] & 0xFF;
    *sums += (ulong2)((ulong)byte, (ulong)byte * (picture->bytes - place));
    return byte;
}

// Its elements are runs of four pixels. It also lists the rows' filters, and sums the checksum.
LINE_KERNEL split_planes(global const uint *params, uint first, global uint *work, global uint *results) {
    local uint totals[2];
    global const Png *picture = png_of(params, first, get_group_id(1));
    global Report *report = report_of(results, picture);
    uint across = picture->plane_stride / 4, channels = picture->channels, turn = last_round(report);
    if (get_group_id(0) * ELEMENTS_AN_ITEM * GROUP >= across * picture->height) return;
    if (has_failed_before(report, SPLITTING)) return;
    if (turn == FOLLOWING_ROUNDS && get_global_id(0) == 0) report->faults[SPLITTING] = FAULT_UNSETTLED;
    if (turn == FOLLOWING_ROUNDS) return;
    global const uint *bytes = work + picture->work + picture->sources[turn % 2];
    if (lane() < 2) totals[lane()] = 0;
    sync_group();
    ulong2 sums = 0;
    for (uint round = 0; round < ELEMENTS_AN_ITEM; round++) {
        uint y = own_element(round) / across, x = own_element(round) % across * 4;
        if (y >= picture->height) continue;
        uint row = y * (1 + picture->width * channels);
        if (x == 0) {
            uint filter = summed(picture, bytes, row, &sums);
            work[picture->work + picture->filters + y] = filter;
            if (filter > PAETH) atomic_or(report->faults + SPLITTING, FAULT_DAMAGED);
        }
        for (uint channel = 0; channel < channels; channel++) {
            uint four = 0;
#pragma unroll
            for (uint along = 0; along < 4; along++) {
                uint place = row + 1 + (x + along) * channels + channel;
                if (x + along < picture->width) four |= (uint)summed(picture, bytes, place, &sums) << 8 * along;
            }
            ((global uint *)plane_of(work, picture, channel))[own_element(round)] = four;
        }
    }
    atomic_add(totals, (uint)(sums.x % ADLER_MODULUS));
    atomic_add(totals + 1, (uint)(sums.y % ADLER_MODULUS));
    sync_group();
    if (lane() < 2) atomic_add(report->sums + lane(), totals[lane()] % ADLER_MODULUS);
    end_group();
}

bool has_right_checksum(global const Png *picture, global const uint *work, global const Report *report) {
    uint low = (1 + report->sums[0]) % ADLER_MODULUS, high = (picture->bytes + report->sums[1]) % ADLER_MODULUS;
    uint stated = peek(work + picture->work + picture->stream, report->checksum_at);
    return as_uint(as_uchar4(stated).wzyx) == (high << 16 | low);
}

int predicted(int filter, int left, int above, int corner) {
    int from_left = abs(above - corner), from_above = abs(left - corner), from_corner = abs(left + above - 2 * corner);
    int nearest = from_left <= min(from_above, from_corner) ? left : from_above <= from_corner ? above : corner;
    int blend = ((filter & 1) * left + (filter >> 1) * above) >> (filter == 3);
    return filter == PAETH ? nearest : blend;
}

// `before` holds the samples to the left of the two runs.
uint unfilter_four(int filter, uint own, uint above, int2 *before) {
    uint samples = 0;
#pragma unroll
    for (uint shift = 0; shift < 32; shift += 8) {
        int up = above >> shift & 0xFF;
        *before = (int2)(((int)(own >> shift) + predicted(filter, before->x, up, before->y)) & 0xFF, up);
        samples |= (uint)before->x << shift;
    }
    return samples;
}

// In place, a work-group a plane. A work-item takes every GROUP-th row, in runs of RUN samples, and stays one run behind
// the work-item before it.
LINE_KERNEL unfilter(global const uint *params, uint first, global uint *work, global uint *results) {
    global const Png *picture = png_of(params, first, get_group_id(1));
    global Report *report = report_of(results, picture);
    if (get_group_id(0) >= picture->channels || has_failed_before(report, UNFILTERING)) return;
    if (get_global_id(0) == 0 && !has_right_checksum(picture, work, report)) report->faults[UNFILTERING] = FAULT_DAMAGED;
    global uint4 *plane = (global uint4 *)plane_of(work, picture, get_group_id(0));
    global const uint *filters = work + picture->work + picture->filters;
    int across = picture->plane_stride / RUN, period = max(across, GROUP), height = picture->height;
    int steps = (height - 1) / GROUP * period + (height - 1) % GROUP + across, x = -(int)lane(), y = lane(), filter = 0;
    int2 before = 0;
    for (int step = 0; step < steps; step++) {
        if (x >= 0 && x < across && y < height) {
            if (x == 0) {
                filter = filters[y];
                before = 0;
            }
            uint4 own = plane[y * across + x], above = y > 0 ? plane[(y - 1) * across + x] : (uint4)(0);
            own.s0 = unfilter_four(filter, own.s0, above.s0, &before);
            own.s1 = unfilter_four(filter, own.s1, above.s1, &before);
            own.s2 = unfilter_four(filter, own.s2, above.s2, &before);
            own.s3 = unfilter_four(filter, own.s3, above.s3, &before);
            plane[y * across + x] = own;
        }
        if (++x == period) {
            x = 0;
            y += GROUP;
        }
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
    end_group();
}

PIXEL_KERNEL planes_to_pixels(global const uint *params, uint first, global uint *work, global uint *results,
                              write_only image2d_t target) {
    global const Png *picture = png_of(params, first, get_group_id(2));
    int2 at = own_pixel();
    if (!inside(at, (int2)((int)picture->width, (int)picture->height))) return;
    if (has_failed_before(report_of(results, picture), STAGES)) return;
    uint channels = picture->channels, plane_bytes = picture->height * picture->plane_stride;
    global const uchar *own = plane_of(work, picture, 0) + at.y * picture->plane_stride + at.x;
    uchar4 levels = as_uchar4(params[picture->palette + own[0]]);
    if (channels >= 3) levels.xyz = (uchar3)(own[0], own[plane_bytes], own[2 * plane_bytes]);
    if (channels % 2 == 0) levels.w = own[(channels - 1) * plane_bytes];
    float4 pixel = convert_float4(levels) * (1.0f / 255.0f);
    if (picture->profile != NO_PROFILE) pixel.xyz = to_srgb(through_profile(params, picture->profile, pixel.xyz));
    write_levels(target, below(picture->target_top, at), pixel);
}
