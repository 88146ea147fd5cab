// Twists a disc of the picture, most at its centre.
PARAM(angle, 200, -1080, 1080, "The twist at the centre, in degrees.")
PARAM(radius, 0.5, 0.01, 2, "The disc's radius, in picture heights.")
PARAM(centre_x, 0.5, 0, 1, "From the left edge to the right.")
PARAM(centre_y, 0.5, 0, 1, "From the top edge to the bottom.")

Pixel apply(Pixel p, Context c) {
  float2 centre = {c.centre_x, c.centre_y};
  float2 shape = {float(c.width) / c.height, 1};  // Keeps the disc round.
  float2 d = (float2(c.u, c.v) - centre) * shape;

  float inside = saturate(1 - length(d) / c.radius);
  float turn = radians(c.angle) * inside * inside;
  float2 turned = {d.x * cos(turn) - d.y * sin(turn), d.x * sin(turn) + d.y * cos(turn)};
  return c.sample(centre + turned / shape);
}
