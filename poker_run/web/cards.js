// Drawing playing cards and modifiers.
"use strict";

const Cards = (() => {
  const { h } = Dom;
  /** @type {Record<string, string>} */
  const SUIT_NAMES = { S: "spades", H: "hearts", D: "diamonds", C: "clubs" };
  const COURT_NAMES = ["jack", "queen", "king", "ace"];
  /** For ranks 2 to 10: the heights of the pips in each side column, and in the middle one. */
  const PIPS = [
    [[], [30, 110]],
    [[], [30, 70, 110]],
    [[30, 110], []],
    [[30, 110], [70]],
    [[30, 70, 110], []],
    [[30, 70, 110], [50]],
    [
      [30, 70, 110],
      [50, 90],
    ],
    [[30, 57, 83, 110], [70]],
    [
      [30, 57, 83, 110],
      [43, 97],
    ],
  ];
  const HALF_TURN = "rotate(180 50 70)";
  /** @type {Record<Gain, string>} */
  const GAINS = { base: "base", mult: "mult", factor: "×", money: "$", interest: "$", reward: "$" };

  /** @param {Card} card */
  const index = ({ rank }) => (rank > 10 ? "JQKA"[rank - 11] : String(rank));

  /** @param {Card} card */
  const name = ({ rank, suit }) => `${COURT_NAMES[rank - 11] ?? rank} of ${SUIT_NAMES[suit]}`;

  /** @param {string} suit @param {number} x @param {number} y @param {number} size */
  function pip(suit, x, y, size) {
    const box = { x: x - size / 2, y: y - size / 2, width: size, height: size };
    const transform = y > 70 ? `rotate(180 ${x} ${y})` : null;
    return h("use", { href: `#suit-${suit}`, ...box, transform });
  }

  /** @param {Card} card */
  function centre({ rank, suit }) {
    if (rank === 14) return pip(suit, 50, 70, 48);
    if (rank > 10) {
      const href = `#court-${rank}`;
      const frame = h("rect.frame", { x: 24, y: 18, width: 52, height: 104, rx: 3 });
      return [frame, h("use", { href }), h("use", { href, transform: HALF_TURN })];
    }
    const [sides, middle] = PIPS[rank - 2];
    return [
      sides.map((y) => [pip(suit, 35, y, 18), pip(suit, 65, y, 18)]),
      middle.map((y) => pip(suit, 50, y, 18)),
    ];
  }

  /** @param {Card} card */
  function face(card) {
    const corner = () => [
      h("text", { x: 13, y: 23, class: card.rank === 10 && "ten" }, index(card)),
      pip(card.suit, 13, 35, 14),
    ];
    return h(
      "svg.face",
      { viewBox: "0 0 100 140", class: `suit-${card.suit}`, "aria-hidden": true },
      h("g", null, corner()),
      h("g", { transform: HALF_TURN }, corner()),
      centre(card),
    );
  }

  /** @param {string} suit */
  function suitIcon(suit) {
    return h("svg.suit", { viewBox: "0 0 20 20", "aria-hidden": true }, pip(suit, 10, 10, 20));
  }

  /**
   * A card reduced to its corner; with an `onclick` among the attributes it is a button.
   * @param {Card} card
   * @param {Record<string, unknown>} [attributes]
   */
  function small(card, attributes = {}) {
    const [tag, role] = attributes.onclick ? ["button", null] : ["span", "img"];
    const named = { role, "aria-label": name(card), ...attributes };
    return h(`${tag}.small-card.suit-${card.suit}`, named, index(card), suitIcon(card.suit));
  }

  /** @param {Effect} effect */
  function effectText({ gain, amount }) {
    return gain === "base" || gain === "mult" ? `+${amount} ${gain}` : `${GAINS[gain]}${amount}`;
  }

  /**
   * @param {Modifier} modifier
   * @param {Child} footer
   * @param {string} [state] a class
   */
  function modifier({ name, title, text, gain }, footer, state) {
    return h(
      `div.modifier.gives-${gain}`,
      { key: name, class: state, role: "group", "aria-label": title },
      h("div.heading", null, h("b", null, title), h("span.gain", null, GAINS[gain])),
      h("p", null, text),
      footer,
    );
  }

  return { SUIT_NAMES, name, face, small, suitIcon, modifier, effectText };
})();
