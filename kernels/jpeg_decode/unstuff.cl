// Turns a scan as it stands in the file into a plain bit stream: drops stuffed zeros, fill bytes and restart markers,
// notes where each restart segment ends, and stops at the first other marker.
// One work-item looks at 16 bytes; a work-group's bytes are a chunk.

#define ITEM_BYTES (CHUNK_BYTES / GROUP)
// A chunk's tally: bytes kept in the low half, restart markers in the high half, and this bit if the scan ends in it.
#define ENDS_HERE 0x80000000u

global const Decode *decode_of_group(global const uint *params, uint first) {
    return (global const Decode *)(params + first) + get_group_id(1);
}

// Bit i of each mask stands for byte i of the work-item.
typedef struct {
    uchar bytes[ITEM_BYTES + 1];
    uint kept, restarts;
} Piece;

// Sorts this work-item's bytes. Returns whether the scan ends within the chunk. Every lane must call it.
bool classify(global const Decode *picture, global const uint *work, local uint *chunk_end, Piece *piece) {
    uint start = get_global_id(0) * ITEM_BYTES, ends = 0;
    global const uchar *raw = (global const uchar *)(work + picture->raw);
    if (lane() == 0) *chunk_end = CHUNK_BYTES;
    sync_group();

    vstore16(as_uchar16(((global const uint4 *)raw)[get_global_id(0)]), 0, piece->bytes);
    piece->bytes[ITEM_BYTES] = raw[start + ITEM_BYTES];
    bool after_ff = start > 0 && raw[start - 1] == 0xFF;
    piece->kept = piece->restarts = 0;
#pragma unroll
    for (uint i = 0; i < ITEM_BYTES; i++) {
        uchar next = piece->bytes[i + 1];
        bool ff = piece->bytes[i] == 0xFF, restart = ff && (next & 0xF8) == 0xD0;
        piece->kept |= (uint)(ff ? next == 0 : !after_ff) << i;
        piece->restarts |= (uint)restart << i;
        // The second test keeps what lies past the upload out of it: a last byte of FF counts as a marker.
        ends |= (uint)((ff && next != 0 && next != 0xFF && !restart) || start + i + ff >= picture->raw_bytes) << i;
        after_ff = ff;
    }
    if (ends) atomic_min(chunk_end, lane() * ITEM_BYTES + 31 - clz(ends & -ends));
    sync_group();

    uint before_end = (1u << clamp((int)*chunk_end - (int)(lane() * ITEM_BYTES), 0, ITEM_BYTES)) - 1;
    piece->kept &= before_end;
    piece->restarts &= before_end;
    return *chunk_end < CHUNK_BYTES;
}

uint tally(const Piece *piece) { return popcount(piece->kept) | popcount(piece->restarts) << 16; }

LINE_KERNEL count_bytes(global const uint *params, uint first, global uint *work) {
    local uint chunk_end, total;
    global const Decode *picture = decode_of_group(params, first);
    if (get_group_id(0) >= picture->chunks) return;
    work += picture->work;
    if (lane() == 0) total = 0;
    Piece piece;
    bool ends = classify(picture, work, &chunk_end, &piece);
    atomic_add(&total, tally(&piece));
    sync_group();
    if (lane() == 0) work[picture->tallies + get_group_id(0)] = total | (ends ? ENDS_HERE : 0);
    end_group();
}

// One work-group a picture: gives each chunk its place in the stream, and starts the picture's report.
LINE_KERNEL place_chunks(global const uint *params, uint first, global uint *work, global uint *results) {
    local uint scratch[GROUP], last_chunk;
    global const Decode *picture = decode_of_group(params, first);
    work += picture->work;
    if (lane() == 0) last_chunk = picture->chunks - 1;
    sync_group();
    for (uint chunk = lane(); chunk < picture->chunks; chunk += GROUP) {
        if (work[picture->tallies + chunk] & ENDS_HERE) atomic_min(&last_chunk, chunk);
    }
    sync_group();

    // Each lane takes a run of chunks.
    uint used = last_chunk + 1, each = (used + GROUP - 1) / GROUP;
    uint from = min(lane() * each, used), to = min(from + each, used);
    uint2 own = 0;
    for (uint chunk = from; chunk < to; chunk++) {
        uint counts = work[picture->tallies + chunk];
        own += (uint2)(counts & 0xFFFF, (counts & ~ENDS_HERE) >> 16);
    }
    uint bytes, restarts;
    uint2 place;
    place.x = sum_before(own.x, scratch, &bytes);
    place.y = sum_before(own.y, scratch, &restarts);
    for (uint chunk = from; chunk < to; chunk++) {
        uint counts = work[picture->tallies + chunk];
        vstore2(place, chunk, work + picture->places);
        place += (uint2)(counts & 0xFFFF, (counts & ~ENDS_HERE) >> 16);
    }

    if (lane() == 0) {
        // A block takes two bits at the least.
        bool whole = restarts + 1 >= picture->segments && bytes * 4 >= picture->blocks;
        global Report *report = (global Report *)(results + picture->report);
        report->chunks = whole ? used : 0;
        report->bits = whole ? bytes * 8 : 0;
        report->faults = whole ? 0 : FAULT_DAMAGED;
        if (restarts < picture->segments) work[picture->segment_ends + picture->segments - 1] = bytes * 8;
    }
}

// Bytes are swapped within each word as they are stored, so that a word's top bit is its first.
LINE_KERNEL unstuff(global const uint *params, uint first, global uint *work, global uint *results) {
    local uint scratch[GROUP], chunk_end;
    local uchar packed[CHUNK_BYTES];
    global const Decode *picture = decode_of_group(params, first);
    global Report *report = (global Report *)(results + picture->report);
    if (get_group_id(0) >= report->chunks) return;
    work += picture->work;
    Piece piece;
    classify(picture, work, &chunk_end, &piece);
    uint total, before = sum_before(tally(&piece), scratch, &total);
    uint2 place = vload2(get_group_id(0), work + picture->places);

    uint at = before & 0xFFFF, segment = place.y + (before >> 16);
#pragma unroll
    for (uint i = 0; i < ITEM_BYTES; i++) {
        if (piece.kept >> i & 1) packed[at++] = piece.bytes[i];
        if (piece.restarts >> i & 1 && segment < picture->segments) {
            if ((piece.bytes[i + 1] & 7) != (segment & 7)) atomic_or(&report->faults, FAULT_DAMAGED);
            work[picture->segment_ends + segment++] = (place.x + at) * 8;
        }
    }
    sync_group();
    global uchar *stream = (global uchar *)(work + picture->stream);
    for (uint i = lane(); i < (total & 0xFFFF); i += GROUP) stream[(place.x + i) ^ 3] = packed[i];
    end_group();
}
