// The page of `localize`: longer tables on request, and links into files that are folded.
document.addEventListener("click", (event) => {
    event.target.closest(".unfold")?.parentElement.classList.add("unfolded");
    const link = event.target.closest("a[href^='#']");
    const file = link && document.getElementById(link.hash.slice(1))?.closest("details");
    if (file) file.open = true;
});
