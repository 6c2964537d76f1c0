// The parts of the page that are plain text. Names only ever become text nodes, never markup.
/* exported delaysCard, factsCard, functionsCard, helpList, legendOf, pageHeading, spansCard, tiles */
/* global Kind, STATES, capitalized, causeText, countedText, durationText, element, lengthText, percentText */
/* global spanColorName, spanTitle, timeText */

/** @param {number} count */
const countText = count => count.toLocaleString('en-US');

/** @param {(string | number | boolean | null)[]} parts */
const listText = (...parts) => parts.filter(Boolean).join(' · ');

/** @param {number} bytes */
function sizeText(bytes) {
	const power = Math.min(4, Math.floor(Math.log10(bytes) / 3));
	return bytes ? `${(bytes / 1000 ** power).toFixed(power && 1)} ${['bytes', 'kB', 'MB', 'GB', 'TB'][power]}` : '';
}

/** @param {TimelineData} data */
function pageHeading({ title, summary }) {
	return element('div', 'masthead', element('h1', '', title), element('p', '', listText(
		summary.hostname, summary.os_release && `Linux ${summary.os_release}`, summary.arch,
		summary.cpus && countedText(summary.cpus, 'CPU'),
		summary.start_utc && `${summary.start_utc.slice(0, 19).replace('T', ' ')} UTC`)));
}

/** @param {TimelineData} data */
function healthWords({ summary, isSound }) {
	const counts = [['lost_records', 'lost record'], ['lost_samples', 'lost sample'], ['lost_aux', 'trace gap'],
		['late_records', 'late record'], ['bad_records', 'bad record']];
	const losses = counts.filter(([name]) => summary[name]).map(([name, noun]) => countedText(summary[name], noun));

	if (isSound)
		return ['Complete', 'nothing lost or damaged'];
	return [summary.truncated ? 'Truncated' : 'Incomplete', losses.join(', ') || 'see the warnings'];
}

/** @param {Timeline} timeline */
function tiles({ data, cpus, disks, worst }) {
	const { running, processes } = data, length = data.end - data.start;
	const busy = cpus.filter(cpu => cpu.data.cpu >= 0);
	const events = data.flames.filter(flame => flame.title !== 'off-CPU time' && flame.sampleNoun === 'sample');
	const drawn = data.spanKinds.reduce((sum, kind) => sum + (kind?.drawn || 0), 0);
	const unmeasured = data.spanKinds.reduce((sum, kind) => sum + (kind?.unmeasured || 0), 0);
	const all = [
		['Duration', durationText(length),
			data.isFiltered ? 'as far as the filters select' : sizeText(data.summary.size)],
		disks.length && !data.activeThreads ? ['Disks', countText(disks.length), '']
			: ['Threads', countText(data.activeThreads),
				`in ${countText(processes)} process${processes === 1 ? '' : 'es'}`],
		running && ['CPU time', durationText(running), busy.length && length
			? `${percentText(running / length / busy.length)} of ${countedText(busy.length, 'CPU')}` : ''],
		data.switches && ['Switch-ins', countText(data.switches), countedText(data.delays, 'measured delay')],
		worst.length && ['Worst delay', durationText(worst[0].end - worst[0].start), worst[0].track.label],
		data.samples && ['Samples', countText(data.samples), events.map(flame => flame.title).join(', ')],
		data.calls && ['Calls', countText(data.calls), 'from Intel PT'],
		drawn + unmeasured && ['Spans', countText(drawn),
			unmeasured ? `${countText(unmeasured)} more unmeasured, not drawn` : 'all are drawn'],
		['Health', ...healthWords(data)],
	].flatMap(words => words ? [element('div', 'tile', ...words.map(text => element('div', '', text)))] : []);

	all[all.length - 1].dataset.health = data.isSound ? 'sound' : 'unsound';
	return element('section', 'tiles', ...all);
}

/** @param {Timeline} timeline */
function legendOf({ tracks, data }) {
	const used = new Set();
	const entries = [
		[Kind.RUNNING, 'running', 'running'], [Kind.RUNNABLE, 'runnable', 'runnable'],
		[Kind.BLOCKED, 'blocked', 'blocked'],
		['D', 'disk', 'uninterruptible'], [Kind.OFF_CPU, 'off', 'off the CPU'], [Kind.SAMPLE, 'user', 'user sample'],
		[Kind.SAMPLE, 'kernel', 'kernel sample'],
		...data.spanKinds.flatMap((spans, kind) => spans?.drawn ? [[kind, spanColorName(kind), spans.noun]] : []),
		['queued', 'queued', 'queued'], [Kind.MERGED, 'crowd', 'merged: as high as it was busy'],
		[Kind.UNKNOWN, 'gap', 'unknown'], ['gap', 'gap', 'records missing'],
	];

	data.spanKinds.forEach((spans, kind) => spans && used.add(kind));
	for (const { kinds, details, number, count, queued } of tracks.flatMap(({ lanes, spanLanes }) =>
		[...lanes, ...spanLanes])) {
		if (queued)
			used.add('queued');
		for (let i = 0; i < count; i++) {
			if (kinds[i] >= Kind.LOST && kinds[i] <= Kind.TRACE_ERROR)
				used.add('gap');
			else if (kinds[i] === Kind.MERGED && number === STATES)
				used.add(Kind.RUNNING).add(Kind.RUNNABLE).add(Kind.MERGED);
			else
				used.add(kinds[i] === Kind.BLOCKED && details[i] === 'D'.charCodeAt(0) ? 'D' : kinds[i]);
		}
	}
	return element('div', 'key', ...entries.filter(([kind]) => used.has(kind)).map(([kind, color, label]) => {
		const swatch = element('i', kind === Kind.UNKNOWN ? 'thin' : '');
		swatch.style.background = `var(--${color})`;
		return element('span', '', swatch, String(label));
	}));
}

function helpList() {
	const ways = [['Click', 'a slice, for its story'], ['Drag', 'to move; in the overview or the ruler, to zoom'],
		['Ctrl + wheel', 'to zoom; or W, A, S and D'], ['← ↑ ↓ →', 'to choose a slice'],
		['/', 'to find a thread or a span; then N for the next'], ['Esc', 'to see everything']];

	return element('dl', 'help', ...ways.flatMap(([key, does]) =>
		[element('dt', '', element('kbd', '', key)), element('dd', '', does)]));
}

/**
 * An entry of a ranking: a name and a figure, a note on each, and a bar.
 * @param {string[]} words
 * @param {number} share of the first entry
 * @param {() => void} onclick
 */
function rankedRow([name, figure, note, aside], share, onclick) {
	const bar = element('i', '');

	bar.style.width = `${100 * share}%`;
	const row = element('button', 'ranked', element('b', '', name), element('b', '', figure),
		element('span', '', note), element('span', '', aside), bar);
	return Object.assign(row, { type: 'button', title: `${name}\n${note}`, onclick });
}

/**
 * @param {string} title
 * @param {string} note
 * @param {HTMLElement[]} rows
 */
function rankingCard(title, note, rows) {
	return element('section', 'ranking',
		element('div', 'bar', element('h2', '', title), element('span', 'extent', note)),
		element('div', 'list', ...rows));
}

/**
 * @param {Timeline} timeline
 * @param {(delay: Slice) => void} onPick
 */
function delaysCard(timeline, onPick) {
	const { worst, data } = timeline;
	const rows = worst.map(delay => {
		const length = delay.end - delay.start;
		const largest = timeline.explanation(delay)?.parts.find(({ time }) => time > length / 2);

		return rankedRow([
			delay.track.label, durationText(length),
			largest ? data.phrases[largest.reason][0].replace('waiting for a CPU ', '') : causeText(timeline, delay),
			`at ${timeText(delay.start, data.end, data.end / 1000)}`,
		], length / (worst[0].end - worst[0].start || 1), () => onPick(delay));
	});

	return {
		element: rankingCard('Worst delays', `${countText(worst.length)} of ${countText(data.delays)}`, rows),
		/** @param {Slice | null} slice */
		mark: slice => rows.forEach((row, i) =>
			row.setAttribute('aria-pressed', String(timeline.ranked(slice) === worst[i]))),
	};
}

/**
 * For a recording that has no delays: the functions in which most of a flame graph's stacks end.
 * @param {TimelineData} data
 * @param {(name: string) => void} onPick
 */
function functionsCard({ hottest, flames: [{ title, frameNames, frameKinds, kinds, sampleNoun }] }, onPick) {
	return rankingCard('Hottest functions', title, hottest.map(({ frame, samples, share }) => rankedRow(
		[frameNames[frame], percentText(share), kinds[frameKinds[frame]].label, countedText(samples, sampleNoun)],
		share / hottest[0].share, () => onPick(frameNames[frame]))));
}

/**
 * For a recording that has neither delays nor samples.
 * @param {Timeline} timeline
 * @param {(span: Slice) => void} onPick
 */
function spansCard(timeline, onPick) {
	const { spanKinds, end } = timeline.data;
	const spans = timeline.longestSpans(100), lengths = spans.map(span => span.end - span.start - span.queued);

	return spans.length ? rankingCard('Longest spans', '', spans.map((span, i) => rankedRow([
		spanTitle(timeline, span), lengthText(span), listText(capitalized(spanKinds[span.kind].noun), span.track.label),
		`at ${timeText(span.start, end, end / 1000)}`,
	], lengths[i] / (lengths[0] || 1), () => onPick(span)))) : '';
}

/** @param {Timeline} timeline */
function factsCard(timeline) {
	const { summary, version } = timeline.data;
	const facts = [
		['File', listText(summary.file, sizeText(summary.size), `${summary.form} format`,
			summary.compressed && 'compressed', summary.big_endian && 'big-endian')],
		['Machine', listText(summary.hostname, summary.os_release && `Linux ${summary.os_release}`, summary.arch,
			summary.memory_kb && `${sizeText(summary.memory_kb * 1024)} of memory`)],
		['Processor', listText(summary.cpu_model, summary.cpus && countedText(summary.cpus, 'CPU'))],
		['Command', summary.command_line?.join(' ')],
		['Recorder', summary.recorder_version && `version ${summary.recorder_version}`],
		['Events', summary.events.join(', ')],
		['Contents', `${countedText(summary.samples, 'sample')} among ${countedText(summary.records, 'record')}`],
		['Times', listText(`count from ${timeline.traceSeconds(0)} on the recording’s clock`, summary.start_utc)],
		['This page', `perfsift ${version}`],
	];

	return element('section', 'facts', element('div', 'bar', element('h2', '', 'Recording')),
		element('dl', '', ...facts.filter(([, value]) => value)
			.flatMap(([label, value]) => [element('dt', '', label), element('dd', '', value)])));
}
