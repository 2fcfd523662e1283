import type { Page } from "@playwright/test";

export class LoginPage {
  constructor(readonly page: Page) {}

  get error() {
    return this.page.locator(".errornote");
  }

  async logIn(user: string, password: string) {
    await this.page.goto("/admin/");
    await this.page.getByLabel("Username:").fill(user);
    await this.page.getByLabel("Password:").fill(password);
    await this.page.getByRole("button", { name: "Log in" }).click();
  }

  async logOut() {
    await this.page.getByRole("link", { name: "Log out" }).click();
  }
}
