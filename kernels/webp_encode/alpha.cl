// Lists a picture's alpha after its macroblocks, a byte for each pixel by rows. One work-item makes one word.

LINE_KERNEL list_alpha(global const uint *params, uint first, global uint *work) {
    global const Planes *planes = planes_of(params, first, get_group_id(1));
    uint word = get_global_id(0), pixels = planes->width * planes->height, words = (pixels + 3) / 4;
    if (!planes->has_alpha || word >= words) return;
    global const short *alpha = samples_at(work, planes, planes->alpha);
    global uchar *bytes = (global uchar *)slot_of(work, planes, planes->color_parts);
    for (uint pixel = 4 * word; pixel < 4 * word + 4; pixel++) {
        uint row = pixel / planes->width, column = pixel % planes->width;
        bytes[pixel] = pixel < pixels ? alpha[row * planes->padded_width + column] / SOURCE_SCALE : 0;
    }
    if (word % planes->slot_words == 0) {
        set_length(work, planes, planes->color_parts + word / planes->slot_words,
                   min(words - word, planes->slot_words));
    }
}
