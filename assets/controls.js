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
