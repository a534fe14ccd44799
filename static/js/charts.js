// <composes-chart> draws the plotly figure in its JSON script, once it has a width to draw in.

let library;

function loadLibrary(src) {
  if (window.Plotly) return; // a report carries its own copy
  library ??= new Promise((onload, onerror) => {
    document.head.append(Object.assign(document.createElement("script"), { src, onload, onerror }));
  });
  return library;
}

customElements.define("composes-chart", class extends HTMLElement {
  connectedCallback() {
    new ResizeObserver(() => this.clientWidth && this.draw()).observe(this);
  }

  async draw() {
    try {
      await loadLibrary(this.dataset.library);
    } catch {
      this.textContent = "The chart could not be loaded. Reload the page to try again.";
      return;
    }
    const size = { width: this.clientWidth, height: this.clientHeight };
    if (this.plot) return Plotly.relayout(this.plot, size);

    const { data, layout } = JSON.parse(this.querySelector("script").textContent);
    const touch = matchMedia("(pointer: coarse)").matches; // where a drag must scroll the page
    this.plot = this.appendChild(document.createElement("div"));
    Plotly.newPlot(this.plot, data, { ...layout, ...size, dragmode: touch ? false : "zoom" }, {
      displaylogo: false,
      modeBarButtons: [["resetScale2d"]],
    });
    for (const button of this.parentElement.querySelectorAll(":scope > p button")) {
      button.disabled = false;
      button.onclick = () => this.save(button.value);
    }
  }

  save(format) {
    const filename = this.ariaLabel.toLowerCase().match(/[\p{L}\p{N}]+/gu).slice(0, 8).join("-");
    const size = { width: Math.max(this.clientWidth, 640), height: this.clientHeight };
    Plotly.downloadImage(this.plot, { format, filename, ...size, scale: format === "png" ? 3 : 1 });
  }
});
