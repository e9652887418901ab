// Shows the runs that match the form.

const filters = document.getElementById('filters');
const runs = [...document.querySelectorAll('.run')];

function applyFilters() {
  const form = new FormData(filters);
  const verdicts = form.getAll('verdict');
  const words = form.get('words').toLowerCase().split(/\s+/);
  let shown = 0;
  for (const run of runs) {
    const {verdict, mode, words: text} = run.dataset;
    run.hidden = !verdicts.includes(verdict) || ![mode, ''].includes(form.get('mode')) || !words.every(word => text.includes(word));
    shown += !run.hidden;
  }
  filters.elements.shown.value = `${shown} of ${runs.length} shown`;
}

filters?.addEventListener('input', applyFilters);
filters?.addEventListener('submit', event => event.preventDefault());
