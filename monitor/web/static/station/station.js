// The station as the page knows it, and the link that keeps that knowledge fresh.
// It sends "change" when the status or the link may have changed, "frame", "record" and "connected".

import { get } from "../core/api.js";
import { shifted } from "../core/times.js";
import { History } from "./history.js";
import { steadyMs } from "./steady.js";
import { Stream } from "./stream.js";

const FRESH_MS = 3000; // a status comes each second
const HOPELESS_MS = 20_000; // a stream that is this far behind is dropped for a new one
const RETRY_MS = 1000;
const LOCKED_RETRY_MS = 5000;
const DRIFT_MS = 1; // by which the two clocks may part between two statuses

class Station extends EventTarget {
  status = null; // the latest, which may be old. Look at `isLive` before showing any of it as the present
  session = null;
  types = []; // of records
  histories = new Map(); // by the source's name
  refusal = ""; // why the station turned the page away, if it did

  #stream = null;
  #hasStatus = false; // from this stream
  #hasFailed = false;
  #madeMs = -Infinity; // when the status was made, by the steady clock
  #startedMs = Infinity; // when the station started, by the same clock, judged by the status that came quickest
  #expiry = 0;
  #endPause = () => {};

  get isLive() {
    return this.#hasStatus && this.ageMs < FRESH_MS;
  }

  get isLocked() {
    return this.session?.view === false;
  }

  // "connecting" only until the first attempt has an outcome.
  get link() {
    if (this.isLive) {
      return "live";
    }
    if (this.isLocked) {
      return "locked";
    }
    return this.status || this.#hasFailed ? "lost" : "connecting";
  }

  get mayChange() {
    return this.session?.change === true;
  }

  get ageMs() {
    return steadyMs() - this.#madeMs;
  }

  // The station's time, as it writes it. It runs on while the station is lost.
  get time() {
    return shifted(this.status.time, this.#elapsedMs);
  }

  // Since the status, by the station's clock, which runs fast in the demo.
  get #elapsedMs() {
    return this.ageMs * this.status.speed;
  }

  secondsUntil(time) {
    return (Date.parse(time) - Date.parse(this.status.time) - this.#elapsedMs) / 1000;
  }

  // The names of the sources, or of those with this task.
  sourceNames(task) {
    const sources = this.status?.sources ?? {};
    return Object.keys(sources).filter((name) => !task || sources[name].task === task);
  }

  async start() {
    setInterval(() => this.#check(), 1000);
    document.addEventListener("visibilitychange", () => this.#wake());
    document.addEventListener("resume", () => this.#wake());
    window.addEventListener("pageshow", () => this.#wake());
    window.addEventListener("online", () => this.#wake());
    while (true) {
      await this.#connect();
      await this.#pause(this.isLocked ? LOCKED_RETRY_MS : RETRY_MS);
    }
  }

  // After logging in.
  takeSession(session) {
    this.session = session;
    this.#wake();
  }

  async #connect() {
    try {
      this.session = await get("session");
      this.refusal = "";
      if (this.session.view) {
        await this.#loadTypes();
        this.#startedMs = Infinity;
        this.#stream = new Stream();
        await this.#stream.read((name, data) => this.#take(name, data));
      }
    } catch (failure) {
      this.refusal = typeof failure.code === "string" ? failure.message : "";
    }
    this.#stream?.close();
    this.#stream = null;
    this.#hasStatus = false;
    this.#hasFailed = !this.isLocked;
    this.#tell("change");
  }

  async #loadTypes() {
    if (this.types.length === 0) {
      const answer = await get("types");
      this.types = answer.types;
    }
  }

  #pause(milliseconds) {
    return new Promise((resolve) => {
      this.#endPause = resolve;
      setTimeout(resolve, milliseconds);
    });
  }

  #wake() {
    this.#endPause();
    this.#check();
  }

  #check() {
    this.#stream?.closeIfSilent();
    this.#tell("change");
  }

  #take(name, data) {
    if (name === "status") {
      this.#takeStatus(data);
    } else if (name === "history") {
      this.histories.set(data.source, new History(data, this.histories.get(data.source)));
      this.#tell("frame");
    } else if (name === "frame") {
      this.histories.get(data.source)?.take(data);
      this.#tell("frame");
    } else if (name === "record") {
      this.#tell("record");
    }
  }

  // A status is dated by when it was made, and not when it came, since a choked link delivers each later than the last.
  #takeStatus(status) {
    const isFirst = !this.#hasStatus;
    const uptimeMs = 1000 * status.uptime_s;
    if (status.run !== this.status?.run) {
      this.histories.clear();
    }
    this.status = status;
    this.#hasStatus = true;
    this.#startedMs = Math.min(this.#startedMs + DRIFT_MS, steadyMs() - uptimeMs);
    this.#madeMs = this.#startedMs + uptimeMs;
    if (this.ageMs > HOPELESS_MS) {
      this.#stream.close();
    }
    // A hidden tab's interval may run only once a minute, but a timer that is set from here is kept.
    clearTimeout(this.#expiry);
    this.#expiry = setTimeout(() => this.#check(), FRESH_MS - this.ageMs + 10);
    this.#tell("change");
    if (isFirst) {
      this.#tell("connected");
    }
  }

  #tell(name) {
    this.dispatchEvent(new Event(name));
  }
}

export const station = new Station();
