// A card for each filter, made from its parameter table. Users' text only ever becomes text nodes.

const WIDEST_SLIDER = 20000;
const STEPS = 200;

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function moveSlider(slider, place) {
  slider.value = place * slider.max;
  slider.style.setProperty("--fill", `${100 * place}%`);
}

// Each maker returns the inputs of a knob, and a function that shows a value in them.

function makeNumber(knob, change) {
  const { minimum, maximum } = knob;
  const span = maximum - minimum;
  const whole = knob.kind === "integer";
  const field = element("input", { type: "number", step: whole ? 1 : "any", min: minimum, max: maximum });
  field.onchange = () => change(field.value);
  const showField = (value) => (field.value = Number(value));
  if (span === 0 || span > WIDEST_SLIDER) return [[field], showField];

  // A default near the start of a long range, such as a blur's, gets finer steps there.
  const power = !(whole && span <= STEPS) && span > 5 && knob.initial - minimum < span / 7 ? 3 : 1;
  const slider = element("input", { type: "range", min: 0 });
  const steps = whole && span <= STEPS ? span : STEPS;
  slider.max = steps;
  slider.oninput = () => {
    const exact = minimum + span * (slider.value / steps) ** power;
    const scale = power === 1 ? span : exact - minimum + 1;
    const decimals = whole ? 0 : clamp(Math.ceil(Math.log10(STEPS / scale)), 0, 20);
    const value = clamp(Number(exact.toFixed(decimals)), minimum, maximum);
    moveSlider(slider, slider.value / steps);
    showField(value);
    change(String(value));
  };
  const show = (value) => {
    showField(value);
    moveSlider(slider, ((value - minimum) / span) ** (1 / power));
  };
  return [[slider, field], show];
}

function makeSwitch(knob, change) {
  const box = element("input", { type: "checkbox", role: "switch" });
  box.onchange = () => change(box.checked ? "yes" : "no");
  return [[box], (value) => (box.checked = value === "yes")];
}

function makeChoice(knob, change) {
  const list = element("select", {}, ...knob.choices.map((choice) => element("option", {}, choice)));
  list.onchange = () => change(list.value);
  return [[list], (value) => (list.value = value)];
}

function makeFixed(knob) {
  const text = knob.kind === "path" ? knob.value.split("/").pop() : knob.value;
  return [[element("code", { title: knob.value }, text)], () => {}];
}

const makers = { number: makeNumber, integer: makeNumber, boolean: makeSwitch, choice: makeChoice };
const isFixed = (knob) => !(knob.kind in makers);

// Returns the card, and a function for each knob that shows its value.
function makeCard(filter, set) {
  const card = element("section", { className: "filter" });
  const body = element("div", { className: "knobs" });
  const limits = element("details", {}, element("summary", {}, "Limit or weaken"));
  const shows = filter.knobs.map((knob) => {
    const change = (value) => set(filter.name, knob.key, value);
    const [inputs, show] = (makers[knob.kind] ?? makeFixed)(knob, change);
    for (const input of inputs) input.setAttribute("aria-label", `${filter.name} ${knob.key}`);
    if (knob.key === "enabled") {
      card.append(...inputs);
      return show;
    }
    const label = element("span", {}, knob.key);
    if (!isFixed(knob)) label.ondblclick = () => change(knob.initial);
    const row = element("div", { className: "knob", title: knob.help }, label, ...inputs);
    if (!isFixed(knob) || knob.value) (knob.limits ? limits : body).append(row);
    if (knob.limits && knob.value !== knob.initial) limits.open = true;
    return (value) => {
      show(value);
      row.classList.toggle("changed", value !== knob.initial);
    };
  });
  if (limits.children.length > 1) body.append(limits);
  const type = element("small", {}, filter.type === filter.name ? "" : filter.type);
  card.append(element("details", { open: true }, element("summary", { title: filter.help }, filter.name, type), body));
  return { card, shows };
}

let cards = [];
let layout = "";
let shownValues = [];

// Shows the values that have changed since the last call, or with `all` every one, which undoes a refused edit.
export function showFilters(filters, set, all) {
  const outline = (knob) => ({ ...knob, value: isFixed(knob) && knob.value });
  const wanted = JSON.stringify(filters.map((filter) => ({ ...filter, knobs: filter.knobs.map(outline) })));
  if (wanted !== layout) {
    layout = wanted;
    cards = filters.map((filter) => makeCard(filter, set));
    document.getElementById("filters").replaceChildren(...cards.map(({ card }) => card));
    all = true;
  }
  const values = filters.map((filter) => filter.knobs.map((knob) => knob.value));
  values.forEach((row, i) =>
    row.forEach((value, j) => {
      if (all || value !== shownValues[i][j]) cards[i].shows[j](value);
    }),
  );
  shownValues = values;
}
