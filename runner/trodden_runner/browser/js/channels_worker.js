(install, settings) => {
  const key = Symbol.for(settings.binding);
  if (globalThis[key]) return globalThis[key].connect();
  // As a blob's preface this runs before there is a binding. The runner then runs it again.
  const unsent = [];
  const connect = () => {
    while (globalThis[settings.binding] && unsent.length) globalThis[settings.binding](unsent.shift());
  };
  const questions = new Map();
  let count = 0;
  const post = (text) =>
    new Promise((resolve) => {
      // In the user's own Chrome a worker outlives the run, and must carry on even if the runner was killed.
      const timer = settings.attached && setTimeout(api.release, settings.goneSeconds * 1000);
      questions.set(++count, { resolve, timer });
      unsent.push(`${count} ${text}`);
      connect();
    });
  const release = install(post, settings);
  const api = {
    connect,
    hear(number) {
      clearTimeout(questions.get(number)?.timer);
      Object.assign(questions.get(number) ?? {}, { isHeard: true });
    },
    answer(number, allowed) {
      api.hear(number);
      questions.get(number)?.resolve(allowed);
      questions.delete(number);
    },
    release() {
      // What the runner has heard but not allowed stays unsent.
      for (const [number, { isHeard }] of questions) api.answer(number, !isHeard);
      release();
    },
  };
  Object.defineProperty(globalThis, key, { value: api });
}
