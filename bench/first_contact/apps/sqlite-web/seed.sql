create table supplier (id integer primary key, name text not null, town text, email text, payment_days integer);
insert into supplier values
    (1, 'Acorn Paper', 'Eastwick', 'acorn@example.org', 30),
    (2, 'Bramble Catering', 'Northam', 'bramble@example.org', 14),
    (3, 'Cobalt Couriers', 'Eastwick', 'cobalt@example.org', 30),
    (4, 'Dapple Cleaning', 'Southby', 'dapple@example.org', 21),
    (5, 'Ember Electrics', 'Northam', 'ember@example.org', 45),
    (6, 'Fable Furniture', 'Westmere', 'fable@example.org', 60);

create table invoice (id integer primary key, number text not null, supplier text, amount integer, status text);
insert into invoice values
    (1, 'INV-101', 'Acorn Paper', 120, 'paid'),
    (2, 'INV-102', 'Bramble Catering', 340, 'open'),
    (3, 'INV-103', 'Cobalt Couriers', 55, 'paid'),
    (4, 'INV-104', 'Ember Electrics', 910, 'open'),
    (5, 'INV-105', 'Ember Electrics', 910, 'duplicate'),
    (6, 'INV-106', 'Fable Furniture', 1480, 'open'),
    (7, 'INV-107', 'Dapple Cleaning', 260, 'paid');
