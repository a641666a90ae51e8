// Calls to the server. They throw errors for the user to read.

const ACCEPT = "image/avif,image/webp,*/*";

const apiKey = () => $("#key").value.trim();

function address(route, options = {}) {
  const url = new URL(route, location.href);
  url.username = "";
  url.password = "";
  url.search = new URLSearchParams(options);
  return url;
}

async function jsonOf(blob) {
  return JSON.parse(await blob.text());
}

async function refusal(request) {
  // A proxy's error is not JSON.
  const problem = await jsonOf(request.response).catch(() => null);
  const code = problem?.code ?? request.statusText;
  const error = new Error(`${request.status} ${code}: ${problem?.detail ?? "The request failed."}`);
  return Object.assign(error, { code });
}

/** Browsers report a file that they can no longer read as a failure of the network. */
async function lostRequest(file) {
  try {
    await file?.slice(0, 1).arrayBuffer();
    return new Error("The server cannot be reached.");
  } catch {
    return new Error("The file cannot be read. If it has changed or moved, choose it again.");
  }
}

/** Sends an opened request, and returns the body of a successful reply. */
async function send(request, file) {
  request.responseType = "blob";
  await new Promise((resolve) => {
    request.onloadend = resolve;
    request.send(file);
  });
  if (request.status === 0) throw await lostRequest(file);
  if (request.status >= 300) throw await refusal(request);
  return request.response;
}

async function getJson(route) {
  const request = new XMLHttpRequest();
  request.open("GET", address(route));
  return jsonOf(await send(request));
}

/** XMLHttpRequest, unlike fetch, tells how much of a body has been sent. */
function watch(request, task, size) {
  showTransfer(`${task}: uploading`, 0, size);
  request.upload.onprogress = ({ loaded }) => showTransfer(`${task}: uploading`, loaded, size);
  request.upload.onload = () => showWait(`${task}: the server is working`);
  request.onprogress = ({ loaded, total }) => {
    if (total) showTransfer(`${task}: downloading`, loaded, total);
  };
}

/** Posts `file`, with its progress shown under the name `task`. Once `signal` is aborted, it can only throw. */
async function upload(task, url, file, signal) {
  signal.throwIfAborted();
  const request = new XMLHttpRequest();
  request.open("POST", url);
  request.setRequestHeader("Accept", ACCEPT);
  // A header's value is a string of bytes.
  const key = String.fromCharCode(...new TextEncoder().encode(apiKey()));
  if (key) request.setRequestHeader("Authorization", `Bearer ${key}`);
  watch(request, task, file.size);
  signal.addEventListener("abort", () => request.abort());
  const began = performance.now();
  const blob = await send(request, file).finally(() => signal.throwIfAborted());
  return { blob, header: (name) => request.getResponseHeader(name) ?? "", milliseconds: performance.now() - began };
}

