// Signs in and out, and shows the page that the address names.
import { describe, events, isSignedIn, signIn, signOut } from "./lib/api.js";
import { find, h } from "./lib/dom.js";
import { address, currentRoute } from "./lib/route.js";
import { attempt } from "./ui/toast.js";
import { liveView } from "./views/live.js";
import { lookupView } from "./views/lookup.js";
import { operationsView } from "./views/operations.js";
import { productsView } from "./views/products.js";
import { sourcesView } from "./views/sources.js";

/** @type {{name: string, title: string, view: (signal: AbortSignal, params: URLSearchParams) => Node[]}[]} */
const PAGES = [
  { name: "live", title: "Live", view: liveView },
  { name: "products", title: "Products", view: productsView },
  { name: "sources", title: "Sources", view: sourcesView },
  { name: "lookup", title: "Look up", view: lookupView },
  { name: "operations", title: "Operations", view: operationsView },
];

const keyInput = /** @type {HTMLInputElement} */ (find("#key"));
const searchInput = /** @type {HTMLInputElement} */ (find("#search input"));

/** Ends the polling of the page on show. */
let leaving = new AbortController();

function showPage() {
  leaving.abort();
  leaving = new AbortController();
  const { name, params } = currentRoute();
  const page = PAGES.find((candidate) => candidate.name === name) ?? PAGES[0];
  document.title = `${page.title} · cartq`;
  searchInput.value = params.get("q") ?? "";
  find("nav").replaceChildren(...PAGES.map((link) =>
    h("a", { href: address(link.name), "aria-current": link === page && "page" }, link.title)));
  find("#view").replaceChildren(h("h1", { class: "unseen" }, page.title), ...page.view(leaving.signal, params));
  find("#view").focus({ preventScroll: true });
  scrollTo(0, 0);
}

function showConsole() {
  find("#gate").hidden = true;
  find("#app").hidden = false;
  showPage();
}

function showGate(message = "") {
  leaving.abort();
  document.querySelector("dialog")?.close();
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
  location.hash = address("lookup", { q: searchInput.value });
};

addEventListener("hashchange", () => {
  if (!find("#app").hidden) showPage();
});

addEventListener("keydown", (event) => {
  if (event.key !== "/" || document.activeElement?.matches("input, select")) return;
  event.preventDefault();
  searchInput.focus();
  searchInput.select();
});

events.addEventListener("answered", () => (find("#offline").hidden = true));
events.addEventListener("unanswered", () => (find("#offline").hidden = false));
events.addEventListener("signed-out", () => showGate("Your session has ended. Sign in again."));

isSignedIn().then((yes) => (yes ? showConsole() : showGate()), (error) => showGate(describe(error)));
