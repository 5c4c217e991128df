// The Replay tab: step through any move list, up to its end or its first illegal move.
"use strict";

const Replay = (() => {
  const { h, button } = Dom;
  const MOST_TEXT_SHOWN = 60;
  let seed = 1;
  let rules = "classic";
  let text = "";
  /** The legal moves, and after them the illegal one if there is one. @type {string[]} */
  let moves = [];
  /** @type {Verdict | null} */
  let verdict = null;
  let step = 0;
  /** @type {SavedGame[]} */
  let saved = [];

  const lastStep = () => moves.length - (verdict?.move ? 1 : 0);

  function judge() {
    verdict = text ? PokerRun.check(PokerRun.generate(seed), text, rules) : null;
    const parsed = verdict?.valid || verdict?.move;
    moves = parsed ? PokerRun.parseMoves(text).slice(0, verdict?.move) : [];
    step = 0;
  }

  /** @param {{seed?: number, rules?: string}} deal */
  function open(deal) {
    saved = Saves.games();
    if ((deal.seed ?? seed) === seed && (deal.rules ?? rules) === rules) return;
    seed = deal.seed ?? seed;
    rules = deal.rules ?? rules;
    judge();
  }

  /** @param {{seed: number, rules: string, moves: string[]}} run */
  function show(run) {
    open(run);
    text = PokerRun.formatMoves(run.moves);
    judge();
    App.go({ replay: true });
    scrollTo(0, 0);
  }

  /** @param {Event} event */
  async function loadFile(event) {
    const input = Dom.inputOf(event);
    const file = input.files?.[0];
    if (!file) return;
    try {
      if (file.size > PokerRun.MAX_FILE_SIZE) throw new Error("the file is larger than 1 MiB");
      const content = PokerRun.decode(new Uint8Array(await file.arrayBuffer()));
      if (!content) throw new Error("the file is empty");
      text = content;
      // The game's own downloads carry their deal in their name.
      const [, named = "", namedRules] =
        /^poker-run-(\d+)-(classic|balanced)-/.exec(file.name) ?? [];
      open({ seed: Words.parseSeed(named) ?? seed, rules: namedRules });
      judge();
    } catch (error) {
      Notices.refuse(`Cannot load ${file.name}: ${Words.cause(error)}`);
    }
    input.value = "";
    App.refresh();
  }

  /** @param {Event} event */
  function edit(event) {
    text = Dom.inputOf(event).value;
    judge();
    App.render();
  }

  /** @param {number} target */
  function goTo(target) {
    step = target;
    App.render();
  }

  function source() {
    const placeholder = "2\ndiscard 26 16 17 45\nplay 33 8 9 23 50";
    const attributes = { "aria-label": "Move list", rows: 5, spellcheck: "false", placeholder };
    return Dom.panel(
      "Move list",
      h("p.quiet", null, "Paste a list or load a file. Its seed and rules go in the top bar."),
      h("textarea", { ...attributes, value: text, oninput: edit }, text),
      h("input", { type: "file", "aria-label": "Load a move list", onchange: loadFile }),
      verdict && verdictLine(verdict),
    );
  }

  /** @param {Verdict} verdict */
  function verdictLine({ valid, score, cleared = 0, move, error }) {
    const problem = move ? `Move ${move} is illegal` : "Not a move list";
    return valid
      ? h(
          "p.verdict.cleared",
          null,
          `✓ Valid: ${Words.number(score)}, ${Words.count(cleared, "round")} cleared`,
        )
      : h("p.verdict.failed", null, `✗ ${problem}: ${error}`);
  }

  function savedGames() {
    const rows = saved.map(({ setup, game }) => {
      const opponent = setup.mode === "bot" ? `vs ${Words.LEVELS[setup.level]} Bot` : "Solo";
      const resume = () => {
        Local.choose(setup);
        App.go({ replay: false, room: null });
      };
      return h(
        "li",
        { key: Saves.gameKey(setup) },
        h(
          "span.lines",
          null,
          h("b", null, game ? Words.count(game.total, "point") : "Unreadable save"),
          h("span.quiet", null, `${opponent} · seed ${setup.seed} · ${Words.RULES[setup.rules]}`),
        ),
        game && button("Replay", () => show({ ...setup, moves: game.moves }), { class: "slim" }),
        button("Open", resume, { class: "slim" }),
      );
    });
    const none = h("p.quiet", null, "Your Solo and vs Bot games will be listed here.");
    return Dom.panel("Saved games", rows.length ? h("ul.list", null, rows) : none);
  }

  function controls() {
    const atStart = step === 0 ? "This is the start." : null;
    const atEnd = step === lastStep();
    const stop = verdict?.move
      ? `Move ${verdict.move} is illegal: ${verdict.error}`
      : "This is the end.";
    const ended = atEnd ? stop : null;
    const next = moves[step] && h("code", null, moves[step].slice(0, MOST_TEXT_SHOWN));
    const slide = (/** @type {Event} */ event) => goTo(Number(Dom.inputOf(event).value));
    return h(
      "section.panel.stepper",
      { "aria-label": "Replay controls" },
      h(
        "div.row",
        null,
        button("Start", () => goTo(0), { refusal: atStart }),
        button("Back", () => goTo(step - 1), {
          refusal: atStart,
          "aria-keyshortcuts": "arrowleft",
        }),
        button("Step", () => goTo(step + 1), {
          refusal: ended,
          class: "primary",
          "aria-keyshortcuts": "arrowright",
        }),
        button("End", () => goTo(lastStep()), { refusal: ended }),
        h("input", {
          type: "range",
          "aria-label": "Move",
          max: lastStep(),
          value: step,
          oninput: slide,
        }),
      ),
      h(
        "p",
        { role: "status" },
        `After ${step} of ${Words.count(lastStep(), verdict?.move ? "legal move" : "move")}. `,
        next && ["Next: ", next],
      ),
      atEnd && verdict?.move && h("p.stop.failed", { role: "alert" }, Words.sentence(stop)),
    );
  }

  function view() {
    const game = new PokerRun.Game(PokerRun.generate(seed), rules);
    for (const move of moves.slice(0, step)) game.apply(move);
    const picked = step < lastStep() ? PokerRun.parseMove(moves[step]).ids : [];
    const seat = { game, seed, picked, blocked: "This is a replay. Use Step to go on." };
    return Table.view(seat, { above: controls(), beside: [source(), savedGames()] });
  }

  /** @param {{seed?: number, rules?: string}} deal */
  function choose(deal) {
    open(deal);
    App.refresh();
  }

  /** @returns {Stage} */
  const stage = () => ({ view, choose, seed, rules });

  /** Until it has a list, the tab follows the deal being played. @param {Stage} played */
  const visit = ({ seed, rules }) => open(text ? {} : { seed, rules });

  return { open, visit, show, stage };
})();
