// Drives headless Firefox with WebDriver BiDi, over a socket on loopback.
'use strict';
const { spawn } = require('child_process');
const WebSocket = require('ws');
const { Browser } = require('./browser.js');

/** @typedef {import('./browser.js').Place} Place */

/** @type {Record<string, string>} */
const KEY_CODES = {
	Backspace: '\ue003', Tab: '\ue004', Enter: '\ue006', Control: '\ue009', Escape: '\ue00c', ArrowLeft: '\ue012',
	ArrowUp: '\ue013', ArrowRight: '\ue014', ArrowDown: '\ue015',
};
const [DOWN, UP] = [{ type: 'pointerDown', button: 0 }, { type: 'pointerUp', button: 0 }];

/** @param {Place} place */
const moveTo = ({ x, y }) => ({ type: 'pointerMove', x: Math.floor(x), y: Math.floor(y) });

class Firefox extends Browser {
	/** @param {string} profile an empty folder */
	constructor(profile) {
		super('Firefox', spawn(process.env.FIREFOX || 'firefox-esr',
			['--headless', '--no-remote', '--profile', profile, '--remote-debugging-port', '0'],
			{ stdio: ['ignore', 'ignore', 'pipe'], env: { ...process.env, HOME: profile } }));
		/** @type {WebSocket | null} */
		this.socket = null;
		this.context = '';
	}

	/** @param {{id: number, method: string, params: any, result: any, error?: string, message: string}} message */
	receive({ id, method, params, result, error, message }) {
		if (id)
			this.answer(id, result, error && `${error}: ${message}`);
		else if (method === 'network.beforeRequestSent')
			this.noteRequest(params.request.url);
		else if (method === 'log.entryAdded')
			this.incidents.push(params.text);
	}

	/** @param {object} call */
	write(call) {
		this.socket?.send(JSON.stringify(call));
	}

	async start() {
		await new Promise((resolve, reject) => {
			this.calls.set(0, { resolve, reject });
			this.child.stdio[2].setEncoding('utf8').on('data', text => {
				const address = /ws:\/\/127\.0\.0\.1:\d+/.exec(text);

				if (address && !this.socket)
					this.socket = new WebSocket(`${address}/session`).on('open', resolve).on('error', reject)
						.on('message', message => this.receive(JSON.parse(String(message))));
			});
		});
		await this.send('session.new', { capabilities: {} });
		this.context = (await this.send('browsingContext.create', { type: 'tab' })).context;
		await this.send('session.subscribe',
			{ events: ['log.entryAdded', 'network.beforeRequestSent'], contexts: [this.context] });
	}

	quit() {
		return this.send('browser.close');
	}

	/**
	 * @param {number} width
	 * @param {number} height
	 */
	async resize(width, height) {
		await this.send('browsingContext.setViewport', { context: this.context, viewport: { width, height } });
		await this.settle();
	}

	/** @param {'light' | 'dark'} value */
	async prefer(value) {
		return value === 'light';
	}

	async navigate() {
		await this.send('browsingContext.navigate', { context: this.context, url: this.url, wait: 'complete' });
	}

	/** @param {string} expression */
	async evaluate(expression) {
		const target = { context: this.context };
		const { result, exceptionDetails } = await this.send('script.evaluate',
			{ expression, target, awaitPromise: true, serializationOptions: { maxDomDepth: 0 } });
		/** @type {(entry: any[]) => any[]} */
		const plainEntry = ([name, member]) => [name, plain(member)];
		/** @type {(remote: {type: string, value: any}) => any} */
		const plain = ({ type, value }) => type === 'array' ? value.map(plain) : type === 'null' ? null
			: type === 'object' ? Object.fromEntries(value.map(plainEntry))
				: type === 'number' ? Number(value) : value;

		if (exceptionDetails)
			throw new Error(`${expression}: ${exceptionDetails.text}`);
		return plain(result);
	}

	/** @param {object[]} actions of each device */
	act(...actions) {
		return this.send('input.performActions', { context: this.context, actions });
	}

	/** @param {Place} place */
	hover(place) {
		return this.act({ type: 'pointer', id: 'mouse', actions: [moveTo(place)] });
	}

	/**
	 * @param {Place} from
	 * @param {Place} to
	 */
	async drag(from, to) {
		await this.act({ type: 'pointer', id: 'mouse', actions: [moveTo(from), DOWN, moveTo(to), UP] });
	}

	/**
	 * @param {Place} place
	 * @param {number} deltaY
	 * @param {boolean} withControl
	 */
	async wheel(place, deltaY, withControl) {
		/** @type {(type: string) => Promise<void> | false} */
		const control = type =>
			withControl && this.act({ type: 'key', id: 'keys', actions: [{ type, value: KEY_CODES.Control }] });

		await control('keyDown');
		await this.act(
			{ type: 'wheel', id: 'wheel', actions: [{ ...moveTo(place), type: 'scroll', deltaX: 0, deltaY }] });
		await control('keyUp');
		await this.settle();
	}

	/**
	 * @param {Place} middle
	 * @param {number} from how far each finger is from there
	 * @param {number} to
	 */
	async pinch({ x, y }, from, to) {
		await this.act(...[-1, 1].map(side => ({
			type: 'pointer',
			id: `finger ${side}`,
			parameters: { pointerType: 'touch' },
			actions: [moveTo({ x: x + side * from, y }), DOWN, moveTo({ x: x + side * to, y }), UP],
		})));
	}

	/** @param {string} key */
	async type(key) {
		await this.act({
			type: 'key',
			id: 'keys',
			actions: ['keyDown', 'keyUp'].map(type => ({ type, value: KEY_CODES[key] || key })),
		});
	}
}

module.exports = { Firefox };
