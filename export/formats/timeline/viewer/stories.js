// What to say of a slice. Names only ever become text nodes, never markup.
/* exported causeText, sliceStory */
/* global CLIPPED_START, GAPS, Kind, SAMPLES, STATES, WHOLE, countedText, durationText, element, timeText */

/** @type {Record<string, string>} */
const STATE_NAMES = {
	R: 'preempted', S: 'sleeping', D: 'uninterruptible', I: 'idle', T: 'stopped', t: 'traced', P: 'parked',
	X: 'exited', Z: 'exited', x: 'exited',
};

const CLIPPED_ENDS = ['', 'start', 'end', 'start and its end'];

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
	const waker = thread ? timeline.thread(thread).label : ['', '', 'an interrupt', 'a softirq'][wakerKind];

	return `${['woken', 'preempted', 'created'][cause]}${waker ? ` by ${waker}` : ''}`;
}

/**
 * @param {Timeline} timeline
 * @param {Slice} delay
 */
function holdersText(timeline, delay) {
	const ranked = timeline.ranked(delay);

	if (!ranked?.holders.length)
		return `see sched why --tid ${delay.track.data.tid} --at ${timeline.traceSeconds(delay.start)}`;
	return ranked.holders.map(({ name, tid, cpu, time }) => {
		const percent = Math.round(100 * time / (ranked.end - ranked.start)) || '<1';
		return `${name}${tid > 0 ? ` (${tid})` : ''} for ${percent}%${cpu < 0 ? '' : ` on CPU ${cpu}`}`;
	}).join('\n');
}

/**
 * @param {Slice} slice
 * @returns {[string, string[][]]}
 */
function mergedFacts({ lane, detail, thread, frame, track }) {
	const noun = lane === STATES ? 'slice' : lane === SAMPLES ? 'sample' : lane === GAPS ? 'gap' : 'call';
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
		return ['Waiting for a CPU', [['Cause', causeText(timeline, slice)], ['Behind', holdersText(timeline, slice)]]];
	case Kind.BLOCKED:
		return ['Blocked', [['State', stateText(detail)]]];
	case Kind.OFF_CPU:
		return ['Off the CPU', [['State', stateText(detail)], ['Wakeup', 'not recorded']]];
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
	default:
		return mergedFacts(slice);
	}
}

/**
 * @param {Timeline} timeline
 * @param {Slice} slice
 * @param {number} most frames
 */
function stackList(timeline, slice, most) {
	const frames = slice.kind === Kind.MERGED ? [] : timeline.stack(slice.frame);
	const heading = slice.kind === Kind.RUNNABLE ? 'The waker’s stack' : 'Stack';

	if (frames.length < (slice.lane === STATES ? 1 : 2))
		return '';
	return element('div', 'stack', element('div', 'label', heading), ...frames.slice(0, most).map(frame =>
		element('div', timeline.data.frameInKernel[frame - 1] ? 'kernel' : 'user', timeline.functionOf(frame))),
	frames.length > most ? element('div', 'label', `and ${frames.length - most} more`) : '');
}

/**
 * @param {Timeline} timeline
 * @param {Slice} slice
 * @param {number} mostFrames
 */
function sliceStory(timeline, slice, mostFrames) {
	const [title, own] = kindFacts(timeline, slice);
	const isOfThread = slice.kind === Kind.RUNNING || slice.kind === Kind.SAMPLE;
	const thread = slice.track.number ? slice.track : isOfThread ? timeline.thread(slice.thread) : null;
	const length = slice.end - slice.start;
	const facts = [
		['Thread', thread ? thread.label : ''],
		['CPU', slice.cpu < 0 ? '' : String(slice.cpu)],
		[slice.clipped & CLIPPED_START ? 'From before' : length ? 'From' : 'At', timeText(slice.start)],
		...own,
		['Note', slice.open ? 'an end of it is not in the trace' : ''],
		['Clipped', slice.clipped ? `--time cuts off its ${CLIPPED_ENDS[slice.clipped]}` : ''],
	];

	return [
		element('div', 'story', element('div', 'title', element('b', '', title),
			length ? element('span', '', `${slice.open || slice.clipped ? '≥ ' : ''}${durationText(length)}`) : ''),
		element('dl', '', ...facts.filter(([, value]) => value)
			.flatMap(([label, value]) => [element('dt', '', label), element('dd', '', value)]))),
		stackList(timeline, slice, mostFrames),
	];
}
