// The yardstick for start and memory: a server that does nothing.
import { createServer } from "node:http";

createServer((_, response) => response.end()).listen(process.env.PORT, process.env.HOST);
