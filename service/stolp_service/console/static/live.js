// Keeps each unfinished job's progress fresh, and reloads the page when one of them ends.

const PAUSE_MS = 700;
const live = [...document.querySelectorAll("[data-live]")];

while (live.length) {
  await new Promise((resume) => setTimeout(resume, PAUSE_MS));
  if (document.hidden) continue;
  const reply = await fetch(location.href).catch(() => null);
  if (!reply?.ok) continue;
  const page = new DOMParser().parseFromString(await reply.text(), "text/html");
  const fresh = live.map(({ id }) => page.querySelector(`#${id}[data-live]`));
  if (fresh.includes(null)) {
    location.reload();
    break;
  }
  live.forEach((part, place) => part.isEqualNode(fresh[place]) || part.replaceChildren(...fresh[place].childNodes));
}
