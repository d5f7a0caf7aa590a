import { expect, test } from "vitest";
import { LagTolerance, patienceMs } from "../../../src/github/client/lag-tolerance.ts";

/** Whether an answer that came at these seconds is believed at the last of them. */
function isBelieved(seconds) {
  let now = 0;
  const tolerance = new LagTolerance(() => now);
  const verdicts = seconds.map((second) => {
    now = second * 1000;
    return tolerance.hasLasted("the issue is missing", patienceMs.absence);
  });
  return verdicts.at(-1);
}

test.for([
  ["each second for five seconds", [0, 1, 2, 3, 4, 5], true],
  ["each second for four seconds", [0, 1, 2, 3, 4], false],
  ["once on either side of a pause", [0, 30], false],
  ["to several reads at once, on either side of a pause", [0, 0, 0.1, 30, 30, 30.2], false],
  ["again and again after a pause", [0, 30, 31, 32], true],
  ["to four sweeps that are minutes apart", [0, 600, 1200, 1800], true],
  ["many times a second for five seconds", Array.from({ length: 21 }, (_, index) => index / 4), true],
  ["again after the clock was set back", [100, 101, 102, 103, 50, 56], false],
])("an answer that came %s", ([, seconds, believed]) => {
  expect(isBelieved(seconds)).toBe(believed);
});
