// The 8-point DCT of ITU-T T.81 A.3.3, orthonormal, split into its even and odd halves.

// Cn is cos(n pi / 16) / 2.
#define C1 0.490392640f
#define C2 0.461939766f
#define C3 0.415734806f
#define C4 0.353553391f
#define C5 0.277785117f
#define C6 0.191341716f
#define C7 0.097545161f

// The odd half's matrix is symmetric, so it serves both directions.
float4 odd_half(float4 v) {
    return v.x * (float4)(C1, C3, C5, C7) + v.y * (float4)(C3, -C7, -C1, -C5) + v.z * (float4)(C5, -C1, C7, C3) +
           v.w * (float4)(C7, -C5, C3, -C1);
}

float8 inverse_8(float8 f) {
    float2 outer = C4 * (float2)(f.s0 + f.s4, f.s0 - f.s4);
    float2 inner = f.s2 * (float2)(C2, C6) + f.s6 * (float2)(C6, -C2);
    float4 even = (float4)(outer + inner, (outer - inner).yx), odd = odd_half(f.odd);
    return (float8)(even + odd, (even - odd).wzyx);
}

float8 forward_8(float8 s) {
    float4 sums = s.lo + s.hi.wzyx, odd = odd_half(s.lo - s.hi.wzyx);
    float2 outer = sums.xy + sums.wz, inner = sums.xy - sums.wz;
    return (float8)(C4 * (outer.x + outer.y), odd.x, C2 * inner.x + C6 * inner.y, odd.y, C4 * (outer.x - outer.y), odd.z,
                    C6 * inner.x - C2 * inner.y, odd.w);
}
