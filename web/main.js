
// web/main.js - the frame around the overview and the chains, and the way between them. What follows # in the address
// names the chain, so that links, reloading and the browser's Back all work.

const SUMMARISED = 10; // chains, under which a list says it all

let shownReport = null; // an AbortController for its listeners

class ReportView {
  constructor(container, report, title) {
    Object.assign(this, { report, title, listed: report.chains, scrolled: 0 });
    const proteins = proteinsOf(report), isSingle = report.chains.length < 2;
    this.searchBox = html("input", {
      type: "search", "aria-label": "Search the chains", placeholder: "Search name, gene, CATH code or family",
      input: () => this.search(this.searchBox.value.trim()),
    });
    this.summary = html("div", { class: "stack" },
      proteins.length >= SUMMARISED && summaryCards(report, proteins, (...shown) => this.listSome(...shown)));
    this.list = html("section", { class: "card chains" });
    this.overview = html("div", { class: "stack" }, this.summary, this.list);
    this.detail = html("div", { class: "stack" });
    const about = `${report.command}${report.database && ` against ${report.database}`} · meros ${report.version}`;
    replace(container,
      html("header", { class: "top" },
        html("div", {}, html("a", { href: "#" }, title), html("span", { class: "note" }, about)),
        !isSingle && this.searchBox),
      this.overview, this.detail);
    this.showList(null, report.chains);
  }

  // Without a title, all the chains are listed, below the summary.
  showList(title, chains) {
    this.listed = chains;
    this.summary.hidden = title !== null || !this.summary.children.length;
    const clear = () => {
      this.searchBox.value = "";
      this.showList(null, this.report.chains);
      this.searchBox.focus();
    };
    replace(this.list,
      html("header", {}, html("h2", { tabindex: -1 }, title ?? "Chains"),
        html("span", { class: "note", role: "status" }, counted(chains.length, "chain")),
        title !== null && html("button", { click: clear }, "Show all")),
      chains.length > 0 && chainsTable(this.report, chains));
  }

  listSome(title, chains) {
    this.showList(title, chains);
    this.list.querySelector("h2").focus();
  }

  search(query) {
    if (!this.detail.hidden) location.hash = "";
    this.scrolled = 0;
    const { report } = this;
    this.showList(query ? `Chains with “${query}”` : null, report.chains.filter(chainFilter(report, query)));
  }

  // Previous and next are those of the list that the user came from.
  navigation(chain) {
    const chains = this.listed.includes(chain) ? this.listed : this.report.chains, at = chains.indexOf(chain);
    const step = (name, other) => html("a", { class: "button", href: other && chainAddress(other) }, name);
    return html("nav", { class: "pager" }, html("a", { href: "#" }, "‹ Chains"),
      html("span", {}, `${count(at + 1)} of ${count(chains.length)}`),
      step("Previous", chains[at - 1]), step("Next", chains[at + 1]));
  }

  followAddress() {
    const asked = new URLSearchParams(location.hash.slice(1)), { chains } = this.report;
    const chain = chains.length === 1 ? chains[0] : chains[asked.get("chain") - 1];
    if (!this.overview.hidden) this.scrolled = scrollY;
    this.overview.hidden = Boolean(chain);
    this.detail.hidden = !chain;
    document.title = `${chain?.name ?? this.title} · meros`;
    if (!chain) {
      replace(this.detail);
      return scrollTo(0, this.scrolled);
    }
    const domain = chain.domains[asked.get("domain") - 1] ?? chain.domains.find(hasHit) ?? chain.domains[0];
    const { element } = new ChainView(this.report, chain, domain);
    replace(this.detail, chains.length > 1 && this.navigation(chain), element);
    this.detail.querySelector("h1").focus({ preventScroll: true });
    scrollTo(0, 0);
  }
}

// Fills the container with the view of a run. Each text is whole lines, in the form of host/report/lines.h.
function showReport(container, texts, title) {
  const view = new ReportView(container, readReport(texts), title);
  shownReport?.abort();
  shownReport = new AbortController();
  const { signal } = shownReport;
  addEventListener("hashchange", () => view.followAddress(), { signal });
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => view.followAddress(), { signal });
  view.followAddress();
}

// A file of --report has its lines at its end.
addEventListener("DOMContentLoaded", () => {
  const lines = document.getElementById("report-lines"), container = document.getElementById("report");
  if (!lines) return;
  const texts = Array.from(lines.children, (paragraph) => paragraph.textContent);
  lines.remove();
  if (!texts.at(-1)?.endsWith("\n"))
    return replace(container, html("p", { class: "note" }, "This file is cut short. Copy it again."));
  const file = location.pathname.split("/").at(-1).replace(/\.html$/, "");
  showReport(container, texts, new URLSearchParams(`name=${file.replace(/[+&]/g, encodeURIComponent)}`).get("name"));
});
