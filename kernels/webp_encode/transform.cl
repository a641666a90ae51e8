// The transforms of RFC 6386, section 14, on a block of 4 x 4 by rows. The inverse ones are exact.

#define TRANSPOSED(block) (block).s048c159d26ae37bf
#define IN_TOKEN_ORDER(block) (block).s014852369cda7bef
#define BY_ROWS(block) (block).s0156247c38bd9aef

float16 dct_of_columns(float16 block) {
    float4 outer_sum = block.s0123 + block.scdef, inner_sum = block.s4567 + block.s89ab;
    float4 outer = block.s0123 - block.scdef, inner = block.s4567 - block.s89ab;
    return (float16)(outer_sum + inner_sum, outer * 1.306563f + inner * 0.5411961f, outer_sum - inner_sum,
                     outer * 0.5411961f - inner * 1.306563f);
}

float16 dct(float16 block) {
    block = dct_of_columns(TRANSPOSED(block));
    return 0.5f * dct_of_columns(TRANSPOSED(block));
}

// Floats hold every whole number that it meets, so it serves for the inverse too.
float16 hadamard_of_columns(float16 block) {
    float4 outer_sum = block.s0123 + block.scdef, inner_sum = block.s4567 + block.s89ab;
    float4 outer = block.s0123 - block.scdef, inner = block.s4567 - block.s89ab;
    return (float16)(outer_sum + inner_sum, outer + inner, outer_sum - inner_sum, outer - inner);
}

float16 hadamard(float16 block) {
    block = hadamard_of_columns(TRANSPOSED(block));
    return hadamard_of_columns(TRANSPOSED(block));
}

float16 wht(float16 block) { return 0.5f * hadamard(block); }

int16 inverse_wht(int16 block) { return (convert_int16(hadamard(convert_float16(block))) + 3) >> 3; }

int4 times_cosine(int4 values) { return values + ((values * 20091) >> 16); }

int4 times_sine(int4 values) { return (values * 35468) >> 16; }

int16 inverse_dct_of_columns(int16 block) {
    int4 sum = block.s0123 + block.s89ab, difference = block.s0123 - block.s89ab;
    int4 outer = times_cosine(block.s4567) + times_sine(block.scdef);
    int4 inner = times_sine(block.s4567) - times_cosine(block.scdef);
    return (int16)(sum + outer, difference + inner, difference - inner, sum - outer);
}

uchar16 add_inverse_dct(int16 coefficients, int16 prediction) {
    int16 block = inverse_dct_of_columns(coefficients);
    block = inverse_dct_of_columns(TRANSPOSED(block));
    return convert_uchar16_sat(prediction + ((TRANSPOSED(block) + 4) >> 3));
}
