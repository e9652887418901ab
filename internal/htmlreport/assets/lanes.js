// Draws lanes at a given scale. Text reaches the page only as text nodes and attributes.

const actorNames = {
  cloud: 'AWS', handler: 'the handler', kubernetes: 'Kubernetes', pod: 'the pod itself',
  karpenter: 'Karpenter', eks: 'EKS', operator: 'the scenario', harness: 'drainlab',
};
const rowHeight = 18;
// What a mark takes beside its label: its shape, and a gap before the next.
const markPadding = 24;
// Beside lanes that are narrower than this, a finding could not be read, so it stays above the picture.
const roomForFindings = 500;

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

function span(child, scale, from, to) {
  child.style.width = `${scale.x(to) - scale.x(from)}px`;
  return place(child, scale.x(from));
}

// A stop is something that the pointer or the arrow keys can rest on.
function stop(className, lane, {at, by = ''}, text) {
  const made = element('button', `stop ${className}`);
  made.tabIndex = -1;
  Object.assign(made.dataset, {at, by});
  made.ariaLabel = [clock(at), lane.name, by && `by ${actorNames[by] ?? by}`, text].filter(Boolean).join(' · ');
  return made;
}

function drawBars(lane, scale) {
  const bars = lane.bars ?? [];
  return bars.map(({at, state}, i) => span(element('span', `bar ${state}`), scale, at, bars[i + 1]?.at ?? scale.to));
}

// An application's ready pods are steps, and its lost requests a band below them.
function drawApplication(lane, scale) {
  const levels = lane.levels ?? [], most = Math.max(1, ...levels.map(level => level.ready));
  return [
    ...levels.map((level, i) => {
      const made = span(stop(level.ready ? 'level' : 'level none', lane, level, `${level.ready} ready`), scale, level.at, levels[i + 1]?.at ?? scale.to);
      made.style.setProperty('--share', `${100 * level.ready / most}%`);
      made.append(level.ready);
      return made;
    }),
    ...(lane.losses ?? []).map(loss => span(stop('loss', lane, loss, `until ${clock(loss.to)}, ${loss.detail}`), scale, loss.at, loss.to)),
  ];
}

function drawTicks(lane, scale) {
  const ticks = lane.ticks ?? [];
  const most = Math.max(...ticks.map(tick => tick.count));
  let last = {};
  return ticks.map(tick => {
    // Different actors' ticks stand side by side, so that each can be pointed at.
    last = {by: tick.by, x: Math.max(scale.x(tick.at), (last.x ?? 0) + (last.by && last.by !== tick.by ? 5 : 0))};
    const made = stop('tick', lane, tick, tick.count > 1 ? `${tick.count} in all: ${tick.detail}` : tick.detail);
    made.classList.toggle('harm', !!tick.harm);
    made.classList.toggle('idle', !!tick.idle);
    if (lane.kind === 'total') made.style.height = `${3 + 19 * tick.count / most}px`;
    return place(made, last.x);
  });
}

const ruler = document.createElement('canvas').getContext('2d');

// Each mark takes the first row in which it touches no other, so that no label is ever hidden.
function drawMarks(lane, scale) {
  const rows = [];
  const marks = (lane.marks ?? []).map(mark => {
    const beyond = mark.at > scale.to;
    const label = beyond ? `${mark.label} at ${duration(Math.round(mark.at))} →` : mark.label;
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
  const stops = [...drawApplication(lane, scale), ...drawTicks(lane, scale), ...marks].sort((a, b) => a.dataset.at - b.dataset.at);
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
    if (visibleWidth >= roomForFindings) group.insertBefore(drawFinding(cards[finding], at, scale, visibleWidth), i === 0 ? tracks : null);
  });
  return group;
}
