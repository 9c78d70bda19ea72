// Every callback's request passes through here. See components/web/answers.py.
// One that a later one replaces is dropped. One that cannot reach the server waits, with the answer that it would
// replace hidden, and is sent again when the server is back.
(() => {
  const UNREACHABLE = "Sojourn cannot be reached. Your entries are kept, and this page goes on by itself once it is back.";
  const FAILED = "Sojourn could not answer that. Try again, or reload the page.";
  const SILENCE_MILLISECONDS = 5000; // before asking whether the server is there, and then before deciding that it is not
  const DRAWING_MILLISECONDS = 150; // for Dash to put a new answer in the place of a hidden one
  const MOST_TRIES = 3; // of a request that fails although the server is there
  const send = window.fetch.bind(window);
  const setProps = (id, props) => window.dash_clientside.set_props(id, props);
  const nothing = () => new Response(null, { status: 204 });
  const views = new Map(); // the requests under way, by what they fill in
  let callbacks = []; // all the app's, with their inputs and outputs
  let outage = null;

  const isUp = () =>
    send("/health", { signal: AbortSignal.timeout(SILENCE_MILLISECONDS), redirect: "error" }).then(({ ok }) => ok, () => false);

  function untilBack() {
    outage ??= (async () => {
      setProps("unreachable", { children: UNREACHABLE });
      do await new Promise((resume) => setTimeout(resume, 1000));
      while (!(await isUp()));
      setProps("unreachable", { children: null });
      outage = null;
    })();
    return outage;
  }

  // The whole answer; or null if it is cut off, or comes from a proxy in the server's place.
  async function answerTo(url, options) {
    try {
      const response = await send(url, { ...options, redirect: "error" });
      const body = await response.blob();
      return [401, 502, 503, 504].includes(response.status) ? null : new Response(body.size ? body : null, response);
    } catch {
      return null;
    }
  }

  // The answer, unless the server turns out to be gone first: a sleeping laptop refuses no request.
  async function tryOnce(url, options) {
    const attempt = new AbortController();
    options.signal?.addEventListener("abort", () => attempt.abort());
    const answer = answerTo(url, { ...options, signal: attempt.signal }).then((response) => ({ response }));
    for (;;) {
      const ended = await Promise.race([answer, new Promise((resume) => setTimeout(resume, SILENCE_MILLISECONDS))]);
      if (ended?.response || options.signal?.aborted) return ended ?? {};
      if (!(await isUp())) {
        attempt.abort(); // or a server that is only busy would do the work twice
        return { isDown: true };
      }
      if (ended) return ended;
    }
  }

  async function insist(url, options, hideStale) {
    for (let tries = 0; tries < MOST_TRIES; ) {
      if (outage) {
        hideStale();
        await outage;
      }
      if (options.signal?.aborted) return nothing();
      const { response, isDown } = await tryOnce(url, options);
      if (options.signal?.aborted) return nothing();
      if (response?.ok) return response;
      if (response) break;
      if (isDown) untilBack();
      else tries++;
    }
    setProps("notifications", { sendNotifications: [{ action: "show", id: "failed", message: FAILED, color: "orange", autoClose: 12000 }] });
    return new Response(null, { status: 204, headers: { "X-Failed": "1" } });
  }

  function act(url, options) {
    const name = crypto.getRandomValues(new Uint32Array(4)).join("-");
    return insist(url, { ...options, headers: { ...options.headers, "X-Action": name } }, () => {});
  }

  // Dash shows a place as busy until the first of its requests ends, so those that were replaced end with the last.
  function finish(key, response) {
    const { callers, stop } = views.get(key);
    views.delete(key);
    stop.abort();
    callers.pop()(response);
    for (const caller of callers) caller(nothing());
  }

  // The IDs that are filled in from this output, through any chain of further callbacks.
  function followers(output) {
    const parts = (text) => text.replace(/^\.\.|\.\.$/g, "").split("...");
    const reached = new Set(parts(output));
    for (const part of reached) {
      const next = callbacks.filter(({ inputs }) => inputs.some(({ id, property }) => `${id}.${property}` === part));
      for (const one of next.flatMap((callback) => parts(callback.output))) reached.add(one);
    }
    return [...reached].filter((part) => part.endsWith(".children")).map((part) => part.replace(/\.children$/, ""));
  }

  const elements = (ids) => ids.flatMap((id) => document.getElementById(id) ?? []);

  // What has just been answered; and what waited for a request that has turned out not to change it.
  function uncover() {
    for (const place of document.querySelectorAll("[data-stale]")) {
      const isAwaited = [...views.values()].some((view) => view.places().includes(place));
      if (place.dataset.stale === "answered" || (place.dataset.stale === "waiting" && !isAwaited)) delete place.dataset.stale;
    }
  }

  function show(url, options, { output, outputs, changedPropIds }) {
    const key = JSON.stringify([output, outputs]);
    const filled = [outputs ?? []].flat(2).filter(({ property }) => property === "children");
    const own = filled.map(({ id }) => window.dash_component_api.stringifyId(id));
    const places = () => elements([...own, ...followers(output)]);
    const mark = (why) => places().forEach((place) => (place.dataset.stale = why));
    if (own.includes("content")) {
      for (const [other, view] of views) if (view.places().some((place) => place.matches("#content *"))) finish(other, nothing());
    }
    return new Promise((resolve) => {
      const view = views.get(key) ?? { callers: [], places };
      views.set(key, view);
      view.callers.push(resolve);
      const isPoll = changedPropIds.length && changedPropIds.every((id) => id.endsWith(".n_intervals"));
      if (isPoll && view.stop) return; // or a slow server would never get to answer one
      view.stop?.abort();
      const { signal } = (view.stop = new AbortController());
      insist(url, { ...options, signal }, () => mark("waiting")).then((response) => {
        if (signal.aborted) return;
        finish(key, response);
        if (response.headers.has("X-Failed")) mark("failed");
        else for (const place of elements(own)) if (place.dataset.stale) place.dataset.stale = "answered";
        setTimeout(uncover, DRAWING_MILLISECONDS);
      });
    });
  }

  const isAction = (changed) =>
    changed.endsWith(".n_clicks") || [...document.querySelectorAll(".drop-zone")].some((zone) => changed === `${zone.dataset.store}.data`);

  window.fetch = async (url, options) => {
    if (String(url).includes("/_dash-dependencies")) {
      const response = await send(url, options);
      callbacks = await response.clone().json();
      return response;
    }
    if (!String(url).includes("/_dash-update-component")) return send(url, options);
    const request = JSON.parse(options.body);
    return request.changedPropIds.some(isAction) ? act(url, options) : show(url, options, request);
  };
})();
