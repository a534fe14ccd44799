// <composes-chart> draws the plotly figure in its JSON script, once it has a width to draw in.

let library;

function loadLibrary(src) {
  library ??= new Promise((onload, onerror) => {
    document.head.append(Object.assign(document.createElement("script"), { src, onload, onerror }));
  });
  return library;
}

function download(format) {
  return {
    name: `Download as ${format.toUpperCase()}`,
    icon: format === "svg" ? Plotly.Icons.disk : Plotly.Icons.camera,
    click: (plot) => Plotly.downloadImage(plot, { format, filename: "chart", scale: format === "png" ? 3 : 1 }),
  };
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
      modeBarButtons: [[download("png"), download("svg"), "resetScale2d"]],
    });
  }
});
