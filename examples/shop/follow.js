// The shop works without this script. With it, a page follows its cart, and shows the total.
const { pay } = document.forms;
const [quantity, total, submit] = ["quantity", "total", "submit"].map((id) => document.getElementById(id));

pay.oninput = () => (total.value = quantity.validity.valid ? `Total: R${quantity.value * total.dataset.price}` : "");
pay.oninput();

// A second click would charge nothing, but the browser would show its answer and not the first's.
pay.onsubmit = () => {
  submit.disabled = true;
  setTimeout(() => (submit.disabled = false), 10_000);
};

// Only what has changed is replaced, so the keyboard's focus and what was typed stay.
async function follow() {
  const response = await fetch(location.href);
  const next = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!response.ok || submit.disabled) return;
  for (const id of ["status", "alerts", "actions"]) {
    const [shown, latest] = [document, next].map((page) => page.getElementById(id));
    if (shown.innerHTML !== latest.innerHTML) shown.replaceChildren(...latest.childNodes);
  }
  pay.hidden = next.forms.pay.hidden;
  document.title = next.title;
}

for (;;) {
  await new Promise((wake) => setTimeout(wake, 2000));
  if (!document.hidden) await follow().catch(console.warn);
}
