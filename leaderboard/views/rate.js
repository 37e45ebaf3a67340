// The raters' page. The server writes the HTML, with all text escaped. This script keeps the answers
// as they are given, and calls them saved only when the server has said so.

const PATIENCE = 20_000; // milliseconds
const DRAG = 6; // pixels
const NEXT_SEVERITY = { minor: "major", major: null };
const OFFLINE = "The server did not answer. Check your connection, and try again.";

// These outlive a lost connection, after which Streamlit may mount the component anew.
const root = Object.assign(document.createElement("div"), { className: "mt rate" });
root.innerHTML = "<output></output>";
let view = {};
let segments = [];
let requests = 0;
let saving = false;

export default function ({ parentElement }) {
  if (root.parentNode !== parentElement) {
    parentElement.append(root);
    paint();
  }
  follow();
  addEventListener("popstate", follow);
  return () => removeEventListener("popstate", follow);
}

// Loading and saving

const query = ({ round, item }) => new URLSearchParams({ ...(round && { round }), ...(item && { item }) });
const address = () => Object.fromEntries(new URLSearchParams(location.search));

function follow() {
  const isShown = view.round && `${query(view)}` === `${query(address())}`;
  if (location.pathname.endsWith("/rate") && !isShown) load(address(), "replaceState");
}

async function ask(url, options) {
  const reply = await fetch(url, { ...options, signal: AbortSignal.timeout(PATIENCE) }).catch(() => null);
  const body = await reply?.json().catch(() => null);
  if (!reply?.ok || !body) throw new Error(body?.message ?? OFFLINE);
  return body;
}

async function load(place, history) {
  const request = ++requests;
  try {
    const next = await ask(`rating?${query(place)}`);
    if (request !== requests) return;
    const unsaved = segments.some((segment) => segment.changed) && view.item;
    show(next, history);
    if (unsaved) say(`Your changes to item ${unsaved} are not saved. Go back to it to save them.`, true);
  } catch (error) {
    if (view.round) remember("replaceState");
    say(error.message, true);
  }
}

async function save() {
  if (saving) return;
  const { round, item } = view;
  const ready = segments.filter((segment) => !segment.unanswered);
  if (!ready.length) return askForMore("");
  const answers = Object.fromEntries(ready.map((segment) => [segment.code, segment.answer]));
  const [request, body] = [++requests, JSON.stringify({ round, item, answers })];
  saving = true;
  say("Saving…");
  try {
    const next = await ask("rating", { method: "POST", body });
    // What was changed while the request was under way stays a draft, and stays on the screen.
    for (const segment of ready) segment.stored = answers[segment.code];
    for (const segment of ready) segment.keepDraft();
    if (ready.some((segment) => segment.changed)) return say("Your last change is not saved yet.", true);
    if (request === requests) show(next, "pushState");
    if (next.item === item) askForMore(`Saved ${ready.length} of ${segments.length}. `);
    else say(`Item ${item} is saved.`);
  } catch (error) {
    say(`Item ${item} is not saved. ${error.message}`, true);
  } finally {
    saving = false;
  }
}

function askForMore(start) {
  const index = segments.findIndex((segment) => segment.unanswered);
  if (index < 0) return;
  const { card, unanswered } = segments[index];
  const place = segments.length > 1 ? ` of segment ${index + 1}` : "";
  say(`${start}Choose the ${unanswered.dataset.title}${place} first.`, true);
  card.scrollIntoView({ block: "nearest" });
}

function show(next, history) {
  const [moved, guide] = [view.html && view.item !== next.item, root.querySelector("details")];
  view = next;
  root.innerHTML = next.html;
  root.querySelector("details")?.toggleAttribute("open", guide?.open ?? true);
  segments = [...root.querySelectorAll("[data-code]")].map((card) => new Segment(card));
  remember(history);
  sayIfSaved();
  paint();
  if (moved) root.querySelector(".jump")?.scrollIntoView();
}

function remember(method) {
  const search = `${query(view)}`;
  if (location.pathname.endsWith("/rate") && search !== location.search.slice(1)) {
    history[method](history.state, "", `?${search}`);
  }
}

function say(text, isProblem = false) {
  Object.assign(root.querySelector("output"), { textContent: text, className: isProblem ? "problem" : "" });
}

function sayIfSaved() {
  const isSaved = segments.length && segments.every((segment) => !segment.unanswered);
  say(segments.some((segment) => segment.changed) ? "Not saved yet." : isSaved ? "Saved." : "");
}

root.addEventListener("submit", (event) => {
  event.preventDefault();
  if (event.target.matches(".answers")) save();
  else load({ round: view.round, item: event.target.elements[0].valueAsNumber }, "pushState");
});

root.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  // The second click of a double click would land on the next item's button.
  if (button?.matches(".primary") && event.detail > 1) event.preventDefault();
  if (button?.dataset.round) load(button.dataset, "pushState");
});

// One segment's answer. Until it is saved, it is a draft that survives a reload of the tab.

class Segment {
  constructor(card) {
    this.card = card;
    this.code = card.dataset.code;
    this.stored = JSON.parse(card.dataset.stored);
    this.fields = [...card.querySelectorAll("fieldset")];
    const { values, errors } = JSON.parse(sessionStorage.getItem(this.code)) ?? this.stored;
    this.fields.forEach((field, index) => connect(field, values[index], () => this.edited()));
    if (card.dataset.letters) this.marker = new Marker(card, errors, () => this.edited());
  }

  get answer() {
    return { values: this.fields.map(valueOf), errors: this.marker?.errors ?? [] };
  }

  get unanswered() {
    return this.fields.find((field) => valueOf(field) === null);
  }

  get changed() {
    const text = ({ values, errors }) => JSON.stringify([values, errors]);
    return text(this.answer) !== text(this.stored);
  }

  keepDraft() {
    if (this.changed) sessionStorage.setItem(this.code, JSON.stringify(this.answer));
    else sessionStorage.removeItem(this.code);
  }

  edited() {
    this.keepDraft();
    sayIfSaved();
  }
}

function valueOf(field) {
  const input = field.querySelector("[type=number], :checked");
  return input?.value && input.validity.valid ? Number(input.value) : null;
}

function connect(field, value, edited) {
  const [slider, number] = field.querySelectorAll(".slider input");
  field.addEventListener("input", edited);
  if (!slider) return field.querySelector(`[value="${value}"]`)?.toggleAttribute("checked", true);
  if (value !== null) slider.value = number.value = value;
  number.oninput = () => (slider.value = number.value);
  slider.oninput = () => (number.value = slider.value);
  // A finger that lands on the slider moves it, even if it only came to scroll the page.
  let before = "";
  slider.onpointerdown = () => (before = number.value);
  slider.onpointercancel = () => {
    number.value = before;
    number.dispatchEvent(new Event("input", { bubbles: true }));
  };
  // A tap where the hidden thumb lies moves nothing, and some phones move it only by dragging.
  slider.onpointerup = ({ offsetX }) => {
    if (number.value) return;
    slider.value = (offsetX / slider.offsetWidth) * slider.max;
    slider.dispatchEvent(new Event("input", { bubbles: true }));
  };
}

// Marking errors. The server splits the text into graphemes. Its offsets count code points, and
// the browser's count UTF-16 units, so each letter has both.

class Marker {
  constructor(card, errors, edited) {
    Object.assign(this, { errors, edited, chosen: null, list: card.querySelector(".errors") });
    this.text = card.querySelector(".translation p");
    const letters = JSON.parse(card.dataset.letters);
    const node = new Text(letters.join(""));
    this.text.replaceChildren(node);
    let [points, units] = [0, 0];
    this.letters = letters.map((letter) => ({
      start: points,
      end: (points += [...letter].length),
      from: units,
      to: (units += letter.length),
    }));
    this.length = points;
    const byUnit = this.letters.flatMap((letter) => Array(letter.to - letter.from).fill(letter));
    this.words = [...new Intl.Segmenter(undefined, { granularity: "word" }).segment(node.data)]
      .filter(({ segment }) => segment.trim())
      .map(({ segment, index }) => [byUnit[index].start, byUnit[index + segment.length - 1].end]);
    this.listenToPointer();
    this.listenToKeys();
    this.listErrors();
  }

  range([start, end]) {
    const range = new Range();
    range.setStart(this.text.firstChild, this.letters.find((letter) => letter.start === start).from);
    range.setEnd(this.text.firstChild, this.letters.find((letter) => letter.end === end).to);
    return range;
  }

  // The nearest letter, on the nearest line. Boxes know the direction of the text, so we need not.
  letterAt({ clientX: x, clientY: y }) {
    const range = new Range();
    let [nearest, least] = [null, Infinity];
    for (const letter of this.letters) {
      range.setStart(this.text.firstChild, letter.from);
      range.setEnd(this.text.firstChild, letter.to);
      for (const box of range.getClientRects()) {
        const distance = Math.max(box.left - x, x - box.right, 0) + 1000 * Math.round(Math.abs(y - box.y - box.height / 2) / 8);
        if (box.width && distance < least) [nearest, least] = [letter, distance];
      }
    }
    return nearest;
  }

  listenToPointer() {
    const { text } = this;
    let press = null;
    text.onpointerdown = (event) => {
      if (event.button || !event.isPrimary) return;
      press = { event, letter: this.letterAt(event) };
      text.setPointerCapture(event.pointerId);
      this.choose(null);
    };
    text.onpointermove = (event) => {
      if (!press?.letter) return;
      if (!this.chosen && Math.hypot(event.x - press.event.x, event.y - press.event.y) < DRAG) return;
      const [first, last] = [press.letter, this.letterAt(event)];
      this.choose([Math.min(first.start, last.start), Math.max(first.end, last.end)]);
    };
    text.onpointerup = () => {
      if (press && this.chosen) this.add(this.chosen);
      else if (press?.letter) this.tap(press.letter.start);
    };
    // This also follows a touch that turned out to be scrolling.
    text.onlostpointercapture = () => this.choose((press = null));
  }

  // The arrow keys go from word to word, and Enter taps.
  listenToKeys() {
    const { text, words } = this;
    const [back, on] = text.dir === "rtl" ? ["ArrowRight", "ArrowLeft"] : ["ArrowLeft", "ArrowRight"];
    text.tabIndex = 0;
    text.onblur = () => words.includes(this.chosen) && this.choose(null);
    text.onkeydown = ({ key }) => {
      const step = { [back]: -1, [on]: 1 }[key];
      if (step) this.choose(words[words.indexOf(this.chosen) + step] ?? this.chosen);
      if (key === "Enter" && this.chosen) this.tap(this.chosen[0]);
    };
  }

  choose(span) {
    this.chosen = span;
    paint();
  }

  tap(offset) {
    const holds = ([start, end]) => start <= offset && offset < end;
    const [error, word] = [this.errors.find(holds), this.words.find(holds)];
    if (error) this.worsen(error);
    else if (word) this.add(word);
  }

  // A new mark takes in those that it overlaps.
  add([start, end]) {
    const taken = this.errors.filter(([from, to]) => from < end && start < to);
    const edges = [start, end, ...taken.flatMap(([from, to]) => [from, to])];
    const severity = taken.some((error) => error[2] === "major") ? "major" : "minor";
    this.replace(taken, [Math.min(...edges), Math.max(...edges), severity]);
  }

  worsen(error) {
    const [start, end, severity] = error;
    this.replace([error], [start, end, severity ? NEXT_SEVERITY[severity] : "minor"]);
  }

  replace(old, error) {
    const kept = this.errors.filter((each) => !old.includes(each));
    this.errors = (error[2] ? [...kept, error] : kept).sort((a, b) => a[0] - b[0]);
    this.listErrors();
    paint();
    this.edited();
  }

  // Missing comes first, so that it stays under the finger as the list changes.
  listErrors() {
    const missing = this.errors.find(([start, end]) => start === end) ?? [this.length, this.length, null];
    const focused = [...this.list.children].indexOf(document.activeElement);
    const buttons = [missing, ...this.errors.filter((error) => error !== missing)].map((error) => {
      const button = Object.assign(document.createElement("button"), { type: "button" });
      const words = document.createElement("bdi");
      if (error === missing) words.textContent = "Missing";
      else Object.assign(words, { textContent: this.range(error), lang: this.text.lang });
      button.className = `button ${error[2] ?? ""}`;
      button.append(error[2] ? `${error[2]}: ` : "", words);
      button.onclick = () => this.worsen(error);
      return button;
    });
    this.list.replaceChildren(...buttons);
    buttons[focused]?.focus();
  }
}

function paint() {
  const ranges = { minor: [], major: [], chosen: [] };
  for (const { marker } of segments) {
    for (const error of marker?.errors ?? []) if (error[0] < error[1]) ranges[error[2]].push(marker.range(error));
    if (marker?.chosen) ranges.chosen.push(marker.range(marker.chosen));
  }
  for (const [name, each] of Object.entries(ranges)) CSS.highlights?.set(name, new Highlight(...each));
}
