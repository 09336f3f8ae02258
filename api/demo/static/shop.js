// The shop's one page: shows the server's state, and keeps it fresh.
import { ignoreDoubleClicks } from "./actions.js";
import { showCart } from "./cart.js";
import { showDraw } from "./draw.js";
import { dropOutdatedNotes } from "./notes.js";
import { showOrders } from "./orders.js";
import { countDown, find, keepingFocus } from "./page.js";
import { showProducts } from "./products.js";
import { events, now, refresh } from "./state.js";

const REFRESH_MS = 1500;

function tick() {
  countDown(now());
  dropOutdatedNotes();
}

async function keepFresh() {
  if (!document.hidden) await refresh();
  setTimeout(keepFresh, REFRESH_MS);
}

events.addEventListener("offline", () => (find("#offline").hidden = false));
events.addEventListener("fresh", () => {
  find("#offline").hidden = true;
  keepingFocus(() => {
    showProducts();
    showDraw();
    showCart();
    showOrders();
  });
  tick();
});

ignoreDoubleClicks();
setInterval(tick, 250);
keepFresh();
