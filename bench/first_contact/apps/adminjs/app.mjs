// A purchasing register on AdminJS's stock pages. The same code runs on both releases.
import * as expressPlugin from "@adminjs/express";
import * as adapter from "@adminjs/typeorm";
import * as adminjs from "adminjs";
import express from "express";
import { BaseEntity, DataSource, EntitySchema } from "typeorm";

// Release 6 is CommonJS, which wraps the default export once more.
const main = (module) => module.default.default ?? module.default;
const AdminJS = main(adminjs);

class Supplier extends BaseEntity {}
class Purchase extends BaseEntity {}

const id = { type: Number, primary: true, generated: true };
await new DataSource({
  type: "sqljs",
  location: "db.sqlite3",
  autoSave: true,
  entities: [
    new EntitySchema({
      name: "Supplier",
      target: Supplier,
      columns: { id, name: { type: String }, city: { type: String, nullable: true } },
    }),
    new EntitySchema({
      name: "Purchase",
      target: Purchase,
      columns: {
        id,
        title: { type: String },
        reference: { type: String },
        quantity: { type: Number },
        status: { type: "simple-enum", enum: ["Requested", "Ordered", "Delivered"] },
        urgent: { type: Boolean, default: false },
        supplierId: { type: Number, nullable: true },
      },
      relations: { supplier: { type: "many-to-one", target: "Supplier", joinColumn: { name: "supplierId" } } },
    }),
  ],
}).initialize();

AdminJS.registerAdapter({ Database: adapter.Database, Resource: adapter.Resource });
const navigation = { name: "Purchasing" };
const admin = new AdminJS({
  resources: [Purchase, Supplier].map((resource) => ({ resource, options: { navigation } })),
});
await admin.initialize();

const router = main(expressPlugin).buildAuthenticatedRouter(
  admin,
  {
    authenticate: (email, password) => (email === "ada@example.com" && password === "lab-pass-123" ? { email } : null),
    cookiePassword: "signs-the-cookie-of-a-local-trial",
  },
  null,
  { resave: false, saveUninitialized: false },
);
express().use(admin.options.rootPath, router).listen(Number(process.argv[2]), "127.0.0.1");
