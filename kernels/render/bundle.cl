// The sums of a separable filter, for the kernels that scale and for decoders that filter their own planes.

// BUNDLE neighbouring results of a filter. Neighbours share most of their source pixels, so each is read once and
// given to all, with a weight of 0 for those that do not use it.
typedef struct {
    float4 of[BUNDLE];
    global const float4 *weights;
    int start;
} Bundle;

Bundle begin_bundle(global const uint *params, Filter filter, uint bundle) {
    Bundle sums;
#pragma unroll
    for (uint i = 0; i < BUNDLE; i++) sums.of[i] = 0.0f;
    sums.weights = (global const float4 *)(params + filter.values) + bundle * filter.stride / 4;
    sums.start = as_int(params[filter.starts + bundle]);
    return sums;
}

int pixel_of_tap(const Bundle *sums, Filter filter, uint tap) {
    return clamp(sums->start + (int)tap, (int)filter.first, (int)filter.end - 1);
}

void add_tap(Bundle *sums, float4 pixel) {
#pragma unroll
    for (uint i = 0; i < BUNDLE; i += 4) {
        float4 weight = *sums->weights++;
        sums->of[i] += weight.x * pixel;
        sums->of[i + 1] += weight.y * pixel;
        sums->of[i + 2] += weight.z * pixel;
        sums->of[i + 3] += weight.w * pixel;
    }
}
