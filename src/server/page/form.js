// The form's fields come from the OpenAPI document, so they are always the server's own options.

const NOT_OFFERED = ["expires", "signature"];
const COMMON = ["width", "height", "fit", "gravity", "format", "quality"];
/** An option that is named nowhere here joins the last group. */
const GROUPS = {
  "Crop and frame": ["crop", "trim", "rotate", "flip", "padding", "background", "radius", "enlarge", "dpr"],
  "Colour and effects": ["brightness", "contrast", "saturation", "grayscale", "blur", "sharpen", "pixelate"],
  "Text and watermark": ["text", "text_size", "text_color", "text_gravity", "watermark"],
  "Encoding and metadata": [
    "colorspace",
    "metadata",
    "gain_map",
    "subsampling",
    "progressive",
    "lossless",
    "palette",
    "max_bytes",
  ],
  "Source and resampling": ["page", "partial", "animated", "filter", "fast_decode", "linear"],
};
const COMPASS = ["center", "north", "northeast", "east", "southeast", "south", "southwest", "west", "northwest"];
/** For options that take these words and other values too. */
const SUGGESTIONS = {
  gravity: ["smart", ...COMPASS],
  rotate: ["90", "180", "270"],
  background: ["blur", "white", "black", "transparent"],
  radius: ["max", "8", "16", "32"],
  text_color: ["white", "black"],
  text_gravity: COMPASS,
};
const FIRST_WIDTH = 480;

const field = (name) => $(`[name=${name}]`);

function makeSelect(choices) {
  const select = make("select");
  select.append(new Option("default", ""), ...choices.map((choice) => new Option(choice)));
  return select;
}

function makeInput(name, schema) {
  const input = make("input", { autocapitalize: "off", spellcheck: false });
  input.inputMode = { integer: "numeric", number: "decimal" }[schema.type] ?? "text";
  input.placeholder = "maximum" in schema ? `${schema.minimum} to ${schema.maximum}` : (schema.description ?? "");
  if (name in SUGGESTIONS) {
    const list = make("datalist", { id: `${name}-suggestions` });
    list.append(...SUGGESTIONS[name].map((word) => new Option("", word)));
    document.body.append(list);
    input.setAttribute("list", list.id);
    input.placeholder = `${SUGGESTIONS[name].slice(0, 2).join(", ")}…`;
  }
  return input;
}

function makeControl(name, schema) {
  if (name === "text") return make("textarea", { rows: 2, dir: "auto", placeholder: schema.description ?? "" });
  if (schema.type === "boolean") return makeSelect(["true", "false"]);
  return schema.enum ? makeSelect(schema.enum) : makeInput(name, schema);
}

function makeField({ name, description, schema }) {
  const id = `option-${name}`;
  const control = Object.assign(makeControl(name, schema), { id, name, title: description });
  const holder = make("div", { className: "field" });
  holder.append(make("label", { textContent: name, htmlFor: id }), control);
  return holder;
}

async function buildForm() {
  const { paths } = await getJson("openapi.json");
  const offered = paths["/resize"].post.parameters.filter(({ name }) => !NOT_OFFERED.includes(name));
  const unplaced = new Map(offered.map((option) => [option.name, makeField(option)]));
  const place = (names, parent) => {
    for (const name of names.filter((name) => unplaced.has(name))) {
      parent.append(unplaced.get(name));
      unplaced.delete(name);
    }
  };
  place(COMMON, $("#common"));
  for (const [title, names] of Object.entries(GROUPS)) {
    const group = copyOf("#group");
    $("summary", group).prepend(title);
    place(names, $(".fields", group));
    $("#groups").append(group);
  }
  $("#groups details:last-child .fields").append(...unplaced.values());
  field("width").value = FIRST_WIDTH;
}

/** The options that are set, by name. */
function chosenOptions() {
  return Object.fromEntries([...new FormData($("#form"))].filter(([, value]) => value.trim()));
}

/** A closed group says how many of its options are set, so that none acts unseen. */
function countOptions() {
  for (const group of all("#groups details")) {
    const count = all("[name]", group).filter(({ value }) => value.trim()).length;
    $(".count", group).textContent = count ? `${count} set` : "";
  }
}

function resetOptions() {
  for (const control of all("#form [name]")) control.value = "";
  field("width").value = FIRST_WIDTH;
}

