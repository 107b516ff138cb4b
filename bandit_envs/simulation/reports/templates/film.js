// Shows the frame that the slider points to. Only numbers go into markup; all text stays text.
const slider = document.querySelector("input[type=range]");
const button = document.querySelector("button");
const films = panels.map(([, , scenes]) => scenes);
const scores = films.map((scenes) => scenes.map(([, , , score]) => score));
const lowest = Math.min(0, ...scores.flat());
const highest = Math.max(0, ...scores.flat()) || (lowest ? 0 : 1);
const percent = (place) => `${100 * Math.min(Math.max(place, 0), 1)}%`;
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

function showScene(section, [choice, scoreText, chosen, , rows, ticks], step) {
  section.querySelector(".caption").textContent = `${choice}\n${scoreText}`;
  section.querySelector("tfoot svg").innerHTML = ticks
    .map(([place, number]) => `<text x="${percent(place)}" y="14">${number}</text>`)
    .join("");
  section.querySelectorAll("tbody tr").forEach((element, n) => {
    const [truth, estimate, bound, posterior, pulls, trueText, belief, probability] = rows[n];
    const write = (selector, text) => (element.querySelector(selector).textContent = text);
    element.classList.toggle("chosen", n === chosen);
    element.querySelector("svg").innerHTML = picture(truth, estimate, bound, posterior);
    element.style.setProperty("--share", percent(pulls / step));
    write(".true", trueText && `true mean ${trueText}`);
    write(".belief small", belief);
    write(".pulls span", pulls.toLocaleString("en"));
    write(".pulls small", probability);
  });
}

function show() {
  const frame = slider.valueAsNumber;
  document.querySelector("output").textContent = headings[frame];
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
for (const event of ["input", "change"]) slider.addEventListener(event, () => (pause(), show()));
for (const [id, score] of Object.entries({ lowest, highest })) {
  document.getElementById(id).textContent = score.toLocaleString("en", { maximumSignificantDigits: 3 });
}
show();
