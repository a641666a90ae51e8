// Intra prediction (section 7.11.2). A block's edge is a line of pixels that runs up its left side from twice its
// height, through its corner, and along its top to twice its width. Its DC prediction comes after that.

#define EDGE_BYTES(side) (4 * (side) + 2)

// Where the pixel that is `along` the edge from the corner comes from, in a plane that is halved `shift` times. If the
// picture has none for it, x is negative and y is its level.
int2 edge_source(Bounds bounds, Square square, int shift, int along) {
    bool above = has_above(bounds, square), left = has_left(bounds, square);
    int2 at = square.at >> shift, last = (bounds.coded_size >> shift) - 1;
    int side = square.side >> shift;
    if (along > 0 && above) {
        int reach = has_above_right(bounds, square) ? 2 * side : side;
        return (int2)(min(at.x + min(along, reach) - 1, last.x), at.y - 1);
    }
    if (along < 0 && left) {
        int reach = has_below_left(bounds, square) && !is_ahead_of_below_left(bounds, square) ? 2 * side : side;
        return (int2)(at.x - 1, min(at.y + min(-along, reach) - 1, last.y));
    }
    if (above || left) return at - (int2)((int)left, (int)above);
    return (int2)(-1, 128 - clamp(along, -1, 1));
}

void add_dc(local uchar *corner, Bounds bounds, Square square, int side) {
    bool above = has_above(bounds, square), left = has_left(bounds, square);
    int4 sums = 0;
    for (int along = 0; along < side; along += 4) {
        if (above) sums += convert_int4(vload4(0, corner + 1 + along));
        if (left) sums += convert_int4(vload4(0, corner - side + along));
    }
    int count = side << (above && left);
    corner[2 * side + 1] = above || left ? (sums.s0 + sums.s1 + sums.s2 + sums.s3 + count / 2) >> (31 - clz(count))
        : 128;
}

bool is_direction(Mode mode) { return mode.number >= V_PRED && mode.number <= D67_PRED; }

int angle_of(Mode mode) { return is_direction(mode) ? MODE_ANGLES[mode.number] + ANGLE_STEP * mode.turn : 0; }

// A direction's slopes along the top and down the left side, in 64ths of a pixel for each pixel of distance.
int2 slopes_of(global const Lookup *lookup, Mode mode) {
    const int NEVER_ABOVE = -4096;
    int angle = angle_of(mode);
    if (angle <= 90) return (int2)((int)lookup->derivatives[angle % 90], 0);
    if (angle >= 180) return (int2)(NEVER_ABOVE, (int)lookup->derivatives[(270 - angle) % 90]);
    return -(int2)((int)lookup->derivatives[180 - angle], (int)lookup->derivatives[angle - 90]);
}

int4 edge_at(local const uchar *corner, int4 along) {
    return (int4)((int)corner[along.s0], (int)corner[along.s1], (int)corner[along.s2], (int)corner[along.s3]);
}

int4 predict_direction(local const uchar *corner, int side, int2 slopes, int4 x, int y) {
    int4 from_above = (x << 6) + (y + 1) * slopes.x, from_left = (y << 6) + (x + 1) * slopes.y;
    int4 is_left = from_above < -64, moved = select(from_above, from_left, is_left), way = is_left | 1;
    int4 last = 2 * side, near = clamp((moved >> 6) + 1, (int4)(0), last), far = min(near + 1, last);
    int4 share = moved >> 1 & 31;
    return (edge_at(corner, way * near) * (32 - share) + edge_at(corner, way * far) * share + 16) >> 5;
}

// Four pixels of a row, from `at` on. Chroma from luma begins as DC does.
int4 predict(global const Lookup *lookup, local const uchar *corner, int side, Mode mode, int2 slopes, int2 at) {
    if (is_direction(mode)) return predict_direction(corner, side, slopes, at.x + (int4)(0, 1, 2, 3), at.y);
    if (mode.number == DC_PRED || mode.number == CFL_PRED) return (int)corner[2 * side + 1];
    int4 above = convert_int4(vload4(0, corner + 1 + at.x)), left = (int)corner[-1 - at.y];
    if (mode.number == PAETH_PRED) {
        int4 both = (int)*corner;
        uint4 from_left = abs(above - both), from_above = abs(left - both), from_corner = abs(above + left - 2 * both);
        return select(select(both, above, from_above <= from_corner), left, from_left <= min(from_above, from_corner));
    }
    int4 column_weights = convert_int4(vload4(0, lookup->smooth_weights + side + at.x));
    int row_weight = lookup->smooth_weights[side + at.y];
    int4 down = row_weight * above + (256 - row_weight) * corner[-side];
    int4 across = column_weights * left + (256 - column_weights) * (int)corner[side];
    return ((mode.number == SMOOTH_H_PRED ? across : down) + (mode.number == SMOOTH_V_PRED ? down : across) + 256) >> 9;
}
