// Starts the page. The build puts this file last.

import { loadRun } from "./data.js";
import { part } from "./dom.js";
import { showFindings } from "./findings.js";
import { FlameGraphs } from "./flame.js";
import { showTables } from "./tables.js";
import { showTimeline } from "./timeline.js";
import { View } from "./view.js";

async function start() {
  const run = await loadRun(part("#data").textContent ?? "");
  part("main").hidden = false;
  const view = new View(run);
  showFindings(view);
  showTimeline(view);
  showTables(view);
  new FlameGraphs(run).show();
  part("#status").hidden = true;
}

start().catch((error) => {
  part("#status").textContent = `This page cannot be shown: ${error}. It may have been cut short, or the browser may be older than 2023.`;
  throw error;
});
