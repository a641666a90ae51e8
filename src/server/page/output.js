// What the page shows of the source, the result and the server.

const shellWord = (text) => (/^[\w@./:-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);
const describe = (width, height, bytes) => `${width} × ${height} · ${byteSize(bytes)}`;
const formatOf = (reply) => reply.blob.type.replace("image/", "");
const nameOf = (reply) => `result.${formatOf(reply)}`;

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
  figure.classList.remove("stale");
}

function factsOf({ blob, header }, file) {
  const facts = [
    describe(header("Image-Width"), header("Image-Height"), blob.size),
    `${((100 * blob.size) / file.size).toFixed(1)}% of the source`,
  ];
  if (header("Pantograph-Warning") === "partial") facts.push("the source is cut off, so a part is made up");
  return facts.join(" · ");
}

/** Each stage's name, its milliseconds and where it ran. */
function stagesOf({ header }) {
  const route = new Map([...header("Pantograph-Route").matchAll(/(\w+)=(\w+)/g)].map((match) => match.slice(1)));
  const timings = [...header("Server-Timing").matchAll(/(\w+);dur=([\d.]+)/g)];
  return timings.map(([, name, time]) => ({ name, time: Number(time), place: route.get(name) }));
}

const totalTime = (stages) => stages.reduce((sum, { time }) => sum + time, 0);

function showStages(reply) {
  const stages = stagesOf(reply);
  const total = totalTime(stages);
  const rows = stages.map(({ name, time, place }) => {
    const row = copyOf("#stage");
    $("th", row).textContent = name;
    $(".where", row).textContent = place ? `on the ${place}` : "";
    $(".time", row).textContent = `${time.toFixed(2)} ms`;
    $(".bar div", row).style.width = `${(100 * time) / total}%`;
    return row;
  });
  $("#stages").replaceChildren(...rows);
  $("#total").textContent = `${total.toFixed(1)} ms, ${reply.milliseconds.toFixed(0)} ms with the network`;
}

function curlCommand(url, file, reply) {
  // To curl, "@-" is the standard input.
  const path = file.name === "-" ? "./-" : file.name;
  const lines = [
    `curl --fail --data-binary ${shellWord(`@${path}`)}`,
    apiKey() && '-H "Authorization: Bearer $PANTOGRAPH_API_KEY"',
    url.searchParams.get("format") === "auto" && `-H ${shellWord(`Accept: ${ACCEPT}`)}`,
    shellWord(url.href),
    `-o ${shellWord(nameOf(reply))}`,
  ];
  return lines.filter(Boolean).join(" \\\n  ");
}

function showCommands(commands) {
  $("#curl").textContent = commands.join("\n");
  $("#copy").textContent = "Copy";
  $("#copy").disabled = commands.length === 0;
}

async function copyCommands() {
  try {
    await navigator.clipboard.writeText($("#curl").textContent);
    $("#copy").textContent = "Copied";
  } catch {
    // Browsers offer the clipboard only to HTTPS and localhost.
    getSelection().selectAllChildren($("#curl"));
    $("#copy").textContent = document.execCommand("copy") ? "Copied" : "Selected";
  }
}

/** Dims the results until new ones replace them. */
function markResultsStale() {
  for (const figure of all(".result")) figure.classList.add("stale");
  showCommands([]);
}

/** Removes the results that nothing has replaced, and leaves `note` in their place. */
function clearStaleResults(note = "") {
  for (const figure of all(".result.stale")) {
    show(figure, null, "", note);
    for (const part of all(".measures", figure)) part.replaceChildren();
  }
  if ($("#after img").src) return;
  $("#stages").replaceChildren();
  $("#total").replaceChildren();
}

function report(error) {
  $("#error").textContent = error.message;
}

async function showDevices() {
  const { devices } = await getJson("readyz");
  const name = ({ name, kind, state }) =>
    kind === "cpu" ? "the CPU" : `${name} (${state === "ready" ? kind : state})`;
  $("#device").textContent = `Running on ${devices.map(name).join(", ")}`;
}

