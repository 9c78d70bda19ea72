// The address bar, for components/shell.py.
window.dash_clientside = Object.assign({}, window.dash_clientside, {
  sojourn: {
    go(to) {
      if (!to) return;
      history.pushState(null, "", to);
      dispatchEvent(new PopStateEvent("popstate"));
      scrollTo(0, 0);
      window.dash_clientside.set_props("destination", { data: null });
    },

    // Shows a page's settings without loading the page again.
    showAddress(to) {
      if (to && to.split("?")[0] === location.pathname) history.replaceState(null, "", to);
    },
  },
});

// The menu's links carry the rules chosen on Screening performance. They catch up only when someone reaches for
// them, because updating them at every move of a slider would hold up its figures.
for (const type of ["pointerover", "focusin"]) {
  document.addEventListener(type, (event) => {
    if (location.pathname !== "/screening" || !event.target.closest?.("#navigation")) return;
    const view = new URLSearchParams(location.search).get("view");
    for (const link of document.querySelectorAll("#navigation a")) {
      const url = new URL(link.href);
      if (url.searchParams.get("view") === view) continue;
      if (view) url.searchParams.set("view", view);
      else url.searchParams.delete("view");
      window.dash_clientside.set_props(link.id, { href: url.pathname + url.search });
    }
  });
}
