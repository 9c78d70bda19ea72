// Saves any table as CSV, and any figure as SVG or PNG. It all happens in the browser.
(() => {
  function cellText(cell) {
    const text = cell.innerText.trim().replace(/\s*\n\s*/g, "; ").replaceAll("−", "-");
    const isNumber = /^[-+][\d.,]+(e[-+]?\d+)?%?$/.test(text);
    const safe = /^[=+\-@]/.test(text) && !isNumber ? `'${text}` : text; // or a spreadsheet would run it
    return `"${safe.replaceAll('"', '""')}"`;
  }

  function save(blob, name) {
    const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(blob), download: name });
    link.click();
    URL.revokeObjectURL(link.href);
  }

  document.addEventListener("click", (event) => {
    const button = event.target.closest?.(".save button");
    if (!button) return;
    const holder = button.closest(".saveable");
    const format = button.textContent.toLowerCase();
    const doubt = document.querySelector(".not-converged") ? "-not-converged" : "";
    if (format === "csv") {
      const lines = [...holder.querySelector("table").rows].map((row) => [...row.cells].map(cellText).join(","));
      save(new Blob(["\ufeff", lines.join("\r\n"), "\r\n"], { type: "text/csv" }), `sojourn-table${doubt}.csv`);
    } else {
      const plot = holder.querySelector(".js-plotly-plot");
      const size = { width: plot.clientWidth, height: plot.clientHeight, scale: format === "png" ? 3 : 1 };
      window.Plotly.downloadImage(plot, { format, filename: `sojourn-figure${doubt}`, ...size });
    }
  });
})();
