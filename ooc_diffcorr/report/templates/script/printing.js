// What is folded away on the screen is printed too. style/print.css does the rest.

function unfoldForPrinting() {
  addEventListener("beforeprint", () => {
    const folded = document.querySelectorAll("details:not([open])");
    const setOpen = (open) => folded.forEach((details) => { details.open = open; });
    setOpen(true);
    addEventListener("afterprint", () => setOpen(false), { once: true });
  });
}
