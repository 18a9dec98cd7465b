"use strict";
const state = JSON.parse(document.querySelector("main").dataset.state);
const cards = [...document.querySelectorAll(".card")];
const storageKey = `ambilearn:${state.key}`;
const notice = document.getElementById("notice");
let answers = {}; // a class's place, by the row's place
let current = 0;

function withStorage(action) {
  try {
    action();
  } catch {
    notice.textContent = "This browser does not keep the answers. Save the CSV before you leave.";
  }
}

function restore() {
  withStorage(() => (answers = JSON.parse(localStorage.getItem(storageKey)) ?? {}));
  draw();
}

function draw() {
  cards.forEach((card, row) => {
    card.classList.toggle("answered", row in answers);
    card.querySelector("input").value = state.classes[answers[row]] ?? "";
    for (const button of card.querySelectorAll("button")) {
      button.setAttribute("aria-pressed", Number(button.dataset.class) === answers[row]);
    }
  });
  const done = Object.keys(answers).length;
  document.getElementById("progress").textContent = `${done} of ${cards.length} answered`;
}

function go(row) {
  current = Math.min(Math.max(row, 0), cards.length - 1);
  cards[current].focus({ preventScroll: true });
  cards[current].scrollIntoView({ block: "center" });
}

function answer(row, place) {
  notice.textContent = "";
  if (place === null) delete answers[row];
  else answers[row] = place;
  withStorage(() => localStorage.setItem(storageKey, JSON.stringify(answers)));
  draw();
}

// Takes a whole label, or a start that only one label has. Returns whether the text was usable.
function answerByText(row, typed) {
  const start = typed.trim().toLowerCase();
  const rules = [
    (label) => label === typed,
    (label) => label.toLowerCase() === start,
    (label) => label.toLowerCase().startsWith(start),
  ];
  const found = rules.map((rule) => state.classes.filter(rule)).find((some) => some.length === 1);
  if (start && !found) {
    notice.textContent = `"${typed}" is not the start of exactly one class.`;
    return false;
  }
  answer(row, start ? state.classes.indexOf(found[0]) : null);
  return true;
}

function save() {
  const cells = state.pieces.map((piece, row) => piece + (state.cells[answers[row]] ?? ""));
  const csv = cells.join("");
  // Excel takes a file without a byte-order mark for a legacy encoding.
  const mark = /[^\x00-\x7f]/.test(csv) && !csv.startsWith("\ufeff") ? "\ufeff" : "";
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([mark, csv], { type: "text/csv" }));
  link.download = `${state.name}.csv`;
  link.click();
}

cards.forEach((card, row) => {
  card.addEventListener("focusin", () => (current = row));
  for (const button of card.querySelectorAll("button")) {
    button.addEventListener("click", () => {
      answer(row, Number(button.dataset.class));
      go(row + 1);
    });
  }
  const input = card.querySelector("input");
  input.addEventListener("change", () => answerByText(row, input.value) || draw());
  input.addEventListener("keydown", (event) => {
    if (event.isComposing) return;
    if (event.key === "Enter" && answerByText(row, input.value)) go(row + 1);
    else if (event.key === "Escape") {
      draw();
      go(row);
    }
    if (event.key === "Enter") event.preventDefault();
  });
});

document.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  const command = event.ctrlKey || event.metaKey;
  const card = cards[current];
  if (key === "s" && command) save();
  else if (command || event.altKey || event.target.matches("input")) return;
  else if (key === "s") save();
  else if (key === "arrowdown" || key === "j") go(current + 1);
  else if (key === "arrowup" || key === "k") go(current - 1);
  else if (key === "delete" || key === "backspace") answer(current, null);
  else if (key === "/") card.querySelector("input").select(), card.querySelector("input").focus();
  // A key that is held down must not answer row after row.
  else if (/^[1-9]$/.test(key)) event.repeat || card.querySelectorAll("button")[key - 1]?.click();
  else return;
  event.preventDefault();
});

document.getElementById("save").addEventListener("click", save);
window.addEventListener("storage", restore); // the same sheet in another tab
restore();
go(cards.findIndex((_, row) => !(row in answers)));
