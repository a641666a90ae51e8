// The bar that says what a slow request is doing.

/** Milliseconds. Work that ends sooner shows no bar, which would only flicker. */
const QUIET_TIME = 300;

let revealTimer;
let clockTimer;

function beginProgress() {
  clearTimeout(revealTimer);
  revealTimer = setTimeout(() => ($("#progress").hidden = false), QUIET_TIME);
  $("#output").ariaBusy = "true";
}

function endProgress() {
  clearTimeout(revealTimer);
  clearInterval(clockTimer);
  if (document.activeElement === $("#cancel")) $("#resize").focus({ preventScroll: true });
  $("#progress").hidden = true;
  $("#output").ariaBusy = "false";
}

/** A screen reader speaks each change of this text, so the running figures stand apart from it. */
function showPhase(text) {
  clearInterval(clockTimer);
  if ($("#phase").textContent !== text) $("#phase").textContent = text;
}

function showTransfer(phase, done, total) {
  showPhase(phase);
  const percent = total ? Math.floor((100 * done) / total) : 0;
  $("progress").value = percent;
  $("#amount").textContent = `${percent}% of ${byteSize(total)}`;
}

/** The server does not say how far it has come, so this counts seconds. */
function showWait(phase) {
  showPhase(phase);
  const began = performance.now();
  const tick = () => ($("#amount").textContent = `${((performance.now() - began) / 1000).toFixed(1)} s`);
  tick();
  clockTimer = setInterval(tick, 100);
  $("progress").removeAttribute("value");
}

