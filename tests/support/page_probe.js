// Added to the end of a page. It uses the page as a learner would, and puts what it saw in the title.
"use strict";
{
    const seen = [`figures ${document.querySelectorAll("figure svg").length > 0}`];
    const question = document.querySelector(".question");
    if (question) {
        seen.push(`hidden ${question.querySelector(".outcome").hidden}`);
        question.querySelector("button:not([data-right])").click();
        seen.push(question.querySelector(".verdict").textContent, `hidden ${question.querySelector(".outcome").hidden}`);
    }
    const chooser = document.querySelector(".chooser");
    const selects = [...chooser.querySelectorAll("select")];
    const readouts = new Set();
    let isSolved = false;
    for (const {picks} of JSON.parse(document.getElementById("data").textContent).choosers[0]) {
        picks.forEach((pick, index) => { selects[index].selectedIndex = pick; });
        selects[0].dispatchEvent(new Event("change"));
        readouts.add(chooser.querySelector(".lines").textContent);
        isSolved ||= chooser.querySelector(".solved") !== null;
    }
    seen.push(`varies ${readouts.size > 1}`, `solved ${isSolved}`, `loaded ${performance.getEntriesByType("resource").length}`);
    document.title = seen.join(", ") + `, ran ${window.ran === true}`;
}
