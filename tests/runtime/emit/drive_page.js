// Uses a built page as a person would, and sends what it showed to the test's server.
const find = (selector) => document.querySelector(selector);
const pause = () => new Promise((next) => setTimeout(next, 20));
const shown = () => ({
  picture: [...document.querySelectorAll("canvas")].at(-1).toDataURL(),
  rows: [...document.querySelectorAll("tr")].map((row) => [...row.cells].map((c) => c.textContent)),
});

async function afterRun(action) {
  find("#status").textContent = "";
  action();
  while (!find("#status").textContent) await pause();
  if (!find("#status").textContent.startsWith("Ran in")) throw new Error(find("#status").textContent);
  return shown();
}

async function use() {
  for (let i = 0; i < 500 && !find("input[type=file]"); i++) await pause();
  const chosen = new DataTransfer();
  chosen.items.add(new File([await (await fetch("picture.png")).blob()], "picture.png"));
  const file = Object.assign(find("input[type=file]"), { files: chosen.files });
  const first = await afterRun(() => file.dispatchEvent(new Event("change")));
  const slider = Object.assign(find("input[type=range][name=level]"), { value: 140 });
  const moved = await afterRun(() => slider.dispatchEvent(new Event("input")));
  await afterRun(() => find("button").click());
  const camera = await afterRun(() => {});
  return { title: document.title, first, moved, camera };
}

const result = await use().catch((error) => ({ error: String(error) }));
await fetch("result", { method: "POST", body: JSON.stringify(result) });
