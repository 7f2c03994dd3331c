// Notices what changes behind an open tab: a session that ends, another reader signing in on this
// computer, a dataset that is locked, and cases answered on another machine.

const EVERY_MS = 3000;

export function keepInTouch(sitting, startWith, signal) {
  const { server, outbox } = sitting;
  let known = null;
  let stale = true;
  let beating = false;

  const beat = async () => {
    if (beating || signal.aborted) return;
    beating = true;
    try {
      if (sitting.setting) {
        const open = JSON.stringify(await server.openDatasets());
        if (open !== known) outbox.retryRefused();
        stale ||= open !== known;
      }
      if (stale) await sitting.load(sitting.dataset ?? startWith);
      known = JSON.stringify(sitting.setting.open_datasets);
      stale = false;
    } catch {
      stale = true; // The server's state already tells the reader why.
    }
    beating = false;
  };

  const onReturn = () => {
    stale = true;
    if (!document.hidden) beat();
  };

  const timer = setInterval(() => document.hidden || beat(), EVERY_MS);
  signal.addEventListener("abort", () => clearInterval(timer));
  addEventListener("focus", onReturn, { signal });
  document.addEventListener("visibilitychange", onReturn, { signal });
  outbox.retryRefused();
  beat();
}

/** Without its WebSocket, Streamlit blocks the page with a dialog. The room needs no WebSocket. */
export function dismissConnectionDialogs(signal) {
  const dialogs = new MutationObserver(() => {
    document.querySelector('[data-testid="stDialog"] button[aria-label="Close"]')?.click();
  });
  dialogs.observe(document.body, { childList: true });
  signal.addEventListener("abort", () => dialogs.disconnect());
}
