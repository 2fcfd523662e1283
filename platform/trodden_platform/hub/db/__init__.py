"""The hub's database: schema, migrations and backups."""
