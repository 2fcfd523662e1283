import { expect, test } from "../fixtures";

test("logs in and out", async ({ page, login }) => {
  await login.logIn("admin", process.env.PASSWORD!);
  await expect(page).toHaveURL("/admin/");
  await login.logOut();
  await expect(page.getByRole("heading", { name: "Logged out" })).toBeVisible();
});

test("refuses a wrong password", async ({ page, login }) => {
  await login.logIn("admin", "not-the-password");
  await expect(login.error).toContainText("Please enter the correct username and password");
  expect(page.url()).toContain("/admin/login/");
});
