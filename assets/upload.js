// Streams the file that is chosen in, or dropped on, a `.drop-zone` to the server. See components/shared/drop_zone.py.
(() => {
  const zoneOf = (event) => event.target.closest?.(".drop-zone");

  const refusalOf = (file) => fetch(`/room/${file.size}`).then((answer) => answer.json()).then(({ error }) => error, () => null);

  async function send(zone, file) {
    if (!file) return;
    const { set_props: setProps } = window.dash_clientside;
    const say = (text) => setProps(`${zone.dataset.store}-problem`, { children: text });
    if (file.size > Number(zone.dataset.maxBytes)) return say(zone.dataset.tooLarge);
    const refusal = await refusalOf(file);
    if (refusal) return say(refusal);
    const bar = zone.querySelector("progress");
    const request = new XMLHttpRequest();
    request.open("PUT", "/upload");
    request.setRequestHeader("X-File-Name", encodeURIComponent(file.name));
    request.responseType = "json";
    request.upload.onprogress = (event) => (bar.value = event.loaded / event.total);
    request.onloadend = async () => {
      bar.hidden = true;
      if (request.status === 201) setProps(zone.dataset.store, { data: request.response.id });
      else say(request.response?.error ?? (await refusalOf(file)) ?? "The file did not arrive. Check that Sojourn is running, and try again.");
    };
    say(null);
    bar.hidden = false;
    request.send(file);
  }

  document.addEventListener("click", (event) => {
    const zone = zoneOf(event);
    if (!zone) return;
    const chooser = Object.assign(document.createElement("input"), { type: "file" });
    chooser.onchange = () => send(zone, chooser.files[0]);
    chooser.click();
  });

  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, (event) => {
      const zone = zoneOf(event);
      if (!zone) return;
      event.preventDefault();
      zone.classList.toggle("over", type === "dragover");
      if (type === "drop") send(zone, event.dataTransfer.files[0]);
    });
  }
})();
