import { execFile } from "node:child_process";
import { lstatSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { atMost, median, noted } from "../support/figures.mjs";
import { until, webhookPath, withRig } from "../support/rig.mjs";
import { createHub, isWrite, rosterOf, taskIn } from "../support/task.mjs";

const root = fileURLToPath(new URL("../..", import.meta.url));
const rounds = 7;
const acts = 30;
/** Half of what commit e730cd8 took, on the machine that the manual names. */
const startReachMs = 488;

const programIn = (checkout) => pathToFileURL(resolve(checkout, "dist/cli/paidan.js")).href;

/**
 * From the spawn to the first good answer of /healthz, with an empty database and one hub to discover. A command is then
 * posted at once, so that work which was only put off shows in the time to its answer.
 */
function start(options, script) {
  return withRig(options, async (rig) => {
    const { sandbox } = rig;
    const lead = sandbox.user("lead-account");
    const issue = lead.openIssue(createHub(sandbox, "acme/collab", rosterOf(1)), { title: "A question", body: "" });
    const began = performance.now();
    const server = await rig.spawn(script, ["serve"]);
    const ms = performance.now() - began;
    const usage = await server.usage();
    const { ok } = await fetch(`${server.url}/healthz`);
    if (script.includes("bare-")) return { ms, ...usage };
    if (!ok) throw new Error(`${script} is not healthy.`);
    sandbox.webhooks.deliverTo(server.url + webhookPath);
    lead.comment(issue, "/help");
    await until("the answer", () => sandbox.calls.some((call) => isWrite(call) && call.path.endsWith("/comments")));
    return { ms, answerMs: performance.now() - began, ...usage };
  });
}

/** The programs take turns, so that a change in the machine's load falls on them all. */
async function starts(options, scripts) {
  const samples = scripts.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, script] of scripts.entries()) samples[index].push(await start(options, script));
  }
  const middle = (all) =>
    ["ms", "answerMs", "cpuMs", "rssMb"].map((key) => [key, median(all.map((sample) => sample[key]))]);
  return samples.map((all) => Object.fromEntries(middle(all)));
}

/** One whole task and the beginning of the next. Each act is one webhook or more, and the bot's writes cause others. */
function afterActs(options, script) {
  return withRig(options, async (rig) => {
    const { sandbox } = rig;
    const hub = createHub(sandbox, "acme/collab", rosterOf(1));
    // With no pacing, every write that the acts call for is made before the figure is read.
    const server = await rig.spawn(script, ["serve"], { PAIDAN_PACING: "off" });
    sandbox.webhooks.deliverTo(`${server.url}/api/github/webhooks`);
    const isQuiet = () => {
      const isAtRest = !sandbox.webhooks.busy && sandbox.calls.every(({ endedAt }) => endedAt);
      const calls = sandbox.calls.length;
      [quietFor, seenCalls] = [isAtRest && calls === seenCalls ? quietFor + 1 : 0, calls];
      return quietFor >= 8;
    };
    let [quietFor, seenCalls] = [0, 0];
    // GitHub's calls tell when it is done, since another version's database can't be read from here.
    const quiet = () => {
      quietFor = 0;
      return until("the server to finish its work", isQuiet, { everyMs: 100 });
    };
    await until("the roster to be read", () => sandbox.calls.some(({ path }) => path.includes("paidan.yml")));
    const [first, second] = ["01", "02"].map((name) => taskIn(sandbox, hub, name));
    for (const { name, act } of [...first.steps, ...second.steps].slice(0, acts)) {
      await quiet();
      if (name === "merge") await until("the gate", () => first.pull.check("paidan")?.conclusion === "success");
      act();
    }
    await quiet();
    return server.usage();
  });
}

/** Everything that `npm install` of the packed package puts in an empty project. It needs the npm registry. */
async function installed(checkout) {
  const project = mkdtempSync(join(tmpdir(), "paidan-bench-"));
  const npm = (cwd, ...words) => promisify(execFile)("npm", words, { cwd, maxBuffer: 1e8 });
  try {
    await npm(checkout, "pack", "--ignore-scripts", "--pack-destination", project);
    const [tarball] = readdirSync(project);
    writeFileSync(join(project, "package.json"), "{}");
    await npm(project, "install", "--prefer-offline", "--no-audit", "--no-fund", `./${tarball}`);
    const paths = readdirSync(project, { recursive: true }).filter((path) => path.startsWith("node_modules"));
    const sizes = paths.map((path) => lstatSync(join(project, path)));
    const megabytes = (bytesOf) => sizes.reduce((sum, each) => sum + bytesOf(each), 0) / 1e6;
    const isPackage = (path) => /node_modules[\\/](@[^\\/]+[\\/])?[^\\/]+[\\/]package\.json$/.test(path);
    return {
      filesMb: megabytes((each) => (each.isFile() ? each.size : 0)),
      diskMb: megabytes(({ blocks }) => blocks * 512),
      packages: paths.filter(isPackage).length,
    };
  } finally {
    rmSync(project, { recursive: true, force: true });
  }
}

async function baselineRows(options, own, old) {
  const memory = await afterActs(options, programIn(options.baseline));
  const size = await installed(options.baseline);
  return [
    noted("Baseline: start to healthy, ms", old.ms),
    atMost("Start to healthy, divided by the baseline's", own.ms / old.ms, 0.5),
    atMost("The same in processor time", own.cpuMs / old.cpuMs, 0.5),
    noted("Baseline: start to the first answered command, ms", old.answerMs),
    noted(`Baseline: resident MB after ${acts} acts`, memory.rssMb),
    noted("Baseline: installed MB of files", size.filesMb),
    noted("Baseline: installed MB on disk", size.diskMb),
    noted("Baseline: installed packages", size.packages),
  ];
}

/** `baseline` is the folder of another version, built, to measure in the same run. */
export async function footprint(options) {
  const scripts = [programIn(root), "./bare-node.mjs", "./bare-probot.mjs"];
  if (options.baseline) scripts.push(programIn(options.baseline));
  const [own, node, probot, old] = await starts(options, scripts);
  const memory = await afterActs(options, programIn(root));
  const size = await installed(root);
  return [
    atMost("Start to healthy, ms (median)", own.ms, startReachMs),
    noted("Start to healthy, ms of processor time", own.cpuMs),
    noted("Start to the first answered command, ms", own.answerMs),
    noted("A bare Node server: start, ms", node.ms),
    noted("A bare Probot: start, ms", probot.ms),
    atMost(`Resident MB after ${acts} acts`, memory.rssMb, 120),
    noted("The most that it held on the way, MB", memory.peakMb),
    noted("A bare Node server: resident MB at its start", node.rssMb),
    noted("A bare Probot: resident MB at its start", probot.rssMb),
    atMost("Installed MB of files", size.filesMb, 100),
    atMost("Installed MB on disk", size.diskMb, 100),
    noted("Installed packages", size.packages),
    ...(old ? await baselineRows(options, own, old) : []),
  ];
}
