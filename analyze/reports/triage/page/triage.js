
// The triage page: tabs, the filter, and a spotlight on the cause under the pointer.
const causes = [...document.querySelectorAll(".cause")];
const rows = [...document.querySelectorAll(".grid tbody tr")];
const slices = [...document.querySelectorAll("main .slice")];
const filter = document.getElementById("filter");

function makeTabs(cause) {
    const panes = [...cause.querySelectorAll(".pane")];
    const bar = document.createElement("div");
    const select = (chosen) =>
        panes.forEach((pane, i) => {
            pane.open = pane === chosen;
            bar.children[i].ariaExpanded = pane.open;
        });
    bar.className = "tabs";
    for (const pane of panes) {
        const tab = bar.appendChild(document.createElement("button"));
        tab.textContent = pane.querySelector("summary").textContent;
        tab.addEventListener("click", () => select(pane.open ? null : pane));
    }
    cause.querySelector(".command").after(bar);
    select(cause === causes[0] ? panes[0] : null);
}

function dimSlices(isLit) {
    for (const slice of slices) slice.classList.toggle("dimmed", !isLit(slice.dataset.cause));
}

const searchable = new Map(causes.map((cause) => [cause, cause.textContent.toLowerCase()]));
const nothingFound = Object.assign(document.createElement("p"), {
    className: "muted nothing",
    textContent: "No cause matches the filter.",
});

function applyFilter() {
    const words = filter.value.toLowerCase().split(/\s+/).filter(Boolean);
    const matches = (text) => words.every((word) => text.includes(word));
    const shown = new Set();
    for (const cause of causes) {
        cause.hidden = !matches(searchable.get(cause));
        if (!cause.hidden) shown.add(cause.dataset.cause);
    }
    for (const section of document.querySelectorAll(".causes"))
        section.hidden = !section.querySelector(".cause:not([hidden])");
    nothingFound.hidden = shown.size > 0 || words.length === 0;
    for (const row of rows) {
        const hasShownCause = [...row.querySelectorAll("a")].some((a) => shown.has(a.dataset.cause));
        row.hidden = !hasShownCause && !matches(row.cells[0].textContent.toLowerCase());
    }
    dimSlices((id) => words.length === 0 || shown.has(id));
}

for (const cause of causes) {
    const header = cause.querySelector("header");
    makeTabs(cause);
    header.addEventListener("pointerenter", () => dimSlices((id) => id === cause.dataset.cause));
    header.addEventListener("pointerleave", applyFilter);
}

for (const time of document.querySelectorAll("time"))
    time.textContent = new Date(time.textContent).toLocaleString([], {
        dateStyle: "medium",
        timeStyle: "short",
    });

filter.addEventListener("input", applyFilter);
document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === filter) return;
    event.preventDefault();
    filter.focus();
});

if (causes.length) document.querySelector(".list").prepend(nothingFound);
applyFilter();
