// What every report page does: the theme switch and the copy buttons.
"use strict";

document.documentElement.classList.add("scripted");

document.querySelector(".theme").addEventListener("click", () => {
    const root = document.documentElement;
    root.dataset.theme = getComputedStyle(root).colorScheme === "dark" ? "light" : "dark";
});

document.addEventListener("click", async (event) => {
    const button = event.target.closest(".copy");
    if (!button) return;
    const code = button.previousElementSibling;
    try {
        await navigator.clipboard.writeText(code.textContent);
        button.textContent = "Copied";
    } catch {
        // A page served over plain HTTP has no clipboard.
        getSelection().selectAllChildren(code);
        button.textContent = "Selected";
    }
    setTimeout(() => (button.textContent = "Copy"), 1500);
});
