// Every URL is relative, so the page works under a path prefix. Whatever comes from outside is shown as text.

const COMMON = ["width", "height", "fit", "gravity", "format", "quality"];
const NOT_OFFERED = ["expires", "signature"];
const ACCEPT = "image/avif,image/webp,*/*";

const $ = (selector, within = document) => within.querySelector(selector);
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
const shellWord = (text) => (/^[\w@./:-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);

/** The chosen file, and what /info says of it once it has. */
let source;
let running = new AbortController();

function byteSize(bytes) {
  if (bytes < 1e3) return `${bytes} B`;
  return bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(2)} MB`;
}

const describe = (format, width, height, bytes) => `${format.toUpperCase()} · ${width} × ${height} · ${byteSize(bytes)}`;

/** Fetches, and throws an error for the user to read unless the reply is a success. */
async function call(url, request) {
  const reply = await fetch(url, request).catch(() => {
    throw new Error("The server cannot be reached.");
  });
  if (reply.ok) return reply;
  // A proxy's error is not JSON.
  const problem = await reply.json().catch(() => ({}));
  throw new Error(`${reply.status} ${problem.code ?? reply.statusText}: ${problem.detail ?? "The request failed."}`);
}

function upload(url, file, signal) {
  const key = $("#key").value.trim();
  // A header's value is a string of bytes.
  const bearer = key && { Authorization: `Bearer ${String.fromCharCode(...new TextEncoder().encode(key))}` };
  return call(url, { method: "POST", body: file, headers: { Accept: ACCEPT, ...bearer }, signal });
}

/** The form's fields come from the OpenAPI document, so they are always the server's own options. */
async function buildForm() {
  const { paths } = await (await call("openapi.json")).json();
  for (const { name, description, schema } of paths["/resize"].post.parameters) {
    if (NOT_OFFERED.includes(name)) continue;
    const choices = schema.type === "boolean" ? ["true", "false"] : schema.enum;
    const field = make(choices ? "select" : "input", { name, title: description });
    if (choices) {
      field.append(new Option("default", ""), ...choices.map((choice) => new Option(choice)));
    } else {
      field.inputMode = { integer: "numeric", number: "decimal" }[schema.type] ?? "text";
      field.placeholder = "maximum" in schema ? `${schema.minimum} to ${schema.maximum}` : (schema.description ?? "");
    }
    const label = make("label", { textContent: name });
    label.append(field);
    $(COMMON.includes(name) ? "#common" : "#more").append(label);
  }
  $("[name=width]").value = 480;
}

async function showDevices() {
  const { devices } = await (await call("readyz")).json();
  const name = ({ name, kind, state }) =>
    kind === "cpu" ? "the CPU" : `${name} (${state === "ready" ? kind : state})`;
  $("#device").textContent = `Running on ${devices.map(name).join(", ")}`;
}

/** Puts `blob` in an image's `src` or a link's `href`, and frees the one that was there. */
function point(element, attribute, blob) {
  URL.revokeObjectURL(element[attribute]);
  if (blob) element[attribute] = URL.createObjectURL(blob);
  else element.removeAttribute(attribute);
}

function show(figure, blob, name = "", facts = "") {
  // Without its type, an SVG cannot be opened as a document of this origin, where its scripts would run.
  const inert = blob?.slice(0, blob.size, "application/octet-stream");
  point($("img", figure), "src", inert);
  point($("a", figure), "href", inert);
  Object.assign($("a", figure), { textContent: name, download: name });
  $("p", figure).textContent = facts;
}

function showStages(headers, milliseconds) {
  const route = new Map([...headers.get("Pantograph-Route").matchAll(/(\w+)=(\w+)/g)].map((match) => match.slice(1)));
  const stages = [...headers.get("Server-Timing").matchAll(/(\w+);dur=([\d.]+)/g)];
  const total = stages.reduce((sum, [, , time]) => sum + Number(time), 0);
  const rows = stages.map(([, stage, time]) => {
    const row = $("#stage").content.cloneNode(true);
    $("th", row).textContent = stage;
    $(".where", row).textContent = route.has(stage) ? `on the ${route.get(stage)}` : "";
    $(".time", row).textContent = `${time} ms`;
    $(".bar div", row).style.width = `${(100 * time) / total}%`;
    return row;
  });
  $("#stages").replaceChildren(...rows);
  $("#total").textContent = `${total.toFixed(1)} ms, ${milliseconds.toFixed(0)} ms with the network`;
}

function showCommand(url, resultName) {
  // To curl, "@-" is the standard input.
  const path = source.file.name === "-" ? "./-" : source.file.name;
  const lines = [
    `curl --fail --data-binary ${shellWord(`@${path}`)}`,
    $("#key").value.trim() && '-H "Authorization: Bearer $PANTOGRAPH_API_KEY"',
    url.searchParams.get("format") === "auto" && `-H ${shellWord(`Accept: ${ACCEPT}`)}`,
    shellWord(url.href),
    `-o ${shellWord(resultName)}`,
  ];
  $("#curl").textContent = lines.filter(Boolean).join(" \\\n  ");
  $("#copy").textContent = "Copy";
}

function clearResult() {
  show($("#after"));
  for (const part of ["#stages", "#total", "#curl"]) $(part).replaceChildren();
}

async function inspect(signal) {
  const { file } = source;
  const info = await (await upload("info", file, signal)).json();
  $("#before p").textContent = describe(info.format, info.width, info.height, info.bytes);
  const image = $("#before img");
  await image.decode().catch(async () => {
    // The browser does not read this format, so the server draws it.
    point(image, "src", await (await upload("resize?width=1200&height=1200&format=webp", file, signal)).blob());
  });
  signal.throwIfAborted();
  source.info = info;
}

async function resize(signal) {
  const url = new URL("resize", location.href);
  url.username = url.password = "";
  url.search = new URLSearchParams([...new FormData($("#form"))].filter(([, value]) => value.trim()));
  const began = performance.now();
  const reply = await upload(url, source.file, signal);
  const [blob, { headers }] = [await reply.blob(), reply];
  const format = blob.type.replace("image/", "");
  const facts = describe(format, headers.get("Image-Width"), headers.get("Image-Height"), blob.size);
  const share = ((100 * blob.size) / source.file.size).toFixed(1);
  show($("#after"), blob, `result.${format}`, `${facts} · ${share}% of the source`);
  showStages(headers, performance.now() - began);
  showCommand(url, `result.${format}`);
}

/** Brings the output up to date with the form. A later call cancels an earlier one. */
async function update() {
  if (!source) return;
  running.abort();
  const { signal } = (running = new AbortController());
  $("#output").ariaBusy = "true";
  try {
    if (!source.info) await inspect(signal);
    await resize(signal);
    $("#error").textContent = "";
  } catch (error) {
    if (signal.aborted) return;
    clearResult();
    report(error);
  }
  $("#output").ariaBusy = "false";
  showDevices().catch(() => $("#device").replaceChildren());
}

function report(error) {
  $("#error").textContent = error.message;
}

function take(file) {
  if (!file) return;
  source = { file };
  show($("#before"), file, file.name, byteSize(file.size));
  clearResult();
  update();
}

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

$("#choose").onclick = () => $("#file").click();
$("#card").onclick = async () => take(await testCard());
$("#form").onchange = ({ target }) => {
  if (target.type !== "file") return update();
  take(target.files[0]);
  target.value = "";
};
$("#form").onsubmit = (event) => {
  event.preventDefault();
  update();
};
$("#copy").onclick = async () => {
  try {
    await navigator.clipboard.writeText($("#curl").textContent);
    $("#copy").textContent = "Copied";
  } catch {
    // Browsers offer the clipboard only to HTTPS and localhost.
    getSelection().selectAllChildren($("#curl"));
    $("#copy").textContent = document.execCommand("copy") ? "Copied" : "Selected";
  }
};
document.addEventListener("paste", ({ clipboardData }) => take(clipboardData.files[0]));
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", type === "dragover");
    if (type === "drop") take(event.dataTransfer.files[0]);
  });
}

try {
  const [card] = await Promise.all([testCard(), buildForm()]);
  take(source?.file ?? card);
} catch (error) {
  report(error);
}
