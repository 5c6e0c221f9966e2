// Writes the TypeScript types of schema/ under the folder given. `make generate` runs it.
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { compile } from "json-schema-to-typescript";

// The second copy goes into the wheel, so that `threadtree generate typescript` needs no Node.
const COPIES = ["clients/typescript/src/generated/protocol.ts", "server/threadtree/server/codegen/protocol.ts"];

const schema = JSON.parse(await readFile(new URL("../../../schema/threadtree.schema.json", import.meta.url), "utf8"));
const types = await compile(schema, schema.title, {
  // Closed objects make a misspelt param a type error.
  additionalProperties: false,
  bannerComment: "// Generated from threadtree.schema.json by json-schema-to-typescript. Do not edit.",
});
for (const copy of COPIES) {
  const path = join(process.argv[2], copy);
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, types);
}
