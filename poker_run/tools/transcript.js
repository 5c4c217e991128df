// Makes the JavaScript engine a candidate for the harness, as transcript.py does the Python one:
//   harness check poker-run --command "node poker_run/tools/transcript.js poker_run/web/engine.js"
// The engine is an argument, so that the harness hashes it and lets it be read.
"use strict";

const path = require("node:path");
const readline = require("node:readline");

if (process.argv.length !== 3) {
  console.error("usage: node transcript.js ENGINE.js");
  process.exit(2);
}
const PokerRun = require(path.resolve(process.argv[2]));

const IDS = [...Array(52).keys()];
const freshFace = (id) => "23456789TJQKA"[id % 13] + "SHDC"[Math.floor(id / 13)];
const completed = (front, every) => [...new Set([...front, ...every])];

function instance(deal) {
  if (typeof deal === "number") return PokerRun.generate(deal);
  const { hand_size: handSize, queue_length: queueLength, plays, discards, slots, rounds } = deal;
  const queue = ({ shop }) => completed(shop, PokerRun.MODIFIER_NAMES).slice(0, queueLength);
  return {
    ...{ rounds: rounds.length, handSize, plays, discards, slots, queueLength },
    targets: rounds.map(({ target }) => target),
    orders: rounds.map(({ top }) => completed(top, IDS)),
    queues: rounds.slice(0, -1).map(queue),
  };
}

function step(game, move) {
  let score;
  try {
    score = game.apply(move);
  } catch (error) {
    if (error instanceof PokerRun.IllegalMove) return null;
    throw error;
  }
  return {
    money: game.money,
    ...(score && { play: [score.type, score.base, score.mult, score.factor, score.points] }),
    ...(game.phase === "round" && { hand: [...game.hand] }),
    ...(game.phase === "shop" && { window: game.window() }),
  };
}

function transcript({ deal, rules, moves }) {
  const game = new PokerRun.Game(instance(deal), rules);
  const steps = moves.map((move) => step(game, move));
  const { phase, round, total, cleared, money, hand, pile, modifiers } = game;
  const faces = [...game.deck].map(([id, card]) => [id, PokerRun.face(card)]);
  return {
    ...{ steps, phase, round, total, cleared, money, hand, pile, modifiers },
    removed: IDS.filter((id) => !game.deck.has(id)),
    edited: Object.fromEntries(faces.filter(([id, face]) => face !== freshFace(id))),
    levels: Object.fromEntries(Object.entries(game.levels).filter(([, level]) => level > 1)),
  };
}

function reply({ protocol, seq, input }) {
  if (protocol) return { protocol: 1 };
  try {
    return { seq, answer: transcript(input) };
  } catch (error) {
    return { seq, error: { type: error.name, message: error.message, traceback: error.stack } };
  }
}

readline
  .createInterface({ input: process.stdin })
  .on("line", (line) => console.log(JSON.stringify(reply(JSON.parse(line)))));
