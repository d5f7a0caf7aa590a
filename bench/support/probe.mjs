// Loaded into a server's process, to tell the benchmark what it uses and to end with it.
process.on("message", (message) => {
  if (message !== "usage") return;
  const { user, system } = process.cpuUsage();
  const [rssMb, peakMb] = [process.memoryUsage.rss() / 1e6, (process.resourceUsage().maxRSS * 1024) / 1e6];
  process.send({ cpuMs: (user + system) / 1000, rssMb, peakMb });
});
process.on("disconnect", () => process.exit());
