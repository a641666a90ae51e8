// Intra prediction (RFC 6386, section 12). A canvas is a macroblock's pixels of one plane, with the row above, the
// column to the left, and four more columns on the right, which subblocks read.

#define CANVAS_STRIDE 24
#define CANVAS_BYTES (17 * CANVAS_STRIDE)

// Where a pixel of the macroblock lies in its canvas.
int on_canvas(int x, int y) { return (y + 1) * CANVAS_STRIDE + x + 1; }

// A pixel above or to the left of a macroblock.
uchar pixel_around(global const uchar *plane, int width, int2 at) {
    if (at.y < 0) return ABOVE_THE_TOP;
    if (at.x < 0) return LEFT_OF_THE_EDGE;
    return plane[at.y * width + min(at.x, width - 1)];
}

// Takes 2 * side + 5 work-items. The subblocks on the right all see what lies above the macroblock.
void load_edges(local uchar *canvas, global const uchar *plane, int width, int2 corner, int side, int item) {
    int2 at = item < side ? (int2)(-1, item) : (int2)(item - side - 1, -1);
    uchar pixel = pixel_around(plane, width, corner + at);
    canvas[on_canvas(at.x, at.y)] = pixel;
    if (at.x >= side) {
        for (int y = 3; y < side - 1; y += 4) canvas[on_canvas(at.x, y)] = pixel;
    }
}

void paint(local uchar *canvas, int2 at, uchar16 pixels) {
    local uchar *first = canvas + on_canvas(at.x, at.y);
    vstore4(pixels.s0123, 0, first);
    vstore4(pixels.s4567, 0, first + CANVAS_STRIDE);
    vstore4(pixels.s89ab, 0, first + 2 * CANVAS_STRIDE);
    vstore4(pixels.scdef, 0, first + 3 * CANVAS_STRIDE);
}

int4 four_across(local const uchar *first) { return convert_int4(vload4(0, first)); }

int4 four_down(local const uchar *first) {
    return (int4)((int)first[0], (int)first[CANVAS_STRIDE], (int)first[2 * CANVAS_STRIDE],
                  (int)first[3 * CANVAS_STRIDE]);
}

int16 in_each_row(int4 above) { return (int16)(above, above, above, above); }

int16 in_each_column(int4 left) { return (int16)((int4)(left.s0), (int4)(left.s1), (int4)(left.s2), (int4)(left.s3)); }

int16 true_motion(int4 above, int4 left, int corner) {
    return clamp(in_each_row(above) + in_each_column(left) - corner, (int16)(0), (int16)(255));
}

// The mean of the edges that the picture has, for the macroblock in this column and row.
int mean_of_edges(local const uchar *canvas, int side, int2 macroblock) {
    int sum = 0;
    for (int along = 0; along < side; along++) {
        if (macroblock.y > 0) sum += canvas[on_canvas(along, -1)];
        if (macroblock.x > 0) sum += canvas[on_canvas(-1, along)];
    }
    int count = side * ((macroblock.x > 0) + (macroblock.y > 0));
    return count == 0 ? 128 : (sum + count / 2) / count;
}

// The block at `at` of the prediction of the whole.
int16 predict_whole(local const uchar *canvas, int side, int2 macroblock, int mode, int2 at) {
    int4 above = four_across(canvas + on_canvas(at.x, -1)), left = four_down(canvas + on_canvas(-1, at.y));
    if (mode == V_PRED) return in_each_row(above);
    if (mode == H_PRED) return in_each_column(left);
    if (mode == TM_PRED) return true_motion(above, left, canvas[0]);
    return mean_of_edges(canvas, side, macroblock);
}

// For each pixel of a directional mode, the four pixels whose mean it is: a byte each, which counts from the subblock's
// corner pixel on the canvas.
uint taps_of(int mode, int pixel) {
    int blend = BLENDS[max(mode - V_PRED, 0)][pixel];
    int4 along = blend < EDGE ? blend + (int4)(-1, 0, 0, 1) : blend - EDGE + (int4)(0, 0, 1, 1);
    along = blend == 2 * EDGE - 1 ? (int4)(0) : clamp(along, (int4)(0), (int4)(EDGE - 1));
    return as_uint(convert_uchar4(select(along - CORNER, (CORNER - along) * CANVAS_STRIDE, along < CORNER)));
}

int16 predict_subblock(local const uchar *canvas, int mode, local const uint *taps, int2 at) {
    local const uchar *corner = canvas + on_canvas(at.x - 1, at.y - 1);
    int4 above = four_across(corner + 1), left = four_down(corner + CANVAS_STRIDE), both = above + left;
    int pixels[16];
#pragma unroll
    for (int pixel = 0; pixel < 16; pixel++) {
        uchar4 four = as_uchar4(taps[pixel * SUBBLOCK_MODES + mode]);
        pixels[pixel] = (corner[four.s0] + corner[four.s1] + corner[four.s2] + corner[four.s3] + 2) >> 2;
    }
    if (mode == DC_PRED) return (both.s0 + both.s1 + both.s2 + both.s3 + 4) >> 3;
    return mode == TM_PRED ? true_motion(above, left, *corner) : vload16(0, pixels);
}
