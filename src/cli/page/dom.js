// Builds elements. A string becomes a text node, unless it is passed to `rendered`.

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @param {string} name A tag, with any classes after dots.
 * @param {Record<string, string | false>} attributes Those that are false are left out.
 * @param {...(Child | Child[])} children
 */
export function element(name, attributes, ...children) {
  const [tag, ...classes] = name.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) {
    if (value !== false) node.setAttribute(key, value);
  }
  for (const child of children.flat()) {
    if (child) node.append(child);
  }
  return node;
}

/** @param {string} html What src/text/html.rs made, and nothing else. */
export function rendered(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  return template.content;
}

const ENTITIES = new Map(Object.entries({ "&lt;": "<", "&gt;": ">", "&quot;": '"', "&amp;": "&" }));

/** The words of such HTML. Parsing ten thousand reasons would take too long. @param {string} html */
export function plain(html) {
  const text = html.replace(/<\/?(code|em|strong|del|a)\b[^>]*>/g, "").replace(/(<[^>]*>)+/g, " ");
  return text.replace(/&\w+;/g, (entity) => ENTITIES.get(entity) ?? entity).trim();
}

/** @param {string} tag @param {Record<string, string | number>} attributes */
export function shape(tag, attributes) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, String(value));
  return node;
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} view @param {Record<string, string> | URLSearchParams} query */
export function address(view, query) {
  const given = [...new URLSearchParams(query)].filter(([, value]) => value);
  return `#${view}${given.length ? "?" : ""}${new URLSearchParams(given)}`;
}

/**
 * Browsers may deny storage to a page on disk.
 * @template T
 * @param {() => T} use
 */
export function withStorage(use) {
  try {
    return use();
  } catch {
    return null;
  }
}

/** @param {number} number @param {string} noun */
export function counted(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

/**
 * Fills `list` a page at a time, so that ten thousand items cost no more than fifty.
 * @template T
 * @param {HTMLElement} list
 * @param {T[]} items
 * @param {(item: T, index: number) => Node[]} draw
 * @returns {HTMLElement[]}
 */
export function paged(list, items, draw) {
  const PAGE = 50;
  if (!items.length) return [element("p.empty", {}, "Nothing to show.")];
  const more = element("button.more", { type: "button" });
  let shown = 0;
  const extend = () => {
    const nodes = items.slice(shown, shown + PAGE).flatMap((item, at) => draw(item, shown + at));
    list.append(...nodes);
    shown += PAGE;
    more.dataset.pages = String(shown / PAGE);
    more.hidden = shown >= items.length;
    more.textContent = `Show more (${(items.length - shown).toLocaleString("en")} left)`;
  };
  more.addEventListener("click", () => {
    const before = list.querySelectorAll("[data-item]").length;
    extend();
    /** @type {HTMLElement} */ (list.querySelectorAll("[data-item]")[before])?.focus();
  });
  extend();
  return [list, more];
}
