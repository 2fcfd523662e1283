// Shows the runner what DevTools cannot hold back or read in time: socket messages, other channels, and replies of
// unknown length. It runs in pages and in workers. `post` sends a message to channels.py, and resolves to its answer.
(post, { replyHeader, replyBytes, replySeconds, receivedMessages, receivedSeconds, unwatchedRequests }) => {
  const { apply, construct } = Reflect;
  const { stringify } = JSON;
  let released = false; // this page or worker is the user's own
  const ask = async (message) => released || post(stringify(message)).catch(() => released);
  const wrap = (owner, name, call) => {
    if (!owner?.[name]) return;
    owner[name] = new Proxy(owner[name], {
      apply: (native, target, values) => {
        const proceed = (given = values) => apply(native, target, given);
        return released ? proceed() : call(target, values, proceed);
      },
    });
  };
  const absolute = (url) => new URL(url, globalThis.document?.baseURI ?? location.href).href;
  const mayOpen = (url) => ask({ type: "opaque", url });
  const refusal = () => new TypeError("Trodden did not let this connection open.");
  // The page may reuse a buffer as soon as `send` returns.
  const copy = (data) => {
    if (ArrayBuffer.isView(data)) return new Uint8Array(data.buffer, data.byteOffset, data.byteLength).slice();
    const kind = Object.prototype.toString.call(data);
    return kind === "[object ArrayBuffer]" ? data.slice(0) : /Blob|File/.test(kind) ? data : `${data}`;
  };

  // Each socket or data channel does one thing at a time, so that held messages keep their order.
  const states = new WeakMap();
  const enqueue = (state, work) => {
    state.queued++;
    state.queue = state.queue.then(work).catch(() => {}).then(() => state.queued--);
  };
  const stateOf = (channel, begin) => {
    if (!states.has(channel)) {
      states.set(channel, { queue: Promise.resolve(), queued: 0 });
      begin(states.get(channel));
    }
    return states.get(channel);
  };
  const closeInTurn = (channel, values, proceed) => {
    const state = states.get(channel);
    if (!state?.queued) return proceed();
    state.closing = true;
    enqueue(state, () => proceed());
  };

  const socketState = Object.getOwnPropertyDescriptor(WebSocket.prototype, "readyState");
  const isOpen = (socket) => apply(socketState.get, socket, []) === 1;
  Object.defineProperty(WebSocket.prototype, "readyState", {
    ...socketState,
    get() {
      return states.get(this)?.closing && isOpen(this) ? 2 : apply(socketState.get, this, []);
    },
  });
  wrap(WebSocket.prototype, "close", closeInTurn);
  wrap(WebSocket.prototype, "send", (socket, values, proceed) => {
    if (!values.length || !isOpen(socket)) return proceed();
    const state = stateOf(socket, (state) => {
      state.id = crypto.getRandomValues(new Uint32Array(3)).join();
      socket.addEventListener("message", ({ data }) => {
        const isWanted = typeof data === "string" && data.length <= replyBytes && performance.now() < state.until;
        if (isWanted && state.wanted-- > 0) ask({ type: "received", socket: state.id, text: data });
      });
    });
    if (state.closing) return;
    const data = copy(values[0]);
    enqueue(state, async () => {
      const binary = typeof data !== "string";
      const text = binary ? await new Blob([data]).text() : data;
      if (!(await ask({ type: "message", socket: state.id, url: socket.url, text, binary }))) return;
      const left = isOpen(socket);
      if (left) proceed([data]);
      Object.assign(state, { wanted: receivedMessages, until: performance.now() + receivedSeconds * 1000 });
      ask({ type: "sent", socket: state.id, left });
    });
  });

  // A channel that the other peer opened is put to the gate when the page first sends on it.
  const dataChannelState = (channel) =>
    stateOf(channel, (state) =>
      enqueue(state, async () => {
        state.allowed = await mayOpen(absolute(`/#${encodeURIComponent(channel.label)}`));
      }),
    );
  wrap(globalThis.RTCPeerConnection?.prototype, "createDataChannel", (peer, values, proceed) => {
    const channel = proceed();
    dataChannelState(channel);
    return channel;
  });
  wrap(globalThis.RTCDataChannel?.prototype, "close", closeInTurn);
  wrap(globalThis.RTCDataChannel?.prototype, "send", (channel, values, proceed) => {
    const state = dataChannelState(channel);
    if (channel.readyState !== "open" || (state.allowed && !state.queued)) return proceed();
    const data = copy(values[0]);
    enqueue(state, () => state.allowed && proceed([data]));
  });

  // These connect as they are constructed. The page gets a stand-in, and the real one is made if the gate agrees.
  const defer = (name, members) => {
    if (!globalThis[name]) return;
    globalThis[name] = new Proxy(globalThis[name], {
      construct(native, values, target) {
        if (released) return construct(native, values, target);
        const url = absolute(values[0]);
        const real = mayOpen(url).then((allowed) => (allowed ? construct(native, values) : Promise.reject(refusal())));
        const later = (get) => {
          const promise = real.then(get);
          promise.catch(() => {});
          return promise;
        };
        const call = (method) => (...given) => later((one) => one[method](...given));
        const own = { closed: later((one) => one.closed), close: call("close"), ...members({ url, later, call }) };
        return Object.create(target.prototype, Object.getOwnPropertyDescriptors(own));
      },
    });
  };
  defer("WebSocketStream", ({ url, later }) => ({ url, opened: later((one) => one.opened) }));
  defer("WebTransport", ({ later, call }) => {
    const pipe = (connect) => {
      const stream = new TransformStream();
      later((one) => connect(one, stream)).catch((error) => stream.writable.abort(error).catch(() => {}));
      return stream;
    };
    const incoming = (get) => pipe((one, stream) => get(one).pipeTo(stream.writable)).readable;
    const outgoing = (get) => pipe((one, stream) => stream.readable.pipeTo(get(one))).writable;
    return {
      ready: later((one) => one.ready),
      createBidirectionalStream: call("createBidirectionalStream"),
      createUnidirectionalStream: call("createUnidirectionalStream"),
      getStats: call("getStats"),
      incomingBidirectionalStreams: incoming((one) => one.incomingBidirectionalStreams),
      incomingUnidirectionalStreams: incoming((one) => one.incomingUnidirectionalStreams),
      datagrams: {
        readable: incoming((one) => one.datagrams.readable),
        writable: outgoing((one) => one.datagrams.writable),
      },
    };
  });

  // The runner marks with a header each reply that it wants a copy of.
  const copyReply = async (id, response) => {
    const reader = response.clone().body.getReader();
    const decoder = new TextDecoder();
    let [text, size, isWhole] = ["", 0, true];
    const giveUp = () => ((isWhole = false), reader.cancel().catch(() => {}));
    const timer = setTimeout(giveUp, replySeconds * 1000);
    try {
      for (let part; isWhole && !(part = await reader.read()).done; ) {
        if ((size += part.value.length) > replyBytes) giveUp();
        else text += decoder.decode(part.value, { stream: true });
      }
    } catch {
      isWhole = false;
    }
    clearTimeout(timer);
    ask({ type: "reply", id, text: isWhole ? text : "" });
  };
  const isUnwatchedWrite = (method) => unwatchedRequests && !/^(GET|HEAD|OPTIONS)$/i.test(method ?? "GET");
  wrap(globalThis, "fetch", (target, [resource, options], proceed) => {
    const fetching = isUnwatchedWrite(options?.method ?? resource?.method)
      ? mayOpen(absolute(resource.url ?? resource)).then((allowed) => (allowed ? proceed() : Promise.reject(refusal())))
      : proceed();
    return fetching.then((response) => {
      const id = response.headers.get(replyHeader);
      if (id && response.body) copyReply(id, response);
      return response;
    });
  });
  const opened = new WeakMap();
  const copyXhrReply = async ({ target: request }) => {
    if (!request.getAllResponseHeaders().includes(replyHeader)) return;
    const [id, { response, responseType }] = [request.getResponseHeader(replyHeader), request];
    const isBytes = responseType === "blob" || responseType === "arraybuffer";
    let text = isBytes ? await new Blob([response]).text() : response;
    if (responseType === "json") text = stringify(response);
    if (responseType === "document") text = response?.documentElement.outerHTML ?? "";
    ask({ type: "reply", id, text: text.length > replyBytes ? "" : text });
  };
  wrap(globalThis.XMLHttpRequest?.prototype, "open", (request, values, proceed) => {
    proceed();
    opened.set(request, values);
    request.addEventListener("load", copyXhrReply, true);
  });
  wrap(globalThis.XMLHttpRequest?.prototype, "send", (request, values, proceed) => {
    const [method, url] = opened.get(request) ?? [];
    if (!isUnwatchedWrite(method)) return proceed();
    mayOpen(absolute(url)).then((allowed) => (allowed ? proceed() : request.dispatchEvent(new ProgressEvent("error"))));
  });

  return () => (released = true);
}
