// fold.js FILE: prints a profile of node --cpu-prof as folded stacks, without what V8 lists in place of functions.
const profile = JSON.parse(require("node:fs").readFileSync(process.argv[2], "utf8"));
const nodes = new Map(profile.nodes.map((node) => [node.id, node]));

function fold(node, callers) {
    const { functionName, url } = node.callFrame;
    const stack = url ? [...callers, functionName || "(anonymous)"] : callers;
    if (node.hitCount && stack.length) console.log(stack.join(";"), node.hitCount);
    for (const child of node.children ?? []) fold(nodes.get(child), stack);
}

fold(profile.nodes[0], []);
