// What to say of a slice. Names only ever become text nodes, never markup.
/* exported capitalized, causeText, lengthText, sliceStory, spanTitle */
/* global CLIPPED_END, CLIPPED_START, Cause, GAPS, Kind, SAMPLES, STATES, WHOLE, Waker */
/* global countedText, durationText, element, timeText */

/** @type {Record<string, string>} */
const STATE_NAMES = {
	R: 'preempted', S: 'sleeping', D: 'uninterruptible', I: 'idle', T: 'stopped', t: 'traced', P: 'parked',
	X: 'exited', Z: 'exited', x: 'exited',
};

const CLIPPED_ENDS =
	{ [CLIPPED_START]: 'start', [CLIPPED_END]: 'end', [CLIPPED_START | CLIPPED_END]: 'start and its end' };
const CAUSES = { [Cause.WAKEUP]: 'woken', [Cause.PREEMPT]: 'preempted', [Cause.NEW]: 'created' };
const WAKERS = { [Waker.IRQ]: 'an interrupt', [Waker.SOFTIRQ]: 'a softirq' };

/** @param {string} text */
function capitalized(text) {
	return text[0].toUpperCase() + text.slice(1);
}

/**
 * That of a request is the device's time.
 * @param {Slice} slice
 */
function lengthText({ start, end, queued, open, clipped }) {
	const isCut = open || clipped & (queued ? CLIPPED_END : CLIPPED_START | CLIPPED_END);
	return `${isCut ? '≥ ' : ''}${durationText(end - start - queued)}`;
}

/** @param {number} code */
function stateText(code) {
	const letter = String.fromCharCode(code);
	return !code ? '' : STATE_NAMES[letter] ? `${STATE_NAMES[letter]} (${letter})` : letter;
}

/**
 * @param {Timeline} timeline
 * @param {Slice} delay
 */
function causeText(timeline, { detail, thread }) {
	const [cause, wakerKind] = [detail & 3, detail >> 2];
	const waker = thread ? timeline.thread(thread).label : WAKERS[wakerKind];

	return `${CAUSES[cause]}${waker ? ` by ${waker}` : ''}`;
}

/**
 * @param {Timeline} timeline
 * @param {Slice} wait
 */
function whyFacts(timeline, wait) {
	const { phrases } = timeline.data, explanation = timeline.explanation(wait);
	const reasons = explanation?.parts.map(({ time, reason }) => `${durationText(time)} ${phrases[reason]}`) || [];
	const window = [wait.start, wait.end].map(time => timeline.traceSeconds(time));

	return [
		['Why', reasons.join(';\n')],
		[explanation ? 'For more' : 'Why', `perfsift why --tid ${wait.track.data.tid} --time ${window}`],
	];
}

/**
 * The tasks that lead to a wait's largest cause. An indented line has the stack of the one before.
 * @param {Timeline} timeline
 * @param {Slice} wait
 */
function chainList(timeline, wait) {
	const explanation = timeline.explanation(wait), lines = explanation ? timeline.data.phrases[explanation.chain] : [];

	return lines.length ? element('div', 'stack', element('div', 'label', 'The chain'),
		...lines.map(line => element('div', line.startsWith('    ') ? 'user' : 'link', line.trim()))) : '';
}

/**
 * @param {Timeline} timeline
 * @param {Slice} span
 */
function spanTitle(timeline, { track, lane, index, kind }) {
	const [name] = timeline.wordsOf(/** @type {SpanLane} */ (track.spanLane(lane)), index);
	return name ? timeline.data.words[name - 1] : capitalized(timeline.data.spanKinds[kind].noun);
}

/**
 * @param {Timeline} timeline
 * @param {Slice} span
 * @returns {[string, string[][]]}
 */
function spanFacts(timeline, span) {
	const { words, spanKinds } = timeline.data, { noun, columns } = spanKinds[span.kind];
	const title = spanTitle(timeline, span);
	/** @type {Record<string, (value: bigint) => string>} */
	const forms = {
		word: value => words[Number(value) - 1],
		numeral: value => words[Number(value) - 1],
		duration: value => durationText(Number(value)),
		signed: value => String(BigInt.asIntN(64, value)),
		unsigned: value => value.toLocaleString('en-US'),
		hidden: () => '',
	};
	const own = (span.track.spanLane(span.lane)?.cellsOf(span.index) || [])
		.map((value, i) => [columns[i].title, value === null ? '' : forms[columns[i].form](value)]);

	if (span.kind !== Kind.REQUEST)
		return [title, [['Span', noun], ...own.filter(([, text]) => text !== noun)]];
	return [title, [['Span', `${noun} to ${span.track.name}`],
		...own.filter(([, text]) => text !== title && text !== span.track.name)]];
}

/**
 * @param {Timeline} timeline
 * @param {Slice} slice
 * @returns {[string, string[][]]}
 */
function mergedFacts(timeline, { lane, detail, thread, frame, track }) {
	const spans = track.spanLane(lane);
	const noun = spans ? timeline.data.spanKinds[spans.kind].noun
		: lane === STATES ? 'slice' : lane === SAMPLES ? 'sample' : lane === GAPS ? 'gap' : 'call';
	const shares = [['Running', thread], ['Runnable', frame]].slice(0, lane !== STATES ? 0 : track.number ? 2 : 1);

	return [`${countedText(detail, noun)}, merged`, [
		...shares.map(([label, share]) => [String(label), `${Math.round(100 * Number(share) / WHOLE)}%`]),
		['To see them', 'make the page again with --time'],
	]];
}

/**
 * A title, and the labelled facts that only this kind has.
 * @param {Timeline} timeline
 * @param {Slice} slice
 * @returns {[string, string[][]]}
 */
function kindFacts(timeline, slice) {
	const { detail, frame } = slice;

	switch (slice.kind) {
	case Kind.RUNNING:
		return ['Running', [['Then', stateText(detail)]]];
	case Kind.RUNNABLE:
		return ['Waiting for a CPU', [['Cause', causeText(timeline, slice)], ...whyFacts(timeline, slice)]];
	case Kind.BLOCKED:
		return ['Blocked', [['State', stateText(detail)], ...whyFacts(timeline, slice)]];
	case Kind.OFF_CPU:
		return ['Off the CPU',
			[['State', stateText(detail)], ['Wakeup', 'not recorded'], ...whyFacts(timeline, slice)]];
	case Kind.UNKNOWN:
		return ['Unknown', [['Because', 'switches are missing, so it may have run']]];
	case Kind.SAMPLE:
		return [timeline.functionOf(frame),
			[['Event', timeline.data.events[detail]], ['File', timeline.fileOf(frame)]]];
	case Kind.CALL:
		return [timeline.functionOf(frame), [['File', timeline.fileOf(frame)]]];
	case Kind.LOST:
		return [detail ? `${countedText(detail, 'record')} lost` : 'Records lost', []];
	case Kind.UNDECODABLE:
		return ['A record that cannot be decoded', []];
	case Kind.PARTIAL:
		return ['Some CPUs’ records are missing', []];
	case Kind.TRACE_ERROR:
		return ['The trace breaks off', [['Error', timeline.data.faults[detail]]]];
	case Kind.IDLE:
		return ['Idle', [['Because', 'the CPU was running no task']]];
	case Kind.MERGED:
		return mergedFacts(timeline, slice);
	default:
		return spanFacts(timeline, slice);
	}
}

/**
 * A run of nameless frames in one binary says no more than its first.
 * @param {Timeline} timeline
 * @param {number} innermost
 */
function foldedStack(timeline, innermost) {
	const { frameCallers, frameIsNameless, frameFiles } = timeline.data;
	/** @type {{frame: number, count: number}[]} */
	const runs = [];

	for (let frame = innermost; frame; frame = frameCallers[frame - 1]) {
		const last = runs[runs.length - 1];

		if (last && frameIsNameless[frame - 1] && frameIsNameless[last.frame - 1] &&
			frameFiles[frame - 1] === frameFiles[last.frame - 1])
			last.count++;
		else
			runs.push({ frame, count: 1 });
	}
	return runs;
}

/**
 * @param {Timeline} timeline
 * @param {Slice} slice
 * @param {number} most frames
 */
function stackList(timeline, slice, most) {
	const frames = slice.kind === Kind.MERGED ? [] : foldedStack(timeline, slice.frame);
	const heading = slice.kind === Kind.RUNNABLE ? 'The waker’s stack' : 'Stack';
	const isTitle = slice.kind === Kind.SAMPLE || slice.kind === Kind.CALL;

	if (frames.length < (isTitle ? 2 : 1))
		return '';
	return element('div', 'stack', element('div', 'label', heading),
		...frames.slice(0, most).map(({ frame, count }) =>
			element('div', timeline.data.frameInKernel[frame - 1] ? 'kernel' : 'user',
				`${timeline.functionOf(frame)}${count > 1 ? ` × ${count}` : ''}`)),
		frames.length > most ? element('div', 'label', `and ${frames.length - most} more`) : '');
}

/**
 * @param {Timeline} timeline
 * @param {Slice} slice
 * @param {number} mostFrames
 */
function sliceStory(timeline, slice, mostFrames) {
	const [title, own] = kindFacts(timeline, slice);
	const thread = slice.track.number ? slice.track
		: slice.kind === Kind.MERGED ? null : timeline.thread(slice.thread);
	const length = slice.end - slice.start;
	const wasIdle = slice.lane !== STATES && slice.lane !== GAPS && timeline.beganInIdle(slice);
	/** @type {(time: number) => string} */
	const moment = time => `${timeline.traceSeconds(time)} (+${timeText(time)})`;
	const facts = [
		['Thread', thread ? thread.label : ''],
		['CPU', slice.cpu < 0 ? '' : `${slice.cpu}${wasIdle ? ', which was idle' : ''}`],
		[slice.clipped & CLIPPED_START ? 'From before' : length ? 'From' : 'At', moment(slice.start)],
		['Issued', slice.queued && slice.queued < length ? moment(slice.start + slice.queued) : ''],
		[slice.clipped & CLIPPED_END ? 'Until after' : 'Until', length ? moment(slice.end) : ''],
		...own,
		['Note', slice.open ? 'it lasted at least this long: an end of it is not in the trace' : ''],
		['Clipped', slice.clipped ? `--time cuts off its ${CLIPPED_ENDS[slice.clipped]}` : ''],
	];

	return [
		element('div', 'story', element('div', 'title', element('b', '', title),
			length ? element('span', '', lengthText(slice)) : ''),
		element('dl', '', ...facts.filter(([, value]) => value)
			.flatMap(([label, value]) => [element('dt', '', label), element('dd', '', value)]))),
		mostFrames === Infinity ? chainList(timeline, slice) : '',
		stackList(timeline, slice, mostFrames),
	];
}
