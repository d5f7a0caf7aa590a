import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test, vi } from "vitest";
import { personalClient } from "../../src/cli/setup/client.ts";
import { startSetup } from "../../src/cli/setup/manifest-flow.ts";
import { textOf } from "../server/board/support.ts";

const pem = generateKeyPairSync("rsa", { modulusLength: 1024 }).privateKey.export({ type: "pkcs1", format: "pem" });
const appFor = (code) => ({
  status: 201,
  body: { id: Number(code), name: `app-${code}`, html_url: "https://github.example/apps/x", pem },
});

/** The sandbox has one App and sound answers, so this stands in for GitHub. A code is the id of its App. */
async function begin() {
  const flow = { answer: appFor, isDiskFull: false, codes: [], saved: [], warnings: [] };
  const github = createServer(async (request, response) => {
    const code = request.url.split("/")[2];
    flow.codes.push(code);
    const { status, body } = await flow.answer(code);
    if (!status) return response.destroy();
    response.writeHead(status, { "content-type": typeof body === "string" ? "text/html" : "application/json" });
    response.end(typeof body === "string" ? body : JSON.stringify(body));
  });
  await once(github.listen(0, "127.0.0.1"), "listening");
  const site = `http://127.0.0.1:${github.address().port}`;
  const save = ({ id }) => {
    if (flow.isDiskFull) throw new Error("no space left on device");
    flow.saved.push(id);
  };
  const warn = (message) => flow.warnings.push(message);
  const setup = await startSetup({ name: "paidan", site, port: 0, github: personalClient(site), save, warn });
  onTestFinished(async () => {
    await setup.close();
    github.close();
  });
  const back = async (code) =>
    textOf(await (await fetch(`${setup.url.replace("/?", "/registered?")}&code=${code}`)).text());
  return Object.assign(flow, { back, setup });
}

test.each([
  [
    { status: 200, body: "<html><h1>Proxy login</h1></html>" },
    "a web page in place of the App's credentials",
    "Try again",
  ],
  [{ status: 502, body: "<html><h1>Proxy login</h1></html>" }, "in trouble (status 502)", "Try again"],
  [{ status: 404, body: "<html><h1>Proxy login</h1></html>" }, "did not come from GitHub's API", "Try again"],
  [{ status: 201, body: { id: 1, pem } }, "something else in place of", "Try again"],
  [{ status: 201, body: { ...appFor(1).body, pem: "cut" } }, "something else in place of", "Try again"],
  [{ status: 422, body: { message: "Validation Failed" } }, "(status 422: Validation Failed)", "Try again"],
  [{ status: 404, body: { message: "Not Found" } }, "over an hour old", "start again"],
  [{}, "could not be reached (UND_ERR_SOCKET)", "Try again"],
])("bad answer %# gets its cause in a sentence, and a way on", async (answer, cause, way) => {
  const flow = await begin();
  flow.answer = () => answer;
  const page = (await flow.back(1)).replaceAll("&#39;", "'");
  for (const told of [page, flow.warnings[0]]) {
    expect(told).toContain(cause);
    expect(told).not.toMatch(/Proxy login|invalid_type|PRIVATE KEY/);
  }
  expect([page.includes(way), flow.saved]).toEqual([true, []]);
  flow.answer = appFor;
  expect(await flow.back(1)).toContain("The App is registered");
});

test("a second registration is not given the App of a first that could not be saved", async () => {
  const flow = await begin();
  flow.isDiskFull = true;
  expect(await flow.back(1)).toContain("no space left on device");
  flow.isDiskFull = false;
  expect(await flow.back(2)).toContain("app-2 (App 2) are saved");
  expect(await flow.back(1)).toContain("Another App was saved");
  expect([flow.saved, flow.codes, (await flow.setup.registered).id]).toEqual([[2], ["1", "2"], 2]);
});

test("of two registrations at once, the tab that is told of success is the one whose App is saved", async () => {
  const flow = await begin();
  let release: () => void;
  flow.answer = (code) =>
    code === "1" ? new Promise((resolve) => (release = () => resolve(appFor(code)))) : appFor(code);
  const slow = flow.back(1);
  await vi.waitUntil(() => flow.codes.length === 1, 9000);
  expect(await flow.back(2)).toContain("app-2 (App 2) are saved");
  release();
  expect(await slow).toMatch(/Another App was saved.*app-2/);
  expect(await flow.back(2)).toContain("The App is registered");
  expect(flow.saved).toEqual([2]);
});
