// The top bar, the page's URL and the keyboard; and which screen they lead to.
"use strict";

/**
 * What a screen gives the page.
 * @typedef {object} Stage
 * @property {() => Child} view
 * @property {string} rules
 * @property {number} [seed] absent if the top bar has no say in it
 * @property {(changes: {seed?: number, rules?: string}) => unknown} choose
 * @property {string} [alert] for the title of the browser's tab
 */

const App = (() => {
  const { h, button } = Dom;
  const { preferences } = Saves;
  const MODES = { solo: "Solo", bot: "vs Bot", online: "Online" };
  const place = { replay: false, room: /** @type {string | null} */ (null) };

  const played = () => (preferences.mode === "online" ? Online.stage() : Local.stage());
  const stage = () => (place.replay ? Replay.stage() : played());

  /** @param {Partial<typeof place>} changes */
  function go(changes) {
    Object.assign(place, changes);
    refresh();
  }

  /** Open what the preferences and `place` call for, and show it. */
  function refresh() {
    if (preferences.mode === "online") {
      Online.open(place.room);
    } else {
      place.room = null;
      Online.close();
      Local.open();
    }
    render();
  }

  function render() {
    const shown = stage();
    const wasShopping = !!document.querySelector(".shop");
    Dom.patch(Dom.byId("top"), topBar(shown));
    Dom.patch(Dom.byId("screen"), shown.view());
    // The shop is long, and what comes before and after it starts at the top.
    if (wasShopping !== !!document.querySelector(".shop") && !place.replay) {
      scrollTo(0, Math.min(scrollY, Dom.byId("screen").offsetTop));
    }
    document.title = [played().alert, "Poker Run"].filter(Boolean).join(" · ");
    const hash = `#${link(shown)}`;
    if (location.search || location.hash !== hash) {
      history.replaceState(null, "", location.pathname + hash);
    }
  }

  /** @param {Stage} shown */
  function link({ seed, rules }) {
    const { mode, level } = preferences;
    const parts = [
      place.room ? `room=${place.room}` : `mode=${mode}`,
      mode === "bot" && `level=${level}`,
      place.replay && "tab=replay",
      seed !== undefined && `seed=${seed}`,
      rules !== "classic" && (place.replay || !place.room) && `rules=${rules}`,
    ];
    return parts.filter(Boolean).join("&");
  }

  /** Go where the URL says. What it leaves out stays as the browser remembers it. */
  function followLink() {
    const params = new URLSearchParams(`${location.hash.slice(1)}&${location.search.slice(1)}`);
    /** @param {string} name @param {Record<string, string>} choices */
    const oneOf = (name, choices) => {
      const value = params.get(name)?.toLowerCase();
      if (value === undefined || Object.hasOwn(choices, value)) return value;
      Notices.refuse(`The link's ${name} must be ${Object.keys(choices).join(" or ")}.`);
      return undefined;
    };
    const seed = Words.parseSeed(params.get("seed") ?? "") ?? undefined;
    if (params.has("seed") && seed === undefined) Notices.refuse(Words.SEED_RULE);
    // A link with a seed names a whole deal, so that it is the same one for whoever opens it.
    const rules =
      oneOf("rules", Words.RULES) ?? (seed === undefined ? preferences.rules : "classic");
    const level = oneOf("level", Words.LEVELS) ?? preferences.level;
    const mode = linkedMode(params);
    place.room = params.has("room") ? Online.parseCode(params.get("room") ?? "") : null;
    place.replay = params.get("tab") === "replay";
    if (place.replay) Replay.open({ seed, rules });
    if (mode === "online" && seed !== undefined && !place.replay) Online.newRoom.seed = seed;
    const deal = place.replay ? {} : { rules, seed: mode === "online" ? undefined : seed };
    Local.choose({ mode, level, ...deal });
  }

  /** An unknown mode is one of the retired same-device ones. @param {URLSearchParams} params */
  function linkedMode(params) {
    const mode = params.get("mode")?.toLowerCase();
    if (params.has("room")) return "online";
    if (!mode) return params.has("seed") ? "solo" : preferences.mode;
    if (mode.includes("draft")) Online.newRoom.mode = "draft";
    return Object.hasOwn(MODES, mode) ? mode : "online";
  }

  /**
   * @param {number | null} seed
   * @param {(seed: number | null) => unknown} choose gets null only if the seed is `optional`
   * @param {{optional?: boolean, readonly?: boolean}} [options]
   */
  function seedField(seed, choose, { optional, readonly } = {}) {
    const onchange = (/** @type {Event} */ event) => {
      const input = Dom.inputOf(event);
      const typed = Words.parseSeed(input.value);
      if (typed !== null || (optional && !input.value.trim())) return choose(typed);
      input.value = String(seed ?? "");
      return Notices.refuse(Words.SEED_RULE);
    };
    const attributes = { value: seed ?? "", placeholder: "random", inputmode: "numeric", readonly };
    return h(
      "label.field",
      null,
      h("span.label", null, "Seed"),
      h("input.seed", { ...attributes, onchange, enterkeyhint: "done" }),
    );
  }

  /** @param {Stage} shown */
  function topBar({ seed, rules, choose }) {
    const { mode } = preferences;
    const chooseMode = (/** @type {string} */ mode) => {
      place.replay = false;
      Local.choose({ mode });
    };
    const chooseTab = (/** @type {string} */ tab) => {
      if (tab === "replay") Replay.visit(played());
      go({ replay: tab === "replay" });
    };
    const showHelp = () => /** @type {HTMLDialogElement} */ (Dom.byId("help")).showModal();
    return [
      h("h1", null, Cards.suitIcon("S"), "Poker Run"),
      h(
        "div.setup",
        null,
        Dom.choice("Mode", MODES, mode, chooseMode),
        Dom.choice("Rules", Words.RULES, rules, (rules) => choose({ rules })),

        seed !== undefined && seedField(seed, (seed) => choose({ seed: seed ?? undefined })),
      ),
      h(
        "nav",
        null,
        Dom.choice(
          "View",
          { play: "Game", replay: "Replay" },
          place.replay ? "replay" : "play",
          chooseTab,
        ),
        button("?", showHelp, {
          "aria-label": "How to play",
          title: "How to play",
          "aria-keyshortcuts": "?",
        }),
      ),
    ];
  }

  /** A shortcut presses the button that declares it, so keys obey the same rules as the mouse.
   * @param {KeyboardEvent} event */
  function onKey(event) {
    const typing = event.target instanceof Element && event.target.closest("input, textarea");
    // Or the next digits, meant for the cards, would go into the seed.
    if (typing && event.key === "Enter" && typing.matches("#top input")) {
      /** @type {HTMLElement} */ (typing).blur();
    }
    const busy = typing || document.querySelector("dialog[open]");
    if (busy || event.ctrlKey || event.metaKey || event.altKey || !event.key) return;
    const key = event.key.toLowerCase();
    if (event.repeat && !key.startsWith("arrow")) return;
    const selector =
      key === "escape" && !place.replay
        ? ".hand [aria-pressed=true], .small-card[aria-pressed=true]"
        : `[aria-keyshortcuts="${CSS.escape(key)}"]`;
    for (const element of document.querySelectorAll(selector)) {
      event.preventDefault();
      /** @type {HTMLElement} */ (element).click();
    }
  }

  addEventListener("keydown", onKey);
  addEventListener("hashchange", followLink);
  addEventListener("DOMContentLoaded", followLink);

  return { go, refresh, render, seedField };
})();
