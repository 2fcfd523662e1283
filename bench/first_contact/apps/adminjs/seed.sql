create table supplier (id integer primary key autoincrement, name varchar not null, city varchar);
create table purchase (
    id integer primary key autoincrement,
    title varchar not null,
    reference varchar not null,
    quantity integer not null,
    status varchar not null,
    urgent boolean not null default 0,
    supplierId integer references supplier (id)
);
insert into supplier (name, city) values
    ('Example Paper', 'Northtown'), ('Sample Furniture', 'Southtown'), ('Placeholder Tech', 'Westtown');
insert into purchase (title, reference, quantity, status, urgent, supplierId) values
    ('Copy paper', 'PO-501', 40, 'Delivered', 0, 1),
    ('Desk chairs', 'PO-502', 6, 'Ordered', 0, 2),
    ('Monitors', 'PO-503', 4, 'Requested', 1, 3),
    ('Envelopes', 'PO-504', 500, 'Ordered', 0, 1),
    ('Fax machine', 'PO-505', 1, 'Requested', 0, 3),
    ('Bookshelves', 'PO-506', 2, 'Delivered', 0, 2),
    ('Headsets', 'PO-507', 8, 'Ordered', 1, 3);
