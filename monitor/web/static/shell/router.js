// Which page is shown. Addresses are #/now, #/speech, #/faces, #/events, #/events/ID and #/station.

import { byId } from "../core/dom.js";

export class Router {
  #pages;
  #name = null;

  // Each page has `draw()`, and may have `enter(id)`, `leave()` and `drawFrame()`.
  constructor(pages) {
    this.#pages = pages;
  }

  get page() {
    return this.#pages[this.#name];
  }

  start() {
    window.addEventListener("hashchange", () => this.#follow());
    byId("skip").addEventListener("click", () => this.#focusHeading());
    this.#follow();
  }

  #follow() {
    const [, wanted, id] = location.hash.split("/");
    const name = Object.hasOwn(this.#pages, wanted) ? wanted : "now";
    if (name !== this.#name) {
      this.#turnTo(name);
    }
    this.page.enter?.(id);
    this.page.draw();
  }

  #turnTo(name) {
    const isFirst = this.#name === null;
    this.page?.leave?.();
    this.#name = name;
    document.body.dataset.page = name;
    for (const other of Object.keys(this.#pages)) {
      byId(`page-${other}`).hidden = other !== name;
      byId(`tab-${other}`).setAttribute("aria-current", other === name ? "page" : "false");
    }
    if (!isFirst) {
      this.#focusHeading();
    }
  }

  #focusHeading() {
    byId(`page-${this.#name}`).querySelector("h1").focus({ preventScroll: true });
    window.scrollTo(0, 0);
  }
}
