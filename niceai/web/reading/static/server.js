// Requests to the reading routes, and what their outcome says about the connection.

const PATIENCE_MS = 20_000;

/** The server understood, and said no. The message is for the reader. */
export class Refusal extends Error {}

/** Fires "change" when `state` moves between "online", "offline" and "signed-out". */
export class Server extends EventTarget {
  state = "online";

  /** `reader` is `{name, key}`. */
  constructor(base, reader) {
    super();
    this.base = base;
    this.reader = reader;
  }

  queue(dataset) {
    return this.#json(dataset ? `queue?${new URLSearchParams({ dataset })}` : "queue");
  }

  openDatasets() {
    return this.#json("datasets");
  }

  details(token) {
    return this.#json(`cases/${token}`);
  }

  async image(token) {
    return (await this.#request(`images/${token}`, { priority: "low" })).blob();
  }

  save(entries) {
    return this.#json("reads", { method: "POST", body: JSON.stringify(entries), priority: "high" });
  }

  async #json(path, options) {
    return (await this.#request(path, options)).json();
  }

  async #request(path, options) {
    let response;
    try {
      response = await fetch(new URL(path, this.base), {
        ...options,
        // Cookies belong to the browser, not the tab. This names whose tab is asking.
        headers: { "X-Reader": encodeURIComponent(this.reader.name) },
        redirect: "manual",
        signal: AbortSignal.timeout(PATIENCE_MS),
      });
    } catch (error) {
      this.#become("offline");
      throw error;
    }
    if (response.status === 401 || response.type === "opaqueredirect") {
      this.#become("signed-out");
    } else if (response.status === 422) {
      this.#become("online");
      throw new Refusal((await response.json()).message);
    } else {
      this.#become(response.ok ? "online" : "offline");
    }
    if (!response.ok) throw new Error(`The server answered ${response.status}.`);
    return response;
  }

  #become(state) {
    // A dropped connection does not sign anyone back in.
    if (state === this.state || (state === "offline" && this.state === "signed-out")) return;
    this.state = state;
    this.dispatchEvent(new Event("change"));
  }
}
