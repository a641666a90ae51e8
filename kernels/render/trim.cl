// Finds what is not border. One work-item looks down one column.
// The four result words start at 0 and end as: width - left, height - top, right, bottom.

LINE_KERNEL find_content(global uint *results, uint result, read_only image2d_t source, uint source_top, uint width,
                         uint height, uint threshold) {
    int2 size = (int2)((int)width, (int)height);
    int x = get_global_id(0);
    if (x >= size.x) return;
    float4 border = premultiplied(read_pixel(source, source_top, (int2)(0, 0)));
    int top = size.y, bottom = 0;
    for (int y = 0; y < size.y; y++) {
        float4 apart = fabs(premultiplied(read_pixel(source, source_top, (int2)(x, y))) - border);
        if (any(apart * 255.0f > threshold + 0.5f)) {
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
