// Shows what was simulated when the page was made. It works nothing out itself.
"use strict";
const data = JSON.parse(document.getElementById("data").textContent);

function add(parent, tag, properties = {}) {
    return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function addFigure(parent, {drawings, chosen}) {
    const picture = add(parent, "div");
    const draw = frame => {
        picture.innerHTML = data.drawings[drawings[frame]].map(number => "<" + data.elements[number]).join("");
    };
    draw(chosen);
    if (drawings.length === 1)
        return;
    const row = add(parent, "div", {className: "stepper"});
    const back = add(row, "button", {type: "button", textContent: "Step back"});
    const next = add(row, "button", {type: "button", textContent: "Step on"});
    const slider = add(row, "input", {type: "range", min: 0, max: drawings.length - 1, value: chosen, ariaLabel: "Frame"});
    slider.oninput = () => draw(slider.valueAsNumber);
    back.onclick = () => { slider.stepDown(); slider.oninput(); };
    next.onclick = () => { slider.stepUp(); slider.oninput(); };
}

function showView(figure, number) {
    const view = data.views[number];
    figure.textContent = "";
    view.figures.forEach(one => addFigure(figure, one));
    add(figure, "figcaption", {textContent: view.readout});
}

function setUpQuestion(question) {
    const buttons = [...question.children].filter(child => child.tagName === "BUTTON");
    const isRight = button => button.hasAttribute("data-right");
    for (const chosen of buttons) {
        chosen.onclick = () => {
            buttons.forEach(button => { button.className = isRight(button) ? "right" : button === chosen ? "wrong" : ""; });
            question.querySelector(".verdict").textContent = isRight(chosen) ? "Right." : "Not so.";
            question.querySelector(".outcome").hidden = false;
        };
    }
}

function setUpChooser(chooser) {
    const outcomes = data.choosers[chooser.dataset.chooser];
    const selects = [...chooser.querySelectorAll("select")];
    const lines = chooser.querySelector(".lines");
    const show = outcome => {
        selects.forEach((select, index) => { select.selectedIndex = outcome.picks[index]; });
        lines.textContent = "";
        outcome.lines.forEach(line => add(lines, "p", {textContent: line}));
        if (outcome.isSolved)
            add(lines, "p", {className: "solved", textContent: "Solved"});
        showView(chooser.querySelector("figure"), outcome.view);
    };
    // Not every mix of values is valid, so the other controls move as little as they must, and the earlier ones first.
    const distance = ({picks}) => selects.reduce((sum, select, index) => {
        const apart = Math.abs(picks[index] - select.selectedIndex);
        return sum + (apart > 0 ? 1000 + 10 * index + apart : 0);
    }, 0);
    selects.forEach((select, index) => {
        select.onchange = () => {
            const possible = outcomes.filter(({picks}) => picks[index] === select.selectedIndex);
            show(possible.reduce((best, other) => (distance(other) < distance(best) ? other : best)));
        };
    });
    show(outcomes[0]);
}

// A term is explained where it is used, so that the reader keeps their place.
function setUpTerm(link) {
    const entry = document.getElementById(link.getAttribute("href").slice(1));
    let shown = null;
    link.onclick = event => {
        event.preventDefault();
        if (shown || !entry) {
            shown?.remove();
            shown = null;
            return;
        }
        shown = Object.assign(entry.cloneNode(true), {id: "", className: "term"});
        (link.closest("button") ?? link.closest("p, li") ?? link).after(shown);
    };
}

document.querySelectorAll("figure[data-view]").forEach(figure => showView(figure, figure.dataset.view));
document.querySelectorAll(".question").forEach(setUpQuestion);
document.querySelectorAll(".chooser").forEach(setUpChooser);
document.querySelectorAll("section a[href^='#term-']").forEach(setUpTerm);
