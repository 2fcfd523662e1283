import { defineConfig } from "@playwright/test";

export default defineConfig({
  testDir: "specs",
  workers: 1,
  timeout: 20_000,
  use: {
    baseURL: process.env.SITE,
    trace: "on",
    launchOptions: {
      executablePath: process.env.BROWSER,
      args: ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
    },
  },
});
