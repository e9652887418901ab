// Draws lanes at a given scale. Text reaches the page only as text nodes and attributes.

const actorNames = {
  cloud: 'AWS', handler: 'the handler', kubernetes: 'Kubernetes', pod: 'the pod itself',
  karpenter: 'Karpenter', eks: 'EKS', operator: 'the scenario', harness: 'drainlab',
};
const rowHeight = 18;
// What a mark takes beside its label: its shape, and a gap before the next.
const markPadding = 24;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

function shape(actor) {
  const made = element('i', 'shape');
  made.dataset.by = actor;
  return made;
}

function clock(at) {
  return `${at < 0 ? '−' : '+'}${Math.abs(at).toFixed(2)}s`;
}

function place(child, left) {
  child.style.left = `${left}px`;
  return child;
}

// A scale maps seconds to pixels, with a margin so that the first and last marks are whole.
function newScale(from, to, width) {
  const margin = 14;
  const x = at => margin + (Math.min(Math.max(at, from), to) - from) / (to - from) * (width - 2 * margin);
  return {from, to, width, x};
}

function drawAxis(scale) {
  const rough = (scale.to - scale.from) * 70 / scale.width;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find(multiple => multiple * power >= rough);
  const track = element('div', 'track');
  for (let i = Math.ceil(scale.from / step); i * step <= scale.to; i++) {
    track.append(place(element('span', 'graduation', `${+(i * step).toFixed(3)}s`), scale.x(i * step)));
  }
  return element('div', 'lane axis', element('div', 'name', 'time'), track);
}

// A stop is something that the pointer or the arrow keys can rest on.
function stop(className, lane, {at, by}, text) {
  const made = element('button', `stop ${className}`);
  made.tabIndex = -1;
  Object.assign(made.dataset, {at, by});
  made.ariaLabel = `${clock(at)} · ${lane.name} · by ${actorNames[by] ?? by} · ${text}`;
  return made;
}

function drawBars(lane, scale) {
  const bars = lane.bars ?? [];
  return bars.map(({at, state}, i) => {
    const bar = place(element('span', `bar ${state}`), scale.x(at));
    bar.style.width = `${scale.x(bars[i + 1]?.at ?? scale.to) - scale.x(at)}px`;
    return bar;
  });
}

function drawTicks(lane, scale) {
  const ticks = lane.ticks ?? [];
  const most = Math.max(...ticks.map(tick => tick.count));
  return ticks.map(tick => {
    const made = stop('tick', lane, tick, tick.count > 1 ? `${tick.count} in all: ${tick.detail}` : tick.detail);
    made.classList.toggle('harm', !!tick.harm);
    made.classList.toggle('idle', !!tick.idle);
    if (lane.kind === 'total') made.style.height = `${3 + 19 * tick.count / most}px`;
    return place(made, scale.x(tick.at));
  });
}

const ruler = document.createElement('canvas').getContext('2d');

// Each mark takes the first row in which it touches no other, so that no label is ever hidden.
function drawMarks(lane, scale) {
  const rows = [];
  const marks = (lane.marks ?? []).map(mark => {
    const beyond = mark.at > scale.to;
    const label = beyond ? `${mark.label} at ${+mark.at.toFixed(0)}s →` : mark.label;
    ruler.font = `${mark.harm ? 700 : 400} 12px system-ui, sans-serif`;
    const x = scale.x(mark.at), width = ruler.measureText(label).width + markPadding;
    const flipped = x + width > scale.width + markPadding / 2;
    const [left, right] = flipped ? [x - width, x] : [x, x + width];
    let row = rows.findIndex(taken => taken.every(([from, to]) => right <= from || to <= left));
    if (row < 0) row = rows.push([]) - 1;
    rows[row].push([left - (flipped ? 0 : 8), right + (flipped ? 8 : 0)]);

    const made = stop('mark', lane, mark, `${mark.label} (${mark.detail})`);
    for (const [name, on] of Object.entries({flipped, beyond, harm: mark.harm, due: mark.due})) made.classList.toggle(name, !!on);
    made.append(shape(mark.by), element('span', '', label));
    made.style.top = `${row * rowHeight + 3}px`;
    return place(made, x);
  });
  return {marks, rows: rows.length};
}

function drawLane(lane, scale) {
  const {marks, rows} = drawMarks(lane, scale);
  const stops = [...drawTicks(lane, scale), ...marks].sort((a, b) => a.dataset.at - b.dataset.at);
  const track = element('div', 'track', ...drawBars(lane, scale), ...stops);
  track.style.setProperty('--rows', `${rows * rowHeight}px`);
  const name = element('div', 'name', element('span', '', lane.name), ' ', element('small', '', lane.note ?? ''));
  name.title = name.textContent;
  return element('div', `lane ${lane.kind} ${lane.pins ? 'blamed' : ''}`, name, track);
}

// A finding's card points at its moment.
function drawFinding(card, at, scale, visibleWidth) {
  const x = scale.x(at), width = Math.min(720, visibleWidth - 16);
  card.style.width = `${width}px`;
  card.style.marginLeft = `${Math.max(8, Math.min(x - width / 2, scale.width - width - 8))}px`;
  const row = element('div', 'lane callout', element('div', 'name'), element('div', 'track', place(element('span', 'pointer'), x), card));
  row.dataset.verdict = card.dataset.verdict;
  return row;
}

// The first finding goes above the lanes and the rest below, so that none pushes them out of sight.
function drawGroup(lanes, cards, scale, visibleWidth) {
  const tracks = element('div', 'tracks', ...lanes.map(lane => drawLane(lane, scale)));
  const group = element('div', 'group', tracks);
  const pins = lanes.flatMap(lane => lane.pins ?? []).sort((a, b) => a.finding - b.finding);
  pins.forEach(({at, finding}, i) => {
    const line = place(element('span', 'moment'), scale.x(at));
    line.dataset.verdict = cards[finding].dataset.verdict;
    group.dataset.verdict ??= line.dataset.verdict;
    tracks.append(line);
    group.insertBefore(drawFinding(cards[finding], at, scale, visibleWidth), i === 0 ? tracks : null);
  });
  return group;
}
