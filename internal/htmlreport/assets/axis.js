// Maps time to pixels. The timeline's knots say which stretches are drawn shorter than they took.

// A scale has a margin, so that the first and last marks are whole.
function newScale(knots, width) {
  const margin = 14, from = knots[0].at, to = knots.at(-1).at;
  const perSecond = (width - 2 * margin) / knots.at(-1).along;
  const x = time => {
    const at = Math.min(Math.max(time, from), to), i = Math.max(knots.findIndex(knot => knot.at >= at), 1);
    const left = knots[i - 1], right = knots[i];
    return margin + perSecond * (left.along + (at - left.at) / (right.at - left.at) * (right.along - left.along));
  };
  // Knots alternate: a stretch at the full scale, then a quiet one.
  const stretches = knots.slice(1).map((knot, i) => ({from: knots[i].at, to: knot.at, quiet: i % 2 === 1}));
  return {from, to, width, x, perSecond, stretches};
}

function duration(time) {
  const seconds = +Math.abs(time).toFixed(3), sign = time < 0 ? '−' : '';
  if (seconds < 180) return `${sign}${seconds}s`;
  const hours = Math.floor(seconds / 3600), rest = +(seconds % 60).toFixed(3);
  return `${sign}${hours ? `${hours}h` : ''}${Math.floor(seconds / 60) % 60}m${rest ? `${rest}s` : ''}`;
}

const graduationRoom = 64;
const graduationSteps = [.01, .02, .05, .1, .2, .5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 4 * 3600, 24 * 3600];

function drawAxis(scale) {
  const step = graduationSteps.find(seconds => seconds * scale.perSecond >= graduationRoom) ?? graduationSteps.at(-1);
  const track = element('div', 'track');
  let free = 0;
  for (const {from, to} of scale.stretches.filter(stretch => !stretch.quiet)) {
    const times = [];
    for (let i = Math.ceil(from / step); i * step <= to; i++) times.push(i * step);
    for (const at of times.length ? times : [Math.ceil(from)]) {
      if (scale.x(at) < free) continue;
      free = scale.x(at) + graduationRoom - 1;
      track.append(place(element('span', 'graduation', duration(at)), scale.x(at)));
    }
  }
  return element('div', 'lane axis', element('div', 'name', 'time'), track);
}

function drawQuiet(scale) {
  return scale.stretches.filter(stretch => stretch.quiet).map(({from, to}) =>
    span(element('span', 'quiet', `${duration(Math.round(to - from))} later`), scale, from, to));
}
