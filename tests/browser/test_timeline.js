#!/usr/bin/env node
// The page of `timeline`, as a user meets it. Right answers come from the simulator, and from other commands.
'use strict';
const { deepStrictEqual: equal, match, notDeepStrictEqual: differ, ok } = require('assert');
const { execFileSync, spawnSync } = require('child_process');
const { runTests } = require('./run.js');

/** @typedef {import('./run.js').Browser} Browser */

const FIXTURES = `${process.env.TESTS}/fixtures`;
const [GUTTER, HEADING, TRACK, CALL, SPAN] = [176, 26, 22, 17, 16];
const SKIPPED = 77;

/**
 * @param {string} program
 * @param {string[]} words
 * @returns {any[]} a row for each line of JSON that it prints
 */
function rowsOf(program, ...words) {
	return String(execFileSync(program, words, { stdio: 'pipe' }))
		.split('\n').filter(Boolean).map(row => JSON.parse(row));
}

/**
 * @param {Browser} browser
 * @param {string} input
 * @param {string[]} options
 */
async function show(browser, input, ...options) {
	execFileSync('perfsift', ['timeline', '-o', 'page.html', '-i', input, ...options], { stdio: 'pipe' });
	await browser.resize(1400, 900);
	await browser.open('page.html');
}

/**
 * The first and last nanosecond in view, by the recording's clock.
 * @param {Browser} browser
 */
async function view(browser) {
	await browser.settle();
	return (await browser.text('.sift-option')).slice('--time '.length)
		.split(',').map(time => Number(time.replace('.', '')));
}

/**
 * A point in a track of the first section.
 * @param {Browser} browser
 * @param {number} along from 0 to 1
 * @param {number} track
 */
async function place(browser, along, track) {
	const { left, width, top } = await browser.bounds('.sift-tracks');
	return { x: left + GUTTER + along * (width - GUTTER), y: top + HEADING + (track + 0.5) * TRACK };
}

/**
 * @param {Browser} browser
 * @param {number} along
 * @param {number} track
 */
async function tooltip(browser, along, track) {
	await browser.hover(await place(browser, along, track));
	return browser.texts('.sift-popup:not([hidden]) :is(.sift-title > *, dd)');
}

/**
 * @param {Browser} browser
 * @param {number} along
 * @param {number} track
 * @returns {Promise<number[]>}
 */
async function colorAt(browser, along, track) {
	await browser.settle();
	return browser.evaluate(`(canvas => [...canvas.getContext('2d').getImageData(${GUTTER} + ${along} *
		(canvas.width - ${GUTTER}), ${HEADING + track * TRACK + 3}, 1, 1).data])
			(document.querySelector('.sift-tracks'))`);
}

/** @param {Browser} browser */
async function tiles(browser) {
	const labels = await browser.texts('.sift-tile > :first-child');
	const values = await browser.texts('.sift-tile > :nth-child(2)');

	return Object.fromEntries(labels.map((label, i) => [label, values[i]]));
}

/**
 * Clicks the first of the worst delays, which must then be in the middle three fifths of the view.
 * @param {Browser} browser
 * @param {any[]} truth as `sched latency -p` has it
 */
async function jumpToWorst(browser, truth) {
	const [worst] = truth.filter(task => task.switches).sort((a, b) => b.max_delay_ns - a.max_delay_ns);

	equal(await browser.text('.sift-ranked b'), `${worst.comm} (${worst.tid})`);
	await browser.clickOn('.sift-ranked');
	const [start, end] = await view(browser);
	ok(Math.abs(start + (end - start) / 5 - worst.max_start_ns) <= 1, `the view starts at ${start}`);
	ok(Math.abs((end - start) * 3 / 5 - worst.max_delay_ns) <= 1, `the view ends at ${end}`);
	return worst;
}

/**
 * The story of the chosen slice, by its labels.
 * @param {Browser} browser
 * @returns {Promise<Record<string, string>>}
 */
async function chosen(browser) {
	const [title, length] = await browser.texts('.sift-details .sift-title > *');
	const values = await browser.texts('.sift-details .sift-story dd');
	const labels = await browser.texts('.sift-details .sift-story dt');

	return { title, length, ...Object.fromEntries(labels.map((label, i) => [label, values[i]])) };
}

/** @param {string} moment as a story gives it */
const nanoseconds = moment => Number(moment.split(' ')[0].replace('.', ''));

/**
 * @param {string} input
 * @param {string} query
 */
const sql = (input, query) => rowsOf('perfsift', 'sql', '-i', input, '--format', 'json', query);

/** @param {Browser} browser */
async function lengthInView(browser) {
	const [start, end] = await view(browser);
	return end - start;
}

runTests({
	async 'the summary has the figures and the health'(browser) {
		await show(browser, `${FIXTURES}/sched-4cpu.data`, '--title', 'a <b> & c');
		equal(await browser.text('h1'), 'a <b> & c');
		match(await browser.text('.sift-tiles'), /1,389 measured delays/);
		match(await browser.text('.sift-facts'), /5,409 samples/);
		equal([(await tiles(browser)).Health, await browser.texts('.sift-warnings p')], ['Complete', []]);

		await show(browser, `${FIXTURES}/sched-lost.data`);
		equal((await tiles(browser)).Health, 'Incomplete');
		match(await browser.text('.sift-warnings'), /lost 168 records in 10 gaps/);
		match(await browser.text('.sift-key'), /records missing/);
		await browser.resize(500, 800);
		// The word is not broken.
		equal((await browser.bounds('[data-health] > :nth-child(2)')).height,
			(await browser.bounds('.sift-tile > :nth-child(2)')).height);
	},

	async 'a click on a delay jumps to it, and pins those who had a part'(browser) {
		const input = `${FIXTURES}/sched-4cpu.data`;

		await show(browser, input);
		await jumpToWorst(browser, rowsOf('perfsift', 'sched', 'latency', '-p', '--format', 'json', '-i', input));
		equal(await browser.texts('.sift-details .sift-title > *'), ['Waiting for a CPU', '76.09 ms']);
		equal((await browser.texts('.sift-ranked[aria-pressed=true]')).length, 1);
		equal(await colorAt(browser, 0.7, 1).then(([red, green, blue]) => red > green && green > 2 * blue), true);
		equal((await tooltip(browser, 0.5, 1)).slice(0, 2), ['Waiting for a CPU', '76.09 ms']);
		equal((await tooltip(browser, 0.7, 2)).slice(2, 4), ['chain B (159)', '2']);
		await browser.press('ArrowRight');
		equal(await browser.text('.sift-details .sift-title b'), 'Running');
		await browser.press('Escape');
		equal(await browser.texts('.sift-details .sift-title'), []);
	},

	async 'each of the worst delays has the largest cause that `why` finds, however the page was made'(browser) {
		const input = `${FIXTURES}/sched-4cpu.data`;

		for (const [filter, own] of [[[], []], [[], ['--max-slices', '300']], [['--comms', 'hog 1'], []],
			[['--time', '+0.5s,+0.6s'], []]]) {
			const stories = rowsOf('perfsift', 'sched', 'why', '--top', '200', '--format', 'json', '-i', input,
				...filter).filter(story => story.kind === 'delay').slice(0, 100);

			await show(browser, input, ...filter, ...own);
			const shown = await browser.evaluate(`[...document.querySelectorAll('.sift-ranked')].map(row => {
				row.click();
				return [...document.querySelectorAll('.sift-details dt')].find(dt => dt.textContent === 'Why')
					.nextSibling.textContent.split('\\n')[0].replace(/^.* \\(|\\).*|^.*(idle|nobody).*/g, '$1');
			})`);
			ok(stories.length);
			equal(shown, rowsOf('perfsift', 'sql', '--format', 'json', '-i', input, `SELECT cause, culprit_tid
				FROM (VALUES ${stories.map(story => `(${story.tid}, ${story.start_ns}, ${story.dur_ns})`)}),
				why(column1, column2, column3) WHERE place = 1`)
				.map(({ cause, culprit_tid: tid }) => String(tid || (cause === 'wakeup' ? 'idle' : 'nobody'))));
		}
		await show(browser, input);
		match(await browser.text('.sift-ranked span'), /^behind chain B \(159\) on CPU \d$/);
	},

	async 'a wait that is clicked has the story that `why` tells'(browser) {
		const input = `${FIXTURES}/stalls/request.data`;
		const [stall] = rowsOf('perfsift', 'why', '--table', 'stalls', '--format', 'json', '-i', input);
		const window = [stall.start_ns, stall.start_ns + stall.dur_ns].map(ns => (ns / 1e9).toFixed(9));

		await show(browser, input, '--tid', String(stall.tid), '--time', String(window));
		const { x, y } = await place(browser, 0.5, 2);
		await browser.click({ x, y: y + HEADING });
		match(await browser.text('.sift-details dl'),
			/waiting for a lock held by flusher \(\d+\), which was waiting for the disk/);
		match(await browser.text('.sift-details .sift-stack'), /^The chainworker .*flusher .*was waiting for the disk/);
	},

	async 'a filter on tasks leaves the CPUs as busy as they were'(browser) {
		await show(browser, `${FIXTURES}/sched-4cpu.data`);
		const whole = await tooltip(browser, 0.5, 1);

		equal(whole[0], 'Running');
		await show(browser, `${FIXTURES}/sched-4cpu.data`, '--comms', 'nap');
		equal(await tooltip(browser, 0.5, 1), whole);
	},

	async 'a clipped slice says so'(browser) {
		await show(browser, `${FIXTURES}/wake-chain.data`, '--time', '+10us,+20us', '--tid', '101');
		const story = await tooltip(browser, 0.5, 2 + HEADING / TRACK);

		equal(story.slice(0, 2), ['Blocked', '≥ 10.00 µs']);
		match(story.join(), /--time cuts off its start and its end/);
	},

	async 'keys, the wheel and drags move the view'(browser) {
		await show(browser, `${FIXTURES}/sched-4cpu.data`);
		const [first, last] = await view(browser);
		/** @type {(from: number, to: number) => Promise<void>} */
		const expect = async (from, to) => equal(
			(await view(browser)).map(time => Math.round(100 * (time - first) / (last - first))), [from, to]);

		await browser.press('w');
		await expect(25, 75);
		await browser.press('d');
		await expect(35, 85);
		await browser.drag(await place(browser, 0.2, 0), await place(browser, 0.6, 0));
		await expect(15, 65);
		await browser.press('s', 's');
		await expect(0, 100);
		await browser.wheel(await place(browser, 0.8, 0), -100, true);
		await expect(40, 90);
		const y = (await browser.bounds('.sift-overview')).top + 20;
		await browser.drag({ ...await place(browser, 0.3, 0), y }, { ...await place(browser, 0.1, 0), y });
		await expect(10, 30);
		await browser.press(...'w'.repeat(40));
		await browser.settle();
		equal(await browser.text('.sift-chart .sift-extent'), '20 ns in view');
	},

	async 'a thread is found by name, once the CPUs are folded away'(browser) {
		await show(browser, `${FIXTURES}/sched-4cpu.data`);
		await browser.click(await place(browser, 0.5, -1));
		await browser.press('/', ...'HOG 2');
		equal((await tooltip(browser, 0.5, HEADING / TRACK))[2], 'hog 2 (165)');
		equal(await tooltip(browser, 0.5, 1 + HEADING / TRACK), []);
	},

	async 'a search goes through the system calls that it finds, and each has its row and its stack'(browser) {
		const input = `${FIXTURES}/spans/syscalls-raw.data`;
		const calls = sql(input, "SELECT * FROM syscalls WHERE error = 'ENOENT' ORDER BY start_ns");

		await show(browser, input);
		match(await browser.text('.sift-key'), /system call/);
		await browser.press('/', ...'enoent', 'Enter');
		for (const call of [...calls, calls[0]]) {
			const { title, Error: error, Result, Thread, From, Until } = await chosen(browser);

			equal([title, error, Result, nanoseconds(From), nanoseconds(Until)],
				[call.name, 'ENOENT', '-2', call.start_ns, call.start_ns + call.dur_ns]);
			ok(Thread.endsWith(`(${call.tid})`));
			await browser.press('n');
		}
		const frames = await browser.texts('.sift-details .sift-stack :is(.sift-user, .sift-kernel)');
		match(frames[0], /^\[kernel.kallsyms\] × \d+$/);
		ok(frames.every((frame, i) => frame.split(' ')[0] !== frames[i + 1]?.split(' ')[0]));

		await browser.press('/', ...'pause', 'Enter');
		match((await chosen(browser)).length, /^≥ /);
	},

	async 'interrupts are nested on their CPU, and their events are no samples'(browser) {
		const input = `${FIXTURES}/spans/irq.data`;
		const [inner] = sql(input, `SELECT a.* FROM interrupts a, interrupts b WHERE b.name = 'NET_RX' AND
			b.dur_ns > 3e6 AND a.cpu = b.cpu AND a.start_ns > b.start_ns AND a.start_ns < b.start_ns + b.dur_ns`);

		await show(browser, input, '--cpu', String(inner.cpu),
			'--time', [inner.start_ns - 1000, inner.start_ns + inner.dur_ns + 1000].map(ns => ns / 1e9).join());
		equal((await tooltip(browser, 0.5, (TRACK / 2 + SPAN / 2) / TRACK))[0], 'NET_RX');
		equal((await tooltip(browser, 0.5, (TRACK / 2 + 3 * SPAN / 2) / TRACK))[0], inner.name);

		await show(browser, input);
		match(await browser.text('.sift-key'), /work item.*interrupt.*softirq/);
		equal([(await tiles(browser)).Samples, await browser.texts('.sift-flames')], [undefined, []]);
	},

	async 'a recording of nothing but requests has its disk and its longest spans'(browser) {
		const input = `${FIXTURES}/spans/io.data`;
		const requests = sql(input, 'SELECT * FROM block_requests ORDER BY dur_ns DESC');
		const [longest] = requests;

		await show(browser, input);
		equal((await tiles(browser)).Spans, String(requests.length));
		equal(await browser.texts('.sift-ranked b:first-child'), requests.map(request => request.op));
		match(await browser.text('.sift-key'), /block request.*queued/);
		await browser.clickOn('.sift-ranked');
		const { Span, Bytes, From, Issued = From, Until } = await chosen(browser);
		equal([Span, Bytes, ...[From, Issued, Until].map(nanoseconds)],
			[`block request to ${longest.name}`, longest.bytes.toLocaleString('en-US'),
				longest.start_ns - longest.queue_ns, longest.start_ns, longest.start_ns + longest.dur_ns]);

		await show(browser, input, '--max-slices', '5');
		match(await browser.text('.sift-key'), /merged/);
		await browser.press('ArrowDown');
		match((await chosen(browser)).title, /^\d+ block requests, merged$/);
	},

	async 'a story says when the CPU was idle, and the key what is unknown'(browser) {
		await show(browser, `${FIXTURES}/wake-chain.data`);
		const story = await tooltip(browser, 0.5, 0);

		equal([story[0], ...story.slice(3, 5).map(nanoseconds)], ['Idle', 1000000001000, 1000000052000]);
		await show(browser, `${FIXTURES}/spans/irq.data`);
		match(await browser.text('.sift-ranked span'), /an idle CPU to wake$/);
		await show(browser, `${FIXTURES}/sched-lost.data`);
		match(await browser.text('.sift-key'), /unknown/);
	},

	async 'a search finds a label, and scrolls to it'(browser) {
		await show(browser, `${FIXTURES}/spans/irq.data`);
		await browser.resize(1400, 640);
		await browser.press('/', ...'spans-load (212)');
		await browser.settle();
		ok(await browser.evaluate("document.querySelector('.sift-scroller').scrollTop") > 0);
		const { left, top, height } = await browser.bounds('.sift-scroller');
		await browser.press('Enter');
		equal((await chosen(browser)).Thread, 'spans-load (212)');
		await browser.press('Enter');
		await browser.hover({ x: left + 500, y: top + height / 4 + TRACK / 2 });
		match(await browser.text('.sift-popup'), /spans-load \(212\)/);
	},

	async 'the keyboard chooses slices'(browser) {
		const seen = [];

		await show(browser, `${FIXTURES}/wake-chain.data`);
		for (const key of ['ArrowDown', 'ArrowRight', 'ArrowDown', 'ArrowDown', 'ArrowUp']) {
			await browser.press(key);
			const { title, Thread, CPU } = await chosen(browser);
			seen.push(`${title} ${Thread || CPU}`);
		}
		equal(seen, ['Idle 0', 'Running beta (102)', 'Running gamma (103)', 'Running gamma (103)',
			'Running gamma (103)']);
		await browser.press('ArrowDown', 'ArrowDown');
		equal((await chosen(browser)).Thread, 'beta (102)');
	},

	async 'keys go on working after a search or a click, and Esc leaves a box'(browser) {
		await show(browser, `${FIXTURES}/sched-4cpu.data`);
		for (const act of [
			() => browser.press('/', ...'hog', 'Escape'),
			() => browser.press('/', ...'hog 1', 'Enter'),
			() => browser.clickOn('h1'),
			() => browser.clickOn('.sift-details'),
			() => browser.clickOn('.sift-chart .sift-controls button'),
			() => browser.evaluate("document.querySelector('.sift-chart select').focus()"),
		]) {
			await act();
			const length = await lengthInView(browser);
			await browser.press('w');
			ok(Math.abs(2 * await lengthInView(browser) - length) <= 4, String(act));
		}
		await browser.press('Escape');
		equal(await browser.evaluate('document.activeElement.className'), 'sift-scroller');
		equal(await browser.evaluate("document.querySelector('.sift-chart input').value"), 'hog 1');
	},

	async 'the wheel over the ruler zooms, and so does a pinch'(browser) {
		await show(browser, `${FIXTURES}/sched-4cpu.data`);
		const whole = await lengthInView(browser), { x, y } = await place(browser, 0.5, 1);

		await browser.wheel({ x, y: (await browser.bounds('.sift-overview')).bottom - 8 }, -100, true);
		equal(Math.round(whole / await lengthInView(browser)), 2);
		await browser.pinch({ x, y }, 40, 160);
		equal([Math.round(whole / await lengthInView(browser)), await browser.texts('.sift-story')], [8, []]);
	},

	async 'no text is cut at any width, and a story is on the screen'(browser) {
		await show(browser, `${FIXTURES}/spans/syscalls-raw.data`);
		for (const width of [390, 700, 920, 1280]) {
			await browser.resize(width, 800);
			await browser.open('page.html');
			await browser.press('/', ...'nanosleep', 'Enter');
			await browser.settle();
			equal(await browser.evaluate(`[document.documentElement, ...document.querySelectorAll('.sift-page *')]
				.filter(part => !part.closest('.sift-flame') && !part.matches('input') &&
					part.scrollWidth > part.clientWidth + 1)
				.map(part => (part.className || part.tagName) + ' at ${width} px')`), []);
			const { top, bottom } = await browser.bounds('.sift-details .sift-title');
			ok(top > 0 && bottom < 800, `at ${width} px the story is at ${top}`);
		}
	},

	async 'a profile has its samples, its functions and its flame graph'(browser) {
		await show(browser, `${FIXTURES}/dwarf.data`, '--symbol-path', `${FIXTURES}/load`);
		equal((await tiles(browser)).Samples, '282');
		match(await browser.text('.sift-flame p'), /^cpu-clock: 282 samples/);
		match((await tooltip(browser, 0, 1)).join(), /load \(256\),[\d.]+ \(\+0 ns\),cpu-clock/);

		const names = await browser.texts('.sift-ranked b:first-child');
		const spin = rowsOf('perfsift', 'report', '-s', 'sym', '--format', 'json', '-i', `${FIXTURES}/dwarf.data`,
			'--symbol-path', `${FIXTURES}/load`).find(row => row.sym === 'spin');
		equal((await browser.texts('.sift-ranked span:nth-child(4)'))[names.indexOf('spin')],
			`${spin.samples} samples`);
		await browser.clickOn(`.sift-ranked:nth-child(${names.indexOf('spin') + 1})`);
		match(await browser.text('.sift-matched'), /^\d+\.\d\d%$/);
	},

	async 'the arrow keys reach each call, even those that have the same time'(browser) {
		const { error, status } = spawnSync('gen-pt', ['seed=1', 'pt.data']);

		if (error || status === SKIPPED)
			return 'this machine cannot generate Intel PT';
		const calls = rowsOf('perfsift', 'sql', '-i', 'pt.data', '--format', 'json',
			`SELECT symbol, call_time FROM calls_view WHERE stack(call_path_id) = '_start;pass;one_round;' || symbol
			ORDER BY call_id`).filter((call, i, all) => call.call_time === all[0].call_time);
		const names = [];

		ok(new Set(calls.map(call => call.symbol)).size > 2);
		await show(browser, 'pt.data');
		const [start, end] = await view(browser);
		const { x, y } = await place(browser, (calls[0].call_time - start) / (end - start), 0.5);
		await browser.click({ x, y: y + 3.5 * CALL });
		await browser.press(...Array(50).fill('ArrowLeft'));
		for (; names.length < calls.length; await browser.press('ArrowRight'))
			names.push(await browser.text('.sift-details .sift-title b'));
		return equal(names, calls.map(call => call.symbol));
	},

	async 'each flame graph has a tab, and follows the theme'(browser) {
		await show(browser, `${FIXTURES}/offcpu-bpf.data`);
		equal(await browser.texts('.sift-flames .sift-controls button'), ['cpu-clock', 'off-CPU time']);
		await browser.evaluate("document.querySelector('.sift-flames').scrollIntoView()");
		await browser.clickOn('.sift-flames .sift-controls :last-child');
		match(await browser.text('.sift-flame p'), /^off-CPU time/);

		const schemes = () => browser.evaluate(
			"[document.body, document.querySelector('.sift-flame')].map(part => getComputedStyle(part).colorScheme)");
		equal(await schemes(), ['light', 'light']);
		await browser.press('t');
		equal(await schemes(), ['dark', 'dark']);
	},

	async 'names are never markup'(browser) {
		const name = '</script><b>';

		execFileSync('gen-stacks', ['perf.data'], { input: `101|${name}|1|<!--<script>|</script>\n`, stdio: 'pipe' });
		await show(browser, 'perf.data', '--symfs', '.');
		equal(await browser.text('.sift-ranked b'), '</script>');
		equal((await tooltip(browser, 0, 0)).slice(0, 2), ['</script>', `${name} (101)`]);
	},

	async 'an empty timeline says so'(browser) {
		await show(browser, `${FIXTURES}/dwarf.data`, '--tid', '1');
		match(await browser.text('.sift-warnings'), /the timeline is empty/);
	},

	async 'a million slices are usable, and more are merged'(browser) {
		const truth = rowsOf('gen-sched', '--samples', '1200000', '--cpus', '8', 'big.data');

		await show(browser, 'big.data');
		equal(await browser.texts('.sift-warnings p'), []);
		ok(await browser.evaluate(`(data => [...data.cpus, ...data.threads].flatMap(track => track?.lanes || [])
			.reduce((sum, lane) => sum + lane.count, 0))
				(JSON.parse(document.getElementById('data').textContent))`) > 1e6);
		differ(await colorAt(browser, 0.5, 0.6), [0, 0, 0, 0]);
		const worst = await jumpToWorst(browser, truth);
		equal((await tooltip(browser, 0.5, 1))[2], `${worst.comm} (${worst.tid})`);

		await show(browser, 'big.data', '--max-slices', '20000');
		match(await browser.text('.sift-warnings'), /were merged.*--time/);
		match((await tooltip(browser, 0.5, 0))[0], /^[\d,]+ slices, merged$/);
		await jumpToWorst(browser, truth);
	},
});
