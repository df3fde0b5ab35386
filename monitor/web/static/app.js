// The console: its pages, and what surrounds them.

import { byId } from "./core/dom.js";
import { addIcons } from "./core/icons.js";
import { loadWords, say } from "./core/words.js";
import { EventsPage } from "./events/page.js";
import { facesPage } from "./faces/page.js";
import { NowPage } from "./now/page.js";
import { drawAlarm, startAlarm } from "./shell/alarm.js";
import { drawHeader } from "./shell/header.js";
import { drawLogin, startLogin } from "./shell/login.js";
import { Router } from "./shell/router.js";
import { startSettings } from "./shell/settings.js";
import { startSound } from "./shell/sound.js";
import { speechPage } from "./speech/page.js";
import { station } from "./station/station.js";
import { StationPage } from "./upkeep/page.js";

await loadWords();

const router = new Router({
  now: new NowPage(),
  speech: speechPage(),
  faces: facesPage(),
  events: new EventsPage(),
  station: new StationPage(),
});
let isFrameDue = false;

// A part that fails would go on showing the past, so the page is then taken down. The other parts are still drawn.
function draw() {
  let hasFailed = false;
  for (const part of [drawHeader, drawLogin, drawAlarm, () => router.page.draw()]) {
    try {
      part();
    } catch (error) {
      console.error(error);
      hasFailed = true;
    }
  }
  document.body.classList.toggle("failed", hasFailed);
  if (hasFailed) {
    document.title = say("shell.failed");
  }
}

function drawFrameSoon() {
  if (isFrameDue) {
    return;
  }
  isFrameDue = true;
  requestAnimationFrame(() => {
    isFrameDue = false;
    router.page.drawFrame?.();
  });
}

function closeDialogOf(event) {
  event.target.closest(".close")?.closest("dialog").close();
}

byId("unloaded").remove();
addIcons();
router.start();
startSound();
startAlarm();
startLogin();
startSettings(draw);
document.addEventListener("click", closeDialogOf);
window.addEventListener("resize", drawFrameSoon);
station.addEventListener("frame", drawFrameSoon);
station.addEventListener("change", draw);
station.start();
