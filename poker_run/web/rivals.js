// The other players beside your own game: who leads, and each round as far as it is revealed.
"use strict";

/**
 * @typedef {{round: number, points: number, result: string, bought: string[], sold: string[],
 *   plays: {type: string, points: number}[], moves?: string[]}} SeenRound
 * @typedef {{name: string, colour: number, you: boolean, rounds: SeenRound[], note?: Child,
 *   moving?: boolean, ahead?: boolean}} Rival `ahead` if some of their rounds are still hidden
 */

const Rivals = (() => {
  const { h } = Dom;

  /** @param {SeenRound[]} rounds */
  const total = (rounds) => rounds.reduce((sum, round) => sum + round.points, 0);

  /** @param {{name: string, colour: number}} player */
  const tag = ({ name, colour }) => h("bdi.player", { class: `colour-${colour}` }, name);

  /** @param {Rival[]} rivals */
  function strip(rivals) {
    const items = rivals.map((rival) =>
      h(
        "li",
        { key: rival.name, class: rival.moving && "moving" },
        h(
          "div.heading",
          null,
          tag(rival),
          h("b", null, Words.number(total(rival.rounds)), rival.ahead && " + ?"),
        ),
        h("div.quiet", null, rival.note),
      ),
    );
    return h("ul.standings", { "aria-label": "Players" }, items);
  }

  /** @param {Rival} rival @param {number} round */
  function cell({ rounds }, round) {
    const seen = rounds[round - 1];
    if (!seen) return h("td.quiet", null, rounds.at(-1)?.result === "failed" ? "out" : "…");
    const sum = h("b", null, Words.number(total(rounds.slice(0, round))));
    const mark = { cleared: " ✓", failed: " ✗" }[seen.result] ?? "";
    return h(
      "td",
      null,
      sum,
      h("small", { class: seen.result }, `+${Words.number(seen.points)}${mark}`),
    );
  }

  /** @param {Rival} rival @param {SeenRound} seen */
  function story(rival, { plays, bought, sold, moves }) {
    return h(
      "div.story",
      { key: rival.name },
      tag(rival),
      h("p", null, Words.plays(plays)),
      bought.length > 0 && h("p", null, `Bought ${bought.map(Words.modifier).join(", ")}`),
      sold.length > 0 && h("p", null, `Sold ${sold.map(Words.modifier).join(", ")}`),
      moves && h("pre.moves", null, moves.join("\n")),
    );
  }

  /**
   * @param {string} title
   * @param {Rival[]} rivals
   * @param {string} [hint]
   */
  function panel(title, rivals, hint) {
    const length = Math.max(...rivals.map((rival) => rival.rounds.length));
    const rounds = Array.from({ length }, (_, at) => at + 1);
    const head = h(
      "tr",
      null,
      h("th", null, "Rd"),
      rivals.map((rival) => h("th", null, tag(rival))),
    );
    const rows = rounds.map((round) =>
      h(
        "tr",
        null,
        h("th", { scope: "row" }, round),
        rivals.map((rival) => cell(rival, round)),
      ),
    );
    const playersOf = (/** @type {number} */ round) =>
      rivals.filter((rival) => !rival.you && rival.rounds[round - 1]?.plays.length);
    const told = rounds.filter((round) => playersOf(round).length > 0);
    const stories = told.reverse().map((round, at) =>
      h(
        "details",
        // The key changes when a newer round arrives, which folds this one away.
        { key: `${round} ${at === 0}`, open: at === 0 },
        h("summary", null, `Round ${round}`),
        playersOf(round).map((rival) => story(rival, rival.rounds[round - 1])),
      ),
    );
    const table = h("table.race", null, h("thead", null, head), h("tbody", null, rows));
    return Dom.panel(title, table, hint && h("p.quiet", null, hint), stories);
  }

  return { tag, strip, panel, total };
})();
