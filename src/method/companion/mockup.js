// Fits a mock-up's frame to its contents.

/** What `100vh` means to a mock-up in a card. */
const SCREEN_HEIGHT = 560;

/** The inline styles that were there before a height was pinned. @type {WeakMap<Element, string>} */
const ownStyles = new WeakMap();

/** @param {HTMLIFrameElement} frame @param {number} width @param {number} height */
function resize(frame, width, height) {
  frame.style.width = `${width}px`;
  frame.style.height = `${height}px`;
  // Reading a size makes the browser lay the frame out before its contents are measured.
  frame.getBoundingClientRect();
}

/**
 * Makes the frame as large as its contents, and at least `width` wide.
 * @param {HTMLIFrameElement} frame
 * @param {number} width
 * @param {number} screenHeight
 */
export function showWhole(frame, width, screenHeight) {
  const body = frame.contentDocument?.body;
  if (!body) return { width, height: 0 };
  const root = body.ownerDocument.documentElement;
  const elements = /** @type {HTMLElement[]} */ ([body, ...body.querySelectorAll("*")]);
  for (const element of elements) {
    const own = ownStyles.get(element);
    if (own !== undefined) element.style.cssText = own;
  }
  root.style.overflow = "hidden";

  // What is centred overflows on both sides, and only the right one can be measured.
  resize(frame, width, screenHeight);
  for (let round = 0; round < 8 && Math.max(root.scrollWidth, body.scrollWidth) > width; round++) {
    width = Math.max(root.scrollWidth, body.scrollWidth);
    resize(frame, width, screenHeight);
  }

  // Whatever fills the screen would grow with the frame for ever, so its height is pinned.
  const heights = elements.map((element) => element.getBoundingClientRect().height);
  resize(frame, width, 1);
  const filling = elements.map((element, at) => element.getBoundingClientRect().height !== heights[at]);
  resize(frame, width, screenHeight);
  const fillsScreen = filling.slice(1).includes(true);
  const pins = elements.map((element, at) => (filling[at] && fillsScreen ? getComputedStyle(element).height : null));
  elements.forEach((element, at) => {
    const pin = pins[at];
    if (pin === null) return;
    ownStyles.set(element, element.style.cssText);
    Object.assign(element.style, { height: pin, minHeight: pin });
  });

  resize(frame, width, fillsScreen ? screenHeight : 1);
  const height = Math.max(root.scrollHeight, body.scrollHeight);
  resize(frame, width, height);
  return { width, height };
}

/** Shows the whole mock-up in its card, scaled down if it is wider. @param {HTMLIFrameElement} frame */
export function fitCard(frame) {
  const box = frame.parentElement;
  if (!box) return;
  const room = box.clientWidth;
  const { width, height } = showWhole(frame, room, SCREEN_HEIGHT);
  frame.style.transform = `scale(${room / width})`;
  box.style.height = `${Math.ceil((height * room) / width)}px`;
}
