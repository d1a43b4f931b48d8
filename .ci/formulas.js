// Typeset every formula of the built manual with the MathJax that it ships, and fail if one does not typeset.
// Usage: node .ci/formulas.js FOLDER
const fs = require("node:fs");
const path = require("node:path");

const ENTITIES = { "&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&#39;": "'", "&#64;": "@" };
const FORMULA = /\\\((.*?)\\\)<\/span>|\\\[(.*?)\\\]<\/div>/gs;
const CODE = /<(pre|code|script)\b.*?<\/\1>/gs;

async function main(folder) {
  const MathJax = await require("../docs/node_modules/mathjax").init({
    loader: { load: ["input/tex-full", "output/svg"] },
    // Without these two, an unknown command is an error, and is not just printed in red.
    tex: { packages: { "[-]": ["noundefined", "noerrors"] }, formatError: (_, error) => { throw error; } },
  });
  const faults = [];
  let count = 0;
  for (const page of fs.readdirSync(folder, { recursive: true }).filter((name) => name.endsWith(".html"))) {
    const html = fs.readFileSync(path.join(folder, page), "utf8").replace(CODE, "");
    for (const [, inline, display] of html.matchAll(FORMULA)) {
      const source = (inline ?? display).replace(/&#?\w+;/g, (entity) => ENTITIES[entity] ?? entity);
      count++;
      try {
        MathJax.tex2mml(source, { display: !inline });
      } catch (error) {
        faults.push(`${page}: ${error.message}: ${source}`);
      }
    }
    for (const line of html.replace(FORMULA, "").match(/.{0,40}\$.{0,40}/g) ?? []) {
      faults.push(`${page}: a dollar that starts no formula: ${line}`);
    }
  }
  console.log([...faults, `${count} formulas, ${faults.length} faults`].join("\n"));
  process.exitCode = faults.length || !count ? 1 : 0;
}

main(process.argv[2]);
