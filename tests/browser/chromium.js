// Drives headless Chromium through its DevTools pipe.
'use strict';
const { spawn } = require('child_process');
const { Browser } = require('./browser.js');

/** @typedef {import('./browser.js').Place} Place */

const FLAGS = ['--headless', '--disable-gpu', '--disable-quic', '--no-first-run', '--disable-background-networking',
	'--disable-component-update', '--disable-sync', '--disable-dev-shm-usage', '--remote-debugging-pipe'];

class Chromium extends Browser {
	/** @param {string} profile an empty folder */
	constructor(profile) {
		// As root, Chromium does not start with its sandbox on.
		const flags = [...FLAGS, `--user-data-dir=${profile}`, ...process.getuid() === 0 ? ['--no-sandbox'] : []];
		let unread = '';

		super('Chromium', spawn(process.env.CHROMIUM || 'chromium', flags,
			{ stdio: ['ignore', 'ignore', 'ignore', 'pipe', 'pipe'] }));
		/** @type {string | undefined} */
		this.sessionId = undefined;
		this.onLoad = () => {};
		this.child.stdio[3].on('error', cause => this.abandon(cause));
		this.child.stdio[4].setEncoding('utf8').on('data', text => {
			const messages = (unread + text).split('\0');
			unread = messages.pop() || '';
			messages.forEach(message => this.receive(JSON.parse(message)));
		});
	}

	/** @param {{id: number, method: string, params: any, result: any, error?: {message: string}}} message */
	receive({ id, method, params, result, error }) {
		if (id)
			this.answer(id, result, error?.message);
		else if (method === 'Page.loadEventFired')
			this.onLoad();
		else if (method === 'Network.requestWillBeSent')
			this.noteRequest(params.request.url);
		else if (['Runtime.exceptionThrown', 'Runtime.consoleAPICalled', 'Log.entryAdded'].includes(method))
			this.incidents.push(JSON.stringify(params));
	}

	/** @param {object} call */
	write(call) {
		this.child.stdio[3].write(`${JSON.stringify({ ...call, sessionId: this.sessionId })}\0`);
	}

	async start() {
		const { targetId } = await this.send('Target.createTarget', { url: 'about:blank' });

		this.sessionId = (await this.send('Target.attachToTarget', { targetId, flatten: true })).sessionId;
		for (const domain of ['Page', 'Runtime', 'Log', 'Network'])
			await this.send(`${domain}.enable`);
		await this.send('Emulation.setFocusEmulationEnabled', { enabled: true });
	}

	quit() {
		this.sessionId = undefined;
		return this.send('Browser.close');
	}

	/**
	 * @param {number} width
	 * @param {number} height
	 */
	async resize(width, height) {
		await this.send('Emulation.setDeviceMetricsOverride', { width, height, deviceScaleFactor: 1, mobile: false });
		await this.settle();
	}

	/** @param {'light' | 'dark'} value */
	async prefer(value) {
		await this.send('Emulation.setEmulatedMedia', { features: [{ name: 'prefers-color-scheme', value }] });
		await this.settle();
		return true;
	}

	async navigate() {
		const loaded = new Promise(resolve => {
			this.onLoad = () => resolve(null);
		});

		await this.send('Page.navigate', { url: this.url });
		await loaded;
	}

	/** @param {string} expression */
	async evaluate(expression) {
		const { result, exceptionDetails } =
			await this.send('Runtime.evaluate', { expression, returnByValue: true, awaitPromise: true });

		if (exceptionDetails)
			throw new Error(`${expression}: ${result.description}`);
		return result.value;
	}

	/** @param {Place} place */
	hover(place) {
		return this.send('Input.dispatchMouseEvent', { type: 'mouseMoved', ...place });
	}

	/**
	 * @param {Place} from
	 * @param {Place} to
	 */
	async drag(from, to) {
		await this.hover(from);
		for (const [type, at] of Object.entries({ mousePressed: from, mouseMoved: to, mouseReleased: to }))
			if (from !== to || type !== 'mouseMoved')
				await this.send('Input.dispatchMouseEvent', { type, ...at, button: 'left', buttons: 1, clickCount: 1 });
	}

	/**
	 * @param {Place} place
	 * @param {number} deltaY
	 * @param {boolean} withControl
	 */
	async wheel(place, deltaY, withControl) {
		await this.send('Input.dispatchMouseEvent',
			{ type: 'mouseWheel', ...place, deltaX: 0, deltaY, modifiers: withControl ? 2 : 0 });
		await this.settle();
	}

	/**
	 * @param {Place} middle
	 * @param {number} from how far each finger is from there
	 * @param {number} to
	 */
	async pinch({ x, y }, from, to) {
		for (const [type, offsets] of Object.entries({ touchStart: [-from, from], touchMove: [-to, to], touchEnd: [] }))
			await this.send('Input.dispatchTouchEvent',
				{ type, touchPoints: offsets.map((offset, id) => ({ x: x + offset, y, id })) });
	}

	/** @param {string} key */
	async type(key) {
		await this.send('Input.dispatchKeyEvent', { type: 'keyDown', key, text: key.length === 1 ? key : '' });
		await this.send('Input.dispatchKeyEvent', { type: 'keyUp', key });
	}
}

module.exports = { Chromium };
