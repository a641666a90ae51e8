// Chooses a block's levels, and says what they cost: bits, and the bits that their error is worth.

#define TOKEN_ROWS (4 * 8 * 3)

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

float level_price(local const float *prices, int level) {
    float beyond = BITS_A_DOUBLING * ROUGH_LOG2(fmax(level * (1.0f / MOST_PRICED), 1.0f), );
    return prices[min(level, MOST_PRICED)] + beyond;
}

// Takes the nearest level or one less, whichever costs less after the token before, and then the cheapest end.
Quantised quantise(float16 coefficients, int kind, int context, global const int *steps, float16 weights,
                   local const float *tokens) {
    const int16 PLACES = (int16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    int first = kind == AFTER_Y2;
    if (first) coefficients.s0 = 0.0f;
    coefficients = IN_TOKEN_ORDER(coefficients);
    float16 sizes = convert_float16(steps_of_block(steps));
    float in_steps[16], error_prices[16];
    vstore16(fabs(coefficients) * native_recip(sizes), 0, in_steps);
    vstore16(weights * sizes * sizes, 0, error_prices);
    int levels[16], worthy = 0;
    float all_dropped = 0.0f;
#pragma unroll
    for (int place = 0; place < 16; place++) {
        levels[place] = 0;
        all_dropped += error_prices[place] * in_steps[place] * in_steps[place];
        if (in_steps[place] > 0.5f) worthy = place + 1;
    }

    // Costs are counted from that of dropping every coefficient.
    local const float *prices = prices_at(tokens, kind, first, context);
    Quantised best;
    best.end = 0;
    best.cost = prices[END];
    float cost = prices[NO_END];
#pragma unroll
    for (int place = 0; place < 16; place++) {
        if (place >= first && place < worthy) {
            float own = in_steps[place];
            int upper = min((int)(own + 0.5f), MOST_LEVEL), lower = max(upper - 1, 0);
            float upper_cost = error_prices[place] * upper * (upper - 2.0f * own) + level_price(prices, upper);
            float lower_cost = error_prices[place] * lower * (lower - 2.0f * own) + level_price(prices, lower);
            levels[place] = lower_cost < upper_cost ? lower : upper;
            cost += fmin(lower_cost, upper_cost);
            prices = prices_at(tokens, kind, place + 1, min(levels[place], 2));
            float if_ended = cost + (place < 15 ? prices[END] : 0.0f);
            if (levels[place] != 0 && if_ended < best.cost) {
                best.cost = if_ended;
                best.end = place + 1;
            }
        }
    }
    int16 magnitudes = vload16(0, levels) & (PLACES < best.end);
    best.levels = select(magnitudes, -magnitudes, coefficients < 0.0f);
    best.cost += all_dropped;
    return best;
}
