import { test as base } from "@playwright/test";
import { LoginPage } from "./pages/login";
import { ProductList } from "./pages/products";

export const test = base.extend<{ login: LoginPage; products: ProductList }>({
  login: ({ page }, use) => use(new LoginPage(page)),
  products: async ({ page, login }, use) => {
    await login.logIn("admin", process.env.PASSWORD!);
    const products = new ProductList(page);
    await products.open();
    await use(products);
  },
});
export { expect } from "@playwright/test";
