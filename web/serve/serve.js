"use strict";
// web/serve/serve.js - sends the form to the API, and shows the report that comes back. Addresses are relative, so the
// page also works behind a proxy's prefix. The block keeps these names out of the scope that view.js has.
{
  const part = (id) => document.getElementById(id);
  const form = document.querySelector("form"), fields = [...form.querySelectorAll("[name]")];
  const LABELS = {
    "segment.tsv": "Domains", "search.tsv": "Hits", "search_multi_dom.tsv": "Multi-domain hits",
    "domains.tsv": "Domains", "domains.gff3": "GFF3", "report.html": "Report",
  };
  const LINES_START = '<div id="report-lines" hidden>';

  let info = null, structure = null;
  let pending = null; // an AbortController, while a request is under way

  const size = (bytes) =>
    bytes < 1 << 20 ? `${Math.ceil(bytes / 1024)} KiB` : `${Number((bytes / (1 << 20)).toFixed(1))} MiB`;

  function complain(message) {
    part("problem").textContent = message;
    part("problem").hidden = !message;
  }

  function show(id) {
    for (const main of document.querySelectorAll("main")) main.hidden = main.id !== id;
  }

  async function ask(address, options) {
    const response = await fetch(`api/v1/${address}`, options).catch(() => {
      throw new Error("The server does not answer. Is it running, and is the tunnel open?");
    });
    const answer = await response.json().catch(() => {
      throw new Error(`The answer was cut short, or is not from meros (status ${response.status}).`);
    });
    if (!response.ok) throw new Error(answer.error.message);
    return answer;
  }

  function enableFields() {
    const command = part("command").value;
    for (const field of fields)
      field.disabled = field.name === "database" ? command === "segment" : !(field.name in info.commands[command]);
    part("submit").textContent = { annotate: "Annotate", segment: "Cut" }[command] ?? "Search";
  }

  function choose(file) {
    if (!file) return;
    structure = file;
    part("chosen").textContent = `${file.name} (${size(file.size)})`;
    part("chosen").parentElement.classList.add("filled");
    complain("");
    show("ask");
  }

  function parameters() {
    const given = fields.filter((field) => !field.disabled && (field.type === "checkbox" ? field.checked : field.value.trim()));
    const pairs = given.map((field) => [field.name, field.type === "checkbox" ? "true" : field.value]);
    return new URLSearchParams([["name", structure.name], ["report", "true"], ...pairs]);
  }

  function showAnswer({ name, files }) {
    const stem = name.replace(/(\.(pdb|ent|cif|mmcif|pdbx))?(\.(gz|bgz|zst|xz|bz2|lz4|z))?$/i, "");
    for (const link of part("files").children) URL.revokeObjectURL(link.href);
    replace(part("files"), Object.entries(files).map(([file, text]) => {
      const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
      return html("a", { class: "button", href, download: `${stem}_${file}`, title: file }, LABELS[file] ?? file);
    }));
    const report = files["report.html"];
    history.replaceState(null, "", location.pathname);
    part("back").hidden = false;
    show("result");
    showReport(part("report"), report.slice(report.lastIndexOf(LINES_START)).split("<p>").slice(1), name);
  }

  function setPending(controller) {
    pending = controller;
    part("submit").disabled = Boolean(pending);
    part("cancel").hidden = !pending;
    part("status").textContent = pending ? "Working…" : "";
  }

  async function submit() {
    if (!structure) throw new Error("Choose a structure first.");
    const most = info.limits.upload_bytes;
    if (structure.size > most) throw new Error(`${structure.name} is larger than this server’s limit of ${size(most)}.`);
    const body = await structure.arrayBuffer().catch(() => {
      throw new Error(`${structure.name} cannot be read. If it has changed, choose it again; a folder will not do.`);
    });
    showAnswer(await ask(`${part("command").value}?${parameters()}`, { method: "POST", body, signal: pending.signal }));
  }

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (!info || pending) return;
    complain("");
    setPending(new AbortController());
    submit().catch((error) => pending.signal.aborted || complain(error.message)).finally(() => setPending(null));
  });
  part("structure").addEventListener("change", ({ target }) => {
    choose(target.files[0]);
    target.value = ""; // so that choosing the same file again is a change too
  });
  part("cancel").addEventListener("click", () => pending.abort());
  part("again").addEventListener("click", () => show("ask"));
  part("back").addEventListener("click", () => show("result"));

  // A file may be dropped anywhere. The browser would otherwise leave the page to show it.
  for (const kind of ["dragover", "dragleave", "drop"])
    addEventListener(kind, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      document.body.classList.toggle("dragging", kind === "dragover");
      if (kind !== "drop") return;
      choose(event.dataTransfer.files[0]);
      if (event.dataTransfer.files.length > 1) complain("One structure at a time: only the first was taken.");
    });

  ask("info").then((answer) => {
    info = answer;
    replace(form.elements.database, info.databases.map(({ name, domains }) =>
      html("option", { value: name }, `${name} (${counted(domains, "domain")})`)));
    part("limits").append(`, up to ${size(info.limits.upload_bytes)} and ${counted(info.limits.residues, "residue")}`);
    part("about").textContent = `meros ${info.version} on ${info.device}.`;
    part("command").addEventListener("change", enableFields);
    enableFields();
  }).catch((error) => complain(error.message));
}
