// Where a block lies, and which of its neighbours a decoder has when it gets there. It is the twin of
// src/codec/avif/av1/square.rs.

// In luma's pixels.
typedef struct {
    int2 at;
    int side;
} Square;

// Where a cell begins in its unit. Cells are numbered in Z order.
int2 corner_of_cell(int cell) {
    return SMALLEST * (int2)((cell & 1) | (cell >> 1 & 2), (cell >> 1 & 1) | (cell >> 2 & 2));
}

int2 coded_size_of(global const Frame *frame) { return (int2)((int)frame->coded_width, (int)frame->coded_height); }

// The order in which a decoder comes to pixels of one tile.
int turn_of(int2 at) {
    int2 spread = (at >> 3 & 1) | (at >> 4 & 1) << 2 | (at >> 5 & 1) << 4;
    return (at.y / SUPERBLOCK) << 17 | (at.x / SUPERBLOCK) << 6 | spread.y << 1 | spread.x;
}

// What a unit's blocks need to know of its frame and tile.
typedef struct {
    int2 coded_size;
    int2 tile_start;
    int tile_right;
} Bounds;

Bounds bounds_around(global const Frame *frame, int2 at) {
    int2 tile_size = (int2)((int)frame->tile_width, (int)frame->tile_height);
    Bounds bounds;
    bounds.coded_size = coded_size_of(frame);
    bounds.tile_start = at - at % tile_size;
    bounds.tile_right = min(bounds.tile_start.x + tile_size.x, bounds.coded_size.x);
    return bounds;
}

bool has_above(Bounds bounds, Square square) { return square.at.y > bounds.tile_start.y; }

bool has_left(Bounds bounds, Square square) { return square.at.x > bounds.tile_start.x; }

bool has_above_right(Bounds bounds, Square square) {
    int2 other = square.at + (int2)(square.side, -1);
    return has_above(bounds, square) && other.x < bounds.tile_right && turn_of(other) < turn_of(square.at);
}

bool has_below_left(Bounds bounds, Square square) {
    int2 other = square.at + (int2)(-1, square.side);
    return has_left(bounds, square) && other.y < bounds.coded_size.y && turn_of(other) < turn_of(square.at);
}

// Whether a decoder has pixels below left that lie in the next row of units, which no kernel may read yet.
bool is_ahead_of_below_left(Bounds bounds, Square square) {
    return has_below_left(bounds, square) && (square.at.y + square.side) % UNIT == 0;
}

bool must_split(Bounds bounds, Square square) { return !inside(square.at + square.side / 2, bounds.coded_size); }
