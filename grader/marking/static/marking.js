// The marking page's client. It posts steps (see steps.py and actions.py) and renders the returned views.
"use strict";

const getElement = (id) => document.getElementById(id);
const NAVIGATION_BY_KEY = {
  n: "next_pending",
  ArrowRight: "next_answer",
  ArrowLeft: "previous_answer",
  "]": "next_question",
  "[": "previous_question",
};
const ACTION_TYPE_BY_KEY = { u: "UndoLastAction", k: "KeepLocal", t: "AcceptIncoming" };
const displayOptions = { show_names: false, is_ungrouped: false };

// The server's last response. Until there is one, the location comes from the URL fragment.
let view = { ...parseUrlFragment(), html: {} };

// Steps are sent one at a time, in input order. Each is built from the view that the previous one returned.
const stepQueue = [];

// Unsaved edits of rubric items: by question id, a Map from item id to { points, text }.
const draftsByQuestion = new Map();

function parseUrlFragment() {
  const { question, submission } = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  return { question_id: question, anonymous_id: submission };
}

function updateUrlFragment() {
  const parameters = new URLSearchParams({ question: view.question_id, submission: view.anonymous_id });
  history.replaceState(null, "", `#${parameters}`);
}

// Queue the step that `makeStep` will return, or nothing if it returns null.
// `restoreInput` runs if the step fails, or is dropped because an earlier step failed.
function enqueueStep(makeStep, restoreInput) {
  stepQueue.push({ makeStep, restoreInput });
  if (stepQueue.length === 1) processStepQueue();
}

function refreshView() {
  enqueueStep(() => ({}));
}

async function processStepQueue() {
  document.body.setAttribute("aria-busy", "true");
  while (stepQueue.length) {
    const step = stepQueue[0].makeStep();
    const errorMessage = step ? await sendStep(step) : "";
    if (errorMessage) {
      showMessage(errorMessage + (stepQueue.length > 1 ? " The actions after it were not applied." : ""), true);
      for (const { restoreInput } of stepQueue.splice(0).reverse()) restoreInput?.();
    } else {
      stepQueue.shift();
    }
  }
  document.body.setAttribute("aria-busy", "false");
}

// Post `step` and render the response. Return an error message, or "" on success.
async function sendStep(step) {
  const { question_id, anonymous_id, member_ids, answer_digest } = view;
  let responseBody;
  try {
    const response = await fetch("step", {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ question_id, anonymous_id, member_ids, answer_digest, ...displayOptions, ...step }),
    });
    responseBody = await response.json();
  } catch {
    responseBody = { error: "The server does not answer. Start `grader mark` again, and open its new address." };
  }
  if (responseBody.error) return (step.action ? "Not saved. " : "") + responseBody.error;
  renderView(responseBody);
  return responseBody.is_rejected ? responseBody.message : "";
}

// Replace `view` with `newView`, and update the DOM except for the fields that are being edited.
function renderView(newView) {
  const hasNavigated = newView.anonymous_id !== view.anonymous_id || newView.question_id !== view.question_id;
  const fragments = Object.entries(newView.html).filter(([id]) => id !== "rubric" || !isRubricEditorFocused());
  const expandedIds = hasNavigated ? [] : [...document.querySelectorAll("details[open]")].map(({ id }) => id);
  for (const [id, html] of fragments) {
    if (hasNavigated || id === "rubric" || html !== view.html[id]) getElement(id).innerHTML = html;
  }
  for (const id of expandedIds) getElement(id)?.setAttribute("open", "");
  view = newView;
  if (!isRubricEditorFocused()) renderDrafts();
  const adjustmentField = getElement("adjustment");
  if (document.activeElement !== adjustmentField && (hasNavigated || !isUnsaved(adjustmentField))) {
    resetField(adjustmentField);
  }
  if (hasNavigated) {
    for (const pane of [window, getElement("answer")]) pane.scrollTo(0, 0);
    updateUrlFragment();
  }
  for (const url of view.prefetch_urls) new Image().src = url;
  showMessage(view.message, false);
}

function showMessage(text, isError) {
  Object.assign(getElement("message"), { textContent: text, hidden: !text, className: isError ? "is-error" : "" });
}

// Return the step that toggles the rubric item or comment of `button`, or null if `button` is null.
function makeToggleStep(button) {
  if (!button) return null;
  const isSelected = button.getAttribute("aria-pressed") !== "true";
  const { item: itemId, comment } = button.dataset;
  if (itemId) return { action: { type: "ToggleRubricItem", item_id: itemId, is_selected: isSelected } };
  return { action: { type: "ToggleComment", text: comment, is_selected: isSelected } };
}

function setEditing(isEditing) {
  document.body.classList.toggle("editing", isEditing);
  if (!isEditing) return;
  const field = document.querySelector("[data-edit].unsaved input") ?? document.querySelector("[data-edit] input");
  field.select();
}

function toggleDisplayOption(optionName, buttonId) {
  enqueueStep(() => {
    displayOptions[optionName] = !displayOptions[optionName];
    getElement(buttonId).setAttribute("aria-pressed", displayOptions[optionName]);
    return {};
  });
}

function toggleSourceView() {
  getElement("source-toggle").setAttribute("aria-pressed", document.body.classList.toggle("show-source"));
}

// Run the command that is bound to `key`. Return whether there is one.
function handleShortcut(key) {
  if (Object.hasOwn(NAVIGATION_BY_KEY, key)) enqueueStep(() => ({ navigation: NAVIGATION_BY_KEY[key] }));
  else if (Object.hasOwn(ACTION_TYPE_BY_KEY, key)) enqueueStep(() => ({ action: { type: ACTION_TYPE_BY_KEY[key] } }));
  else if (key === "0") enqueueStep(() => ({ action: { type: "SetZeroScore", expected_score: view.score } }));
  else if (/^[1-9asdfghj]$/.test(key)) enqueueStep(() => makeToggleStep(document.querySelector(`[data-key="${key}"]`)));
  else if (key === "Escape") cancelEdit(document.querySelector(".unsaved"));
  else if (key === "c") getElement("new-comment").focus();
  else if (key === "p") getElement("adjustment").select();
  else if (key === "e") setEditing(true);
  else if (key === "r") toggleSourceView();
  else if (key === "i") toggleDisplayOption("show_names", "names-toggle");
  else if (key === "m") toggleDisplayOption("is_ungrouped", "ungroup-toggle");
  else return false;
  return true;
}

function isInRubricEditor(element) {
  return Boolean(element?.closest("[data-edit]"));
}

function isRubricEditorFocused() {
  return isInRubricEditor(document.activeElement);
}

function isUnsaved(element) {
  return element.classList.contains("unsaved");
}

function getDrafts(questionId = view.question_id) {
  if (!draftsByQuestion.has(questionId)) draftsByQuestion.set(questionId, new Map());
  return draftsByQuestion.get(questionId);
}

// Fill each row of the rubric editor with its draft, or else with the saved item.
function renderDrafts() {
  const drafts = getDrafts();
  const rows = [...document.querySelectorAll("[data-edit]")];
  for (const [itemId, draft] of drafts) {
    // The draft of an item that was removed elsewhere becomes a new item, whose id is "".
    if (drafts.has("") || rows.some((row) => row.dataset.edit === itemId)) continue;
    drafts.delete(itemId);
    drafts.set("", draft);
  }
  for (const row of rows) {
    const [pointsField, textField] = row.children;
    const draft = drafts.get(row.dataset.edit);
    pointsField.value = draft?.points ?? pointsField.defaultValue;
    textField.value = draft?.text ?? textField.defaultValue;
    row.classList.toggle("unsaved", Boolean(draft));
  }
  if (!isRubricEditorFocused()) document.body.classList.toggle("editing", rows.some(isUnsaved));
}

// Save all rows together when the editor loses focus, so that no row is rendered again during an edit.
function saveRubric() {
  const questionId = view.question_id;
  const drafts = getDrafts();
  for (const row of document.querySelectorAll("[data-edit].unsaved")) {
    const itemId = row.dataset.edit;
    const draft = drafts.get(itemId);
    row.classList.remove("unsaved");
    enqueueStep(
      () => ({
        action: { type: "EditRubricItem", item_id: itemId, ...draft, expected_item: JSON.parse(row.dataset.savedItem) },
      }),
      () => {
        if (!getDrafts(questionId).has(itemId)) getDrafts(questionId).set(itemId, draft);
        renderDrafts();
      },
    );
  }
  drafts.clear();
  setEditing(false);
}

function resetField(field) {
  field.value = (field.id === "adjustment" && view.adjustment) || "";
  field.classList.remove("unsaved");
}

// Save the comment or the adjustment in `field`. If that fails, restore its text.
function saveField(field) {
  const text = field.value;
  const isComment = field.id === "new-comment";
  field.classList.remove("unsaved");
  if (isComment) field.value = "";
  if (isComment && !text.trim()) return;
  enqueueStep(
    () => ({
      action: isComment
        ? { type: "ToggleComment", text, is_selected: true }
        : { type: "SetAdjustment", points: text, expected_points: view.adjustment },
    }),
    () => {
      if (isComment) field.value = `${text} ${field.value}`.trim();
      else if (!isUnsaved(field)) field.value = text;
      field.classList.add("unsaved");
    },
  );
}

function cancelEdit(element) {
  if (isInRubricEditor(element)) {
    getDrafts().clear();
    renderDrafts();
  } else if (element?.matches("input")) {
    resetField(element);
  }
  element?.blur();
  if (isInRubricEditor(element)) refreshView(); // the rubric was not updated while the editor had focus
}

// Assign the page that contains `control` to `questionId`, or unassign it if `control` has `data-unassign`.
function assignPage(control, questionId) {
  const { digest, page: pageNumber, pageCount } = control.closest("figure").dataset;
  const page = { digest, page: Number(pageNumber), page_count: Number(pageCount) };
  const isAssigned = !("unassign" in control.dataset);
  enqueueStep(() => ({ action: { type: "AssignPage", page, question_id: questionId, is_assigned: isAssigned } }));
}

document.addEventListener("keydown", (event) => {
  if (event.metaKey || event.isComposing || (event.ctrlKey !== event.altKey && !"[]".includes(event.key))) return;
  if (event.target.matches("input, textarea, select")) {
    if (event.key === "Escape" || (event.key === "Enter" && !event.target.matches("select"))) {
      event.preventDefault();
      const invalidField = isInRubricEditor(event.target) && document.querySelector("[data-edit] :invalid");
      if (invalidField && event.key === "Enter") invalidField.reportValidity();
      else if (event.key === "Escape") cancelEdit(event.target);
      else event.target.blur();
    }
    return;
  }
  // On some keyboard layouts the number row produces digits only with Shift.
  const digit = !"[]".includes(event.key) && /^Digit(\d)$/.exec(event.code)?.[1];
  const key = digit || (event.key.length === 1 ? event.key.toLowerCase() : event.key);
  if ((!event.repeat || key.startsWith("Arrow")) && handleShortcut(key)) event.preventDefault();
});

document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (!button) return;
  if (event.detail) button.blur();
  if ("assign" in button.dataset) assignPage(button, button.dataset.assign);
  else if (button.dataset.key) handleShortcut(button.dataset.key);
  else enqueueStep(() => makeToggleStep(button));
});

document.addEventListener("input", ({ target }) => {
  const row = target.closest("[data-edit]");
  if (row) {
    const [pointsField, textField] = row.children;
    const isChanged = pointsField.value !== pointsField.defaultValue || textField.value !== textField.defaultValue;
    if (isChanged) getDrafts().set(row.dataset.edit, { points: pointsField.value, text: textField.value });
    else getDrafts().delete(row.dataset.edit);
    row.classList.toggle("unsaved", isChanged);
  } else if (target.matches("input")) {
    target.classList.add("unsaved");
  }
});

document.addEventListener("focusout", ({ target, relatedTarget }) => {
  if (!document.hasFocus()) return; // switching windows does not end an edit
  if (isInRubricEditor(target) && !isInRubricEditor(relatedTarget)) saveRubric();
  else if (isUnsaved(target)) saveField(target);
});

document.addEventListener("change", ({ target }) => {
  if (!target.matches("select")) return;
  const questionId = target.value;
  target.blur();
  if (target.id === "question") enqueueStep(() => ({ question_id: questionId, anonymous_id: "" }));
  else assignPage(target, questionId);
});

window.addEventListener("beforeunload", (event) => {
  const hasDrafts = [...draftsByQuestion.values()].some((drafts) => drafts.size);
  if (stepQueue.length || hasDrafts || document.querySelector(".unsaved")) event.preventDefault();
});

// Another tab or command may have changed the gradebook while this tab was hidden.
document.addEventListener("visibilitychange", () => {
  if (!document.hidden) refreshView();
});
refreshView();
