// Functions that Mantine's controls take by name.
window.dashMantineFunctions = {
  // What a slider's thumb says while it is dragged, for sliders that hold a logarithm.
  powerOfTwo: (value) => String(Number((2 ** value).toPrecision(2))),

  // The people whose label holds the typed text, with an exact ID first, or longer ones could crowd it out.
  findPeople({ options, search, limit }) {
    const wanted = search.trim().toLowerCase();
    const isExact = ({ label }) => label.toLowerCase().replace(/ \(case\)$/, "") === wanted;
    const found = options.filter(({ label }) => label.toLowerCase().includes(wanted));
    return found.sort((one, other) => isExact(other) - isExact(one)).slice(0, limit);
  },
};

// The priors editor's cells that have been typed in since its JSON was. They outrank it, whenever Dash passes either on.
const typedCells = new Set();
addEventListener("input", ({ target }) => {
  if (target.matches(".priors input")) typedCells.add(target);
  else if (target.matches("textarea")) typedCells.clear();
});

window.dash_clientside = Object.assign({}, window.dash_clientside, {
  controls: {
    // Moving the slider overrides the fitted variance ratio; otherwise the slider, which holds log₂, follows the fit.
    ratio(position, asFitted, fitted, given) {
      const { callback_context: context, no_update: same, sojourn } = window.dash_clientside;
      [fitted, given] = [fitted ?? null, given ?? null];
      const caused = (id) => context.triggered.some((one) => one.prop_id.startsWith(`${id}.`));
      if (caused("screening-ratio") || caused("screening-as-fitted")) {
        asFitted &&= !caused("screening-ratio");
        given = asFitted ? null : Number((2 ** position).toPrecision(3));
        sojourn.keep({ "screening.ratio": given });
      }
      const ratio = given ?? fitted;
      const follows = given === null && fitted !== null;
      const place = follows ? Math.round(10 * Math.min(Math.max(Math.log2(fitted), -4), 6)) / 10 : same;
      return [place, given === null, ratio === null ? "" : String(Number(ratio.toPrecision(2))), given];
    },

    // The priors editor's cells and its JSON say the same. It happens here, so that no late answer undoes any typing.
    priors(values, text) {
      const { callback_context: context, no_update: same } = window.dash_clientside;
      const cells = context.inputs_list[0].map(({ id, value }) => ({ ...id, key: decodeURIComponent(id.key), value }));
      if (context.triggered.some((one) => one.prop_id.endsWith("-reset.n_clicks"))) {
        typedCells.clear();
        return [cells.map(() => ""), ""];
      }
      let priors;
      try {
        priors = JSON.parse(text || "{}") ?? {};
      } catch {
        return [cells.map(() => same), same];
      }
      const { id: own } = context.inputs_list[1];
      const hasLimit = own.page === "multimarker" && typeof priors.max_lead === "number";
      if (hasLimit) window.dash_clientside.set_props({ ...own, kept: "max_lead" }, { value: priors.max_lead });
      if (hasLimit) delete priors.max_lead; // it has a control of its own
      const inForce = ({ key, part }) => (priors[key]?.[part] ?? priors[key.split("[")[0]]?.[part] ?? "").toString();
      const read = (typed) => (typed.trim() && Number.isFinite(+typed.replace("−", "-")) ? +typed.replace("−", "-") : typed.trim());
      const differs = (cell) => String(read(cell.value ?? "")) !== inForce(cell);
      const isTyped = ({ key, part }) => [...typedCells].some((one) => one.isConnected && one.ariaLabel === `${key}: ${part}`);
      const typed = cells.filter((cell) => isTyped(cell) && differs(cell));
      const shown = cells.map((cell) => (differs(cell) && !isTyped(cell) ? inForce(cell) : same));
      for (const { key, part, value } of typed) {
        priors[key] = { ...priors[key], [part]: read(value) };
        if (priors[key][part] === "") delete priors[key][part];
        if (!Object.keys(priors[key]).length) delete priors[key];
      }
      return [shown, typed.length || hasLimit ? (Object.keys(priors).length ? JSON.stringify(priors) : "") : same];
    },
  },
});

// Enter in a field presses the form's first button, once the field has passed its value on.
addEventListener("keydown", ({ key, target }) => {
  const button = key === "Enter" && target.matches("input:not([aria-haspopup])") && target.closest(".enter-runs")?.querySelector("button");
  if (button) setTimeout(() => button.click(), 50);
});

// On a phone, a page that has an answer from the start keeps its controls behind a button.
addEventListener("click", ({ target }) => {
  if (target.matches?.(".opens-controls")) target.setAttribute("aria-expanded", target.getAttribute("aria-expanded") !== "true");
});
