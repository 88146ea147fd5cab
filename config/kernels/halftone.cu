// A colour print: dots of cyan, magenta, yellow and black ink, each on a screen at its own angle.
PARAM(dots, 80, 10, 300, "Dots from the top of the picture to the bottom.")
PARAM(black, 0.8, 0, 1, "How much of the grey is printed in black ink.")

// Whether ink that covers `amount` of the paper lies on this pixel, with soft edges.
float screen(Context c, float degrees, float amount) {
  float cell = c.height / c.dots;
  float2 along = float2(cos(radians(degrees)), sin(radians(degrees))) * (2 * pi / cell);
  float level = 0.5 - 0.25 * (cos(c.x * along.x + c.y * along.y) + cos(c.y * along.x - c.x * along.y));
  float softness = min(0.8 / cell, 0.5);
  return smoothstep(level - softness, level + softness, mix(-softness, 1 + softness, amount));
}

Pixel apply(Pixel p, Context c) {
  float key = c.black * pow(1 - max(p.r, max(p.g, p.b)), 2);
  float3 ink = 1 - p.rgb() / max(1 - key, 0.001);
  float3 printed = {screen(c, 15, ink.x), screen(c, 75, ink.y), screen(c, 0, ink.z)};
  float3 paper = {1.0, 0.98, 0.94};
  return {paper * (1 - 0.92 * printed) * (1 - 0.9 * screen(c, 45, key)), p.a};
}
