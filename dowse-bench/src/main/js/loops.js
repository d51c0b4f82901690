// loops.js stacks|busy COUNT FILE: does a thing COUNT times, as loops.c does, and writes to FILE how long that took.
const fs = require("node:fs");

const hello = Buffer.from("hello");
const now = () => performance.now() * 1e6;

// Writes 100,000 times a second from under 20 frames, and gives the time that the writes took.
function descend(levels, file, count) {
    if (levels > 1) return descend(levels - 1, file, count);
    let elapsed = 0;
    for (let i = 0, due = now(), start; i < count; i++, due += 10000) {
        while ((start = now()) < due);
        fs.writeSync(file, hello);
        elapsed += now() - start;
    }
    return elapsed;
}

function tally(levels, words, number) {
    if (levels > 1) return tally(levels - 1, words, number);
    const word = `w${number % 1000}`;
    return words.set(word, (words.get(word) ?? 0) + 1);
}

function busy(count) {
    const words = new Map();
    const start = now();
    for (let number = 0; number < count * 1000; number++) tally(15, words, number);
    return now() - start;
}

const [kind, count, file] = process.argv.slice(2);
const elapsed = kind === "stacks" ? descend(15, fs.openSync("/dev/null", "w"), Number(count)) : busy(Number(count));
fs.writeFileSync(file, String(Math.round(elapsed)));
