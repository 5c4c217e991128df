// A pegging scorer as a command: harness check FA-83566 --command "node examples/pegging/fix.js"
const readline = require("node:readline");

function solve([pile, card]) {
  const ranks = [...pile, card].map((played) => "A23456789TJQK".indexOf(played[0]) + 1);
  const count = ranks.reduce((sum, rank) => sum + Math.min(rank, 10), 0);
  if (count > 31) return "illegal";
  let alike = 1;
  while (ranks.at(-1 - alike) === ranks.at(-1)) alike += 1;
  let run = 0;
  for (let length = 3; length <= ranks.length; length += 1) {
    const tail = ranks.slice(-length).sort((a, b) => a - b);
    if (tail.every((rank, place) => rank === tail[0] + place)) run = length;
  }
  return [(count === 15 || count === 31 ? 2 : 0) + alike * (alike - 1) + run, count];
}

readline.createInterface({ input: process.stdin }).on("line", (line) => {
  const { protocol, seq, input } = JSON.parse(line);
  console.log(JSON.stringify(protocol ? { protocol: 1 } : { seq, answer: solve(input) }));
});
