import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { scratch } from "./servers.js";

const run = promisify(execFile);
const root = process.env.REPOSITORY ?? assert.fail("run `make test-typescript`");
const tool = (path: string, ...args: string[]) =>
  run(process.execPath, [join(root, "clients/typescript", path), ...args]);
const read = (...path: string[]) => readFileSync(join(...path), "utf8");
const schemaFile = join(root, "schema/threadtree.schema.json");

test("the committed types have not drifted", async () => {
  const fresh = scratch("root");
  await tool("scripts/generate.mjs", fresh);
  for (const path of ["clients/typescript/src/generated/protocol.ts", "server/threadtree/server/codegen/protocol.ts"]) {
    assert.ok(read(fresh, path) === read(root, path), `${path} is out of date: run \`make generate\``);
  }
});

/** Switches over every item type of the schema, and over all but one. */
function usage(module: string): string {
  const types = Object.keys(JSON.parse(read(schemaFile)).$defs.ThreadItem.discriminator.mapping);
  const cases = (names: string[]) => names.map((name) => `case "${name}": return item.id;`).join("\n");
  return `import type { ClientRequestParams, ThreadItem } from "${module}";
    export function all(item: ThreadItem): string {
      if (item.type === "agentMessage" && item.phase) return item.text;
      switch (item.type) { ${cases(types)} default: return item satisfies never; }
    }
    export function allButOne(item: ThreadItem): string {
      switch (item.type) { ${cases(types.slice(1))}
        // @ts-expect-error
        default: return item satisfies never;
      }
    }
    export const right: ClientRequestParams["thread/fork"] = { threadId: "t", ephemeral: true };
    // @ts-expect-error
    export const wrong: ClientRequestParams["thread/fork"] = { threadId: "t", ephemeral: "yes" };`;
}

test("the package's types, the command's, and stock json-schema-to-typescript's all work", async () => {
  const folder = dirname(scratch("types"));
  await run("threadtree", ["generate", "typescript", "--out", join(folder, "ours")]);
  await tool(
    "node_modules/json-schema-to-typescript/dist/src/cli.js",
    "-i",
    schemaFile,
    "-o",
    join(folder, "stock.ts"),
  );
  const files = ["threadtree/browser", "./ours/protocol.js", "./stock.js"].map((module, n) => {
    writeFileSync(join(folder, `usage${n}.ts`), usage(module));
    return `usage${n}.ts`;
  });
  const compilerOptions = { strict: true, noEmit: true, module: "nodenext", target: "es2022", types: [] };
  writeFileSync(join(folder, "types.json"), JSON.stringify({ compilerOptions, files }));
  await tool("node_modules/typescript/bin/tsc", "-p", join(folder, "types.json")).catch((e) => assert.fail(e.stdout));
});

test("the browser entry imports only its own files", () => {
  const files = new Set([resolve("node_modules/threadtree/dist/browser.js")]);
  for (const file of files) {
    for (const [, target] of read(file).matchAll(/(?:from |import ?\(?)"(.+?)"/g)) {
      assert.match(target, /^\./, file);
      files.add(resolve(dirname(file), target));
    }
  }
  assert.ok(files.size > 5);
});
