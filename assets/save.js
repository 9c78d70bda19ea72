// Copies any table or saves it as CSV, and saves any figure as SVG or PNG. It all happens in the browser.
(() => {
  function defused(text) {
    const isNumber = /^[-+][\d.,]+(e[-+]?\d+)?%?$/.test(text);
    return /^[=+\-@]/.test(text) && !isNumber ? `'${text}` : text; // or a spreadsheet would run it
  }

  function cellText(cell) {
    const text = cell.innerText.trim().replace(/\s*\n\s*/g, "; ").replaceAll("−", "-");
    return `"${defused(text).replaceAll('"', '""')}"`;
  }

  // As plain cells with rules, which Word keeps; and as tabs between cells, for anything else.
  function copy(shown, button) {
    const lines = [...shown.rows].map((row) => [...row.cells].map((cell) => cell.innerText.trim().split(/\s*\n\s*/)));
    const table = Object.assign(document.createElement("table"), { border: 1, cellPadding: 4, style: "border-collapse: collapse" });
    lines.forEach((cells, place) => {
      const row = table.insertRow();
      for (const parts of cells) row.appendChild(document.createElement(place ? "td" : "th")).innerText = parts.join("\n");
    });
    const write = (event) => {
      event.clipboardData.setData("text/html", table.outerHTML);
      event.clipboardData.setData("text/plain", lines.map((cells) => cells.map((parts) => defused(parts.join("; "))).join("\t")).join("\n"));
      event.preventDefault();
    };
    document.addEventListener("copy", write);
    const done = document.execCommand("copy"); // the newer clipboard refuses a server without HTTPS
    document.removeEventListener("copy", write);
    button.dataset.done = done ? " ✓" : " failed";
    setTimeout(() => delete button.dataset.done, 2000);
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
    if (format === "copy") {
      copy(holder.querySelector("table"), button);
    } else if (format === "csv") {
      const lines = [...holder.querySelector("table").rows].map((row) => [...row.cells].map(cellText).join(","));
      save(new Blob(["\ufeff", lines.join("\r\n"), "\r\n"], { type: "text/csv" }), `sojourn-table${doubt}.csv`);
    } else {
      const plot = holder.querySelector(".js-plotly-plot");
      const size = { width: plot.clientWidth, height: plot.clientHeight, scale: format === "png" ? 3 : 1 };
      window.Plotly.downloadImage(plot, { format, filename: `sojourn-figure${doubt}`, ...size });
    }
  });
})();
