// Keeps the address and the open run in step.

// A run answers to its anchor, and to the names that the terminal prints: its title, its folder and its scenario.
function linkedRun() {
  const name = new URLSearchParams(`name=${location.hash.slice(1)}`).get('name');
  const by = key => runs.find(run => run.dataset[key] === name);
  return name && (runs.find(run => run.id === name) ?? by('title') ?? by('folder') ?? by('name'));
}

function openLinkedRun() {
  const run = linkedRun();
  if (!run) return;
  if (run.hidden) {
    filters.reset();
    applyFilters();
  }
  run.open = true;
  run.querySelectorAll('.picture').forEach(reveal);
  run.scrollIntoView();
}

addEventListener('hashchange', openLinkedRun);
addEventListener('load', openLinkedRun);
addEventListener('click', event => {
  // A link to the address that the page already has causes no hashchange.
  if (event.target.closest('a')?.href === location.href) openLinkedRun();
  const run = event.target.closest('.run > summary')?.parentElement;
  if (run && !run.open) history.replaceState(null, '', `#${run.id}`);
});
