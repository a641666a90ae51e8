// Chooses a block's levels, and says what they cost: bits, and the bits that their error is worth.

typedef struct {
    // In the order of the tokens.
    int16 levels;
    int end;
    float cost;
} Quantised;

int16 steps_of_block(global const int *steps) {
    int16 all = steps[1];
    all.s0 = steps[0];
    return all;
}

int16 dequantise(Quantised block, global const int *steps) {
    int16 coefficients = block.levels * steps_of_block(steps);
    return BY_ROWS(coefficients);
}

local const float *prices_at(local const float *tokens, int kind, int place, int context) {
    return tokens + ((kind * 8 + BANDS[place]) * 3 + context) * 16;
}

// Takes the nearest level or one less, whichever costs less after the token before, and then the cheapest end. Only
// that choice is serial: all that can be worked out beforehand is, and without a branch.
Quantised quantise(float16 coefficients, int kind, int context, global const int *steps, float16 weights,
                   local const float *tokens) {
    const int16 PLACES = (int16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    int first = kind == AFTER_Y2;
    float16 sizes = (float)steps[1], reciprocals = native_recip(sizes.s1);
    sizes.s0 = steps[0];
    reciprocals.s0 = first ? 0.0f : native_recip(sizes.s0);
    coefficients = IN_TOKEN_ORDER(coefficients);
    float16 in_steps = fabs(coefficients) * reciprocals, error_prices = weights * sizes * sizes;
    int16 lowers = clamp(NEAREST_INT(in_steps, 16) - 1, (int16)(0), (int16)(MOST_LEVEL - 1));

    // Costs are counted from that of dropping every coefficient.
    float16 lower = SMALL_TO_FLOAT(lowers, 16), upper = lower + 1.0f, dropped = error_prices * in_steps * in_steps;
    float16 beyond = BITS_A_DOUBLING * ROUGH_LOG2(fmax(upper * (1.0f / MOST_PRICED), 1.0f), 16);
    float lower_costs[16], upper_costs[16];
    int levels[16];
    vstore16(error_prices * lower * (lower - 2.0f * in_steps) + beyond, 0, lower_costs);
    vstore16(select(error_prices * upper * (upper - 2.0f * in_steps) + beyond, INFINITY, in_steps <= 0.5f), 0,
             upper_costs);
    vstore16(lowers, 0, levels);

    local const float *prices = prices_at(tokens, kind, first, context);
    Quantised best;
    best.end = 0;
    best.cost = prices[END];
    float cost = prices[NO_END];
#pragma unroll
    for (int place = 0; place < 16; place++) {
        if (place == 0 && first) continue;
        float lower_cost = lower_costs[place] + prices[min(levels[place], MOST_PRICED)];
        float upper_cost = upper_costs[place] + prices[min(levels[place] + 1, MOST_PRICED)];
        levels[place] += upper_cost < lower_cost;
        cost += fmin(lower_cost, upper_cost);
        prices = prices_at(tokens, kind, place + 1, min(levels[place], 2));
        float if_ended = cost + (place < 15 ? prices[END] : 0.0f);
        bool is_best = (levels[place] != 0) & (if_ended < best.cost);
        best.cost = is_best ? if_ended : best.cost;
        best.end = is_best ? place + 1 : best.end;
    }
    int16 magnitudes = vload16(0, levels) & (PLACES < best.end);
    best.levels = select(magnitudes, -magnitudes, coefficients < 0.0f);
    float8 halves = dropped.lo + dropped.hi;
    best.cost += dot(halves.lo + halves.hi, (float4)(1.0f));
    return best;
}
