// Signs in and out, and shows the page that the address names.
import { events, isSignedIn, signIn, signOut } from "./lib/api.js";
import { find, h } from "./lib/dom.js";
import { cleaned } from "./lib/format.js";
import { Health } from "./lib/health.js";
import { describe } from "./lib/problem.js";
import { address, currentRoute } from "./lib/route.js";
import { ignoreDoubleClicks } from "./ui/clicks.js";
import { closeDialog } from "./ui/dialog.js";
import { showStatus } from "./ui/status.js";
import { attempt } from "./ui/toast.js";
import { drawsView } from "./views/draws.js";
import { liveView } from "./views/live.js";
import { lookupView } from "./views/lookup.js";
import { operationsView } from "./views/operations.js";
import { ordersView } from "./views/orders.js";
import { productsView } from "./views/products.js";
import { sourcesView } from "./views/sources.js";

/** @type {{name: string, title: string, view: (signal: AbortSignal, params: URLSearchParams, health: Health) => Node[]}[]} */
const PAGES = [
  { name: "live", title: "Live", view: liveView },
  { name: "products", title: "Products", view: productsView },
  { name: "draws", title: "Draws", view: drawsView },
  { name: "orders", title: "Orders", view: ordersView },
  { name: "sources", title: "Sources", view: sourcesView },
  { name: "lookup", title: "Look up", view: lookupView },
  { name: "operations", title: "Operations", view: operationsView },
];

const keyInput = /** @type {HTMLInputElement} */ (find("#key"));
const searchInput = /** @type {HTMLInputElement} */ (find("#search input"));

/** Ends the polling of the page on show. */
let leaving = new AbortController();
/** Ends all that runs while someone is signed in. */
let session = new AbortController();

/** @param {Health} health */
function showPage(health) {
  leaving.abort();
  closeDialog();
  leaving = new AbortController();
  const { name, params } = currentRoute();
  const page = PAGES.find((candidate) => candidate.name === name) ?? PAGES[0];
  document.title = `${page.title} · cartq`;
  searchInput.value = params.get("q") ?? "";
  find("nav").replaceChildren(...PAGES.map((link) =>
    h("a", { href: address(link.name), "aria-current": link === page && "page" }, link.title)));
  find("#view").replaceChildren(h("h1", { class: "unseen" }, page.title), ...page.view(leaving.signal, params, health));
  find("#view").focus({ preventScroll: true });
  scrollTo(0, 0);
}

function showConsole() {
  session.abort();
  session = new AbortController();
  const health = new Health(session.signal);
  find("#gate").hidden = true;
  find("#app").hidden = false;
  showStatus(health, session.signal);
  showPage(health);
  addEventListener("hashchange", () => showPage(health), { signal: session.signal });
}

function showGate(message = "") {
  leaving.abort();
  session.abort();
  closeDialog();
  find("#view").replaceChildren();
  find("#app").hidden = true;
  find("#gate").hidden = false;
  find("#sign-in-error").textContent = message;
  keyInput.focus();
  keyInput.select();
}

find("#sign-in").onsubmit = async (event) => {
  event.preventDefault();
  try {
    await signIn(keyInput.value);
    keyInput.value = "";
    showConsole();
  } catch (error) {
    showGate(describe(error));
  }
};

find("#sign-out").onclick = () => attempt(() => signOut().then(() => showGate()));

find("#search").onsubmit = (event) => {
  event.preventDefault();
  location.hash = address("lookup", { q: cleaned(searchInput.value) });
};

addEventListener("keydown", (event) => {
  if (event.key !== "/" || document.activeElement?.matches("input, select, textarea")) return;
  event.preventDefault();
  searchInput.focus();
  searchInput.select();
});

ignoreDoubleClicks();
events.addEventListener("signed-out", () => showGate("Your session has ended. Sign in again."));

isSignedIn().then((yes) => (yes ? showConsole() : showGate()), (error) => showGate(describe(error)));
