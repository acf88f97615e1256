/** @param {boolean} stir */
(function (stir) {
  const current = /** @type {(key?: symbol) => unknown} */ (Math.random);
  // A page that has put in a generator of its own means it to repeat.
  if (typeof crypto === 'undefined' || !Function.prototype.toString.call(current).includes('[native code]')) return;

  // Given this key, a replacement drops what it has drawn, and returns V8's own function.
  const key = Symbol.for('tabhutch.random');
  const found = current(key);
  const native = /** @type {() => number} */ (typeof found === 'function' ? found : current);
  if (native === current) {
    const draw = crypto.getRandomValues.bind(crypto);
    const now = Date.now;
    const words = new Uint32Array(128);
    let left = 0;
    let drawnAt = 0;
    Math.random = new Proxy(native, {
      apply(_target, _this, given) {
        if (given[0] === key) {
          left = 0;
          return native;
        }
        // No restore takes under a millisecond, so nothing that was drawn before a dump is used after it.
        const time = now();
        if (left === 0 || time !== drawnAt) {
          draw(words);
          left = words.length;
          drawnAt = time;
        }
        return ((words[--left] ?? 0) * 2 ** 21 + ((words[--left] ?? 0) >>> 11)) / 2 ** 53;
      },
    });
  }

  if (stir) {
    // For scripts that hold the old function.
    for (let steps = Math.random() * 2 ** 17; steps > 0; steps--) native();
    // An object's hash comes from the generator that seeds each new world.
    const hashed = new WeakSet();
    for (let steps = Math.random() * 2 ** 13; steps > 0; steps--) hashed.add({});
  }
})
