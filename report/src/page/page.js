/**
 * @typedef {object} Bug
 * @property {HTMLTableSectionElement} body Its two rows.
 * @property {string} id
 * @property {string} words Everything that a search matches, in lower case.
 */

/**
 * @template {Element} T
 * @param {ParentNode} parent
 * @param {string} selector
 * @param {new () => T} kind
 * @returns {T[]}
 */
function all(parent, selector, kind) {
  return [...parent.querySelectorAll(selector)].flatMap((element) => (element instanceof kind ? [element] : []));
}

/**
 * @template {Element} T
 * @param {ParentNode} parent
 * @param {string} selector
 * @param {new () => T} kind
 * @returns {T}
 */
function one(parent, selector, kind) {
  const element = parent.querySelector(selector);
  if (!(element instanceof kind)) throw new Error(`the page has no ${selector}`);
  return element;
}

/** @param {HTMLElement} tabs */
function connectTabs(tabs) {
  const buttons = all(tabs, "button", HTMLButtonElement);
  const figures = all(tabs.closest("section") ?? tabs, "figure", HTMLElement);
  for (const chosen of buttons) {
    chosen.addEventListener("click", () => {
      buttons.forEach((button, index) => {
        button.setAttribute("aria-pressed", String(button === chosen));
        figures[index]?.classList.toggle("folded", button !== chosen);
      });
    });
  }
}

/**
 * @param {HTMLTableSectionElement} body
 * @param {boolean} isOpen
 */
function setOpen(body, isOpen) {
  const waiting = body.querySelector("noscript");
  // nub wrote this markup, and escaped every piece of text in it.
  if (waiting) waiting.outerHTML = waiting.textContent ?? "";
  one(body, ".details", HTMLElement).classList.toggle("folded", !isOpen);
  one(body, ".title button", HTMLElement).setAttribute("aria-expanded", String(isOpen));
  body.classList.toggle("open", isOpen);
  for (const mark of all(body, "mark:first-of-type", HTMLElement)) {
    mark.parentElement?.scrollTo(0, mark.offsetTop - mark.parentElement.clientHeight / 2);
  }
}

class BugTable {
  /** @param {HTMLElement} section */
  constructor(section) {
    this.section = section;
    this.search = one(section, "#search", HTMLInputElement);
    this.limit = Number(section.dataset.firstRows);
    /** @type {Element | null} The ribbon, region or count whose bugs alone are shown. */
    this.choice = null;
    /** @type {Bug[]} As nub ranked them. */
    this.ranked = all(section, "tbody.bug", HTMLTableSectionElement).map((body) => {
      const cells = all(body, ".summary td", HTMLElement).map((cell) => cell.textContent);
      return { body, id: body.id.replace("bug-", ""), words: [...cells, body.dataset.words].join(" ").toLowerCase() };
    });
    this.bugs = this.ranked;
  }

  connect() {
    this.search.addEventListener("input", () => this.refresh());
    one(this.section, "#more", HTMLElement).addEventListener("click", () => this.showAll());
    one(document, "#selection button", HTMLElement).addEventListener("click", () => this.choose(null));
    for (const heading of all(this.section, "thead th", HTMLTableCellElement)) {
      heading.addEventListener("click", () => this.sort(heading));
    }
    document.addEventListener("click", (event) => this.click(event));
    document.addEventListener("keydown", (event) => this.press(event));
    window.addEventListener("hashchange", () => this.reveal(location.hash));
    this.refresh();
    this.reveal(location.hash);
  }

  /** @param {MouseEvent} event */
  click({ target }) {
    if (!(target instanceof Element)) return;
    const choice = target.closest(".choice");
    const body = target.closest(".summary")?.parentElement;
    if (choice) this.choose(choice);
    // Following the same link twice changes no address, so no other event tells of it.
    else if (target instanceof HTMLAnchorElement) this.reveal(target.getAttribute("href") ?? "");
    else if (body instanceof HTMLTableSectionElement && getSelection()?.type !== "Range") {
      setOpen(body, !body.classList.contains("open"));
    }
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    if (event.key === "Escape") {
      this.choose(null);
    } else if (event.key === "/" && event.target !== this.search) {
      event.preventDefault();
      this.search.focus();
    } else if (["Enter", " "].includes(event.key) && event.target instanceof SVGGElement) {
      event.preventDefault();
      this.choose(event.target);
    }
  }

  /** @param {Element | null} choice Choosing the same again clears it. */
  choose(choice) {
    this.choice?.setAttribute("aria-pressed", "false");
    this.choice = choice === this.choice ? null : choice;
    this.choice?.setAttribute("aria-pressed", "true");
    this.refresh();
  }

  /** @param {string} fragment Such as `#bug-1a2b3c`. */
  reveal(fragment) {
    const body = this.bugs.find((bug) => `#${bug.body.id}` === fragment)?.body;
    if (!body) return;
    if (body.classList.contains("folded")) {
      this.search.value = "";
      this.choose(null);
    }
    if (body.classList.contains("folded")) this.showAll();
    setOpen(body, true);
    body.scrollIntoView();
  }

  showAll() {
    this.limit = Infinity;
    this.refresh();
  }

  /** @param {HTMLTableCellElement} heading Each click gives its natural order, the reverse, then nub's ranking. */
  sort(heading) {
    const orders = "descends" in heading.dataset ? ["descending", "ascending"] : ["ascending", "descending"];
    const order = orders[orders.indexOf(heading.getAttribute("aria-sort") ?? "") + 1];
    this.section.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
    this.bugs = this.ranked;
    if (order) {
      heading.setAttribute("aria-sort", order);
      const { compare } = new Intl.Collator("en", { numeric: true });
      const keyed = this.ranked.map((bug) => {
        const cell = bug.body.rows[0]?.cells[heading.cellIndex];
        return { bug, key: cell?.dataset.key ?? cell?.textContent ?? "" };
      });
      keyed.sort((left, right) => compare(left.key, right.key) * (order === "ascending" ? 1 : -1));
      this.bugs = keyed.map(({ bug }) => bug);
    }
    const table = one(this.section, "table", HTMLTableElement);
    for (const { body } of this.bugs) table.append(body);
    this.refresh();
  }

  refresh() {
    const terms = this.search.value.toLowerCase().split(/\s+/);
    const chosen = new Set(this.choice?.getAttribute("data-bugs")?.split(" "));
    let matches = 0;
    for (const { body, id, words } of this.bugs) {
      const isMatch = (!this.choice || chosen.has(id)) && terms.every((term) => words.includes(term));
      matches += Number(isMatch);
      body.classList.toggle("folded", !isMatch || matches > this.limit);
    }
    const shown = Math.min(matches, this.limit);
    one(this.section, "#shown", HTMLElement).textContent = `${shown} of ${this.bugs.length}`;
    one(this.section, "#nothing", HTMLElement).hidden = matches > 0;
    one(this.section, "#more", HTMLElement).hidden = shown === matches;
    one(this.section, "#more", HTMLElement).textContent = `Show all ${matches}`;
    const selection = one(document, "#selection", HTMLElement);
    selection.hidden = !this.choice;
    one(selection, "span", HTMLElement).textContent = this.choice?.getAttribute("aria-label") ?? "";
    one(selection, "a", HTMLElement).textContent = `Show ${matches}`;
  }
}

all(document, ".tabs", HTMLElement).forEach(connectTabs);
for (const section of all(document, "#bugs", HTMLElement)) new BugTable(section).connect();
