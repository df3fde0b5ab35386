// Line icons on a grid of 24. Each stands beside words that say the same, so screen readers skip them.

import { html, svg } from "./dom.js";

const RING = "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18z";
const LOUDSPEAKER = "M3 9.5v5h3.5L12 19V5L6.5 9.5z";
const MICROPHONE = "M12 3a3 3 0 0 0-3 3v5a3 3 0 0 0 6 0V6a3 3 0 0 0-3-3zM5.5 11a6.5 6.5 0 0 0 13 0M12 17.5V21";
const CAMERA = "M3 7h12v10H3zM15 10.5l6-3.5v10l-6-3.5";
const PATHS = {
  wave: "M2 16c4 0 4-11 12-11 2.5 0 4.5 1.5 5 3.5-4-1.5-6 1-6 3 0 3 3.5 4.5 9 4.5M2 20.5h20",
  warning: "M12 3 2 20.5h20zM12 10v4.5M12 17.5v.1",
  failure: "M8.3 3h7.4L21 8.3v7.4L15.7 21H8.3L3 15.7V8.3zM9 9l6 6M15 9l-6 6",
  info: `${RING}M12 11v5.5M12 7.5v.1`,
  unknown: `${RING}M9.5 9.5a2.5 2.5 0 1 1 3.7 2.2c-.8.5-1.2 1-1.2 1.8M12 16.8v.1`,
  clock: `${RING}M12 7v5l3.5 2`,
  success: "M4.5 12.5l5 5 10-11",
  cross: "M6 6l12 12M18 6 6 18",
  plus: "M12 5v14M5 12h14",
  back: "M15 5l-7 7 7 7",
  onward: "M9 5l7 7-7 7",
  download: "M12 4v11M7 10.5l5 5 5-5M4.5 20h15",
  microphone: MICROPHONE,
  deaf: `${MICROPHONE}M3.5 3l17 18`,
  camera: CAMERA,
  blind: `${CAMERA}M3.5 3l17 18`,
  face: `${RING}M9 9.5v.5M15 9.5v.5M8.5 14.5a4.5 4.5 0 0 0 7 0`,
  live: "M2.5 12h4l3-7.5 5 15 3-7.5h4",
  lost: "M9 17H7A5 5 0 0 1 5.5 7.2M15 7h2a5 5 0 0 1 3 9M8 12h3.5M3 3l18 18",
  sound: `${LOUDSPEAKER}M15.5 9a4.2 4.2 0 0 1 0 6M18.5 6a8.5 8.5 0 0 1 0 12`,
  muted: `${LOUDSPEAKER}M16 9.5l5 5M21 9.5l-5 5`,
  settings: "M4 7h9M19 7h1M4 17h1M11 17h9M16 4a3 3 0 1 0 0 6 3 3 0 0 0 0-6zM8 14a3 3 0 1 0 0 6 3 3 0 0 0 0-6z",
  speech: "M4 4.5h16v12h-9L6.5 20.5v-4H4zM8.5 9.5v2M12 8v5M15.5 9.5v2",
  events: "M9 6h11M9 12h11M9 18h11M4.5 6v.1M4.5 12v.1M4.5 18v.1",
  station: "M12 11 7.5 21M12 11l4.5 10M9 18h6M8.5 5.5a5 5 0 0 0 0 6M15.5 5.5a5 5 0 0 1 0 6M12 8.5v.1",
};

export function icon(name) {
  return svg("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: PATHS[name] }));
}

// A small label that shows a state in words, with an icon and a colour.
export function chip(tone, iconName, text) {
  return html("span.chip", { "data-tone": tone }, icon(iconName), html("span", text));
}

export function addIcons() {
  for (const element of document.querySelectorAll("[data-icon]")) {
    element.prepend(icon(element.dataset.icon));
  }
}
