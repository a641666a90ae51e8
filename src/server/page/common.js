// The scripts of this folder are joined into one module, in the order that routes/page.rs gives.
// Every URL is relative, so the page works under a path prefix. Whatever comes from outside is shown as text.

const $ = (selector, within = document) => within.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
const copyOf = (template) => $(template).content.firstElementChild.cloneNode(true);

function byteSize(bytes) {
  if (bytes < 1e3) return `${bytes} B`;
  return bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(2)} MB`;
}

