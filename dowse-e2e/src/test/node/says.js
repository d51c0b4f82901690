// Says its own stack at each event: it prints "said N FRAME;FRAME...", innermost first, and makes /nonexistent/N.
// Its arguments name the scenes to play. A scene that does not reach the tier of V8 that it is about fails the program.
'use strict';
const fs = require('fs');
const path = require('path');
const v8 = require('v8');
const vm = require('vm');
const { Worker, isMainThread, threadId, workerData } = require('worker_threads');

if (isMainThread) {
  v8.setFlagsFromString('--allow-natives-syntax');
  v8.setFlagsFromString('--expose-gc');
  v8.setFlagsFromString('--compact-on-every-full-gc');
}
const collect = vm.runInNewContext('gc');
const [prepare, baseline, maglev, turbofan, deoptimise, neverOptimise, status] = [
  'PrepareFunctionForOptimization', 'CompileBaseline', 'OptimizeMaglevOnNextCall', 'OptimizeFunctionOnNextCall',
  'DeoptimizeFunction', 'NeverOptimizeFunction', 'GetOptimizationStatus',
].map((name) => new Function('f', `return %${name}(f)`));
const hasMaglev = new Function('return %IsMaglevEnabled()')();

// Bits of a function's status.
const MAGLEV = 1 << 5;
const TURBOFAN = 1 << 6;
const RUNS_TURBOFAN = 1 << 12;
const BASELINE = 1 << 15;
const RUNS_MAGLEV = 1 << 19;

function expect(f, bit) {
  if (!(status(f) & bit)) throw new Error(`${f.name} has the status ${status(f).toString(2)}`);
}

let number = threadId * 1e6;
let isQuiet = false;
let beforeEvent = () => {};
Error.stackTraceLimit = Infinity;

// A stack trace also shows names that are given at run time, which V8's profiler does not.
function notationOf(site) {
  const name = /^(eval|\[.*)?$/.test(site.getFunctionName() ?? '') ? '(anonymous)' : site.getFunctionName();
  return `${name} ${path.basename(site.getFileName() || 'null')}:${site.getLineNumber()}`;
}

function say() {
  if (isQuiet) return 1;
  const holder = {};
  Error.prepareStackTrace = (_, sites) => sites;
  Error.captureStackTrace(holder, say);
  const frames = holder.stack
    .filter((site) => site.getLineNumber() !== null && !site.isAsync() && !site.getFileName()?.startsWith('wasm:'))
    .map(notationOf);
  Error.prepareStackTrace = undefined;
  fs.writeSync(1, `said ${++number} ${frames.join(';')}\n`);
  beforeEvent();
  try {
    fs.mkdirSync(`/nonexistent/${number}`);
  } catch (error) {
    if (error.code !== 'ENOENT') throw error;
  }
  return 1;
}
neverOptimise(say);

function quietly(action) {
  isQuiet = true;
  const result = action();
  isQuiet = false;
  return result;
}

// Makes the function of a script that is called with say().
function compile(source, filename) {
  return vm.runInThisContext(source, { filename })(say);
}

// Each shop has new functions, with no feedback yet. Its many variables need wide bytecodes, and a table of names.
let shops = 0;
function shop() {
  const variables = Array.from({ length: 300 }, (_, i) => `v${i}`);
  const source = `(say) => {
    function tax(n) {
      return n + say();
    }
    function price(n) {
      if (n & 1)
        return tax(n) + 1;
      return tax(n) + 2;
    }
    function total(n) {
      const first = price(n);
      return first + price(n + 1);
    }
    function wide(n) {
      let ${variables.map((name) => `${name} = n + 70000`)};
      total(n);
      return () => [${variables}];
    }
    return [total, price, tax, wide];
  }`;
  return vm.runInThisContext(source, { filename: `shop${++shops}.js`, lineOffset: shops })(say);
}

function optimised(optimise, bit) {
  const functions = shop();
  const [total] = functions;
  functions.forEach(prepare);
  quietly(() => {
    for (let i = 0; i < 20; i++) total(i);
    optimise(total);
    total(1);
  });
  expect(total, bit);
  return total;
}

class Cart {
  items = say();

  constructor() {
    say();
  }

  get size() {
    return say();
  }

  static of() {
    return new Cart().size;
  }
}

function descend(depth) {
  return depth ? descend(depth - 1) + 1 : say();
}

function leaf(n) {
  if (!isQuiet) say();
  return /(\d)+$/.test(`item ${n}`) ? [n, { n }] : null;
}

function branch(n) {
  const first = leaf(n);
  return [n, n + 1].map(leaf).length + first.length;
}

const scenes = {
  wait() {
    fs.writeSync(1, 'ready\n');
    fs.readSync(0, Buffer.alloc(1));
  },

  tiers() {
    shop().at(-1)(1);

    const compiled = shop();
    quietly(() => compiled.at(-1)(1));
    compiled.forEach(baseline);
    compiled.forEach((f) => expect(f, BASELINE));
    compiled.at(-1)(1);

    for (const [optimise, bit] of [[turbofan, TURBOFAN], ...(hasMaglev ? [[maglev, MAGLEV]] : [])]) {
      const total = optimised(optimise, bit);
      total(1);
      expect(total, bit);
      beforeEvent = collect;
      total(1);
      const doomed = optimised(optimise, bit);
      beforeEvent = () => deoptimise(doomed);
      doomed(1);
      beforeEvent = () => {};
    }
  },

  replaced() {
    let isReplaced = false;
    const begin = (i) => {
      isReplaced ||= (status(loop) & (RUNS_TURBOFAN | RUNS_MAGLEV)) !== 0;
      isQuiet = i < 37;
    };
    const loop = new Function('say', 'begin', `
      function step() {
        return say();
      }
      %PrepareFunctionForOptimization(step);
      return function loop() {
        for (let i = 0; i < 40; i++) {
          if (i === 20) %OptimizeOsr();
          begin(i);
          step();
        }
      }`)(say, begin);
    neverOptimise(begin);
    prepare(loop);
    loop();
    if (!isReplaced) throw new Error('the loop was not replaced on the stack');
  },

  // Functions of one shape come and go, so that their objects and their code get each other's addresses.
  reused() {
    for (let i = 10; i < 58; i++) {
      const f = compile(`(say) => function made${i}() {${'\n'.repeat(i % 7)} return say() + 1; }`, `made${i}.js`);
      prepare(f);
      quietly(f);
      [() => {}, baseline, turbofan][i % 3](f);
      f();
      if (i % 4 === 0) collect();
    }
  },

  names() {
    Cart.of();
    const shelf = { goods: {} };
    shelf.goods.withALongInferredName = function () {
      say();
    };
    shelf.goods.withALongInferredName();
    (function größe() { say(); })();
    (function 合计() { say(); })();
    [1].map(function each() { say(); });
    Array.from((function* items() { yield say(); })());
    eval('\n(function evaluated() {\nsay(); })()');
    'abc'.replace(/b+/g, function replacer() { return say(); });
    descend(1000);
  },

  sources() {
    const body = '(say) => function last() {\r\n\rsay(); }';
    compile(`// 合计\u2028\n${body}`, 'wide.js')();
    compile(`cut off\n\n\n// ${'x'.repeat(40)}\n${body}`.slice(8), 'a folder whose name is cut/sliced.js'.slice(2))();
    compile('// a line\n'.repeat(9000) + body, ['a long folder/', 'and another/'].reduce((a, b) => a + b) + shops)();
  },

  // Only the running process has this script.
  generated() {
    globalThis.kept = compile(`${'// a line\n'.repeat(300000)}(say) => function last() {\nsay(); }`, 'generated.js');
    globalThis.kept();
  },

  bundled() {
    fs.writeFileSync('bundle.js', `${'// größe\n'.repeat(300000)}exports.run = function last(say) {\nsay(); }`);
    require(path.resolve('bundle.js')).run(say);
  },

  reentered() {
    vm.runInNewContext('\nouter()', { outer: () => JSON.stringify({ toJSON: say }) }, 'inner.js');
  },

  wasm() {
    // (module (import "m" "f" (func)) (func (export "g") call 0))
    const bytes = Buffer.from('0061736d01000000010401600000020701016d0166000003020100070501016700010a0601040010000b', 'hex');
    new WebAssembly.Instance(new WebAssembly.Module(bytes), { m: { f: function imported() { say(); } } }).exports.g();
  },

  async resumed() {
    await null;
    say();
    setTimeout(function timer() { say(); }, 1);
    fs.writeFileSync('module.mjs', 'export default function exported(say) {\nsay(); }');
    (await import(path.resolve('module.mjs'))).default(say);
  },

  // One after the other, the workers give the same numbers and perhaps addresses to different functions.
  workers() {
    const start = (name) => new Worker(__filename, { argv: ['work'], workerData: name });
    start('first').on('exit', () => start('second'));
  },

  work() {
    compile(`(say) => function ${workerData}() { say(); }`, `${workerData}.js`)();
  },

  stuck() {
    new Worker(__filename, { argv: ['sleep'] }).once('message', scenes.wait);
  },

  sleep() {
    require('worker_threads').parentPort.postMessage('asleep');
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
  },

  // Says each way to the innermost function once, and then takes them all for a while.
  spin() {
    const began = process.cpuUsage();
    for (let round = 0; process.cpuUsage(began).user < 1.5e6; round++) {
      for (let n = 0; n < 20000; n++) {
        isQuiet = round + n > 0;
        branch(n);
      }
      if (round % 8 === 0) collect();
    }
  },

  writes() {
    const file = fs.openSync('/dev/null', 'w');
    const first = () => fs.writeSync(file, 'x');
    const second = () => fs.writeSync(file, 'x');
    for (let i = 0; i < 10000; i++) {
      first();
      first();
      second();
    }
  },
};

for (const scene of process.argv.slice(2)) scenes[scene]();
