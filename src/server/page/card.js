// The picture that the page opens on.

/** Bars and a ramp show changes of colour; the star and the gratings show aliasing. */
async function testCard() {
  const [width, height] = [2400, 1600];
  const canvas = make("canvas", { width, height });
  const pen = canvas.getContext("2d");
  const box = (fill, ...place) => {
    pen.fillStyle = fill;
    pen.fillRect(...place);
  };
  const wedge = (fill, radius, from, to) => {
    pen.fillStyle = fill;
    pen.beginPath();
    pen.moveTo(width / 2, height / 2);
    pen.arc(width / 2, height / 2, radius, 2 * Math.PI * from, 2 * Math.PI * to);
    pen.fill();
  };
  const bars = ["#f4f1ea", "#f6c945", "#3cc3d5", "#3fa66a", "#c655a5", "#e0482f", "#2d56b3", "#1f2328"];
  bars.forEach((colour, n) => {
    box(colour, 300 * n, 0, 300, 1100);
    box("#fff", 300 * n, 1100, 300, 250);
    const line = 2 * (n + 1);
    for (let x = 0; x + line <= 300; x += 2 * line) box("#000", 300 * n + x, 1100, line, 250);
  });
  for (let n = 0; n < 16; n++) box(`hsl(0 0% ${(100 * n) / 15}%)`, 150 * n, 1350, 150, 250);
  wedge("#fff", 620, 0, 1);
  for (let n = 0; n < 48; n++) wedge("#1f2328", 590, n / 48, (n + 0.5) / 48);
  box("#1f2328", 800, 1040, 800, 170);
  Object.assign(pen, { fillStyle: "#fff", font: "600 110px Inter, system-ui, sans-serif", textAlign: "center" });
  pen.fillText("Pantograph", width / 2, 1160);
  const blob = await new Promise((resolve) => canvas.toBlob(resolve, "image/jpeg", 0.92));
  return new File([blob], "test-card.jpg", { type: blob.type });
}

