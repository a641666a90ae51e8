// Finds what is not border. One work-item looks down one column.
// The four result words start at 0 and end as: width - left, height - top, right, bottom.

// `color` is the border's, with red in its lowest byte, and lies under the picture. If it is 0, a corner's is the border's.
LINE_KERNEL find_content(global uint *results, uint result, read_only image2d_t source, uint source_top, uint width,
                         uint height, uint threshold, uint is_distance, uint is_last_corner, uint color) {
    int2 size = (int2)((int)width, (int)height);
    int x = get_global_id(0);
    if (x >= size.x) return;
    float4 under = convert_float4(((uint4)(color) >> (uint4)(0, 8, 16, 24)) & 255u) / 255.0f;
    int2 corner = is_last_corner ? size - 1 : (int2)(0, 0);
    float4 border = color != 0 ? under : premultiplied(read_pixel(source, source_top, corner));
    int top = size.y, bottom = 0;
    for (int y = 0; y < size.y; y++) {
        float4 pixel = premultiplied(read_pixel(source, source_top, (int2)(x, y)));
        float4 apart = 255.0f * fabs(pixel + (1.0f - pixel.w) * under - border);
        float most = threshold;
        if (is_distance ? dot(apart, apart) > most * most + 0.5f : any(apart > most + 0.5f)) {
            top = min(top, y);
            bottom = y + 1;
        }
    }
    if (bottom == 0) return;
    atomic_max(results + result, (uint)(size.x - x));
    atomic_max(results + result + 1, (uint)(size.y - top));
    atomic_max(results + result + 2, (uint)(x + 1));
    atomic_max(results + result + 3, (uint)bottom);
}
