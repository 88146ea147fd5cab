// The before and after pictures, and the histogram.

const SHORTEST_INTERVAL_MS = 30;
const sampler = new OffscreenCanvas(256, 144).getContext("2d", { willReadFrequently: true });
sampler.imageSmoothingEnabled = false; // Averaging would pull the extremes towards the middle.

function draw(name, bitmap) {
  const canvas = document.querySelector(`#${name} canvas`);
  if (canvas.width !== bitmap.width) canvas.width = bitmap.width;
  if (canvas.height !== bitmap.height) canvas.height = bitmap.height;
  canvas.getContext("2d").drawImage(bitmap, 0, 0);
}

function countLevels(bitmap) {
  const { width, height } = sampler.canvas;
  sampler.drawImage(bitmap, 0, 0, width, height);
  const { data } = sampler.getImageData(0, 0, width, height);
  const counts = [0, 1, 2].map(() => new Uint32Array(128));
  for (let i = 0; i < data.length; i += 4) {
    for (let channel = 0; channel < 3; ++channel) ++counts[channel][data[i + channel] >> 1];
  }
  return counts;
}

function drawHistogram(bitmap) {
  const counts = countLevels(bitmap);
  const pen = document.getElementById("histogram").getContext("2d");
  const { width, height } = pen.canvas;
  // Clipped black or white may run off the top, so that it does not flatten the rest.
  const peak = 1.1 * Math.max(1, ...counts.flatMap((levels) => [...levels.slice(1, -1)]));
  pen.clearRect(0, 0, width, height);
  pen.globalCompositeOperation = "screen";
  ["#9c2c30", "#247838", "#244a98"].forEach((colour, channel) => {
    pen.beginPath();
    pen.moveTo(0, height);
    counts[channel].forEach((count, bin) => pen.lineTo((bin / 127) * width, height * (1 - count / peak)));
    pen.lineTo(width, height);
    pen.fillStyle = colour;
    pen.fill();
  });
}

// Shows the next frame. A hidden tab gets no animation frames, so it asks for no pictures.
export async function showNextPictures() {
  await new Promise(requestAnimationFrame);
  const pause = new Promise((resolve) => setTimeout(resolve, SHORTEST_INTERVAL_MS));
  const response = await fetch("pictures");
  if (!response.ok) throw new Error(await response.text());
  if (response.status === 200) {
    const both = await response.blob();
    const length = Number(response.headers.get("Before-Length"));
    const files = [both.slice(0, length), both.slice(length)];
    const [before, after] = await Promise.all(files.map((file) => createImageBitmap(file)));
    draw("before", before);
    draw("after", after);
    drawHistogram(after);
    before.close();
    after.close();
  }
  await pause;
}
