// Draws each chart as it nears the screen. plotly.js is large, so only a page with a chart loads it.

let library;

function loadPlotly() {
  library ??= new Promise((onload, onerror) => {
    const src = new URL("plotly.min.js", import.meta.url);
    document.head.append(Object.assign(document.createElement("script"), { src, onload, onerror }));
  });
  return library;
}

async function draw(chart) {
  watcher.unobserve(chart);
  await loadPlotly();
  const { data, layout } = JSON.parse(chart.dataset.figure);
  await Plotly.newPlot(chart, data, layout, { responsive: true, displayModeBar: false, showTips: false });
  delete chart.dataset.figure;
  chart.dispatchEvent(new Event("drawn", { bubbles: true }));
}

const watcher = new IntersectionObserver(
  (entries) => entries.filter((entry) => entry.isIntersecting).forEach((entry) => draw(entry.target)),
  { rootMargin: "1500px" },
);
const undrawn = () => [...document.querySelectorAll(".chart[data-figure]")];
undrawn().forEach((chart) => watcher.observe(chart));

export const drawAll = () => Promise.all(undrawn().map(draw));

document.addEventListener("click", async ({ target }) => {
  if (target.closest("[data-print]")) {
    await drawAll();
    print();
  }
});
addEventListener("beforeprint", drawAll);
