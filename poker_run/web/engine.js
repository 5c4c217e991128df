// Poker Run's rules, file formats and checker: a port of the Python engine.
// A classic script. It defines the global PokerRun in a page, and is a CommonJS module in Node.

/**
 * @typedef {{rank: number, suit: string}} Card Ranks run from 2 to 14, the ace.
 * @typedef {{code: string, name: string, base: number, mult: number,
 *   basePerLevel: number, multPerLevel: number}} HandType
 * @typedef {"base" | "mult" | "factor" | "money" | "interest" | "reward"} Gain
 * @typedef {{name: string, price: number, gain: Gain, amount: number, trigger: string,
 *   which: string, ranks: number[], suits: string[], title: string, text: string}} Modifier
 * @typedef {{name: string, handTypes: Record<string, HandType>,
 *   modifiers: Record<string, Modifier>, editPrice: number, mayEndLastRound: boolean}} Ruleset
 * @typedef {string | Ruleset | {rules?: string | Ruleset}} RulesChoice
 * @typedef {{rounds: number, handSize: number, plays: number, discards: number, slots: number,
 *   queueLength: number, targets: number[], orders: number[][], queues: string[][]}} Instance
 * @typedef {{verb: string, ids: number[], word: string}} Move
 * @typedef {{modifier: string, gain: Gain, amount: number}} Effect
 * @typedef {{type: string, cards: number[], faces: string[], scoring: number[], base: number,
 *   mult: number, factor: number, points: number, money: number, effects: Effect[]}} Score
 * @typedef {{base: number, plays: number, interest: number, discards: number,
 *   total: number}} Reward
 * @typedef {{round: number, target: number, points: number,
 *   result: "playing" | "cleared" | "failed", plays: Score[], reward: Reward | null,
 *   bought: string[], sold: string[], moves: string[]}} RoundLog
 * @typedef {{valid: boolean, score: number, cleared?: number, rounds?: number,
 *   finished?: boolean, moves?: number, money?: number, error?: string, move?: number,
 *   rules?: string}} Verdict
 * @typedef {InstanceType<typeof PokerRun.Game>} Game
 */

var PokerRun = (function () {
  "use strict";

  // ---- Cards ----

  const RANK_LETTERS = "23456789TJQKA";
  const SUITS = ["S", "H", "D", "C"];
  const ACE = 14;
  const DECK_SIZE = 52;
  const MAX_PLAY = 5;

  /** @param {number} length */
  const range = (length) => Array.from({ length }, (_, index) => index);
  /** @param {number[]} numbers */
  const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
  /** @param {Card} card */
  const chips = (card) => (card.rank === ACE ? 11 : Math.min(card.rank, 10));
  /** A face such as "KH". @param {Card} card */
  const face = (card) => RANK_LETTERS[card.rank - 2] + card.suit;
  /** @param {number} id @returns {Card} */
  const freshCard = (id) => ({ rank: (id % 13) + 2, suit: SUITS[Math.floor(id / 13)] });

  /** The distinct ranks that occur more than once. @param {number[]} ranks */
  function repeatedRanks(ranks) {
    return ranks.filter((rank, at) => ranks.indexOf(rank) === at && ranks.includes(rank, at + 1));
  }

  /**
   * The hand type's code and the ranks that score, for a play of 1 to 5 cards.
   * @param {Card[]} cards
   * @returns {{type: string, ranks: number[]}}
   */
  function classify(cards) {
    const ranks = cards.map((card) => card.rank);
    const repeated = repeatedRanks(ranks);
    const matched = ranks.filter((rank) => repeated.includes(rank)).length;
    const ofAKind = repeated.length === 1 ? matched : 0;
    const house = repeated.length === 2 && matched === 5;
    const five = cards.length === MAX_PLAY;
    const flush = five && cards.every((card) => card.suit === cards[0].suit);
    const high = Math.max(...ranks);
    const wheel = high === ACE && ranks.every((rank) => rank === ACE || rank <= 5);
    const run = five && matched === 0 && (high - Math.min(...ranks) === 4 || wheel);
    if (ofAKind === 5 && flush) return { type: "F5", ranks };
    if (house && flush) return { type: "HF", ranks };
    if (ofAKind === 5) return { type: "FV", ranks };
    if (run && flush) return { type: "SF", ranks };
    if (ofAKind === 4) return { type: "FK", ranks: repeated };
    if (house) return { type: "FH", ranks };
    if (flush) return { type: "FL", ranks };
    if (run) return { type: "ST", ranks };
    if (ofAKind === 3) return { type: "TK", ranks: repeated };
    if (repeated.length === 2) return { type: "TP", ranks: repeated };
    if (ofAKind === 2) return { type: "PR", ranks: repeated };
    return { type: "HC", ranks: [high] };
  }

  // ---- Rulesets ----

  const START_MONEY = 4;
  const CLEAR_REWARD = 4;
  const INTEREST_STEP = 5;
  const INTEREST_CAP = 5;
  const SAVINGS_CAP = 10;
  const WINDOW = 3;
  const MIN_DECK = 20;
  const MAX_HAND = 10;
  const DISCARDS_PRICE = 8;
  const HANDSIZE_PRICE = 10;
  const REROLL_PRICE = 2;

  /** @type {[string, string, number, number, number, number][]} */
  const HAND_TYPES = [
    ["F5", "Flush Five", 150, 12, 50, 3],
    ["HF", "Flush House", 120, 11, 40, 3],
    ["FV", "Five of a Kind", 100, 10, 35, 3],
    ["SF", "Straight Flush", 80, 8, 40, 3],
    ["FK", "Four of a Kind", 60, 6, 30, 3],
    ["FH", "Full House", 45, 4, 25, 2],
    ["FL", "Flush", 35, 4, 25, 2],
    ["ST", "Straight", 30, 4, 30, 2],
    ["TK", "Three of a Kind", 25, 3, 20, 2],
    ["TP", "Two Pair", 20, 2, 20, 1],
    ["PR", "Pair", 10, 2, 15, 1],
    ["HC", "High Card", 5, 1, 10, 1],
  ];

  /**
   * Name, price, gain, amount, trigger and the cards that count. The generator shuffles this order.
   * @type {[string, number, Gain, number, string, Partial<Modifier>?][]}
   */
  const MODIFIERS = [
    ["rose_tint", 5, "mult", 3, "card", { which: "heart or diamond", suits: ["H", "D"] }],
    ["coal_seam", 5, "mult", 3, "card", { which: "spade or club", suits: ["S", "C"] }],
    ["low_road", 4, "base", 12, "card", { which: "2, 3, 4, 5 or 6", ranks: [2, 3, 4, 5, 6] }],
    ["high_court", 5, "mult", 3, "card", { which: "jack, queen or king", ranks: [11, 12, 13] }],
    ["ace_dividend", 4, "money", 2, "card", { which: "ace", ranks: [ACE] }],
    ["twin_engine", 6, "mult", 4, "repeated_rank"],
    ["short_hand", 7, "factor", 2, "short_play"],
    ["full_spread", 5, "base", 40, "full_play"],
    ["last_call", 7, "factor", 3, "last_play"],
    ["momentum", 6, "mult", 2, "streak"],
    ["collector", 6, "base", 10, "straight"],
    ["thin_deck", 6, "mult", 1, "removed_card"],
    ["mirror", 6, "base", 1, "chip"],
    ["tricolor", 6, "factor", 2, "three_or_more_suits"],
    ["savings", 5, "interest", 5, "round_cleared"],
    ["spare_hands", 4, "reward", 2, "round_cleared"],
    ["odd_job", 5, "mult", 2, "card", { which: "ace, 3, 5, 7 or 9", ranks: [3, 5, 7, 9, ACE] }],
    ["even_split", 5, "base", 15, "card", { which: "2, 4, 6, 8 or 10", ranks: [2, 4, 6, 8, 10] }],
  ];

  /** @type {Record<string, Partial<HandType>>} */
  const BALANCED_HAND_TYPES = {
    FH: { base: 35, basePerLevel: 20 },
    FL: { base: 40, mult: 5, basePerLevel: 30 },
    TK: { base: 30, basePerLevel: 25 },
  };

  /** @type {Record<string, Partial<Modifier>>} */
  const BALANCED_MODIFIERS = {
    ace_dividend: { price: 3, amount: 3 },
    short_hand: { amount: 3 },
    momentum: { price: 5, amount: 3 },
    collector: { price: 5, amount: 20 },
    thin_deck: { amount: 2 },
    tricolor: { price: 7, trigger: "exactly_three_suits" },
    savings: { price: 4, amount: 3 },
    spare_hands: { price: 3, amount: 3 },
  };

  const HAND_CODES = HAND_TYPES.map(([code]) => code);
  const MODIFIER_NAMES = MODIFIERS.map(([name]) => name);

  /** The effect, in words for a player. @param {Omit<Modifier, "title" | "text">} modifier */
  function effectText({ gain, amount, trigger, which }) {
    const what = {
      base: `+${amount} base`,
      mult: `+${amount} mult`,
      factor: `\u00d7${amount} points`,
      money: `$${amount}`,
      interest: `Interest is $1 for each $${amount} held, up to $${SAVINGS_CAP}`,
      reward: `$${amount} for each unused discard when you clear a round`,
    }[gain];
    /** @type {Record<string, string>} */
    const wording = {
      card: `${what} for each scoring ${which}`,
      chip: "The scoring cards' chips count twice",
      repeated_rank: `${what} for each rank that repeats among the scoring cards`,
      short_play: `${what} if you play at most 3 cards`,
      full_play: `${what} if you play 5 cards`,
      last_play: `${what} on the round's last play`,
      streak: `${what} for each play of this hand type in a row just before`,
      straight: `${what} for each Straight or Straight Flush played since you bought this`,
      removed_card: `${what} for each card removed from your deck`,
      three_or_more_suits: `${what} if the scoring cards show at least 3 suits`,
      exactly_three_suits: `${what} if the scoring cards show exactly 3 suits`,
    };
    return wording[trigger] ?? what;
  }

  /** @param {Record<string, Partial<HandType>>} changes @returns {Record<string, HandType>} */
  function handTypeTable(changes) {
    const entries = HAND_TYPES.map(([code, name, base, mult, basePerLevel, multPerLevel]) => {
      const hand = { code, name, base, mult, basePerLevel, multPerLevel, ...changes[code] };
      return [code, Object.freeze(hand)];
    });
    return Object.freeze(Object.fromEntries(entries));
  }

  /** @param {Record<string, Partial<Modifier>>} changes @returns {Record<string, Modifier>} */
  function modifierTable(changes) {
    const anyCard = { which: "", ranks: range(13).map((index) => index + 2), suits: SUITS };
    const entries = MODIFIERS.map(([name, price, gain, amount, trigger, cards]) => {
      const data = { name, price, gain, amount, trigger, ...anyCard, ...cards, ...changes[name] };
      const title = name.replace("_", " ").replace(/\b[a-z]/g, (letter) => letter.toUpperCase());
      return [name, Object.freeze({ ...data, title, text: effectText(data) })];
    });
    return Object.freeze(Object.fromEntries(entries));
  }

  /** @type {Readonly<Record<string, Ruleset>>} */
  const RULESETS = Object.freeze({
    classic: Object.freeze({
      name: "classic",
      handTypes: handTypeTable({}),
      modifiers: modifierTable({}),
      editPrice: 3,
      mayEndLastRound: true,
    }),
    balanced: Object.freeze({
      name: "balanced",
      handTypes: handTypeTable(BALANCED_HAND_TYPES),
      modifiers: modifierTable(BALANCED_MODIFIERS),
      editPrice: 2,
      mayEndLastRound: false,
    }),
  });

  /** @param {RulesChoice} [choice] A name, a ruleset or {rules}. @returns {Ruleset} */
  function getRuleset(choice = "classic") {
    if (typeof choice === "object") {
      return "handTypes" in choice ? choice : getRuleset(choice.rules);
    }
    if (Object.keys(RULESETS).includes(choice)) return RULESETS[choice];
    throw new RangeError(`unknown ruleset ${quote(String(choice))}: choose classic or balanced`);
  }

  // ---- Generator ----

  const MAX_SEED = 4294967295;

  /** An endless stream of unsigned 32-bit numbers. @param {number} state */
  function mulberry32(state) {
    return () => {
      state = (state + 0x6d2b79f5) >>> 0;
      const a = Math.imul(state ^ (state >>> 15), state | 1);
      const b = a ^ (a + Math.imul(a ^ (a >>> 7), a | 61));
      return (b ^ (b >>> 14)) >>> 0;
    };
  }

  /** @template T @param {T[]} items @param {() => number} next */
  function shuffled(items, next) {
    const order = [...items];
    for (let i = order.length - 1; i > 0; i--) {
      const j = Math.floor((next() * (i + 1)) / 2 ** 32);
      [order[i], order[j]] = [order[j], order[i]];
    }
    return order;
  }

  /** The standard eight-round deal. @param {number} seed @returns {Instance} */
  function generate(seed) {
    if (!Number.isInteger(seed) || seed < 0 || seed > MAX_SEED) {
      throw new RangeError(`a seed is a whole number from 0 to ${MAX_SEED}, not ${seed}`);
    }
    const sizes = { rounds: 8, handSize: 8, plays: 4, discards: 3, slots: 5, queueLength: 12 };
    const next = mulberry32(seed);
    const orders = range(sizes.rounds).map(() => shuffled(range(DECK_SIZE), next));
    const queues = range(sizes.rounds - 1).map(() =>
      shuffled(MODIFIER_NAMES, next).slice(0, sizes.queueLength),
    );
    return { ...sizes, targets: range(sizes.rounds).map((index) => 300 << index), orders, queues };
  }

  // ---- Files ----

  const MAX_FILE_SIZE = 1 << 20;
  const NUMBER = /^(0|[1-9][0-9]{0,8})$/;
  const SHOWN_LENGTH = 30;
  /** @type {[string, number, number][]} */
  const HEADER = [
    ["rounds", 1, 20],
    ["hand size", 1, 10],
    ["plays", 1, 10],
    ["discards", 0, 10],
    ["modifier slots", 0, 18],
    ["queue length", 1, 18],
  ];

  /** A file does not follow its format. The message names the line and the cause. */
  class FormatError extends Error {
    name = "FormatError";
  }

  /** @param {string} line @returns {string[]} */
  const tokenize = (line) => line.match(/[^ \t\r]+/g) ?? [];

  /** A token for a message: short, and in printable ASCII. @param {string} token */
  function quote(token) {
    const letters = [...token];
    const shown = letters.slice(0, SHOWN_LENGTH).join("");
    return JSON.stringify(shown === token ? token : `${shown}...`).replace(
      /[^ -~]/g,
      (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`,
    );
  }

  class Line {
    /** @param {number} number @param {string[]} tokens */
    constructor(number, tokens) {
      this.number = number;
      this.tokens = tokens;
    }

    /** @param {string} cause */
    error(cause) {
      return new FormatError(`line ${this.number}: ${cause}`);
    }

    /** @param {number} length @param {string} what */
    requireLength(length, what) {
      const found = this.tokens.length;
      if (found !== length) throw this.error(`${what}: expected ${length}, found ${found}`);
    }

    /** @param {number} length @param {string} what */
    numbers(length, what) {
      const bad = this.tokens.find((token) => !NUMBER.test(token));
      if (bad) throw this.error(`${quote(bad)} is not a number (1 to 9 digits, no leading 0)`);
      this.requireLength(length, what);
      return this.tokens.map(Number);
    }

    requireDistinct() {
      const repeat = this.tokens.find((token, at) => this.tokens.indexOf(token) < at);
      if (repeat) throw this.error(`${quote(repeat)} appears twice`);
    }
  }

  /** The text of a file in UTF-8, or in UTF-16 with a byte-order mark. @param {Uint8Array} bytes */
  function decode(bytes) {
    const mark = (bytes[0] << 8) | bytes[1];
    const encoding = mark === 0xfffe ? "utf-16le" : mark === 0xfeff ? "utf-16be" : "utf-8";
    return new TextDecoder(encoding).decode(bytes);
  }

  /** @param {string | Uint8Array} source */
  function readLines(source) {
    if (source.length > MAX_FILE_SIZE) throw new FormatError("the file is larger than 1 MiB");
    const text = typeof source === "string" ? source.replace(/^\ufeff/, "") : decode(source);
    const rows = text.split("\n").map((row, index) => new Line(index + 1, tokenize(row)));
    const lines = rows.filter((line) => line.tokens.length > 0);
    if (lines.length === 0) throw new FormatError("the file is empty");
    if (text.includes("\r") && !text.includes("\n") && lines[0].tokens.length > 1) {
      throw new FormatError("lines must end in LF or CRLF, not in CR alone");
    }
    return lines;
  }

  /**
   * Read an input file, or throw FormatError.
   * @param {string | Uint8Array} source
   * @returns {Instance}
   */
  function parseInstance(source) {
    const [header, ...body] = readLines(source);
    const sizes = header.numbers(HEADER.length, "numbers in the header");
    HEADER.forEach(([name, low, high], at) => {
      if (sizes[at] < low || sizes[at] > high) {
        throw header.error(`${name} must be ${low} to ${high}, not ${sizes[at]}`);
      }
    });
    const [rounds, handSize, plays, discards, slots, queueLength] = sizes;
    if (body.length !== 2 * rounds) {
      throw header.error(`lines after the header: expected ${2 * rounds}, found ${body.length}`);
    }
    const targets = body[0].numbers(rounds, "targets");
    const orders = body.slice(1, rounds + 1).map(readDrawOrder);
    const queues = body.slice(rounds + 1).map((line) => readQueue(line, queueLength));
    return { rounds, handSize, plays, discards, slots, queueLength, targets, orders, queues };
  }

  /** @param {Line} line */
  function readDrawOrder(line) {
    const order = line.numbers(DECK_SIZE, "cards in a draw order");
    const highest = Math.max(...order);
    if (highest >= DECK_SIZE) throw line.error(`card ids run from 0 to 51, not to ${highest}`);
    line.requireDistinct();
    return order;
  }

  /** @param {Line} line @param {number} length */
  function readQueue(line, length) {
    const unknown = line.tokens.find((name) => !MODIFIER_NAMES.includes(name));
    if (unknown) throw line.error(`${quote(unknown)} is not a modifier`);
    line.requireLength(length, "modifiers in a shop queue");
    line.requireDistinct();
    return line.tokens;
  }

  /** @param {Instance} inst */
  function formatInstance(inst) {
    const { rounds, handSize, plays, discards, slots, queueLength } = inst;
    const header = [rounds, handSize, plays, discards, slots, queueLength];
    const rows = [header, inst.targets, ...inst.orders, ...inst.queues];
    return rows.map((row) => `${row.join(" ")}\n`).join("");
  }

  /**
   * Split a move list into its moves, or throw FormatError. The moves are not judged here.
   * @param {string | Uint8Array} source
   */
  function parseMoves(source) {
    const [header, ...body] = readLines(source);
    const [count] = header.numbers(1, "numbers on the first line (the move count)");
    if (body.length !== count) throw header.error(`moves: expected ${count}, found ${body.length}`);
    return body.map((line) => line.tokens.join(" "));
  }

  /** @param {string[]} moves */
  const formatMoves = (moves) => [moves.length, ...moves].map((line) => `${line}\n`).join("");

  // ---- Moves ----

  const ROUND_VERBS = ["play", "discard", "end"];
  const EDIT_VERBS = ["remove", "paint", "promote"];
  /** @type {Map<string, string[]>} */
  const ARGUMENTS = new Map([
    ["end", []],
    ["buy", ["NAME"]],
    ["sell", ["NAME"]],
    ["level", ["CODE"]],
    ["remove", ["ID"]],
    ["paint", ["ID", "SUIT"]],
    ["promote", ["ID"]],
    ["discards", []],
    ["handsize", []],
    ["reroll", []],
    ["next", []],
  ]);
  /** @type {Record<string, [string[], string]>} */
  const WORDS = {
    NAME: [MODIFIER_NAMES, "a modifier"],
    CODE: [HAND_CODES, "a hand type"],
    SUIT: [SUITS, "a suit (S, H, D or C)"],
  };

  /** A move was refused and nothing changed. The message says why. */
  class IllegalMove extends Error {
    name = "IllegalMove";
  }

  /** Read one move, or throw IllegalMove if it is malformed. @param {string} text */
  function parseMove(text) {
    const [verb = "", ...tokens] = tokenize(text);
    /** @type {Move} */
    const move = { verb, ids: [], word: "" };
    argumentKinds(verb, tokens.length).forEach((kind, at) => {
      const token = tokens[at];
      if (kind === "ID") {
        if (!NUMBER.test(token)) throw new IllegalMove(`${quote(token)} is not a card id`);
        move.ids.push(Number(token));
      } else {
        const [choices, what] = WORDS[kind];
        if (!choices.includes(token)) throw new IllegalMove(`${quote(token)} is not ${what}`);
        move.word = token;
      }
    });
    return move;
  }

  /** @param {string} verb @param {number} count @returns {string[]} */
  function argumentKinds(verb, count) {
    if (verb === "play" || verb === "discard") {
      if (count >= 1 && count <= MAX_PLAY) return Array(count).fill("ID");
      throw new IllegalMove(`${verb} takes 1 to 5 cards, not ${count}`);
    }
    const kinds = ARGUMENTS.get(verb);
    if (!kinds) throw new IllegalMove(`${quote(verb)} is not a move`);
    if (count === kinds.length) return kinds;
    throw new IllegalMove(`write this move as: ${[verb, ...kinds].join(" ")}`);
  }

  // ---- One player's run ----

  const STRAIGHTS = ["ST", "SF"];

  /** @template T @param {T} value @returns {T} */
  const clone = (value) => JSON.parse(JSON.stringify(value));

  /** A run of a deal. Read its properties freely; change it only through apply. */
  class Game {
    /** @param {Instance} inst @param {RulesChoice} [rules] */
    constructor(inst, rules) {
      this.inst = inst;
      this.rules = getRuleset(rules);
      /** @type {"round" | "shop" | "over"} */
      this.phase = "round";
      this.money = START_MONEY;
      /** The present face of each card that has not been removed, by id. */
      this.deck = new Map(range(DECK_SIZE).map((id) => [id, freshCard(id)]));
      /** @type {string[]} */
      this.modifiers = [];
      /** @type {Record<string, number>} */
      this.levels = Object.fromEntries(HAND_CODES.map((code) => [code, 1]));
      /** @type {{streakType: string | null, streak: number, collected: number}} */
      this.counters = { streakType: null, streak: 0, collected: 0 };
      this.handSize = inst.handSize;
      this.discards = inst.discards;
      this.playsLeft = 0;
      this.discardsLeft = 0;
      this.rerolls = 0;
      /** @type {number[]} */
      this.hand = [];
      /** @type {number[]} */
      this.pile = [];
      /** One entry for each round begun, with the shop after it. @type {RoundLog[]} */
      this.history = [];
      this.#startRound();
    }

    /** The round in play or just played, from 1. */
    get round() {
      return this.history.length;
    }

    get target() {
      return this.#log.target;
    }

    get roundPoints() {
      return this.#log.points;
    }

    get total() {
      return sum(this.history.map((log) => log.points));
    }

    get cleared() {
      return this.history.filter((log) => log.result === "cleared").length;
    }

    get finished() {
      return this.phase === "over";
    }

    get moves() {
      return this.history.flatMap((log) => log.moves);
    }

    get #log() {
      return this.history[this.history.length - 1];
    }

    /** The present face of a card of the deck. @param {number} id */
    card(id) {
      const card = this.deck.get(id);
      if (!card) throw new IllegalMove(`card ${id} is not in your deck`);
      return card;
    }

    /** The shop's offers, with null for a slot bought from. Empty outside the shop. */
    window() {
      if (this.phase !== "shop") return [];
      const start = WINDOW * this.rerolls;
      const offers = this.inst.queues[this.round - 1].slice(start, start + WINDOW);
      return offers.map((name) => (this.#log.bought.includes(name) ? null : name));
    }

    /** A hand type's base and mult at its present level. @param {string} code */
    handValue(code) {
      const hand = this.rules.handTypes[code];
      const raises = this.levels[code] - 1;
      return {
        base: hand.base + raises * hand.basePerLevel,
        mult: hand.mult + raises * hand.multPerLevel,
      };
    }

    /**
     * Score 1 to 5 cards of the deck, wherever they are, as if they were played now.
     * @param {number[]} ids
     * @returns {Score}
     */
    score(ids) {
      const cards = ids.map((id) => this.card(id));
      const { type, ranks } = classify(cards);
      const scoring = ids.filter((_, at) => ranks.includes(cards[at].rank));
      const scoringCards = scoring.map((id) => this.card(id));
      let { base, mult } = this.handValue(type);
      let factor = 1;
      let money = 0;
      base += sum(scoringCards.map(chips));
      const effects = this.#effects(type, scoringCards, ids.length);
      for (const { gain, amount } of effects) {
        if (gain === "base") base += amount;
        if (gain === "mult") mult += amount;
        if (gain === "factor") factor *= amount;
        if (gain === "money") money += amount;
      }
      const points = base * mult * factor;
      const faces = cards.map(face);
      return { type, cards: [...ids], faces, scoring, base, mult, factor, points, money, effects };
    }

    /** What playing these cards would score, or throw IllegalMove. @param {number[]} ids */
    preview(ids) {
      return this.score(this.#legal(`play ${ids.join(" ")}`).ids);
    }

    /** What a well-formed move costs now, legal or not. A sale is negative. @param {string} move */
    price(move) {
      return this.#price(parseMove(move));
    }

    /** The reason that apply would refuse this move, or null. @param {string} move */
    whyIllegal(move) {
      try {
        this.#legal(move);
        return null;
      } catch (error) {
        if (error instanceof IllegalMove) return error.message;
        throw error;
      }
    }

    /**
     * Make a move, or throw IllegalMove and change nothing. A play returns its score.
     * @param {string} move
     */
    apply(move) {
      const legal = this.#legal(move);
      this.#log.moves.push(tokenize(move).join(" "));
      if (ROUND_VERBS.includes(legal.verb)) return this.#applyInRound(legal);
      this.#applyInShop(legal);
      return null;
    }

    /** An independent game in the same state. */
    copy() {
      const twin = new Game(this.inst, this.rules);
      for (const move of this.moves) twin.apply(move);
      return twin;
    }

    /** The whole state as plain JSON values, equal to the Python engine's. */
    snapshot() {
      const { streakType, streak, collected } = this.counters;
      return clone({
        rules: this.rules.name,
        phase: this.phase,
        round: this.round,
        total: this.total,
        cleared: this.cleared,
        money: this.money,
        plays_left: this.playsLeft,
        discards_left: this.discardsLeft,
        hand_size: this.handSize,
        discards: this.discards,
        hand: this.hand,
        pile: this.pile,
        deck: range(DECK_SIZE).map((id) => (this.deck.has(id) ? face(this.card(id)) : null)),
        modifiers: this.modifiers,
        levels: this.levels,
        counters: { streak_type: streakType, streak, collected },
        rerolls: this.rerolls,
        window: this.window(),
        history: this.history,
      });
    }

    /** @param {string} type @param {Card[]} scoring @param {number} played @returns {Effect[]} */
    #effects(type, scoring, played) {
      const effects = this.modifiers.map((name) => {
        const modifier = this.rules.modifiers[name];
        const amount = modifier.amount * Number(this.#times(modifier, type, scoring, played));
        return { modifier: name, gain: modifier.gain, amount };
      });
      return effects.filter((effect) => effect.amount > 0);
    }

    /**
     * How many times this play meets the modifier's trigger.
     * @param {Modifier} modifier
     * @param {string} type @param {Card[]} scoring @param {number} played
     */
    #times({ trigger, ranks, suits }, type, scoring, played) {
      switch (trigger) {
        case "card":
          return scoring.filter((c) => ranks.includes(c.rank) && suits.includes(c.suit)).length;
        case "chip":
          return sum(scoring.map(chips));
        case "repeated_rank":
          return repeatedRanks(scoring.map((card) => card.rank)).length;
        case "short_play":
          return played <= 3;
        case "full_play":
          return played === MAX_PLAY;
        case "last_play":
          return this.phase === "round" && this.playsLeft === 1;
        case "streak":
          return type === this.counters.streakType ? this.counters.streak : 0;
        case "straight":
          return this.counters.collected + Number(STRAIGHTS.includes(type));
        case "removed_card":
          return DECK_SIZE - this.deck.size;
        case "three_or_more_suits":
          return new Set(scoring.map((card) => card.suit)).size >= 3;
        case "exactly_three_suits":
          return new Set(scoring.map((card) => card.suit)).size === 3;
        default:
          return 0;
      }
    }

    /** @param {string} name */
    #owns(name) {
      return this.modifiers.includes(name);
    }

    /** @param {string} text */
    #legal(text) {
      const move = parseMove(text);
      if (this.finished) throw new IllegalMove("the run is over");
      const inRound = this.phase === "round";
      const reason = inRound ? this.#roundObjection(move) : this.#shopObjection(move);
      if (reason) throw new IllegalMove(reason);
      const price = this.#price(move);
      if (price <= this.money) return move;
      throw new IllegalMove(`that costs $${price} and you have $${this.money}`);
    }

    /** @param {Move} move */
    #roundObjection({ verb, ids }) {
      if (!ROUND_VERBS.includes(verb)) return `${verb} is a shop move, and the round is not over`;
      for (const id of ids) {
        if (!this.hand.includes(id)) return `card ${id} is not in your hand`;
        if (ids.indexOf(id) !== ids.lastIndexOf(id)) return `card ${id} is named twice`;
      }
      if (verb === "discard" && this.discardsLeft === 0) return "you have no discards left";
      if (verb === "end" && this.round === this.inst.rounds && !this.rules.mayEndLastRound) {
        return `the last round cannot be ended early under ${this.rules.name} rules`;
      }
      if (verb === "end" && this.roundPoints < this.target) {
        return `you have ${this.roundPoints} of the ${this.target} points needed to end`;
      }
      return null;
    }

    /** @param {Move} move */
    #shopObjection({ verb, ids: [id], word: name }) {
      if (ROUND_VERBS.includes(verb)) return `${verb} is a round move, and you are in the shop`;
      if (EDIT_VERBS.includes(verb) && !this.deck.has(id)) return `card ${id} is not in your deck`;
      if (verb === "buy") {
        if (this.#owns(name)) return `you already own ${name}`;
        if (!this.window().includes(name)) return `${name} is not on offer`;
        if (this.modifiers.length >= this.inst.slots) return "you have no free modifier slot";
      }
      if (verb === "sell" && !this.#owns(name)) return `you do not own ${name}`;
      if (verb === "remove" && this.deck.size <= MIN_DECK) {
        return `your deck cannot go below ${MIN_DECK} cards`;
      }
      if (verb === "promote" && this.card(id).rank === ACE) return "an ace cannot be promoted";
      if (verb === "handsize" && this.handSize >= MAX_HAND) {
        return `your hand cannot go above ${MAX_HAND} cards`;
      }
      if (verb === "reroll" && WINDOW * (this.rerolls + 1) >= this.inst.queueLength) {
        return "this shop has no more offers";
      }
      return null;
    }

    /** @param {Move} move */
    #price({ verb, word }) {
      if (verb === "buy") return this.rules.modifiers[word].price;
      if (verb === "sell") return -Math.floor(this.rules.modifiers[word].price / 2);
      if (verb === "level") return 2 + 2 * this.levels[word];
      if (verb === "discards") return DISCARDS_PRICE * (this.discards - this.inst.discards + 1);
      if (verb === "handsize") return HANDSIZE_PRICE * (this.handSize - this.inst.handSize + 1);
      if (verb === "reroll") return REROLL_PRICE + this.rerolls;
      return EDIT_VERBS.includes(verb) ? this.rules.editPrice : 0;
    }

    /** @param {Move} move */
    #applyInRound({ verb, ids }) {
      const score = verb === "play" ? this.score(ids) : null;
      if (score) {
        this.#log.points += score.points;
        this.#log.plays.push(score);
        this.#count(score.type);
        this.money += score.money;
        this.playsLeft -= 1;
      }
      if (verb === "discard") this.discardsLeft -= 1;
      this.hand = this.hand.filter((id) => !ids.includes(id));
      this.#refill();
      if (verb === "end" || this.playsLeft === 0 || this.hand.length === 0) this.#stopRound();
      return score;
    }

    /** @param {string} type */
    #count(type) {
      const counters = this.counters;
      if (this.#owns("momentum")) {
        counters.streak = type === counters.streakType ? counters.streak + 1 : 1;
        counters.streakType = type;
      }
      if (this.#owns("collector") && STRAIGHTS.includes(type)) counters.collected += 1;
    }

    /** @param {Move} move */
    #applyInShop(move) {
      const { verb, word } = move;
      const [id] = move.ids;
      this.money -= this.#price(move);
      if (verb === "buy") this.#buy(word);
      if (verb === "sell") this.#sell(word);
      if (verb === "level") this.levels[word] += 1;
      if (verb === "remove") this.deck.delete(id);
      if (verb === "paint") this.deck.set(id, { ...this.card(id), suit: word });
      if (verb === "promote") this.deck.set(id, { ...this.card(id), rank: this.card(id).rank + 1 });
      if (verb === "discards") this.discards += 1;
      if (verb === "handsize") this.handSize += 1;
      if (verb === "reroll") this.rerolls += 1;
      if (verb === "next") this.#startRound();
    }

    /** @param {string} name */
    #buy(name) {
      this.modifiers.push(name);
      this.#log.bought.push(name);
    }

    /** @param {string} name */
    #sell(name) {
      this.modifiers = this.modifiers.filter((owned) => owned !== name);
      this.#log.sold.push(name);
      if (name === "momentum") this.counters = { ...this.counters, streakType: null, streak: 0 };
      if (name === "collector") this.counters.collected = 0;
    }

    #startRound() {
      const index = this.history.length;
      this.history.push({
        round: index + 1,
        target: this.inst.targets[index],
        points: 0,
        result: "playing",
        plays: [],
        reward: null,
        bought: [],
        sold: [],
        moves: [],
      });
      this.phase = "round";
      this.playsLeft = this.inst.plays;
      this.discardsLeft = this.discards;
      this.rerolls = 0;
      this.pile = this.inst.orders[index].filter((id) => this.deck.has(id));
      this.#refill();
    }

    #refill() {
      this.hand.push(...this.pile.splice(0, this.handSize - this.hand.length));
    }

    #stopRound() {
      this.hand = [];
      this.pile = [];
      if (this.roundPoints < this.target) {
        this.#log.result = "failed";
        this.phase = "over";
        return;
      }
      this.#log.result = "cleared";
      this.#log.reward = this.#reward();
      this.money += this.#log.reward.total;
      this.phase = this.round === this.inst.rounds ? "over" : "shop";
    }

    /** @returns {Reward} */
    #reward() {
      const { savings, spare_hands: spareHands } = this.rules.modifiers;
      const interest = this.#owns("savings")
        ? Math.min(SAVINGS_CAP, Math.floor(this.money / savings.amount))
        : Math.min(INTEREST_CAP, Math.floor(this.money / INTEREST_STEP));
      const discards = this.#owns("spare_hands") ? this.discardsLeft * spareHands.amount : 0;
      const parts = { base: CLEAR_REWARD, plays: this.playsLeft, interest, discards };
      return { ...parts, total: sum(Object.values(parts)) };
    }
  }

  // ---- Checker ----

  /**
   * The verdict, with its outcome: 0 valid, 1 illegal move, 2 unparsable moves, 3 bad input.
   * @param {Instance | string | Uint8Array} inst A deal, or the contents of its file.
   * @param {string[] | string | Uint8Array} moves The moves, or the contents of their file.
   * @param {RulesChoice} [rules]
   * @returns {{outcome: number, verdict: Verdict}}
   */
  function judge(inst, moves, rules) {
    const ruleset = getRuleset(rules);
    const label = ruleset === RULESETS.classic ? {} : { rules: ruleset.name };
    /** @type {Game | undefined} */
    let game;
    try {
      const isDeal = typeof inst === "object" && "orders" in inst;
      game = new Game(isDeal ? inst : parseInstance(inst), ruleset);
      const listed = Array.isArray(moves) ? formatMoves(moves) : moves;
      for (const move of parseMoves(listed)) game.apply(move);
    } catch (error) {
      if (!(error instanceof FormatError || error instanceof IllegalMove)) throw error;
      const rejection = { valid: false, score: 0, error: error.message };
      if (game && error instanceof IllegalMove) {
        return { outcome: 1, verdict: { ...rejection, move: game.moves.length + 1, ...label } };
      }
      return { outcome: game ? 2 : 3, verdict: { ...rejection, ...label } };
    }
    const { total: score, cleared, finished, money } = game;
    const run = { score, cleared, rounds: game.inst.rounds, finished, moves: game.moves.length };
    return { outcome: 0, verdict: { valid: true, ...run, money, ...label } };
  }

  /**
   * The contest's JSON verdict on a move list.
   * @param {Instance | string | Uint8Array} inst
   * @param {string[] | string | Uint8Array} moves
   * @param {RulesChoice} [rules]
   */
  const check = (inst, moves, rules) => judge(inst, moves, rules).verdict;

  return {
    ...{ HAND_CODES, MAX_FILE_SIZE, MAX_PLAY, MAX_SEED, MODIFIER_NAMES, RULESETS, SUITS },
    ...{ FormatError, Game, IllegalMove },
    ...{ check, chips, classify, decode, face, generate, getRuleset, judge },
    ...{ formatInstance, formatMoves, parseInstance, parseMove, parseMoves },
  };
})();

// @ts-ignore: `module` exists only in Node, and naming its `exports` plainly would make
// TypeScript read this file as a module instead of a script with a global.
if (typeof module === "object") Object.assign(module, { exports: PokerRun });
