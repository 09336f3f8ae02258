// The card of the shoe that is given out by a draw.
import { onClick } from "./actions.js";
import { find, showList } from "./page.js";
import { call, send } from "./server.js";
import { inCart, now, productOf, state } from "./state.js";

/** @import { Draw, Entry } from "./state.js" */

const card = find("#draw");
const note = find(".note", card);

/** @param {string} sku */
const sizeOf = (sku) => productOf(sku)?.name.split(", ").at(-1) ?? sku;

/**
 * @param {Draw | undefined} draw
 * @param {Entry | undefined} entry
 */
function describeResult(draw, entry) {
  switch (entry?.status) {
    case "entered": return `You are in, for ${entry.skus.map(sizeOf).join(" or ")}. Being early makes no difference.`;
    case "won": return `You won ${sizeOf(entry.sku ?? "")}.${inCart(entry.sku ?? "") > 0 ? " It is in your cart, so order before the time runs out." : ""}`;
    case "waiting": return `You are number ${entry.position} in line. Pairs that are not ordered in time go to the line.`;
    case "lost": return "Not this time. Sorry.";
    case "disqualified": return "We cannot take your entry. Please write to help@comet.example.";
    case "withdrawn": return "You have left the draw.";
  }
  if (!draw) return "No draw is under way.";
  return draw.state === "drawn" ? "The draw is over, but you can still join the line." : "Pick a size. Everyone who enters in time has the same chance.";
}

/** @param {string} text */
const saying = (text) => () => /** @type {const} */ ({ text, tone: "" });

export function showDraw() {
  const { skus, draw, entry } = state.draw;
  const shoe = productOf(skus[0]);
  card.hidden = !shoe;
  find(".name", card).textContent = shoe?.name.split(", ")[0] ?? "";
  find(".price", card).textContent = `$${shoe?.unit_price}`;
  find(".left", card).textContent = draw ? `${draw.entries} entered` : "";

  const counting = draw !== undefined && now() < Date.parse(draw.draws_at);
  find(".countdown", card).hidden = !counting;
  if (counting) find("time", card).setAttribute("datetime", draw.draws_at);
  const result = find(".result", card);
  const text = describeResult(draw, entry);
  if (result.textContent !== text) result.textContent = text; // or a screen reader would say it again
  result.classList.toggle("good", entry?.status === "won");

  const mayEnter = draw !== undefined && (!entry || entry.status === "entered" || (entry.status === "withdrawn" && !entry.sku));
  showList(find(".sizes", card), "#size", mayEnter ? skus : [], (sku) => sku, (button, sku) => {
    button.textContent = `${counting ? "Enter" : "Wait"} for ${sizeOf(sku)}`;
    onClick(button, note, "Entering…", () => send("POST", "draw/entry", { skus: [sku] }).then(() => saying("")));
  });
  const leave = find(".leave", card);
  leave.hidden = entry?.status !== "entered" && entry?.status !== "waiting";
  onClick(leave, note, "Leaving…", () => send("DELETE", "draw/entry").then(() => saying("")));
  const start = find(".start", card);
  start.hidden = draw !== undefined && draw.state !== "drawn";
  start.textContent = draw ? "Start another draw" : "Start a draw";
  onClick(start, note, "Opening the draw…", () => call("draw", { method: "POST" }).then(() => saying("Some rivals have entered too.")));
}
