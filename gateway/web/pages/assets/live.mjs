// Keeps a page's data-live parts current. It asks the node for them as HTML, and never reads the pulses' own stream:
// so a tab does the same small work each second whether the node carries one pulse or a million.

const PERIOD_MS = 1000;
const LONGEST_WAIT_MS = 30_000;

/**
 * XMLHttpRequest parses a document without a string passing through the page, which its policy forbids.
 * @returns {Promise<Document | null>} null if the node did not give the parts
 */
function fetchParts() {
  const address = new URL(location.href);
  address.searchParams.set('live', '1');
  return new Promise((resolve) => {
    const request = new XMLHttpRequest();
    request.open('GET', address);
    request.setRequestHeader('Accept', 'text/html');
    request.responseType = 'document';
    request.timeout = LONGEST_WAIT_MS;
    request.onloadend = () => resolve(request.status === 200 ? request.responseXML : null);
    request.send();
  });
}

/**
 * A part holds still while the keyboard, a selection or the pointer is on something that would move.
 * @param {Element} part
 */
function inUse(part) {
  const selection = getSelection();
  const selected = selection !== null && !selection.isCollapsed && selection.containsNode(part, true);
  const pointed = matchMedia('(hover: hover)').matches && part.querySelector('a:hover') !== null; // a touch leaves :hover behind
  return selected || pointed || part.querySelector(':focus-visible') !== null;
}

/** @param {Document} fresh */
function show(fresh) {
  for (const part of document.querySelectorAll('[data-live]')) {
    const next = fresh.getElementById(part.id);
    if (next === null || next.isEqualNode(part) || inUse(part)) continue;
    const arrivals = [...next.querySelectorAll('li[id]')].filter((item) => document.getElementById(item.id) === null);
    if (arrivals.length < next.childElementCount / 2) { // in a flood, all would flash
      for (const item of arrivals) item.classList.add('arrived');
    }
    part.replaceWith(next);
  }
}

/** @param {HTMLElement} button */
async function follow(button) {
  let paused = false;
  let wait = PERIOD_MS;
  const label = () => {
    button.textContent = paused ? 'Paused' : wait > PERIOD_MS ? 'Reconnecting' : 'Live';
    button.setAttribute('aria-pressed', String(paused));
    button.classList.toggle('waiting', wait > PERIOD_MS);
  };
  button.hidden = false;
  button.title = 'Pause or resume updates';
  button.addEventListener('click', () => {
    paused = !paused;
    label();
  });
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, wait));
    if (paused || document.hidden) continue;
    const fresh = await fetchParts();
    wait = fresh === null ? Math.min(2 * wait, LONGEST_WAIT_MS) : PERIOD_MS;
    if (fresh !== null && !paused) show(fresh);
    label();
  }
}

const button = document.getElementById('pause');
if (button !== null) follow(button);
