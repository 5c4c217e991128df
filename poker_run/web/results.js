// The end of a game: the winner, and each run with its move list and the checker's verdict.
"use strict";

/**
 * @typedef {{name: string, colour: number, place: number, score: number, cleared: number,
 *   moves: string[], status?: string}} Finisher
 * @typedef {{seed: number, rules: string, players: Finisher[], ended_idle?: boolean}} Outcome
 */

const Results = (() => {
  const { h } = Dom;

  /** @param {Finisher[]} players @param {string} you */
  function headline(players, you) {
    const winners = players.filter((player) => player.place === 1).map((player) => player.name);
    if (winners.length > 1) return `A tie between ${winners.join(" and ")}`;
    return winners[0] === you ? "You win!" : `${winners[0]} wins`;
  }

  /** @param {Outcome} outcome @param {Finisher} player */
  function run({ seed, rules, players }, player) {
    const { name, moves, status } = player;
    const verdict = PokerRun.check(PokerRun.generate(seed), PokerRun.formatMoves(moves), rules);
    const stopped = status === "left" || status === "removed" ? ` · ${status}` : "";
    return h(
      "section.run",
      { key: name, "aria-label": `Result: ${name}`, class: player.place === 1 && "first" },
      h(
        "div.heading",
        null,
        h(
          "span",
          null,
          players.length > 1 && h("b.place", null, Words.place(player.place)),
          Rivals.tag(player),
        ),
        h("b.score", null, Words.number(player.score)),
      ),
      h("p.quiet", null, `${Words.count(player.cleared, "round")} cleared${stopped}`),
      h(
        "p.verdict",
        { class: verdict.valid ? "cleared" : "failed", title: JSON.stringify(verdict) },
        verdict.valid
          ? `✓ Checker: valid, ${Words.number(verdict.score)} in ${Words.count(moves.length, "move")}`
          : `✗ Checker: move ${verdict.move} is illegal: ${verdict.error}`,
      ),
      Panels.moveList({ seed, rules, name, moves }),
    );
  }

  /** @param {Outcome} outcome */
  function runs(outcome) {
    const ranked = [...outcome.players].sort((a, b) => a.place - b.place);
    return h(
      "div.runs",
      null,
      ranked.map((player) => run(outcome, player)),
    );
  }

  /**
   * @param {Outcome} outcome
   * @param {{title: string, note?: Child, actions: Child, beside: Child}} parts
   */
  function view(outcome, { title, note, actions, beside }) {
    const { seed, rules } = outcome;
    const deal = () => PokerRun.formatInstance(PokerRun.generate(seed));
    const download = () => Dom.download(`poker-run-${seed}-input.txt`, deal());
    const summary = h(
      "section.felt.over",
      { "aria-label": "Results" },
      h("h2", null, title),
      note && h("p", null, note),
      h("div.row", null, actions),
    );
    const source = h(
      "div.heading",
      null,
      h("span.quiet", null, `Seed ${seed} · ${Words.RULES[rules]} rules`),
      Dom.button("Input file", download, { class: "slim", title: "The deal, for the checker" }),
    );
    const main = h("div.stack", null, summary, runs(outcome), source);
    return h("div.columns", { key: "results" }, main, h("aside.stack", null, beside));
  }

  return { view, runs, headline };
})();
