// JPEG, WebP and AVIF side by side.

const COMPARED = { jpeg: "JPEG", webp: "WebP", avif: "AVIF" };
/** One format can meet these errors while another does not. */
const ERRORS_OF_ONE_FORMAT = ["unreachable_size", "too_large", "timeout"];

function buildComparison() {
  for (const [format, title] of Object.entries(COMPARED)) {
    const figure = Object.assign(copyOf("#candidate"), { id: format });
    $("h3", figure).textContent = title;
    $("img", figure).alt = `The result as ${title}`;
    $(".frame", figure).onscroll = scrollTogether;
    $("#candidates").append(figure);
  }
}

function scrollTogether({ target }) {
  // A frame that was moved from here must not move the others back.
  if (target.dataset.movedTo === `${target.scrollLeft},${target.scrollTop}`) return;
  delete target.dataset.movedTo;
  for (const frame of all("#candidates .frame").filter((frame) => frame !== target)) {
    frame.scrollTo(target.scrollLeft, target.scrollTop);
    frame.dataset.movedTo = `${frame.scrollLeft},${frame.scrollTop}`;
  }
}

function showMeasures(figure, reply, jpegBytes) {
  const stages = stagesOf(reply);
  const encode = stages.find(({ name }) => name === "encode");
  const measures = [
    ["Bytes", reply.blob.size.toLocaleString("en")],
    jpegBytes && ["Share of the JPEG", `${((100 * reply.blob.size) / jpegBytes).toFixed(0)}%`],
    encode && [`Encode, on the ${encode.place}`, `${encode.time.toFixed(1)} ms`],
    ["All stages", `${totalTime(stages).toFixed(1)} ms`],
    ["With the network", `${reply.milliseconds.toFixed(0)} ms`],
  ];
  const cells = measures
    .filter(Boolean)
    .flatMap(([name, value]) => [make("dt", { textContent: name }), make("dd", { textContent: value })]);
  $(".measures", figure).replaceChildren(...cells);
}

/** One format after another, so that none slows the others and spoils their times. */
async function compareFormats(file, options, signal) {
  const commands = [];
  let jpegBytes;
  for (const [format, title] of Object.entries(COMPARED)) {
    const figure = $(`#${format}`);
    const url = address("resize", { ...options, format });
    try {
      const reply = await upload(title, url, file, signal);
      if (format === "jpeg") jpegBytes = reply.blob.size;
      show(figure, reply.blob, nameOf(reply), factsOf(reply, file));
      showMeasures(figure, reply, jpegBytes);
      commands.push(curlCommand(url, file, reply));
      showCommands(commands);
    } catch (error) {
      if (!ERRORS_OF_ONE_FORMAT.includes(error.code)) throw error;
      show(figure, null, "", error.message);
      $(".measures", figure).replaceChildren();
    }
  }
}

