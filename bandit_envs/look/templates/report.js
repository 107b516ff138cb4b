// Draws the charts, and lets each checkbox switch its series off in all of them.
const boxes = [...document.querySelectorAll("input[type=checkbox]")];

Promise.all(drawings.map((each, n) => Bokeh.embed.embed_item(each, `chart-${n}`))).then(() => {
  const charts = Bokeh.documents.map((chart) => {
    const hover = chart.get_model_by_name("values");
    return { models: [...chart.all_models], hover, tooltips: hover.tooltips };
  });

  function update() {
    const off = new Set(boxes.filter((box) => !box.checked).map((box) => Number(box.value)));
    for (const { models, hover, tooltips } of charts) {
      for (const model of models) {
        const [kind, number] = (model.name ?? "").split(" ");
        if (kind === "series") model.visible = !off.has(Number(number));
      }
      hover.tooltips = tooltips.filter((_, row) => !off.has(row - 1)); // the first row is the x
    }
  }

  for (const box of boxes) {
    box.addEventListener("change", () => {
      for (const twin of boxes) if (twin.value === box.value) twin.checked = box.checked;
      update();
    });
  }
  document.body.dataset.ready = "yes";
});
