import { expect, test } from "../fixtures";

test("adds a product", async ({ page, products }) => {
  const name = `Lamp ${Date.now()}`;
  const form = await products.add();
  await form.fill({ Name: name, Price: "19.50" });
  await page.getByLabel("Status:").selectOption("live");
  await form.save();
  await expect(products.message).toContainText(name);
  await products.search(name);
  await expect(products.row(name).locator(".field-price")).toHaveText("19.50");
});

test("refuses a product with no price", async ({ page, products }) => {
  const form = await products.add();
  await form.fill({ Name: "Priceless" });
  await form.save();
  await expect(page.locator(".field-price .errorlist")).toHaveText("This field is required.");
});

test("finds products by name", async ({ products }) => {
  await products.search("Widget 3");
  await expect(products.rows.locator(".field-name")).toHaveText(["Widget 03", "Widget 13", "Widget 23", "Widget 30"]);
});

test("changes a price", async ({ products }) => {
  const form = await products.edit("Widget 27");
  await form.fill({ Price: "99" });
  await form.save();
  expect(await products.row("Widget 27").locator(".field-price").textContent()).toBe("99.00");
});

test("sets a supplier and a tag", async ({ page, products }) => {
  const form = await products.edit("Widget 01");
  await form.chooseSupplier("Initech");
  await form.chooseTag("sale");
  await form.save("Save and continue editing");
  await expect(page.locator("#id_supplier")).toHaveValue("3");
  await expect(page.locator("#id_tags_to option")).toHaveText(["sale"]);
});

test("retires two products", async ({ products }) => {
  await products.apply("Retire selected products", ["Widget 06", "Widget 07"]);
  await expect(products.rows.filter({ hasText: "Retired" })).toHaveCount(2);
});

test("deletes a product", async ({ products }) => {
  const form = await products.edit("Widget 15");
  await form.remove();
  await expect(products.message).toContainText("was deleted successfully");
  await expect(products.row("Widget 15")).toBeHidden();
});
