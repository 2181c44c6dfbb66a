"use strict";

const EXAMPLES = {
  en: `A 58-year-old woman reports severe pain in the left knee for 3 days. She denies fever or chest pain.
History of type 2 diabetes. Her mother had breast cancer. Allergies: penicillin.
BP 138/84 mmHg, CRP 42 mg/L. Possible gout.
Start naproxen 500 mg by mouth twice daily.
Return if she develops a rash.`,
  zh: `患者3天前出现左膝剧烈疼痛，无发热，否认胸痛。
既往有2型糖尿病。母亲患乳腺癌。青霉素过敏。
血压138/84mmHg，CRP 42mg/L。考虑痛风。
口服萘普生500mg每日两次。如出现皮疹，及时就诊。`,
  ja: `3日前から左膝に強い疼痛がある。発熱や胸痛はない。
2型糖尿病の既往あり。母が乳癌。ペニシリンアレルギーあり。
血圧138/84mmHg、CRP 4.2mg/dL。痛風の疑い。
ナプロキセン300mgを1日2回内服。皮疹が出た場合は再診。`,
};

const $ = (id) => document.getElementById(id);
const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

// The file that was opened, until a note is typed; and what the view now shows, which is what a download holds.
let file = null;
let shown = null;
let latest = 0;

function tell(status, faults = "") {
  $("status").textContent = status;
  $("faults").textContent = faults;
}

function setFile(chosen) {
  file = chosen;
  $("file-options").hidden = !file;
  $("file-options").querySelectorAll("input").forEach((input) => (input.value = ""));
  if (file) $("note").value = "";
}

async function post(path, { body, query }, more = {}) {
  const headers = $("key").value ? { Authorization: `Bearer ${$("key").value.trim()}` } : {};
  const url = `${path}?${new URLSearchParams({ ...query, ...more })}`;
  const response = await fetch(url, { method: "POST", body, headers }).catch(() => {
    throw new Error("The request did not get through. Check that the server runs and the file has not changed.");
  });
  if (response.status === 401) {
    $("key-row").hidden = false;
    $("key").focus();
    throw new Error("This server needs its API key. Type it above and press Enter.");
  }
  if (!response.ok) {
    const { detail } = await response.json().catch(() => ({}));
    // The readers' messages name options of the command line, which here are fields.
    const asField = (_, name) => `“${name[0].toUpperCase()}${name.slice(1).replace("-", " ")}”`;
    const message = detail ?? `The server answered ${response.status}.`;
    throw new Error(message.replace(/--(text-column|id-column|sheet|encoding)/g, asField));
  }
  return response;
}

async function extract() {
  if (!file && !$("note").value.trim()) return tell("Paste a note or open a file first.");
  const options = [...new FormData($("form"))].filter(([, value]) => value);
  const source = file
    ? { body: file, query: { name: file.name, ...Object.fromEntries(options) } }
    : { body: $("note").value, query: {} };
  const turn = ++latest;
  $("downloads").hidden = true;
  $("view").replaceChildren();
  tell("Working…");
  try {
    const result = await (await post("view", source)).json();
    if (turn !== latest) return;
    shown = source;
    // The server has escaped every character that came from a note.
    $("view").innerHTML = result.html;
    $("downloads").hidden = false;
    const part = result.n_shown < result.n_notes ? ` The first ${result.n_shown} are shown; a download holds all.` : "";
    const faults = result.n_faults ? [`${count(result.n_faults, "fault")} left notes out:`, ...result.faults] : [];
    tell(source.query.name ? `${source.query.name}: ${count(result.n_notes, "note")}.${part}` : "", faults.join("\n"));
  } catch (error) {
    if (turn === latest) tell("", error.message);
  }
}

async function download() {
  const [option] = $("format").selectedOptions;
  const name = `${shown.query.name?.replace(/\.[^.]*$/, "") ?? "note"}.findings.${option.dataset.ending}`;
  const faultsBefore = $("faults").textContent;
  $("download").disabled = true;
  tell("Working…", faultsBefore);
  try {
    const response = await post("extract/file", shown, { to: option.value, partial: true });
    const href = URL.createObjectURL(await response.blob());
    Object.assign(document.createElement("a"), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    const nFaults = Number(response.headers.get("X-Anamnex-Faults"));
    const losses = decodeURIComponent(response.headers.get("X-Anamnex-Losses"));
    tell(`Saved ${name}. ${nFaults ? `${count(nFaults, "fault")} left notes out. ` : ""}${losses}`, faultsBefore);
  } catch (error) {
    tell("", error.message);
  }
  $("download").disabled = false;
}

function openFiles(files) {
  if (files.length > 1) return tell("", "Open one file at a time. For many, use `anamnex extract`.");
  if (!files.length) return;
  setFile(files[0]);
  extract();
}

$("form").addEventListener("submit", (event) => {
  event.preventDefault();
  extract();
});
$("note").addEventListener("input", () => setFile(null));
$("note").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) extract();
});
$("choose").addEventListener("click", () => $("file").click());
$("file").addEventListener("change", () => {
  openFiles([...$("file").files]);
  // Else the same file, once mended, could not be chosen again.
  $("file").value = "";
});
$("download").addEventListener("click", download);
for (const button of document.querySelectorAll("[data-example]")) {
  button.addEventListener("click", () => {
    setFile(null);
    $("note").value = EXAMPLES[button.dataset.example];
    extract();
  });
}
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", type === "dragover");
    if (type === "drop") openFiles([...event.dataTransfer.files]);
  });
}
