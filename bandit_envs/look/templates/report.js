// Draws the charts, lets each checkbox switch its series in all of them, and shows the values at
// the pointer or at a tap. Users' names only ever go into textContent.
const MOST_VALUES = 10;
const boxes = [...document.querySelectorAll("input[type=checkbox]")];
const seriesShown = () => shortNames.map((_, n) => n).filter((n) => boxes[n].checked);

function element(tag, text, ...children) {
  const made = document.createElement(tag);
  made.textContent = text;
  made.append(...children);
  return made;
}

function showValues(holder, view, event) {
  const data = view.model.document.get_model_by_name("values").data;
  const offset = event.clientX - holder.getBoundingClientRect().left;
  const distances = Array.from(data.x, (x) => Math.abs(view.frame.x_scale.compute(x) - offset));
  const place = distances.indexOf(Math.min(...distances));
  const order = seriesShown().sort((a, b) => data[`rank${b}`][place] - data[`rank${a}`][place]);
  const rows = order.map((n) => {
    const swatch = boxes[n].nextElementSibling.cloneNode(true);
    return element("div", "", swatch, element("span", shortNames[n]), data[`text${n}`][place]);
  });
  if (rows.length > MOST_VALUES + 1) { // the two ends matter most
    const between = rows.length - MOST_VALUES;
    rows.splice(MOST_VALUES / 2, between, element("div", `and ${between} between these`));
  }
  const [pointer, box] = [".pointer", ".values"].map((selector) => holder.querySelector(selector));
  box.replaceChildren(element("b", data.at[place]), ...rows);
  box.style.inset = offset > holder.clientWidth / 2 ? "0 auto auto 0" : "0 0 auto auto";
  pointer.style.left = `${view.frame.x_scale.compute(data.x[place])}px`;
  pointer.hidden = box.hidden = false;
}

function hideValues() {
  for (const each of document.querySelectorAll(".pointer, .values")) each.hidden = true;
}

function switchSeries() {
  hideValues();
  for (const model of Bokeh.documents.flatMap((chart) => [...chart.all_models])) {
    const [kind, number] = (model.name ?? "").split(" ");
    if (kind === "series") model.visible = boxes[number].checked;
  }
}

Promise.all(drawings.map((each, n) => Bokeh.embed.embed_item(each, `chart-${n}`))).then((charts) => {
  charts.forEach((views, n) => {
    const holder = document.getElementById(`chart-${n}`);
    for (const kind of ["pointermove", "pointerdown"]) {
      holder.addEventListener(kind, (event) => showValues(holder, views.roots[0], event));
    }
    holder.addEventListener("pointerleave", (event) => event.pointerType === "mouse" && hideValues());
  });
  for (const box of boxes) {
    box.addEventListener("change", () => {
      for (const twin of boxes) if (twin.value === box.value) twin.checked = box.checked;
      switchSeries();
    });
  }
  switchSeries();
  document.body.dataset.ready = "yes";
});
