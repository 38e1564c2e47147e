// Calls to the server. Addresses are relative, so the page works under any sub-path.

export class Api {
  key = "";

  async request(path, init = {}) {
    const response = await fetch(path, { ...init, headers: this.key ? { Authorization: `Bearer ${this.key}` } : {} });
    if (response.ok) return response;
    const body = await response.json().catch(() => null);
    throw Object.assign(new Error(body?.error?.message ?? `The server answered ${response.status}.`), { status: response.status });
  }

  async models() {
    return (await (await this.request("v1/models")).json()).data;
  }

  recognize(file, settings) {
    const body = new FormData();
    body.append("file", file);
    return this.request(`v1/recognize?${new URLSearchParams(settings)}`, { method: "POST", body });
  }

  // Resolves once the stream is admitted. Its `ended` settles when it is over.
  stream(settings, onEvent) {
    const socket = new WebSocket(new URL("v1/stream", location.href).href.replace(/^http/, "ws"));
    const ready = Promise.withResolvers();
    const ended = Promise.withResolvers();
    let fail = ready.reject;
    socket.onopen = () => socket.send(JSON.stringify({ type: "start", ...settings, api_key: this.key }));
    socket.onclose = () => fail(new Error("The connection to the server was lost."));
    socket.onmessage = ({ data }) => {
      const event = JSON.parse(data);
      if (event.type === "error") fail(new Error(event.error.message));
      else if (event.type === "done") ended.resolve(event);
      else if (event.type !== "ready") onEvent(event);
      else {
        fail = ended.reject;
        ready.resolve({ send: (audio) => socket.send(audio), end: () => socket.send('{"type": "end"}'), ended: ended.promise });
      }
    };
    return ready.promise;
  }
}
