// Joins a picture's parts, which a search has listed each in a slot of its own, into one stream.

// One work-group a picture. It comes before every other kernel.
LINE_KERNEL clear_outcome(global const uint *params, uint first, global uint *results) {
    global const Planes *planes = planes_of(params, first, get_group_id(1));
    if (lane() < sizeof(Outcome) / sizeof(uint)) results[planes->result + lane()] = 0;
    if (lane() == 0 && get_group_id(1) == 0) results[planes->streams] = 0;
}

uint parts_of(global const Planes *planes, global const Outcome *outcome) {
    return planes->color_parts + (outcome->is_translucent ? planes->alpha_parts : 0);
}

// One work-group a picture. It works out each part's place in the stream, and puts the stream right after another
// picture's.
LINE_KERNEL place_parts(global const uint *params, uint first, global uint *work, global uint *results) {
    local uint scratch[GROUP];
    global const Planes *picture = planes_of(params, first, get_group_id(1));
    global Outcome *outcome = outcome_of(results, picture);
    global const uint *lengths = work + picture->work + picture->lengths;
    uint parts = parts_of(picture, outcome), each = (parts + GROUP - 1) / GROUP;
    uint from = min(lane() * each, parts), to = min(from + each, parts), own = 0, words;
    for (uint part = from; part < to; part++) own += lengths[part];
    uint at = sum_before(own, scratch, &words);
    for (uint part = from; part < to; part++) {
        work[picture->work + picture->offsets + part] = at;
        at += lengths[part];
    }
    if (lane() == 0 && words <= picture->capacity) {
        outcome->words = words;
        outcome->start = picture->streams + STREAMS_HEAD + atomic_add(results + picture->streams, words);
    }
    end_group();
}

LINE_KERNEL copy_parts(global const uint *params, uint first, global uint *work, global uint *results) {
    global const Planes *planes = planes_of(params, first, get_group_id(1));
    global const Outcome *outcome = outcome_of(results, planes);
    uint part = get_global_id(0) / ITEMS_A_PART;
    if (part >= parts_of(planes, outcome) || outcome->start == NO_ROOM) return;
    global const uint *from = slot_of(work, planes, part);
    global uint *to = results + outcome->start + work[planes->work + planes->offsets + part];
    uint words = min(work[planes->work + planes->lengths + part], planes->slot_words);
    for (uint word = lane() % ITEMS_A_PART; word < words; word += ITEMS_A_PART) to[word] = from[word];
}
