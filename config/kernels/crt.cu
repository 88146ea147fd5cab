// A television tube: curved glass, scan lines, phosphor stripes and colour fringes.
PARAM(curvature, 0.12, 0, 0.5, "How much the glass bulges.")
PARAM(lines, 90, 20, 600, "Scan lines from top to bottom.")
PARAM(gaps, 0.45, 0, 1, "How dark the gaps between lines are.")
PARAM(fringe, 0.002, 0, 0.02, "How far red and blue miss green, in picture widths.")

Pixel apply(Pixel p, Context c) {
  float2 d = float2(c.u, c.v) - 0.5;
  d *= 1 + 2 * c.curvature * float2(d.y * d.y, d.x * d.x);
  float2 uv = d + 0.5;
  float2 miss = {c.fringe, 0};
  float3 colour = {c.sample(uv + miss).r, c.sample(uv).g, c.sample(uv - miss).b};

  // A bright beam is wider. Lines too fine for the picture would only show as moire, so they fade.
  float depth = c.gaps * smoothstep(2, 3, c.height / c.lines) * (1 - 0.5 * luma(colour));
  colour *= 1 + 0.6 * depth * cos(2 * pi * c.lines * uv.y);
  colour *= 1.05 + 0.13 * cos((c.x % 3 - float3(0, 1, 2)) * (2 * pi / 3));

  float2 corner = max(abs(d) - 0.47, 0);
  float glass = smoothstep(0.03, 0.024, length(corner)) * (1 - 0.7 * dot(d, d));
  return {colour * glass, p.a};
}
