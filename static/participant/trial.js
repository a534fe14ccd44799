// One screen of a trial: shows it, times it, and reads the answer.

import { config } from "./server.js";

const form = document.getElementById("trial");
const [stimulus, scale, comprehension, feedback, practice] = [
  "stimulus", "scale", "comprehension", "feedback", "practice",
].map((id) => document.getElementById(id));
const problem = form.querySelector(".problem");
const slider = form.querySelector("[type=range]");
const typed = form.querySelector("[type=text]");
const MAX_MS = 2 ** 31 - 1;

let step = null; // what is on the screen
let digits = { text: "", at: 0 };

function write(element, text = "") {
  const parts = config.marks ? text.split(/\*([^*]+)\*/) : [text];
  const marked = (part) => Object.assign(document.createElement("mark"), { textContent: part });
  element.replaceChildren(...parts.map((part, index) => (index % 2 ? marked(part) : part)));
  element.hidden = !text;
}

function fill(texts, shown) {
  for (const name of ["context", "text", "text2"]) write(texts.querySelector(`.${name}`), shown[name]);
}

function optionFor({ value, label }, index) {
  const input = Object.assign(document.createElement("input"), { type: "radio", name: "comprehension", value });
  input.dataset.key = index + 1;
  const option = Object.assign(document.createElement("label"), { className: "option", dir: "auto" });
  option.append(input, label);
  return option;
}

// A trial's screens. Best and worst share one; every other question has its own.
export function stepsOf(trial) {
  const questions = trial.questions ?? [{ name: "rating" }];
  return questions[0].name === "best" ? [questions] : questions.map((question) => [question]);
}

// Shows a screen, and hands its ratings to `answered`. `done` follows, after any feedback.
export function ask(trial, questions, { answered, done }) {
  const [first] = questions;
  const recall = first.name === "comprehension";
  const own = (step = { trial, questions, answered, done, chosenAt: {}, hidden: document.hidden });
  form.reset();
  form.classList.remove("touched");
  digits.text = problem.textContent = "";
  scale.disabled = comprehension.disabled = false;
  feedback.hidden = true;
  practice.hidden = !trial.feedback;
  scale.hidden = recall;
  comprehension.hidden = !recall;
  if (recall) {
    comprehension.querySelector("legend").textContent = first.text;
    comprehension.querySelector(".list").replaceChildren(...first.options.map(optionFor));
  }
  if (stimulus) {
    stimulus.hidden = recall;
    fill(stimulus, first.name === "reverse" ? { ...trial, text: trial.text2, text2: trial.text } : trial);
  } else {
    scale.querySelectorAll(".texts").forEach((texts, index) => fill(texts, trial.options[index]));
  }
  (typed && !recall ? typed : form).focus({ preventScroll: true });
  // The frame's callback runs just before the paint, and the timer just after it.
  own.paintedAt = performance.now();
  requestAnimationFrame(() => setTimeout(() => own.seen || (own.paintedAt = performance.now())));
}

// Digits of any common script, and a decimal comma. "1,000" could mean two things, so it is NaN.
export function readNumber(text) {
  const plain = text.normalize("NFKC").trim().replace(/[٠-٩۰-۹]/g, (digit) => digit.charCodeAt(0) % 16);
  if (!/^-?\d*[.,٫]?\d+$/.test(plain) || /^-?[1-9]\d{0,2},\d{3}$/.test(plain)) return NaN;
  return Number(plain.replace(/[,٫]/, "."));
}

const fieldOf = (name) => (name === "reverse" ? "rating" : name);

function valueOf(name) {
  const value = new FormData(form).get(fieldOf(name));
  if (name === "comprehension") return value;
  if (slider) return form.classList.contains("touched") ? value : null;
  if (!typed) return value;
  const number = readNumber(value);
  return number > 0 && number < Infinity ? number : null;
}

function chosen(input) {
  if (!step || scale.disabled) return;
  step.seen = true;
  step.chosenAt[input.name] = performance.now();
  problem.textContent = "";
  if (input === slider) form.classList.add("touched");
  const rival = input.closest(".extremes")?.querySelector(`input:not([name=${input.name}])`);
  if (rival) rival.checked = false;
}

form.addEventListener("input", (event) => chosen(event.target));
// Choosing the slider's starting point changes nothing, so no input event comes.
slider?.addEventListener("pointerup", () => chosen(slider));

form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (!step) return;
  const { trial, questions, chosenAt, paintedAt, hidden, answered, done } = step;
  if (!scale.disabled) {
    const values = questions.map(({ name }) => valueOf(name));
    if (values.includes(null)) {
      const usual = typed && !scale.hidden ? "magnitude_needed" : "answer_needed";
      problem.textContent = config.words[questions.length > 1 ? "both_needed" : usual];
      return;
    }
    answered(questions.map(({ name }, index) => {
      const elapsed = (chosenAt[fieldOf(name)] ?? performance.now()) - paintedAt;
      const rt_ms = Math.min(MAX_MS, Math.max(0, Math.round(elapsed)));
      return { position: trial.position, question: name, value: values[index], rt_ms, hidden };
    }));
    if (trial.feedback && questions[0].name === stepsOf(trial)[0][0].name) {
      scale.disabled = true;
      feedback.hidden = false;
      feedback.textContent = trial.feedback;
      form.querySelector("button").focus();
      return;
    }
  }
  step = null;
  done();
});

function away() {
  if (step) step.hidden = true;
}
document.addEventListener("visibilitychange", away);
addEventListener("blur", away);

// "1" then "0" in quick succession is 10. In best-worst, the first key picks the best and the second the worst.
function pick(key, fieldset) {
  const skip = form.elements.best?.value && !form.elements.worst.value ? ":not([name=best])" : "";
  const find = (text) => fieldset.querySelector(`[data-key="${text}"]${skip}`);
  const joined = performance.now() - digits.at < 800 ? digits.text + key : key;
  digits = { text: find(joined) ? joined : key, at: performance.now() };
  find(digits.text)?.click();
}

document.addEventListener("keydown", (event) => {
  if (form.hidden || document.querySelector("dialog[open]")) return;
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const { key, target } = event;
  const fieldset = scale.hidden ? comprehension : scale;
  if (key === "Enter" && (event.repeat || !target.matches("button, a"))) {
    event.preventDefault();
    if (!event.repeat) form.requestSubmit();
  } else if (target === typed || scale.disabled) {
    return;
  } else if (target === slider && /^( |Arrow|Home|End|Page)/.test(key)) {
    chosen(slider);
  } else if (/^[\d-]$/.test(key) && !event.repeat) {
    pick(key, fieldset);
  } else if (target === form && key.startsWith("Arrow")) {
    event.preventDefault();
    const input = fieldset.querySelector(":checked") ?? fieldset.querySelector("input");
    input.focus();
    if (input === slider) chosen(slider);
    else input.click();
  }
});
