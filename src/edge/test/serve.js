// For the Python tests: each line of input holds bindings, and is answered with the address of a new Worker.

import { createInterface } from "node:readline";
import { start } from "./edge.js";

let edge;
for await (const line of createInterface({ input: process.stdin })) {
  await edge?.stop();
  edge = await start({ bindings: JSON.parse(line) });
  console.log(edge.url);
}
await edge?.stop();
