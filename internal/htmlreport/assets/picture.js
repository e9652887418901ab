// Assembles a run's timeline and log once it comes into view, and ties them to pointer and keyboard.

const stateNames = {running: 'running', leaving: 'cordoned or shutting down', waiting: 'not ready'};
const hint = 'Point at an event, or Tab to the timeline and use the arrow keys.';

function drawLegend(timeline) {
  const lanes = timeline.groups.flat();
  const actors = new Set(lanes.flatMap(lane => [...lane.marks ?? [], ...lane.ticks ?? []]).map(event => event.by));
  const entry = (sample, name) => element('span', '', sample, name);
  return element('div', 'legend', element('b', '', 'Who acted'),
    ...Object.keys(actorNames).filter(actor => actors.has(actor)).map(actor => entry(shape(actor), actorNames[actor])),
    element('b', '', 'State'), ...Object.entries(stateNames).map(([state, name]) => entry(element('i', `bar ${state}`), name)),
    ...lanes.some(lane => lane.losses) ? [entry(element('i', 'bar loss'), 'requests lost')] : []);
}

function drawLog(lines) {
  const manyNodes = new Set(lines.map(line => line.node)).size > 1;
  const list = element('ol', '', ...lines.map(({at, node, text, cited}) => {
    const [message] = text.split(/ [\w-]+=/, 1);
    const item = element('li', cited ? 'cited' : '', element('time', '', clock(at)),
      element('span', '', manyNodes ? element('i', '', `${node} `) : '', message, element('span', 'soft', text.slice(message.length))));
    item.dataset.at = at;
    return item;
  }));
  list.tabIndex = 0;
  list.ariaLabel = "The handler's log";
  return list;
}

function nearest(elements, at) {
  const distance = candidate => Math.abs(candidate.dataset.at - at);
  return [...elements].reduce((best, next) => !best || distance(next) < distance(best) ? next : best, undefined);
}

// neighbour is the stop that a key leads to from another.
function neighbour(from, key, board) {
  const tracks = [...board.querySelectorAll('.track:has(.stop)')];
  const stopsOf = track => [...track?.querySelectorAll('.stop') ?? []];
  const lane = tracks.indexOf(from.parentElement), stops = stopsOf(from.parentElement);
  switch (key) {
    case 'ArrowLeft': return stops[stops.indexOf(from) - 1] ?? from;
    case 'ArrowRight': return stops[stops.indexOf(from) + 1] ?? from;
    case 'ArrowUp': return nearest(stopsOf(tracks[lane - 1]), from.dataset.at) ?? from;
    case 'ArrowDown': return nearest(stopsOf(tracks[lane + 1]), from.dataset.at) ?? from;
    case 'Home': return stops[0];
    case 'End': return stops.at(-1);
  }
}

class Picture {
  constructor(frame) {
    this.frame = frame;
    this.timeline = JSON.parse(frame.querySelector('script').textContent);
    this.cards = [...frame.parentElement.querySelectorAll('.finding')];
    this.at = this.timeline.focus;
    this.board = element('div', 'board');
    this.board.role = 'group';
    this.board.ariaLabel = 'Timeline. Arrow keys move between events.';
    this.cursor = element('span', 'cursor');
    this.log = drawLog(this.timeline.log ?? []);
    this.status = element('p', 'status', hint);
    this.zoom = Object.assign(element('input', ''), {type: 'range', min: 0, max: 7, step: 0.5, value: 0});

    const tools = element('div', 'tools', drawLegend(this.timeline), element('label', '', 'Zoom', this.zoom));
    frame.replaceChildren(tools, this.board, this.status);
    if (this.timeline.log) {
      const whole = element('label', '', Object.assign(element('input', ''), {type: 'checkbox'}), 'Whole lines');
      frame.append(element('div', 'log', element('header', '', "The handler's log, with nodes named as in the lanes", whole), this.log));
    }
    this.draw();
    this.scrollLog(nearest(this.log.querySelectorAll('.cited'), this.at) ?? nearest(this.log.children, this.at));
    this.listen();
  }

  listen() {
    this.zoom.addEventListener('input', () => this.draw());
    new ResizeObserver(() => {
      if (this.board.offsetWidth > 0 && this.board.offsetWidth !== this.drawnWidth) this.draw();
    }).observe(this.board);
    this.board.addEventListener('pointerover', event => this.show(event.target.closest('.stop')));
    this.board.addEventListener('focusin', event => {
      this.setEntry(event.target.closest('.stop'));
      this.show(event.target.closest('.stop'));
    });
    this.board.addEventListener('keydown', event => {
      const next = event.target.matches('.stop') && !event.altKey && !event.metaKey && neighbour(event.target, event.key, this.board);
      if (!next) return;
      event.preventDefault();
      next.focus();
    });
    this.log.addEventListener('pointerover', event => {
      const line = event.target.closest('li');
      if (line) this.moveCursor(+line.dataset.at);
    });
  }

  draw() {
    const {axis, groups} = this.timeline;
    for (const card of this.cards) card.style.width = card.style.marginLeft = '';
    this.frame.before(...this.cards);
    const nameWidth = parseFloat(getComputedStyle(this.board).getPropertyValue('--names'));
    const visibleWidth = this.board.clientWidth - nameWidth;
    this.drawnWidth = this.board.offsetWidth;
    this.scale = newScale(axis, Math.floor(Math.max(visibleWidth, 420) * 2 ** this.zoom.value));
    const sheet = element('div', 'sheet', drawAxis(this.scale), ...drawQuiet(this.scale), this.cursor,
      ...groups.map(lanes => drawGroup(lanes, this.cards, this.scale, visibleWidth)));
    sheet.style.width = `${nameWidth + this.scale.width}px`;
    this.board.replaceChildren(sheet);
    this.cursor.hidden = true;
    this.board.scrollLeft = this.scale.x(this.at) - visibleWidth / 2;
    const failing = sheet.querySelector('.group[data-verdict]') ?? sheet;
    this.setEntry(nearest(failing.querySelectorAll('.mark'), this.at) ?? sheet.querySelector('.stop'));
  }

  // The whole timeline is one Tab stop.
  setEntry(entry) {
    if (!entry) return;
    this.board.querySelector('[tabindex="0"]')?.setAttribute('tabindex', -1);
    entry.tabIndex = 0;
  }

  show(stop) {
    if (!stop) return;
    this.at = +stop.dataset.at;
    this.status.textContent = stop.ariaLabel;
    this.moveCursor(this.at);
    this.scrollLog(nearest(this.log.children, this.at));
  }

  moveCursor(at) {
    this.cursor.hidden = at < this.scale.from || at > this.scale.to;
    place(this.cursor, this.scale.x(at));
  }

  scrollLog(line) {
    if (!line) return;
    this.log.querySelector('.current')?.classList.remove('current');
    line.classList.add('current');
    this.log.scrollTop = line.offsetTop - this.log.clientHeight / 2;
  }
}

function reveal(frame) {
  if (frame.querySelector('script') && frame.closest('.run').open) new Picture(frame);
}

// An open run is drawn at once, so that the page does not jump; the rest wait until they are near.
const inView = new IntersectionObserver(entries => {
  for (const entry of entries) if (entry.isIntersecting) reveal(entry.target);
}, {rootMargin: '600px'});
for (const frame of document.querySelectorAll('.run[open] .picture')) reveal(frame);
for (const frame of document.querySelectorAll('.picture')) inView.observe(frame);
