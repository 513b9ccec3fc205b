
// web/viewer.js - a canvas in which a scene is turned, moved and zoomed by mouse, touch or keyboard.

const TURN_PER_PIXEL = 0.011, KEY_PIXELS = 16, KEY_ZOOM = 1.2;
const MOVING_PIXELS = 0.5e6, RESTING_PIXELS = 3e6, SAVED_PIXELS = 6e6;
const REST = 150; // milliseconds without a move, after which the finer picture is drawn

class Viewer {
  constructor() {
    this.pointers = new Map();
    this.canvas = html("canvas", {
      tabindex: 0,
      role: "img",
      pointerdown: (event) => {
        this.canvas.setPointerCapture(event.pointerId);
        this.pointers.set(event.pointerId, [event.clientX, event.clientY, 0]);
      },
      pointermove: (event) => this.drag(event),
      lostpointercapture: (event) => this.pointers.delete(event.pointerId),
      keydown: (event) => this.press(event),
      dblclick: () => this.reset(),
    });
    this.canvas.addEventListener("wheel", (event) => this.scroll(event), { passive: false });
    new ResizeObserver(() => this.drawSoon()).observe(this.canvas);
    const tool = (label, text, click) => html("button", { title: label, "aria-label": label, click }, text);
    this.key = html("div");
    this.element = html("figure", { class: "viewer" }, this.canvas,
      html("div", { class: "tools" },
        tool("Zoom in", "+", () => this.zoomBy(KEY_ZOOM)),
        tool("Zoom out", "−", () => this.zoomBy(1 / KEY_ZOOM)),
        tool("Reset the view", "Reset", () => this.reset()),
        tool("Save as a picture", "PNG", () => this.save())),
      html("figcaption", {}, this.key));
  }

  // A scene has a `name`, `traces` as cartoonOf takes them, the `keys` of a legend, and the places to `fit` in. The
  // view stays as the user left it while those are the same.
  show(scene) {
    const isMoved = scene.fit !== this.scene?.fit;
    this.scene = scene;
    this.cartoon = cartoonOf(scene.traces);
    this.canvas.setAttribute("aria-label", `${scene.name} in 3D. Arrow keys turn it, and + and - zoom.`);
    replace(this.key, legend(scene.keys));
    if (isMoved) this.reset();
    this.drawSoon();
  }

  reset() {
    const { fit } = this.scene;
    this.rotation = principalAxes(fit);
    const upright = fit.map((place) => turned(this.rotation, place));
    const [low, high] = [Math.min, Math.max].map((pick) =>
      upright.reduce((a, b) => a.map((value, i) => pick(value, b[i]))));
    this.centre = turned(transposed(this.rotation), centreOf([low, high]));
    this.extent = plus(minus(high, low), [8, 8, 8]);
    this.zoom = 1;
    this.shift = [0, 0];
    this.drawSoon();
  }

  // Pixels of the page per angstrom.
  get scale() {
    return this.zoom * Math.min(this.canvas.clientWidth / this.extent[0], this.canvas.clientHeight / this.extent[1]);
  }

  turnBy(right, down) {
    const [cosX, sinX] = cosAndSin(down * TURN_PER_PIXEL), [cosY, sinY] = cosAndSin(right * TURN_PER_PIXEL);
    const aboutX = [[1, 0, 0], [0, cosX, -sinX], [0, sinX, cosX]];
    const aboutY = [[cosY, 0, sinY], [0, 1, 0], [-sinY, 0, cosY]];
    this.rotation = product(aboutX, product(aboutY, this.rotation));
    this.drawSoon(true);
  }

  moveBy(right, down) {
    this.shift = [this.shift[0] + right / this.scale, this.shift[1] - down / this.scale];
    this.drawSoon(true);
  }

  zoomBy(factor) {
    this.zoom = Math.min(Math.max(this.zoom * factor, 0.2), 12);
    this.drawSoon(true);
  }

  drag(event) {
    const from = this.pointers.get(event.pointerId), to = [event.clientX, event.clientY, 0];
    if (!from) return;
    this.pointers.set(event.pointerId, to);
    const [right, down] = minus(to, from), other = [...this.pointers.values()].find((place) => place !== to);
    if (other) {
      this.zoomBy((distance(to, other) + 1) / (distance(from, other) + 1));
      this.moveBy(right / 2, down / 2);
    } else if (event.shiftKey) this.moveBy(right, down);
    else this.turnBy(right, down);
  }

  // The wheel scrolls the page until the picture has been clicked. A touchpad's pinch comes with ctrlKey.
  scroll(event) {
    if (document.activeElement !== this.canvas && !event.ctrlKey) return;
    event.preventDefault();
    this.zoomBy(Math.exp(-Math.max(-20, Math.min(20, event.deltaY)) / 150));
  }

  press(event) {
    const way = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
    const zoom = { "+": KEY_ZOOM, "=": KEY_ZOOM, "-": 1 / KEY_ZOOM }[event.key];
    if ((!way && !zoom) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    if (zoom) this.zoomBy(zoom);
    else (event.shiftKey ? this.moveBy : this.turnBy).call(this, way[0] * KEY_PIXELS, way[1] * KEY_PIXELS);
  }

  drawSoon(isMoving = false) {
    clearTimeout(this.resting);
    cancelAnimationFrame(this.frame);
    const [samples, mostPixels] = isMoving ? [1, MOVING_PIXELS] : [2, RESTING_PIXELS];
    this.frame = requestAnimationFrame(() => this.draw(this.canvas, samples * devicePixelRatio, mostPixels));
    if (isMoving) this.resting = setTimeout(() => this.drawSoon(), REST);
  }

  // `fineness` is the canvas's pixels along one of the page's.
  draw(canvas, fineness, mostPixels) {
    const { clientWidth, clientHeight } = this.canvas;
    if (!this.scene || !clientWidth || !clientHeight) return;
    fineness = Math.min(fineness, Math.sqrt(mostPixels / (clientWidth * clientHeight)));
    canvas.width = Math.ceil(clientWidth * fineness);
    canvas.height = Math.ceil(clientHeight * fineness);
    const view = { rotation: this.rotation, centre: this.centre, shift: this.shift, scale: this.scale * fineness,
                   radius: (this.extent[1] + this.extent[2]) / 4,
                   background: getComputedStyle(this.canvas).backgroundColor.match(/\d+/g).map(Number) };
    canvas.getContext("2d").putImageData(drawCartoon(this.cartoon, view, canvas.width, canvas.height), 0, 0);
  }

  save() {
    const canvas = html("canvas");
    this.draw(canvas, Infinity, SAVED_PIXELS);
    html("a", { href: canvas.toDataURL(), download: `${this.scene.name}.png` }).click();
  }
}
