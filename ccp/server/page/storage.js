// A draft outlives the page. Each tab has its own copy, and the browser that of the last to be edited.

const stores = () => ["sessionStorage", "localStorage"].flatMap((name) => attempt(() => window[name]) ?? []);
let [written, failed] = [null, false];

// A browser may forbid storage, or have no room.
function attempt(action) {
  try {
    return action();
  } catch {
    return null;
  }
}

// As the one stretch that differs from the base, so that a large file is not stored twice.
function packed(base, text) {
  const shorter = Math.min(base.text.length, text.length);
  let [head, tail] = [0, 0];
  while (head < shorter && base.text[head] === text[head]) head++;
  while (head + tail < shorter && base.text[base.text.length - 1 - tail] === text[text.length - 1 - tail]) tail++;
  return JSON.stringify({ base, head, tail, middle: text.slice(head, text.length - tail) });
}

export function keep(key, base, text) {
  written = packed(base, text);
  failed = stores().filter((store) => attempt(() => (store.setItem(key, written), true))).length < 2;
}

// Another tab's draft stays.
export function forget(key) {
  attempt(() => sessionStorage.removeItem(key));
  if (isKept(key)) localStorage.removeItem(key);
  written = null;
}

export const hasFailed = () => failed;
export const isKept = (key) => written !== null && attempt(() => localStorage.getItem(key)) === written;

export function recall(key) {
  written = stores().map((store) => store.getItem(key)).find(Boolean) ?? null;
  if (!written) return null;
  const { base, head, tail, middle } = JSON.parse(written);
  return { base, text: base.text.slice(0, head) + middle + base.text.slice(base.text.length - tail) };
}
