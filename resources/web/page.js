// Runs the programs on pictures or the camera. The page's JSON describes them, and holds their code.
const find = (selector) => document.querySelector(selector);
addEventListener("error", ({ message }) => say(message, true)); // as in a browser without SIMD
const { name, code, programs } = JSON.parse(find("#description").textContent);
const { instance } = await WebAssembly.instantiate(Uint8Array.from(atob(code), (c) => c.charCodeAt(0)));
const wasm = instance.exports;
wasm._initialize();

const MOST_ROWS = 200;
const ARRAYS = {
  bool: Uint8Array, u8: Uint8Array, s8: Int8Array, u16: Uint16Array, s16: Int16Array,
  u32: Uint32Array, s32: Int32Array, u64: BigUint64Array, s64: BigInt64Array,
  f32: Float32Array, f64: Float64Array,
};
const view = (dtype, address, count) => new ARRAYS[dtype](wasm.memory.buffer, address >>> 0, count);
const decode = (bytes) => new TextDecoder().decode(bytes);
const shown = (n) => (typeof n === "number" && !Number.isInteger(n) ? String(+n.toPrecision(7)) : String(n));

function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function say(text, failed = false) {
  Object.assign(find("#status"), { textContent: text, className: failed ? "failed" : "" });
}

// ---- Inlets ----

// As an inlet makes grey from colour.
const luma = (r, g, b) => (r * 9798 + g * 19235 + b * 3735 + (1 << 14)) >> 15;

function feed(program, inlet, picture, width, height) {
  const context = Object.assign(inlet.canvas, { width, height }).getContext("2d", { willReadFrequently: true });
  context.drawImage(picture, 0, 0);
  const rgba = context.getImageData(0, 0, width, height).data;
  const address = wasm.input(program.graph, inlet.tensor, width, height);
  if (!address) throw new Error("there isn't enough memory");
  const { channels, dtype, white } = inlet;
  const pixels = view(dtype, address, width * height * channels);
  const convert = dtype[0] === "f" ? (v) => v / 255 : (v) => Math.round((v * white) / 255);
  const levels = ARRAYS[dtype].from({ length: 256 }, (_, v) => convert(v));
  for (let from = 0, to = 0; from < rgba.length; from += 4) {
    if (channels === 1) pixels[to++] = levels[luma(rgba[from], rgba[from + 1], rgba[from + 2])];
    else for (let c = 0; c < channels; c++) pixels[to++] = levels[rgba[from + c]];
  }
  inlet.isFed = true;
}

let camera = null; // while it runs: its stream, and the button that started it

function stopCamera() {
  if (!camera) return;
  camera.stream.getTracks().forEach((track) => track.stop());
  camera.button.textContent = "Camera";
  camera = null;
}

async function toggleCamera(program, inlet, button) {
  const wasOn = camera?.button === button;
  stopCamera();
  if (wasOn) return;
  if (!navigator.mediaDevices) throw new Error("a browser gives the camera only to localhost and https");
  const stream = await navigator.mediaDevices.getUserMedia({ video: true });
  stopCamera(); // another click may have started one meanwhile
  camera = { stream, button };
  button.textContent = "Stop the camera";
  const video = Object.assign(document.createElement("video"), { srcObject: stream, muted: true, playsInline: true });
  await video.play();
  while (camera?.stream === stream) {
    feed(program, inlet, video, video.videoWidth, video.videoHeight);
    run(program);
    await new Promise((next) => video.requestVideoFrameCallback(next));
  }
}

function addInlet(program, inlet) {
  const failed = (error) => say(`${inlet.name}: ${error.message}`, true);
  if (!inlet.takes_pictures) return failed(new Error(`this page has only pictures to give, and it takes ${inlet.type}`));
  const label = add(find("#inlets"), "label", { textContent: `${inlet.name} ` });
  const file = add(label, "input", { type: "file", accept: "image/*" });
  const button = add(find("#inlets"), "button", { textContent: "Camera" });
  inlet.canvas = add(addFigure(inlet.name), "canvas", { className: "given", width: 0, height: 0 });
  const open = async () => {
    stopCamera();
    const picture = await createImageBitmap(file.files[0], { colorSpaceConversion: "none" });
    feed(program, inlet, picture, picture.width, picture.height);
    run(program);
  };
  file.onchange = () => file.files.length && open().catch(failed);
  button.onclick = () => toggleCamera(program, inlet, button).catch(failed);
}

// ---- Variables ----

function addControl(program, control) {
  const { low: min, high: max, step, value } = control;
  const label = add(find(control.is_variable ? "#variables" : "#parameters"), "label");
  if (!control.is_variable) find("details").hidden = false;
  add(label, "div", { textContent: control.name });
  const slider = add(label, "input", { type: "range", min: control.slider[0], max: control.slider[1], step, value });
  const number = add(label, "input", { type: "number", min, max, step, value, required: true });
  slider.name = control.name;
  for (const [changed, other] of [[slider, number], [number, slider]]) {
    changed.oninput = () => {
      if (!changed.validity.valid) return say(`${control.name}: ${changed.validationMessage}`, true);
      other.value = shown(changed.valueAsNumber);
      wasm.set(program.graph, control.variable, control.position, changed.valueAsNumber);
      if (!camera) run(program);
    };
  }
}

// ---- Outlets ----

function addFigure(caption) {
  const figure = add(find("main"), "figure");
  add(figure, "figcaption", { textContent: caption });
  return figure;
}

// From 0 to white if it has one, or else over its finite values and zero.
function showImage(outlet, values, [height, width]) {
  let low = 0, high = outlet.white;
  if (!high) {
    for (const value of values) {
      const v = Number(value);
      if (Number.isFinite(v)) [low, high] = [Math.min(low, v), Math.max(high, v)];
    }
  }
  const image = new ImageData(width, height), { channels } = outlet, scale = 255 / (high - low || 1);
  for (let from = 0, to = 0; from < values.length; from += channels, to += 4) {
    for (let c = 0; c < 3; c++) {
      const v = channels === 1 ? values[from] : c < channels ? values[from + c] : low;
      image.data[to + c] = (Number(v) - low) * scale;
    }
    image.data[to + 3] = 255;
  }
  Object.assign(outlet.element, { width, height }).getContext("2d").putImageData(image, 0, 0);
}

function cell(column, rows, row) {
  if (column.dtype) {
    const [value] = view(column.dtype, row + column.offset, 1);
    return column.labels[value] ?? shown(value);
  }
  const [start, length] = view("s32", row + column.offset, 2);
  return column.is_text ? decode(view("u8", rows + start, length)) : `${length} items`;
}

function showTable(outlet, address) {
  const count = Number(view("s64", address, 1)[0]), rows = address + 8, table = outlet.element;
  table.replaceChildren();
  const head = add(table, "tr");
  for (const column of outlet.columns) add(head, "th", { textContent: column.name });
  for (let i = 0; i < Math.min(count, MOST_ROWS); i++) {
    const line = add(table, "tr");
    for (const column of outlet.columns) add(line, "td", { textContent: cell(column, rows, rows + i * outlet.row_bytes) });
  }
  table.createCaption().textContent = count === 1 ? "1 row" : `${count} rows`;
}

function show(program, outlet) {
  const address = wasm.data(program.graph, outlet.tensor);
  if (outlet.kind === "table") return showTable(outlet, address);
  const shape = view("s32", wasm.shape(program.graph, outlet.tensor), outlet.rank);
  const values = view(outlet.dtype, address, shape.reduce((a, b) => a * b, outlet.channels));
  if (outlet.kind === "image") return showImage(outlet, values, shape);
  const numbers = Array.from(values.subarray(0, MOST_ROWS), shown).join(", ") + (values.length > MOST_ROWS ? ", …" : "");
  outlet.element.textContent = outlet.kind === "sequence" ? `${values[0]} arrays` : numbers;
}

// ---- Running ----

function fault(graph) {
  const text = (address) => decode(view("u8", address, view("u8", address).indexOf(0)));
  let used = 0;
  const message = text(wasm.fault_message(graph)).replaceAll("{}", () => shown(wasm.fault_value(graph, used++)));
  return `${text(wasm.fault_where(graph))}: ${message}`;
}

function run(program) {
  const waiting = program.inlets.find((inlet) => !inlet.isFed);
  if (waiting) return waiting.takes_pictures && say(`Choose a picture for ${waiting.name}.`);
  const start = performance.now();
  if (wasm.run(program.graph)) return say(fault(program.graph), true);
  say(`Ran in ${(performance.now() - start).toFixed(1)} ms.`);
  for (const outlet of program.outlets) show(program, outlet);
}

document.title = find("h1").textContent = name;
programs.forEach((program, position) => {
  program.graph = wasm.create(position);
  for (const inlet of program.inlets) addInlet(program, inlet);
  for (const control of program.controls) addControl(program, control);
  for (const outlet of program.outlets) {
    outlet.element = add(addFigure(outlet.name), { image: "canvas", table: "table" }[outlet.kind] ?? "p");
    if (outlet.kind === "image") outlet.element.width = 0; // hidden until it has a picture
  }
  if (!program.inlets.length) run(program);
});
