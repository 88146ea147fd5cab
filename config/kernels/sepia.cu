// An old photograph: brown tones, dark corners and grain.
PARAM(amount, 1, 0, 1, "How much of the colour turns to sepia.")
PARAM(corners, 0.35, 0, 1, "How dark the corners are.")
PARAM(grain, 0.04, 0, 0.3, "How strong the film's grain is.")

Pixel apply(Pixel p, Context c) {
  float light = luma(p);
  float3 ink = {0.09, 0.05, 0.03};
  float3 paper = {1.0, 0.96, 0.85};
  float3 warmth = float3(0.32, 0.08, -0.16) * light * (1 - light);  // Strongest in the middle tones.
  float3 colour = mix(p.rgb(), mix(ink, paper, light) + warmth, c.amount);

  float from_centre = length(float2(c.u, c.v) - 0.5);
  colour *= 1 - c.corners * smoothstep(0.3, 0.75, from_centre);
  return {colour + (c.random() - 0.5) * c.grain, p.a};
}
