// The shopper's purchases, numbered from 1, each with a random name for its cart. They are in
// IndexedDB, as the journal is, so tabs agree on a name, and a browser clears both or neither.

const result = (request) => new Promise((resolve, reject) => {
  request.onsuccess = () => resolve(request.result);
  request.onerror = () => reject(request.error);
});

export async function openPurchases(shop) {
  const opening = indexedDB.open("purchases");
  opening.onupgradeneeded = () => opening.result.createObjectStore("carts");
  const database = await result(opening);
  const carts = () => database.transaction("carts").objectStore("carts");

  const purchases = {
    latest: () => result(carts().count()),
    cart: (number) => result(carts().get(number)),
    // If another tab has begun this purchase, its name stands.
    begin: (number, cart = crypto.randomUUID()) => new Promise((resolve, reject) => {
      const change = database.transaction("carts", "readwrite", { durability: "strict" });
      change.objectStore("carts").add(cart, number);
      change.oncomplete = resolve;
      change.onabort = () => (change.error?.name === "ConstraintError" ? resolve() : reject(change.error));
    }),
  };

  // A journal of 0.1 or 0.2 has carts that are named by their numbers, and may be paid.
  for (let next = (await purchases.latest()) + 1; await shop.knows(`purchase-${next}`); next++) {
    await purchases.begin(next, `purchase-${next}`);
  }
  if ((await purchases.latest()) === 0) await purchases.begin(1);
  return purchases;
}
