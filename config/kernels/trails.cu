// Whatever moves leaves a fading trail of light, which can drift outwards.
PARAM(keep, 0.85, 0, 0.995, "How much of a trail lasts from one frame to the next.")
PARAM(drift, 0, -0.05, 0.05, "How much the trails grow in each frame.")

Pixel apply(Pixel p, Context c) {
  Pixel before = c.sample_previous((float2(c.u, c.v) - 0.5) / (1 + c.drift) + 0.5);
  float3 fading = mix(p.rgb(), before.rgb(), c.keep);
  return {max(p.rgb(), fading), p.a};
}
