// The blank page that is recorded: it shows pictures of the site, and draws the cursor and highlights over them.
({ glideMs, holdMs }) => {
  const ORANGE = "#e8590c";
  document.body.style.cssText = "margin: 0; overflow: hidden; background: #fff";
  document.body.innerHTML = `
    <canvas width=${innerWidth} height=${innerHeight} style="position: fixed"></canvas>
    <div style="position: fixed; opacity: 0; outline: 3px solid ${ORANGE}; outline-offset: 3px;
      border-radius: 3px; background: ${ORANGE}1f"></div>
    <svg width=22 height=30 viewBox="0 0 11 15" style="position: fixed; left: 50%; top: 50%;
      transition: left ${glideMs}ms, top ${glideMs}ms">
      <path d="M.6.8v11.4l2.8-2.6 1.9 4.5 1.9-.8-1.9-4.4h3.9z" fill="#000" stroke="#fff" stroke-width=".8"/>
    </svg>`;
  const [canvas, highlight, cursor] = document.body.children;
  const pen = canvas.getContext("2d");
  let scale = 1;

  return {
    async show({ png, size: [width, height], covers }) {
      const picture = await createImageBitmap(await (await fetch(`data:image/png;base64,${png}`)).blob());
      // No await from here on: the picture is never on the canvas without its covers.
      scale = Math.min(canvas.width / width, canvas.height / height);
      pen.clearRect(0, 0, canvas.width, canvas.height);
      pen.drawImage(picture, 0, 0, width * scale, height * scale);
      picture.close();
      pen.fillStyle = "#222";
      for (const cover of covers) {
        const [left, top, right, bottom] = cover.map((edge) => Math.round(edge * scale));
        pen.fillRect(left, top, right - left, bottom - top);
      }
    },

    point(box) {
      const [x, y, width, height] = [box.x, box.y, box.width, box.height].map((length) => length * scale);
      Object.assign(highlight.style, { left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` });
      Object.assign(cursor.style, { left: `${x + width / 2}px`, top: `${y + height / 2}px` });
      highlight.animate({ opacity: [1, 1] }, glideMs + holdMs);
    },
  };
};
