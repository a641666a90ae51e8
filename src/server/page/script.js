// Keeps the output in step with the form.

const PREVIEW = { width: 1200, height: 1200, format: "webp", colorspace: "auto" };

/** The chosen file, and the options under which "Before" last showed it. */
let source;
let running = new AbortController();

async function resize(file, options, signal) {
  const url = address("resize", options);
  const reply = await upload("Result", url, file, signal);
  show($("#after"), reply.blob, nameOf(reply), `${formatOf(reply).toUpperCase()} · ${factsOf(reply, file)}`);
  showStages(reply);
  showCommands([curlCommand(url, file, reply)]);
}

async function isDrawn(image) {
  try {
    await image.decode();
    return true;
  } catch {
    return false;
  }
}

/** Fills in "Before". The server draws what the browser does not read, and any page of several. */
async function inspect(options, signal) {
  const { file } = source;
  const page = options.page && { page: options.page };
  const partial = options.partial && { partial: options.partial };
  const view = JSON.stringify([page, partial]);
  if (source.view === view) return;

  const reply = await upload("Source's details", address("info", page), file, signal);
  const info = await jsonOf(reply.blob);
  const image = $("#before img");
  const hasPages = info.pages > 1;
  const needsPreview = hasPages || !(await isDrawn(image));
  signal.throwIfAborted();

  const facts = [info.format.toUpperCase(), describe(info.width, info.height, info.bytes)];
  if (hasPages) facts.push(`page ${Number(options.page ?? 1)} of ${info.pages}`);
  $("#before p").textContent = facts.join(" · ");
  if (hasPages) field("page").closest("details").open = true;
  source.view = undefined;
  if (needsPreview) {
    const url = address("resize", { ...PREVIEW, ...page, ...partial });
    const preview = await upload("Source's preview", url, file, signal);
    point(image, "src", preview.blob);
  }
  source.view = view;
}

/** Brings the output up to date with the form. A later call cancels an earlier one, which then changes nothing. */
async function update() {
  const isComparing = $("#compare").checked;
  $("#output").classList.toggle("comparing", isComparing);
  if (!source || !field("format")) return;
  field("format").disabled = isComparing;
  countOptions();

  running.abort();
  running = new AbortController();
  const { signal } = running;
  const options = chosenOptions();
  const fail = (error) => {
    if (signal.aborted) return;
    clearStaleResults();
    if (!$("#error").textContent) report(error);
  };
  $("#error").replaceChildren();
  markResultsStale();
  beginProgress();
  // Each request uploads the file anew, so the result goes first.
  await (isComparing ? compareFormats : resize)(source.file, options, signal).catch(fail);
  if (signal.aborted) return;
  clearStaleResults();
  await inspect(options, signal).catch(fail);
  if (signal.aborted) return;
  endProgress();
  showDevices().catch(() => $("#device").replaceChildren());
}

function cancel() {
  running.abort();
  endProgress();
  clearStaleResults("Cancelled.");
}

function take(file) {
  if (!file) return;
  source = { file };
  // The last file's page number means nothing in this one.
  if (field("page")) field("page").value = "";
  show($("#before"), file, file.name, byteSize(file.size));
  markResultsStale();
  clearStaleResults();
  update();
}

$("#choose").onclick = () => $("#file").click();
$("#card").onclick = async () => take(await testCard());
$("#cancel").onclick = cancel;
$("#copy").onclick = copyCommands;
$("#defaults").onclick = () => {
  resetOptions();
  update();
};
$("#form").onchange = ({ target }) => {
  if (target.type !== "file") return update();
  take(target.files[0]);
  target.value = "";
};
$("#form").onsubmit = (event) => {
  event.preventDefault();
  update();
};
document.addEventListener("paste", ({ clipboardData, target }) => {
  // Text copied from an office program comes with a picture of itself.
  const isText = target.matches?.("textarea") && clipboardData.types.includes("text/plain");
  if (!isText) take(clipboardData.files[0]);
});
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", type === "dragover");
    if (type === "drop") take(event.dataTransfer.files[0]);
  });
}

buildComparison();
try {
  const [card] = await Promise.all([testCard(), buildForm()]);
  take(source?.file ?? card);
} catch (error) {
  report(error);
}
