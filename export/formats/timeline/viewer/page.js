// Puts the page together.
/* exported showPage */
/* global Chart, Timeline, button, delaysCard, element, factsCard, functionsCard, helpList, mount, pageHeading */
/* global caveatList, sliceStory, spansCard, tiles */

/**
 * One flame graph at a time, under a tab each.
 * @param {FlameData[]} flames
 */
function flamesCard(flames) {
	const host = element('div', 'host');
	/** @type {{unmount: () => void} | null} */
	let mounted = null;
	let current = 0;
	const show = (index = current) => {
		current = index;
		mounted?.unmount();
		mounted = mount(host, flames[index]);
		host.firstElementChild?.setAttribute('data-theme', document.documentElement.dataset.theme || '');
		tabs.forEach((tab, i) => tab.setAttribute('aria-pressed', String(i === index)));
	};
	const tabs = flames.map((flame, i) => button(flame.title, flame.summary, () => show(i)));

	return {
		element: element('section', 'flames',
			element('div', 'bar', element('h2', '', 'Flame graphs'), element('div', 'controls', ...tabs)), host),
		show,
		/** @param {string} name to search for in the first */
		find(name) {
			show(0);
			const search = /** @type {HTMLInputElement} */ (host.querySelector('input'));
			search.value = name;
			search.dispatchEvent(new Event('input'));
			host.scrollIntoView({ block: 'nearest' });
		},
	};
}

/** @param {TimelineData} data */
function showPage(data) {
	const timeline = new Timeline(data);
	const details = element('section', 'details', helpList());
	/** @type {(slice: Slice) => void} */
	const jumpTo = slice => {
		chart.jumpTo(slice);
		chart.focus();
		chart.element.scrollIntoView({ block: 'nearest' });
	};
	const delays = delaysCard(timeline, jumpTo);
	const close = Object.assign(button('×', 'Close', () => chart.choose(null)), { className: 'sift-close' });
	const chart = new Chart(timeline, slice => {
		details.replaceChildren(...slice ? [close, ...sliceStory(timeline, slice, Infinity)] : [helpList()]);
		details.toggleAttribute('data-story', Boolean(slice));
		delays.mark(slice);
		// On a narrow page the story lies over the tracks.
		if (slice && getComputedStyle(details).position === 'fixed')
			chart.keepAbove(slice, details.getBoundingClientRect().top);
	});
	const flames = data.flames.length ? flamesCard(data.flames) : null;
	const switchTheme = () => {
		const root = document.documentElement;

		root.dataset.theme = getComputedStyle(root).colorScheme === 'dark' ? 'light' : 'dark';
		chart.draw();
		flames?.show();
	};
	const theme = button('◐', 'Light or dark (t)', switchTheme);
	const ranking = timeline.worst.length ? delays.element
		: flames ? functionsCard(data, flames.find) : spansCard(timeline, jumpTo);
	const board = element('div', 'board', chart.element, element('div', 'side', ranking, details));

	theme.setAttribute('aria-label', 'Light or dark');
	board.style.setProperty('--rows', `${chart.rows.height}px`);
	document.body.append(element('main', 'page',
		element('div', 'screen', element('div', 'top', pageHeading(data), theme), tiles(timeline),
			caveatList(data.caveats), timeline.tracks.length ? board : ''),
		flames ? flames.element : '', factsCard(timeline)));
	flames?.show();
	chart.focus();
	// Wherever a click has left the focus, unless that is in a flame graph, which has keys of its own.
	document.addEventListener('keydown', event =>
		event.target instanceof Element && event.target.closest('.sift-flame') || chart.press(event));
	window.matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => chart.draw());
	// Before the flame graph hears of it, which would switch only its own theme.
	document.addEventListener('keydown', event => {
		if (event.key === 't' && !event.ctrlKey && !event.metaKey && !event.altKey &&
			!(event.target instanceof HTMLInputElement ||
				(event.target instanceof HTMLSelectElement && event.target.closest('.sift-flame')))) {
			event.stopPropagation();
			switchTheme();
		}
	}, true);
}
