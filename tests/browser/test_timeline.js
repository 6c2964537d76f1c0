#!/usr/bin/env node
// The page of `timeline`, as a user meets it. Right answers come from the simulator, and from other commands.
'use strict';
const { deepStrictEqual: equal, match, notDeepStrictEqual: differ, ok } = require('assert');
const { execFileSync, spawnSync } = require('child_process');
const { runTests } = require('./browser.js');

/** @typedef {import('./browser.js').Browser} Browser */

const FIXTURES = `${process.env.TESTS}/fixtures`;
const [GUTTER, HEADING, TRACK, CALL] = [176, 26, 22, 17];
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

/**
 * @param {Browser} browser
 * @param {{x: number, y: number}} from
 * @param {{x: number, y: number}} to
 */
async function drag(browser, from, to) {
	await browser.hover(from);
	for (const [type, at] of Object.entries({ mousePressed: from, mouseMoved: to, mouseReleased: to }))
		await browser.send('Input.dispatchMouseEvent', { type, ...at, button: 'left', buttons: 1, clickCount: 1 });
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

runTests({
	async 'the summary has the figures and the health'(browser) {
		await show(browser, `${FIXTURES}/sched-4cpu.data`, '--title', 'a <b> & c');
		equal(await browser.text('h1'), 'a <b> & c');
		match(await browser.text('.sift-tiles'), /1,389 measured delays/);
		match(await browser.text('.sift-facts'), /5,409 samples/);
		equal([(await tiles(browser)).Health, await browser.texts('summary')], ['Complete', []]);

		await show(browser, `${FIXTURES}/sched-lost.data`);
		equal((await tiles(browser)).Health, 'Incomplete');
		match(await browser.text('.sift-warnings'), /lost 168 records in 10 gaps/);
		match(await browser.text('.sift-key'), /records missing/);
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

	async 'each of the worst delays has the holders of `sched why`, however the page was made'(browser) {
		const input = `${FIXTURES}/sched-4cpu.data`;

		for (const [filter, own] of [[[], []], [[], ['--max-slices', '300']], [['--comms', 'hog 1'], []],
			[['--time', '+0.5s,+0.6s'], []]]) {
			const stories = rowsOf('perfsift', 'sched', 'why', '--top', '200', '--format', 'json', '-i', input,
				...filter).filter(story => story.kind === 'delay').slice(0, 100);

			await show(browser, input, ...filter, ...own);
			const shown = await browser.evaluate(`[...document.querySelectorAll('.sift-ranked')].map(row => {
				row.click();
				return [...document.querySelectorAll('.sift-details dt')].find(dt => dt.textContent === 'Behind')
					.nextSibling.textContent.split('\\n')[0].replace(/^.* \\(| on CPU.*/g, '');
			})`);
			ok(stories.length);
			equal(shown, stories.map(({ holders: [{ tid, dur_ns: ns }], dur_ns: whole }) =>
				`${tid ? `${tid})` : tid === 0 ? 'idle' : 'unknown'} for ${Math.round(100 * ns / whole)}%`));
		}
		await show(browser, input);
		match(await browser.text('.sift-ranked span'), /behind chain B$/);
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
		await drag(browser, await place(browser, 0.2, 0), await place(browser, 0.6, 0));
		await expect(15, 65);
		await browser.press('s', 's');
		await expect(0, 100);
		await browser.send('Input.dispatchMouseEvent',
			{ type: 'mouseWheel', ...await place(browser, 0.8, 0), deltaX: 0, deltaY: -100, modifiers: 2 });
		await browser.settle();
		await expect(40, 90);
		const y = (await browser.bounds('.sift-overview')).top + 20;
		await drag(browser, { ...await place(browser, 0.3, 0), y }, { ...await place(browser, 0.1, 0), y });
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

	async 'a profile has its samples, its functions and its flame graph'(browser) {
		await show(browser, `${FIXTURES}/dwarf.data`, '--symbol-path', `${FIXTURES}/load`);
		equal((await tiles(browser)).Samples, '282');
		match(await browser.text('.sift-flame p'), /^cpu-clock: 282 samples/);
		match((await tooltip(browser, 0, 1)).join(), /load \(256\),0 ns,cpu-clock/);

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
		equal(await browser.texts('summary'), []);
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
