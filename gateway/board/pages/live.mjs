// Keeps a page of messages honest while it is open: it blanks what the operator hides, and says when there is more.

/** @param {string} address of the stream, with the cursor and the revision at which the page was made */
function follow(address) {
  const url = new URL(address, location.href);
  const events = new EventSource(url);
  const announce = () => document.getElementById('news')?.removeAttribute('hidden');
  events.addEventListener('message', (event) => {
    /** @type {{id: string, hidden: boolean, reason?: string}} */
    const message = JSON.parse(event.data);
    const shown = document.getElementById(`m${message.id}`);
    const text = shown?.querySelector('.text');
    if (text && message.hidden) {
      text.textContent = `Hidden by the operator: ${message.reason}`;
      shown?.querySelectorAll('.attachment').forEach((attachment) => attachment.remove());
    } else if (!message.hidden) {
      announce();
    }
  });
  events.addEventListener('cursor', (event) => url.searchParams.set('cursor', JSON.parse(event.data).cursor));
  events.addEventListener('revision', (event) => url.searchParams.set('after', JSON.parse(event.data).after));
  events.addEventListener('reset', () => {
    events.close();
    announce();
  });
  events.addEventListener('error', () => {
    events.close(); // the browser would come back with the first cursor
    setTimeout(() => follow(url.href), 10_000);
  });
}

const address = document.querySelector('[data-live]')?.getAttribute('data-live');
if (address) follow(address);
