// Adds to carts as fast as it can, and prints the requests a second. bench/clients.go runs it.
import { Cartq } from "@cartq/client";

const [url, sku, shoppers, milliseconds, mode] = process.argv.slice(2);
const cartq = new Cartq({ url, key: process.env.CARTQ_KEY, attempts: 1, alone: () => mode === "alone" });

/** @param {number} ms @returns {Promise<number>} */
async function perSecond(ms) {
  const start = performance.now();
  let count = 0;
  await Promise.all(Array.from({ length: Number(shoppers) }, async () => {
    for (; performance.now() - start < ms; count++) {
      const { status } = await cartq.add({ user_id: crypto.randomUUID(), items: [{ sku, quantity: 1 }] });
      if (status !== "succeeded") throw new Error(`a request ended as ${status}`);
    }
  }));
  return (count * 1000) / (performance.now() - start);
}

await perSecond(1000); // for the compiler to warm up
console.log(await perSecond(Number(milliseconds)));
