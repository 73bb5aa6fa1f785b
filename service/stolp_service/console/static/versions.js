// A version's charts shrink to fit the paper, and a pillar on the map leads to its profile.

document.addEventListener("drawn", ({ target: chart }) => {
  const makeScalable = () => {
    for (const svg of chart.querySelectorAll(".main-svg")) {
      svg.setAttribute("viewBox", `0 0 ${svg.getAttribute("width")} ${svg.getAttribute("height")}`);
    }
  };
  makeScalable();
  chart.on("plotly_afterplot", makeScalable);
  chart.on("plotly_click", ({ points: [{ customdata }] }) => customdata && location.assign(customdata));
});
