// Optimal Huffman tables from symbol counts, as in ITU-T T.81 K.2. One work-group makes one table:
// all lanes sort the symbols, and one builds the tree. A code is stored as its bits << 5 | its length.

#define LONGEST_CODE 16
// Counts below 2^32 cannot make a deeper tree.
#define DEEPEST_LEAF 48

// Counts the leaves at each depth of the Huffman tree over `weights`, which ascend. Inner nodes follow the leaves and
// are made in ascending order too, so the lightest node is always at the head of one of the two runs.
void count_depths(local uint *weights, local ushort *parents, uint leaves, local uint *at_depth) {
    uint leaf = 0, inner = leaves, root = 2 * leaves - 2;
    for (uint made = leaves; made <= root; made++) {
        uint sum = 0;
        for (uint child = 0; child < 2; child++) {
            bool take_leaf = leaf < leaves && (inner == made || weights[leaf] <= weights[inner]);
            uint lightest = take_leaf ? leaf++ : inner++;
            sum += weights[lightest];
            parents[lightest] = made;
        }
        weights[made] = sum;
    }
    local uint *depths = weights;
    depths[root] = 0;
    for (uint node = root; node-- > 0;) {
        depths[node] = depths[parents[node]] + 1;
        if (node < leaves) at_depth[min(depths[node], (uint)DEEPEST_LEAF)]++;
    }
}

// Lifts pairs of leaves that lie too deep, and pushes a shallower leaf down to make room for them.
void limit_depths(local uint *at_depth) {
    for (uint depth = DEEPEST_LEAF; depth > LONGEST_CODE; depth--) {
        while (at_depth[depth] >= 2) {
            uint shallower = depth - 2;
            while (shallower > 1 && at_depth[shallower] == 0) shallower--;
            at_depth[depth] -= 2;
            at_depth[depth - 1]++;
            at_depth[shallower + 1] += 2;
            at_depth[shallower]--;
        }
    }
}

// `weights` has those of the `used` symbols from its second place on, and `commonest` the symbols in the other order.
void list_codes(global const Encode *picture, global uint *work, global uint *results, uint table, local uint *weights,
                local ushort *parents, local uint *at_depth, local const uchar *commonest, uint used) {
    // A symbol that never occurs takes the code of all ones, which the standard reserves.
    weights[0] = 0;
    count_depths(weights, parents, used + 1, at_depth);
    limit_depths(at_depth);
    global uchar *listed = ((global Encoded *)(results + picture->result))->tables + table * (LONGEST_CODE + SYMBOLS);
    uint code = 0, rank = 0;
    for (uint length = 1; length <= LONGEST_CODE; length++, code <<= 1) {
        uint codes = min(at_depth[length], used - rank);
        listed[length - 1] = codes;
        for (uint end = rank + codes; rank < end; rank++, code++) {
            listed[LONGEST_CODE + rank] = commonest[rank];
            work[picture->codes + table * SYMBOLS + commonest[rank]] = code << 5 | length;
        }
    }
}

LINE_KERNEL build_tables(global const uint *params, uint first, global uint *work, global uint *results) {
    local uint counts[SYMBOLS], weights[2 * SYMBOLS + 2], at_depth[DEEPEST_LEAF + 1], used;
    local ushort parents[2 * SYMBOLS + 2];
    local uchar commonest[SYMBOLS];
    global const Encode *picture = encode_of_group(params, first);
    uint table = get_group_id(0);
    if (table >= picture->tables) return;
    work += picture->work;
    if (lane() == 0) used = 0;
    if (lane() <= DEEPEST_LEAF) at_depth[lane()] = 0;
    sync_group();
    for (uint symbol = lane(); symbol < SYMBOLS; symbol += GROUP) {
        counts[symbol] = work[picture->counts + table * SYMBOLS + symbol];
        if (counts[symbol]) atomic_inc(&used);
    }
    sync_group();
    for (uint symbol = lane(); symbol < SYMBOLS; symbol += GROUP) {
        uint count = counts[symbol], rank = 0;
        if (count == 0) continue;
        for (uint other = 0; other < SYMBOLS; other++) rank += counts[other] > count - (other < symbol);
        commonest[rank] = symbol;
        weights[used - rank] = count;
    }
    sync_group();
    if (lane() == 0) list_codes(picture, work, results, table, weights, parents, at_depth, commonest, used);
    end_group();
}
