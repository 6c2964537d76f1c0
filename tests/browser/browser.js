// Drives headless Chromium through its DevTools pipe, with real mouse and key events, and reports in TAP.
'use strict';
const { deepStrictEqual } = require('assert');
const { spawn } = require('child_process');
const { mkdtempSync } = require('fs');
const { tmpdir } = require('os');
const { pathToFileURL } = require('url');

const FLAGS = ['--headless', '--disable-gpu', '--disable-quic', '--no-first-run', '--disable-background-networking',
	'--disable-component-update', '--disable-sync', '--disable-dev-shm-usage', '--remote-debugging-pipe'];

class Browser {
	/** @param {string} profile an empty folder */
	constructor(profile) {
		// As root, Chromium does not start with its sandbox on.
		const flags = [...FLAGS, `--user-data-dir=${profile}`, ...process.getuid() === 0 ? ['--no-sandbox'] : []];
		let unread = '';

		/** @type {Map<number, {resolve: (result: any) => void, reject: (error: Error) => void}>} */
		this.calls = new Map();
		this.lastId = 0;
		/** @type {string | undefined} */
		this.sessionId = undefined;
		/** @type {string[]} errors, console output and requests since the page was opened */
		this.incidents = [];
		this.url = '';
		this.onLoad = () => {};

		this.child = spawn(process.env.CHROMIUM || 'chromium', flags,
			{ stdio: ['ignore', 'ignore', 'ignore', 'pipe', 'pipe'] });
		this.child.on('error', cause => this.abandon(cause));
		this.child.on('exit', cause => this.abandon(cause));
		this.child.stdio[3].on('error', cause => this.abandon(cause));
		this.child.stdio[4].setEncoding('utf8').on('data', text => {
			const messages = (unread + text).split('\0');
			unread = messages.pop() || '';
			messages.forEach(message => this.receive(JSON.parse(message)));
		});
	}

	/** @param {unknown} cause */
	abandon(cause) {
		for (const call of this.calls.values())
			call.reject(new Error(`Chromium is not running (${cause}); try \`make dev-deps\`, or set CHROMIUM`));
	}

	/** @param {{id: number, method: string, params: any, result: any, error?: {message: string}}} message */
	receive({ id, method, params, result, error }) {
		const call = this.calls.get(id);

		this.calls.delete(id);
		if (call && error)
			call.reject(new Error(error.message));
		else if (call)
			call.resolve(result);
		else if (method === 'Page.loadEventFired')
			this.onLoad();
		else if (method === 'Network.requestWillBeSent' && ![this.url, 'data:,'].includes(params.request.url))
			this.incidents.push(`request for ${params.request.url}`);
		else if (['Runtime.exceptionThrown', 'Runtime.consoleAPICalled', 'Log.entryAdded'].includes(method))
			this.incidents.push(JSON.stringify(params));
	}

	/**
	 * @param {string} method
	 * @param {object} params
	 * @returns {Promise<any>}
	 */
	send(method, params = {}) {
		return new Promise((resolve, reject) => {
			const id = ++this.lastId;
			this.calls.set(id, { resolve, reject });
			this.child.stdio[3].write(`${JSON.stringify({ id, sessionId: this.sessionId, method, params })}\0`);
		});
	}

	async start() {
		const { targetId } = await this.send('Target.createTarget', { url: 'about:blank' });

		this.sessionId = (await this.send('Target.attachToTarget', { targetId, flatten: true })).sessionId;
		for (const domain of ['Page', 'Runtime', 'Log', 'Network'])
			await this.send(`${domain}.enable`);
		await this.send('Emulation.setFocusEmulationEnabled', { enabled: true });
	}

	async stop() {
		const exited = new Promise(resolve => this.child.on('exit', resolve));

		this.sessionId = undefined;
		await this.send('Browser.close').catch(() => {});
		await exited;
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
	}

	/** @param {string} path */
	async open(path) {
		const loaded = new Promise(resolve => {
			this.onLoad = () => resolve(null);
		});

		this.url = pathToFileURL(path).href;
		await this.send('Page.navigate', { url: this.url });
		await loaded;
		await this.settle();
	}

	/**
	 * Runs an expression in the page, and gives its value.
	 * @param {string} expression
	 */
	async evaluate(expression) {
		const { result, exceptionDetails } =
			await this.send('Runtime.evaluate', { expression, returnByValue: true, awaitPromise: true });

		if (exceptionDetails)
			throw new Error(`${expression}: ${result.description}`);
		return result.value;
	}

	/** Waits until what has happened so far is on the screen. */
	settle() {
		return this.evaluate('new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))');
	}

	/**
	 * @param {string} selector
	 * @returns {Promise<string>}
	 */
	text(selector) {
		return this.evaluate(`document.querySelector(${JSON.stringify(selector)}).textContent`);
	}

	/**
	 * @param {string} selector
	 * @returns {Promise<string[]>}
	 */
	texts(selector) {
		return this.evaluate(`[...document.querySelectorAll(${JSON.stringify(selector)})].map(e => e.textContent)`);
	}

	/**
	 * @param {string} selector
	 * @returns {Promise<DOMRect>}
	 */
	bounds(selector) {
		return this.evaluate(`document.querySelector(${JSON.stringify(selector)}).getBoundingClientRect().toJSON()`);
	}

	/** @param {{x: number, y: number}} place */
	hover({ x, y }) {
		return this.send('Input.dispatchMouseEvent', { type: 'mouseMoved', x, y });
	}

	/** @param {{x: number, y: number}} place */
	async click({ x, y }) {
		await this.hover({ x, y });
		for (const type of ['mousePressed', 'mouseReleased'])
			await this.send('Input.dispatchMouseEvent', { type, x, y, button: 'left', clickCount: 1 });
	}

	/** @param {string} selector */
	async clickOn(selector) {
		const { x, y, width, height } = await this.bounds(selector);
		await this.click({ x: x + width / 2, y: y + height / 2 });
	}

	/** @param {string[]} keys characters, or names such as "Enter" */
	async press(...keys) {
		for (const key of keys) {
			await this.send('Input.dispatchKeyEvent', { type: 'keyDown', key, text: key.length === 1 ? key : '' });
			await this.send('Input.dispatchKeyEvent', { type: 'keyUp', key });
		}
	}
}

/**
 * Runs each test in one scratch folder. A test also fails if its page logs anything or asks for any resource.
 * @param {Record<string, (browser: Browser) => Promise<string | void>>} tests by name; one may give a reason to skip it
 */
async function runTests(tests) {
	const folder = mkdtempSync(`${tmpdir()}/browser-`);
	const browser = new Browser(`${folder}/profile`);

	process.chdir(folder);
	console.log(`1..${Object.keys(tests).length}`);
	await browser.start();
	for (const [index, [name, test]] of Object.entries(tests).entries()) {
		try {
			await browser.hover({ x: 0, y: 0 });
			await browser.resize(1032, 600);
			await browser.prefer('light');
			const excuse = await test(browser);
			deepStrictEqual(browser.incidents, []);
			console.log(`ok ${index + 1} ${excuse ? `# SKIP ${name}: ${excuse}` : `- ${name}`}`);
		} catch (error) {
			console.log(`not ok ${index + 1} - ${name}\n${/** @type {Error} */ (error).stack}`.replace(/\n/g, '\n# '));
			process.exitCode = 1;
		}
		browser.incidents = [];
	}
	await browser.stop();
}

module.exports = { Browser, runTests };
