// Keeps the keyboard's place. A change of page loads nothing, so the browser would leave it on the link, or lose it.
(() => {
  const toPage = () => document.getElementById("page").focus({ preventScroll: true });
  const closeMenu = () => window.dash_clientside.set_props("burger", { opened: false });

  addEventListener("popstate", toPage);
  document.addEventListener("click", (event) => {
    if (event.target.closest?.(".skip")) toPage();
  });

  // On a phone the open menu covers the page.
  document.addEventListener("focusin", (event) => {
    if (event.target.closest?.("#page") && document.querySelector("#burger[aria-expanded=true]")) closeMenu();
  });
  document.addEventListener("keydown", (event) => {
    const burger = document.querySelector("#burger[aria-expanded=true]");
    if (event.key !== "Escape" || !burger) return;
    closeMenu();
    burger.focus();
  });
})();
