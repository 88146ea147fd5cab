// Neon outlines over a dimmed picture. A blur before it gives wider, calmer lines.
PARAM(gain, 5, 0, 30, "How bright the edges are.")
PARAM(threshold, 0.03, 0, 0.5, "Fainter edges, such as noise, stay dark.")
PARAM(background, 0.2, 0, 1, "How much of the picture stays.")
PARAM(speed, 0.1, 0, 2, "Turns of the colour wheel in a second.")

float3 rainbow(float turns) { return 0.55 + 0.45 * cos(2 * pi * (turns + float3(0, 0.33, 0.67))); }

Pixel apply(Pixel p, Context c) {
  // Sobel's operator.
  Pixel falling = c.at(1, 1) - c.at(-1, -1);
  Pixel rising = c.at(1, -1) - c.at(-1, 1);
  float across = luma(falling + rising + 2 * (c.at(1, 0) - c.at(-1, 0)));
  float down = luma(falling - rising + 2 * (c.at(0, 1) - c.at(0, -1)));
  float edge = c.gain * max(hypot(across, down) / 2 - c.threshold, 0);

  float3 neon = rainbow(0.6 * c.u + 0.4 * c.v + c.speed * c.time);
  float3 glow = 1 - exp(-2 * edge * neon);  // The brightest lines burn out to white.
  return {mix(p.rgb() * c.background, 1, glow), p.a};
}
