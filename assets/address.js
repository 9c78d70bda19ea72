// The address holds the settings of every page: the open page's under their own names, and the others' as
// `page.name`. See components/shared/address.py.
(() => {
  const TYPING_MILLISECONDS = 300;
  const CONVERSIONS = {
    percent: (value) => Number((value / 100).toPrecision(10)),
    log2: (value) => Number((2 ** value).toPrecision(3)),
  };
  const store = (id, data) => window.dash_clientside.set_props(id, { data });
  const pageOf = (url) => url.pathname.slice(1) || "home";
  const here = () => location.pathname + location.search;
  let ofCohort = []; // the settings that mean nothing on another cohort
  let waiting = null;
  let visits = 0;

  function settingsOf(url) {
    const named = (key) => (key === "cohort" || key.includes(".") ? key : `${pageOf(url)}.${key}`);
    const query = new URLSearchParams(url.search);
    return new Map([...query.keys()].map((key) => [named(key), query.getAll(key)]));
  }

  function addressOf(url, settings) {
    const own = `${pageOf(url)}.`;
    const pairs = [...settings].flatMap(([key, values]) => values.map((value) => [key.startsWith(own) ? key.slice(own.length) : key, value]));
    const rank = ([key]) => (key === "cohort" ? 0 : key.includes(".") ? 2 : 1);
    const query = new URLSearchParams(pairs.sort((one, other) => rank(one) - rank(other))).toString();
    return url.pathname + (query && `?${query}`);
  }

  // Where a link leads: its own settings, over those that are in force.
  function destination(href) {
    const url = new URL(href, location.origin + location.pathname);
    const [fresh, without] = ["fresh", "without"].map((key) => url.searchParams.get(key));
    for (const key of ["fresh", "without"]) url.searchParams.delete(key);
    const [before, own] = [settingsOf(location), settingsOf(url)];
    const cohort = String(before.get("cohort"));
    const leavesCohort = before.has("cohort") && (without === cohort || String(own.get("cohort") ?? cohort) !== cohort);
    const lapses = ([key, values]) =>
      (fresh && key.startsWith(`${pageOf(url)}.`)) || values.includes(without) || (leavesCohort && ofCohort.includes(key));
    return addressOf(url, new Map([...[...before].filter((one) => !lapses(one)), ...own]));
  }

  const state = () => ({ page: pageOf(location), values: Object.fromEntries(settingsOf(location)) });

  function write(changes) {
    const settings = settingsOf(location);
    for (const [key, value] of Object.entries(changes)) {
      const values = [value ?? ""].flat().map(String);
      settings.set(key, values.length ? values : [""]);
    }
    history.replaceState(null, "", addressOf(location, settings));
    store("address", state());
  }

  function keep(changes) {
    write(changes);
    clearTimeout(waiting);
    const isTyping = document.activeElement.matches("textarea, input[type=text]:not([aria-haspopup]), input:not([type], [aria-haspopup])");
    waiting = setTimeout(() => store(`${pageOf(location)}-address`, state()), isTyping ? TYPING_MILLISECONDS : 0);
  }

  function visit() {
    clearTimeout(waiting);
    return { address: state(), number: ++visits };
  }

  window.dash_clientside = Object.assign({}, window.dash_clientside, {
    sojourn: {
      keep,
      start(names) {
        ofCohort = names;
        return visit();
      },
      keepControls() {
        const changes = {};
        for (const { prop_id: changed, value } of window.dash_clientside.callback_context.triggered) {
          const id = changed.startsWith("{") && JSON.parse(changed.slice(0, changed.lastIndexOf(".")));
          if (id.page === pageOf(location)) changes[`${id.page}.${id.kept}`] = CONVERSIONS[id.as]?.(value) ?? value;
        }
        if (Object.keys(changes).length) keep(changes);
      },
      pin({ page, values }) {
        if (page === pageOf(location)) write(values);
      },
      go(to) {
        if (!to) return;
        store("destination", null);
        if (destination(to) !== here()) history.pushState(null, "", destination(to));
        dispatchEvent(new PopStateEvent("popstate"));
        scrollTo(0, 0);
      },
    },
  });

  addEventListener("popstate", () => store("visit", visit()));

  // A link says only what it changes. It gets the rest when someone reaches for it, so that a new tab or a copy has all.
  const completed = new WeakMap();
  function complete(event) {
    const link = event.target.closest?.('a:is([href^="/"], [href^="?"]):not([download])');
    if (!link) return null;
    const known = completed.get(link);
    const own = known?.whole === link.getAttribute("href") ? known.own : link.getAttribute("href");
    link.setAttribute("href", destination(own));
    completed.set(link, { own, whole: link.getAttribute("href") });
    return link;
  }
  for (const type of ["pointerover", "pointerdown", "focusin"]) addEventListener(type, complete, true);
  addEventListener(
    "click",
    (event) => {
      const link = complete(event);
      if (!link || event.button || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
      event.preventDefault();
      event.stopPropagation(); // or a menu's item would follow the link as well
      const isNoChange = link.getAttribute("href") === here() && !link.closest("[role=menu]"); // what is typed stays
      if (isNoChange) window.dash_clientside.set_props("burger", { opened: false });
      else store("destination", completed.get(link).own); // which waits for the controls' latest changes
    },
    true,
  );
})();
