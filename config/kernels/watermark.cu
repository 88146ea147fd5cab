// Lays a picture, with its transparency, over the video.
IMAGE(logo, "The picture to lay on top.")
PARAM(size, 0.2, 0.01, 1, "Its width, in picture widths.")
PARAM(across, 0.96, 0, 1, "0 touches the left edge, and 1 the right.")
PARAM(down, 0.94, 0, 1, "0 touches the top edge, and 1 the bottom.")
PARAM(opacity, 0.85, 0, 1, "How solid it is.")

// Weighting colours by their alpha keeps the colour of clear pixels out of the edges.
float4 weighted(Pixel p) { return {p.r * p.a, p.g * p.a, p.b * p.a, p.a}; }

Pixel apply(Pixel p, Context c) {
  float2 extent = c.size * c.width * float2(1, float(c.logo.height) / c.logo.width);
  float2 corner = round((float2(c.width, c.height) - extent) * float2(c.across, c.down));
  float2 uv = (float2(c.x, c.y) + 0.5 - corner) / extent;
  float2 inside = step(abs(uv - 0.5), 0.5);

  // Four samples in each pixel keep a shrunken logo smooth.
  float2 d = 0.25 / extent;
  float4 top =
      weighted(c.logo.sample(uv.x - d.x, uv.y - d.y)) + weighted(c.logo.sample(uv.x + d.x, uv.y - d.y)) +
      weighted(c.logo.sample(uv.x - d.x, uv.y + d.y)) + weighted(c.logo.sample(uv.x + d.x, uv.y + d.y));
  top *= 0.25 * c.opacity * inside.x * inside.y;
  float4 both = top + weighted(p) * (1 - top.w);
  return {float3(both.x, both.y, both.z) / max(both.w, 1e-6), both.w};
}
