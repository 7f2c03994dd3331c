// The component's entry. Streamlit runs it from a blob, where a relative import means nothing,
// so it works out the app's address and loads the rest from there.

// The address the page was loaded from keeps a proxy's sub-path, whatever the page did to it since.
const base = new URL("reading/", performance.getEntriesByType("navigation")[0].name);
const rooms = new WeakMap();

export default function mount({ parentElement, data }) {
  // Streamlit calls this again after a rerun or a reconnection. The work in hand must outlive both.
  if (!rooms.has(parentElement)) {
    const opening = import(new URL("scripts/room.js", base).href);
    rooms.set(
      parentElement,
      opening.then(({ Room }) => new Room(parentElement.querySelector(".room"), base, data)),
    );
  }
  return rooms.get(parentElement).then((room) => {
    if (room.reader.key !== data.reader.key) location.reload();
    return () => {
      rooms.delete(parentElement);
      room.close();
    };
  });
}
