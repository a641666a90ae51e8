// Matrix profiles, for the kernels that scale and for decoders that convert their own pixels.

// A colour in a matrix profile's space, as linear light in ours. A profile is three tables of 256 linear values, then a 3x3
// matrix by rows.
float3 through_profile(global const uint *params, uint profile, float3 color) {
    global const float *curves = (global const float *)(params + profile), *matrix = curves + 3 * 256;
    int3 level = as_int3(clamp(color, 0.0f, 1.0f) * 255.0f + WHOLE_NUMBERS) & 255;
    float3 light = (float3)(curves[level.x], curves[256 + level.y], curves[512 + level.z]);
    light = (float3)(dot(vload3(0, matrix), light), dot(vload3(1, matrix), light), dot(vload3(2, matrix), light));
    return clamp(light, 0.0f, 1.0f);
}
