import type { Page } from "@playwright/test";

export class ProductList {
  constructor(readonly page: Page) {}

  get message() {
    return this.page.locator(".messagelist .success");
  }

  get rows() {
    return this.page.locator("#result_list tbody tr");
  }

  row(name: string) {
    return this.rows.filter({ hasText: name });
  }

  async open() {
    await this.page.locator("#content-main").getByRole("link", { name: "Products" }).click();
  }

  async search(text: string) {
    await this.page.locator("#searchbar").fill(text);
    await this.page.getByRole("button", { name: "Search" }).click();
  }

  async add() {
    await this.page.getByRole("link", { name: "Add product" }).click();
    return new ProductForm(this.page);
  }

  async edit(name: string) {
    await this.search(name);
    await this.page.getByRole("link", { name, exact: true }).click();
    return new ProductForm(this.page);
  }

  async apply(action: string, names: string[]) {
    for (const name of names) await this.row(name).getByRole("checkbox").check();
    await this.page.getByLabel("Action:").selectOption({ label: action });
    await this.page.getByRole("button", { name: "Go" }).click();
  }
}

export class ProductForm {
  constructor(readonly page: Page) {}

  async fill(fields: Record<string, string>) {
    for (const [label, value] of Object.entries(fields)) await this.page.getByLabel(`${label}:`).fill(value);
  }

  async chooseSupplier(name: string) {
    await this.page.locator(".field-supplier .select2-selection").click();
    await this.page.getByRole("treeitem", { name }).click();
  }

  async chooseTag(name: string) {
    await this.page.locator("#id_tags_from").selectOption({ label: name });
    await this.page.getByRole("link", { name: "Choose", exact: true }).click();
  }

  async save(button = "Save") {
    await this.page.getByRole("button", { name: button, exact: true }).click();
  }

  async remove() {
    await this.page.locator(".submit-row").getByRole("link", { name: "Delete" }).click();
    await this.page.getByRole("button", { name: "Yes, I'm sure" }).click();
  }
}
