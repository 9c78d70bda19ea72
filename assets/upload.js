// Streams the file that is chosen in, or dropped on, a `.drop-zone` to the server, and then opens its columns.
(() => {
  const zoneOf = (event) => event.target.closest?.(".drop-zone");
  const say = (text) => window.dash_clientside.set_props("upload-problem", { children: text });

  function send(zone, file) {
    if (!file) return;
    if (file.size > Number(zone.dataset.maxBytes)) return say(zone.dataset.tooLarge);
    const bar = zone.querySelector("progress");
    const request = new XMLHttpRequest();
    request.open("PUT", "/upload");
    request.setRequestHeader("X-File-Name", encodeURIComponent(file.name));
    request.responseType = "json";
    request.upload.onprogress = (event) => (bar.value = event.loaded / event.total);
    request.onloadend = () => {
      if (request.status === 201) {
        bar.removeAttribute("value"); // now the server reads it, for an unknown time
        window.dash_clientside.set_props("url", { href: `/upload?upload=${request.response.id}` });
      } else {
        bar.hidden = true;
        say(request.response?.error ?? "The file did not arrive. Check that Sojourn is still running, and try again.");
      }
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
