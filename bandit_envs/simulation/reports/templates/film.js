// Shows the frame that the slider points to. Only numbers go into markup; all text stays text.
const slider = document.querySelector("input[type=range]");
const button = document.querySelector("button");
const films = panels.map(([, , scenes]) => scenes);
const scores = films.map((scenes) => scenes.map(([, , score]) => score));
const lowest = Math.min(0, ...scores.flat());
const highest = Math.max(0, ...scores.flat()) || (lowest ? 0 : 1);
const percent = (place) => `${100 * Math.min(Math.max(place, 0), 1)}%`;
const write = (element, selector, text) => (element.querySelector(selector).textContent = text);
let timer = null;

function mark(place, shape) {
  if (place === null) return "";
  const path = place > 1 ? "M-5-5 5 0-5 5z" : place < 0 ? "M5-5-5 0 5 5z" : shape;
  return `<svg x="${percent(place)}" y="50%"><path class="mark" d="${path}"/></svg>`;
}

function curve([start, end, heights]) {
  const gap = (end - start) / (heights.length - 1);
  const tops = [...heights].map((height, n) => `${start + n * gap},${1 - parseInt(height, 36) / 36}`);
  const shape = `<polygon points="${start},1 ${tops.join(" ")} ${end},1"/>`;
  return `<svg viewBox="0 0 1 1" preserveAspectRatio="none">${shape}</svg>`;
}

function picture(truth, estimate, bound, posterior) {
  const line = (kind, x1, x2, y1, y2) =>
    `<line class="${kind}" x1="${percent(x1)}" x2="${percent(x2)}" y1="${y1}%" y2="${y2}%"/>`;
  return [
    posterior ? curve(posterior) : "",
    estimate !== null && bound !== null ? line("reach", estimate, bound, 50, 50) : "",
    mark(estimate, "M-5 0a5 5 0 1 0 10 0a5 5 0 1 0-10 0"),
    mark(bound, "M-4-4h8v8h-8z"),
    truth === null ? "" : line("truth", truth, truth, 0, 100),
  ].join("");
}

function showRow(element, [pulls, earned, truth, estimate, bound, posterior, trueText, belief, probability]) {
  element.querySelector("svg").innerHTML = picture(truth, estimate, bound, posterior);
  write(element, ".true", trueText && `true mean ${trueText}`);
  write(element, ".belief small", belief + (probability && `, ${probability}`));
  write(element, ".pulls span", pulls.toLocaleString("en"));
  write(element, ".pulls small", earned);
}

function showCell(element, [pulls, earned, , , , , trueText, belief]) {
  write(element, "b", belief.split(/,? /)[0]);
  write(element, ".true", trueText);
  write(element, ".counts", `${earned.replaceAll(",", "")}/${pulls}`);
  element.title = `${belief}; true mean ${trueText}; ${earned} in ${pulls} pulls`;
}

function showScene(section, [choice, scoreText, , rows, chosen, best, guest, ticks, zoom, isZoomNew], step) {
  write(section, ".caption", `${choice}\n${scoreText}`);
  const arms = [...section.querySelectorAll(".arm")];
  arms.forEach((element, n) => {
    (columns.length ? showCell : showRow)(element, rows[n]);
    element.classList.toggle("chosen", n === chosen);
    element.classList.toggle("best", n === best);
    element.style.setProperty("--share", percent(rows[n][0] / step));
  });
  if (columns.length) return;
  if (guest) {
    arms.at(-2).classList.add("guest");
    write(arms.at(-2), ".name span", guest);
  }
  write(section, ".zoom", zoom);
  section.querySelector(".zoom").classList.toggle("new", isZoomNew && zoom !== "");
  section.querySelector("tfoot svg").innerHTML = ticks
    .map(([place, number]) => `<text x="${percent(place)}" y="12">${number}</text>`)
    .join("");
}

function show() {
  const frame = slider.valueAsNumber;
  write(document, "output", headings[frame]);
  if (situations.some(Boolean)) write(document, ".situation", situations[frame]);
  slider.setAttribute("aria-valuetext", headings[frame]);
  document.querySelectorAll(".panels section").forEach((section, n) => {
    showScene(section, films[n][frame], steps[frame]);
  });
  const point = (step, score) => `${step / steps.at(-1)},${(highest - score) / (highest - lowest)}`;
  document.querySelectorAll("polyline").forEach((line, n) => {
    const points = steps.slice(0, frame + 1).map((step, each) => point(step, scores[n][each]));
    line.setAttribute("points", [point(0, 0), ...points].join(" "));
  });
}

function pause() {
  clearTimeout(timer);
  timer = null;
  button.textContent = "Play";
}

function play() {
  show();
  if (slider.value === slider.max) return pause();
  button.textContent = "Pause";
  timer = setTimeout(() => (slider.stepUp(), play()), slider.valueAsNumber < 15 ? 600 : 180);
}

button.addEventListener("click", () => {
  if (timer !== null) return pause();
  if (slider.value === slider.max) slider.value = 0;
  play();
});
document.addEventListener("keydown", (event) => {
  const move = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  if (event.key === " " && event.target !== button) button.click();
  else if (move) pause(), slider.stepUp(move), show();
  else return;
  event.preventDefault();
});
for (const event of ["input", "change"]) slider.addEventListener(event, () => (pause(), show()));
for (const [id, score] of Object.entries({ lowest, highest })) {
  document.getElementById(id).textContent = score.toLocaleString("en", { maximumSignificantDigits: 3 });
}
show();
