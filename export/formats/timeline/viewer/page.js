// Puts the page together.
/* exported showPage */
/* global Chart, Timeline, button, delaysCard, element, factsCard, functionsCard, helpList, mount, pageHeading */
/* global sliceStory, tiles, warningList */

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
	const delays = delaysCard(timeline, delay => {
		chart.jumpTo(delay);
		chart.stage.focus({ preventScroll: true });
		chart.element.scrollIntoView({ block: 'nearest' });
	});
	const chart = new Chart(timeline, slice => {
		details.replaceChildren(...slice ? sliceStory(timeline, slice, Infinity) : [helpList()]);
		delays.mark(slice);
	});
	const flames = data.flames.length ? flamesCard(data.flames) : null;
	const switchTheme = () => {
		const root = document.documentElement;

		root.dataset.theme = getComputedStyle(root).colorScheme === 'dark' ? 'light' : 'dark';
		chart.draw();
		flames?.show();
	};
	const theme = button('◐', 'Light or dark (t)', switchTheme);
	const ranking = timeline.worst.length ? delays.element : flames ? functionsCard(data, flames.find) : '';
	const board = element('div', 'board', chart.element, element('div', 'side', ranking, details));

	theme.setAttribute('aria-label', 'Light or dark');
	board.style.setProperty('--rows', `${chart.rows.height}px`);
	document.body.append(element('main', 'page',
		element('div', 'screen', element('div', 'top', pageHeading(data), theme), tiles(timeline), warningList(data),
			timeline.active.length || timeline.cpus.length ? board : ''),
		flames ? flames.element : '', factsCard(timeline)));
	flames?.show();
	chart.stage.focus({ preventScroll: true });
	window.matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => chart.draw());
	// Before the flame graph hears of it, which would switch only its own theme.
	document.addEventListener('keydown', event => {
		if (event.key === 't' && !event.ctrlKey && !event.metaKey && !event.altKey &&
			!(event.target instanceof HTMLInputElement || event.target instanceof HTMLSelectElement)) {
			event.stopPropagation();
			switchTheme();
		}
	}, true);
}
