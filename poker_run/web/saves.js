// What the browser remembers. An entry that cannot be read is reported, and never written over.
"use strict";

/**
 * @typedef {{mode: string, seed: number, rules: string, level: string}} Setup
 * @typedef {{mode: string, rules: string, level: string, soloSeed: number, botSeed: number,
 *   sort: string, sound: boolean}} Preferences
 * @typedef {{setup: Setup, game: Game | null, savedAt: number}} SavedGame
 */

const Saves = (() => {
  const { h, button } = Dom;
  const VERSION = 1;
  const GAMES_KEPT = 100;
  const PREFERENCES_KEY = "poker-run:preferences";
  const GAME_KEY =
    /^poker-run:game:(solo|bot):(classic|balanced):(\d{1,10})(?::(easy|normal|hard))?$/;
  const randomSeed = () => crypto.getRandomValues(new Uint32Array(1))[0] % 1_000_000;

  /** @param {Setup} setup */
  function gameKey({ mode, rules, seed, level }) {
    return `poker-run:game:${mode}:${rules}:${seed}${mode === "bot" ? `:${level}` : ""}`;
  }

  /**
   * @template T
   * @param {string} key
   * @param {(entry: any) => T} interpret throws if the entry makes no sense
   * @returns {{value?: T, problem?: string, text?: string}} nothing at all if there is no entry
   */
  function read(key, interpret) {
    let text;
    try {
      text = localStorage.getItem(key);
    } catch {
      return {}; // Storage is switched off, which the first write will report.
    }
    if (text === null) return {};
    try {
      const entry = JSON.parse(text);
      if (entry?.version > VERSION) return { text, problem: "is from a newer version of the game" };
      if (entry?.version !== VERSION) throw new Error("it has no version");
      return { value: interpret(entry) };
    } catch (error) {
      return { text, problem: `is damaged (${Words.cause(error)})` };
    }
  }

  /**
   * Read an entry, with a banner for as long as it is unreadable.
   * @template T
   * @param {string} key
   * @param {string} what
   * @param {(entry: any) => T} interpret
   * @param {() => void} saveAfresh
   */
  function open(key, what, interpret, saveAfresh) {
    const { value, problem, text = "" } = read(key, interpret);
    const topic = key === PREFERENCES_KEY ? "settings" : "game";
    const discard = () => {
      localStorage.removeItem(key);
      Notices.banner(topic, null);
      saveAfresh();
    };
    const report = [
      h("span", null, `${what} ${problem}. It is kept as it is, and nothing is saved over it.`),
      button("Download it", () => Dom.download("poker-run-save.json", text)),
      button("Discard it", discard),
    ];
    Notices.banner(topic, problem ? report : null);
    return value;
  }

  /**
   * @param {string} key
   * @param {object} entry
   */
  function write(key, entry) {
    try {
      localStorage.setItem(key, JSON.stringify({ version: VERSION, ...entry }));
      Notices.banner("storage", null);
    } catch {
      Notices.banner(
        "storage",
        "This browser's storage is full or off, so a reload loses the game.",
      );
    }
  }

  /** @param {Setup} setup */
  const gameReader = (setup) => (/** @type {any} */ entry) => {
    if (!Array.isArray(entry.moves)) throw new Error("it has no move list");
    const game = new PokerRun.Game(PokerRun.generate(setup.seed), setup.rules);
    for (const [index, move] of entry.moves.entries()) {
      const reason = typeof move === "string" ? game.whyIllegal(move) : "not text";
      if (reason) throw new Error(`move ${index + 1}: ${reason}`);
      game.apply(move);
    }
    return { game, savedAt: Number(entry.savedAt) || 0 };
  };

  /**
   * @param {Setup} setup
   * @param {() => void} saveAfresh called when the player discards an unreadable save
   */
  function loadGame(setup, saveAfresh) {
    const mode = setup.mode === "bot" ? "vs Bot" : "Solo";
    const what = `The save of your ${mode} game on seed ${setup.seed}`;
    return open(gameKey(setup), what, gameReader(setup), saveAfresh)?.game;
  }

  /**
   * @param {Setup} setup
   * @param {Game} game
   */
  function saveGame(setup, game) {
    const { value, problem } = read(gameKey(setup), gameReader(setup));
    if (problem) return;
    write(gameKey(setup), { moves: game.moves, savedAt: Date.now() });
    if (value) return;
    for (const old of games().slice(GAMES_KEPT)) {
      if (old.game) localStorage.removeItem(gameKey(old.setup));
    }
  }

  /** @returns {SavedGame[]} the newest first; an unreadable one has no `game` */
  function games() {
    /** @type {string[]} */
    let keys;
    try {
      keys = Object.keys(localStorage);
    } catch {
      return [];
    }
    const saved = keys.flatMap((key) => {
      const [, mode, rules, seed, level = "normal"] = GAME_KEY.exec(key) ?? [];
      if (!mode || Words.parseSeed(seed) === null) return [];
      const setup = { mode, rules, seed: Number(seed), level };
      return [{ setup, game: null, savedAt: 0, ...read(key, gameReader(setup)).value }];
    });
    return saved.sort((a, b) => b.savedAt - a.savedAt);
  }

  /** @param {any} entry @returns {Preferences} */
  function readPreferences({ mode, rules, level, soloSeed, botSeed, sort, sound }) {
    const checks = {
      mode: ["solo", "bot", "online"].includes(mode),
      rules: Object.keys(Words.RULES).includes(rules),
      level: Object.keys(Words.LEVELS).includes(level),
      seed: [soloSeed, botSeed].every(
        (seed) => typeof seed === "number" && Words.parseSeed(String(seed)) !== null,
      ),
      sort: ["rank", "suit", "dealt"].includes(sort),
      sound: typeof sound === "boolean",
    };
    const bad = Object.entries(checks).find(([, fine]) => !fine);
    if (bad) throw new Error(`its ${bad[0]} is not valid`);
    return { mode, rules, level, soloSeed, botSeed, sort, sound };
  }

  /** @param {Partial<Preferences>} changes */
  function prefer(changes) {
    Object.assign(preferences, changes);
    if (!read(PREFERENCES_KEY, readPreferences).problem) write(PREFERENCES_KEY, preferences);
  }

  /** @type {Preferences} */
  const preferences = {
    ...{ mode: "solo", rules: "classic", level: "normal", sort: "rank", sound: true },
    ...{ soloSeed: randomSeed(), botSeed: randomSeed() },
    ...open(PREFERENCES_KEY, "The save of your settings", readPreferences, () => prefer({})),
  };

  return { preferences, prefer, gameKey, loadGame, saveGame, games, randomSeed };
})();
