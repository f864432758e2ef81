// Posts fields to the page, and hands over each update that the server streams back.
"use strict";

window.flowsCmsStream = async (part, fields, onUpdate, signal) => {
  const LINES = "application/x-ndjson";
  try {
    const response = await fetch(location.href, { method: "POST", body: fields, headers: { Accept: LINES }, redirect: "manual", signal });
    if (response.headers.get("Content-Type") !== LINES) return { error: part.dataset.broken };
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    let rest = "";
    let last = {};
    for (let read; !(read = await reader.read()).done; ) {
      const lines = (rest + read.value).split("\n");
      rest = lines.pop();
      for (const line of lines) onUpdate((last = JSON.parse(line)));
    }
    if (last.finished || last.error) return last;
  } catch {
    // The same message serves for every way of losing the connection.
  }
  return { error: part.dataset.broken };
};
